#include "scoring/models/model.h"

#include "base/hash.h"
#include "scoring/models/body.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FORMAT = 1 };

#define TITLE_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-"
#define PROVENANCE_KEYS "data", "date", "measured", "performance", "stays"

static const char *const kind_names[MODEL_KIND_COUNT + 1] = {
    [MODEL_GAPS] = "points",
    [MODEL_COVID] = "standardised",
    [MODEL_TERMS] = "terms",
};

static const struct {
    bool (*read)(const struct yaml_node *, struct arena *, struct model *, struct error *);
    void (*write)(struct buffer *, const struct model *);
} bodies[MODEL_KIND_COUNT] = {
    [MODEL_GAPS] = {gaps_body_read, gaps_body_write},
    [MODEL_COVID] = {covid_body_read, covid_body_write},
    [MODEL_TERMS] = {term_body_read, term_body_write},
};

struct model model_recalibrated(const struct model *model, struct logit_line platt,
                                struct provenance provenance)
{
    struct model copy = *model;

    copy.recalibration = platt;
    if (model->recalibrated) {
        copy.recalibration.intercept = logit_line_at(platt, model->recalibration.intercept);
        copy.recalibration.slope = platt.slope * model->recalibration.slope;
    }
    copy.recalibrated = true;
    copy.recalibration_provenance = provenance;
    return copy;
}

bool model_title_is_valid(const char *title)
{
    size_t length = strspn(title, TITLE_CHARACTERS);

    return length > 0 && length <= LONGEST_MODEL_TITLE && title[length] == '\0';
}

/* Writing */

static void write_text(struct buffer *out, const char *key, const char *string)
{
    if (!string)
        return;
    buffer_printf(out, "%s: ", key);
    yaml_add_scalar(out, text_of(string));
    buffer_add_char(out, '\n');
}

static void write_provenance(struct buffer *out, const struct provenance *provenance)
{
    const char *heading = "  performance:\n";

    write_text(out, "  data", provenance->data);
    write_text(out, "  date", provenance->date);
    write_text(out, "  measured", provenance->measured);
    for (size_t i = 0; i < provenance->figure_count; i++) {
        const struct model_figure *figure = &provenance->figures[i];

        if (!isfinite(figure->value))
            continue;
        buffer_printf(out, "%s    %s: %.*g\n", heading, figure->name,
                      figure->value == floor(figure->value) ? 15 : 4, figure->value);
        heading = "";
    }
    if (provenance->stays.digits.length)
        buffer_printf(out, "  stays: \"%s\"\n", provenance->stays.digits.at);
}

/* Everything that a probability depends on. */
static void write_arithmetic(struct buffer *out, const struct model *model)
{
    buffer_printf(out, "kind: %s\nmodel:\n", kind_names[model->kind]);
    bodies[model->kind].write(out, model);
    if (model->recalibrated) {
        body_add_number(out, "recalibration:\n  intercept: ", model->recalibration.intercept);
        body_add_number(out, "\n  slope: ", model->recalibration.slope);
        buffer_add_char(out, '\n');
    }
}

/* The checksum is of the model as it would be written, so that comments, layout and line ends do
 * not change it. Returns that part of the name. */
static const char *set_name(struct model *model)
{
    struct buffer out = {0};

    write_text(&out, "score", model->score);
    write_arithmetic(&out, model);
    snprintf(model->name, sizeof model->name, "%.*s-%08x", LONGEST_MODEL_TITLE, model->title,
             (uint32_t)hash_text(buffer_text(&out), 0));
    buffer_free(&out);
    return strrchr(model->name, '-') + 1;
}

static void write_model(struct buffer *out, struct model *model)
{
    buffer_printf(out,
                  "# A model for acuityd. To use it, name this file under `models:`.\n"
                  "format: %d\n",
                  FORMAT);
    write_text(out, "score", model->score);
    write_text(out, "title", model->title);
    write_text(out, "source", model->source);
    write_text(out, "licence", model->licence);
    buffer_add_string(out, "fitted:\n");
    write_provenance(out, &model->provenance);
    write_arithmetic(out, model);
    if (model->recalibrated)
        write_provenance(out, &model->recalibration_provenance);
    buffer_printf(out, "checksum: \"%s\"\n", set_name(model));
}

static bool write_file(const char *path, const char *mode, struct text contents, bool durable)
{
    FILE *file = fopen(path, mode);
    bool written = file && fwrite(contents.at, contents.length, 1, file) == 1 &&
                   fflush(file) == 0 && (!durable || fsync(fileno(file)) == 0);

    return file && fclose(file) == 0 && written;
}

/* A daemon that reloads meanwhile reads either the old file or the new one. A device, a pipe or a
 * link is written through, not replaced. */
static bool replace_file(const char *path, struct text contents, struct error *err)
{
    struct buffer draft = {0};
    struct stat old;
    bool in_place = lstat(path, &old) == 0 && !S_ISREG(old.st_mode);

    buffer_printf(&draft, "%s.%d.new", path, getpid());

    bool saved = in_place ? write_file(path, "w", contents, false)
                          : write_file(buffer_string(&draft), "wx", contents, true) &&
                                rename(draft.bytes, path) == 0;

    if (!saved)
        error_set(err, "cannot write %s: %s", path, strerror(errno));
    if (!saved && !in_place)
        unlink(draft.bytes);
    buffer_free(&draft);
    return saved;
}

bool model_may_replace(const char *path, struct error *err)
{
    struct arena arena = {0};
    struct stat old;
    bool holds_data = stat(path, &old) == 0 && S_ISREG(old.st_mode) && old.st_size > 0;
    bool may = !holds_data || yaml_find(yaml_load_file(&arena, path, err), "fitted");

    arena_free(&arena);
    return may || FAIL(err, "%s is not a model file, so it will not be overwritten", path);
}

/* Reading */

static bool read_text(const struct yaml_node *map, const char *key, const char **string,
                      struct error *err)
{
    return yaml_require(map, key, err) && yaml_string(yaml_find(map, key), string, err);
}

static bool read_provenance(const struct yaml_node *node, struct arena *arena,
                            struct provenance *provenance, struct error *err)
{
    const struct yaml_node *performance = yaml_find(node, "performance");
    const char *stays = "";

    if (!read_text(node, "data", &provenance->data, err) ||
        !read_text(node, "date", &provenance->date, err) ||
        !yaml_string(yaml_find(node, "measured"), &provenance->measured, err) ||
        !yaml_string(yaml_find(node, "stays"), &stays, err) || !yaml_map(performance, err))
        return false;
    provenance->stays.digits = text_of(stays);
    if (!training_stays_are_valid(provenance->stays))
        return YAML_FAIL(yaml_find(node, "stays"), err, "`stays` is damaged");
    if (!performance)
        return true;

    struct model_figure *figures = arena_zeroed(arena, performance->count + 1, sizeof *figures);

    provenance->figures = figures;
    provenance->figure_count = performance->count;
    for (size_t i = 0; i < performance->count; i++) {
        figures[i].name = performance->items[i].key;
        if (!yaml_number(&performance->items[i], &figures[i].value, err))
            return false;
    }
    return true;
}

/* The format comes first, because a newer one may have keys that this program does not know. */
static bool check_outline(const struct yaml_node *root, struct error *err)
{
    static const char *const keys[] = {"format",        "score",    "title", "source",
                                       "licence",       "fitted",   "kind",  "model",
                                       "recalibration", "checksum", NULL};
    const struct yaml_node *node = yaml_find(root, "format");
    int64_t format = 0;

    if (!node)
        return YAML_FAIL(root, err, "this is not a model file: it has no `format`");
    if (!yaml_integer(node, 1, INT32_MAX, &format, err))
        return false;
    if (format != FORMAT)
        return YAML_FAIL(node, err, "the model has format %d, and this program reads format %d",
                         (int)format, FORMAT);
    if (!yaml_find(root, "checksum"))
        return YAML_FAIL(root, err, "the file is cut short: it has no `checksum`");
    return yaml_check_keys(root, keys, err) && yaml_require(root, "fitted", err) &&
           yaml_require(root, "kind", err) && yaml_require(root, "model", err);
}

static bool read_description(const struct yaml_node *root, struct arena *arena, struct model *model,
                             struct error *err)
{
    static const char *const keys[] = {PROVENANCE_KEYS, NULL};
    const struct yaml_node *fitted = yaml_find(root, "fitted");

    if (!read_text(root, "score", &model->score, err) ||
        !read_text(root, "title", &model->title, err) ||
        !yaml_string(yaml_find(root, "source"), &model->source, err) ||
        !yaml_string(yaml_find(root, "licence"), &model->licence, err))
        return false;
    if (!model_title_is_valid(model->title))
        return YAML_FAIL(yaml_find(root, "title"), err,
                         "a title has up to %d letters, digits and dashes", LONGEST_MODEL_TITLE);
    return yaml_check_keys(fitted, keys, err) &&
           read_provenance(fitted, arena, &model->provenance, err);
}

static bool read_recalibration(const struct yaml_node *node, struct arena *arena,
                               struct model *model, struct error *err)
{
    static const char *const keys[] = {"intercept", "slope", PROVENANCE_KEYS, NULL};

    model->recalibrated = node != NULL;
    return !node ||
           (yaml_check_keys(node, keys, err) && body_line(node, &model->recalibration, err) &&
            read_provenance(node, arena, &model->recalibration_provenance, err));
}

/* Takes the checksum on trust. */
static bool read_model(const struct yaml_node *root, struct arena *arena, struct model *model,
                       struct error *err)
{
    const char *checksum = "";
    int kind = 0;

    *model = (struct model){0};
    if (!root || !check_outline(root, err) || !read_description(root, arena, model, err) ||
        !yaml_choice(yaml_find(root, "kind"), kind_names, &kind, err))
        return false;
    model->kind = (enum model_kind)kind;
    if (!bodies[kind].read(yaml_find(root, "model"), arena, model, err) ||
        !read_recalibration(yaml_find(root, "recalibration"), arena, model, err) ||
        !read_text(root, "checksum", &checksum, err))
        return false;
    snprintf(model->name, sizeof model->name, "%s-%s", model->title, checksum);
    return true;
}

static bool read_checked(const struct yaml_node *root, struct arena *arena, struct model *model,
                         struct error *err)
{
    if (!read_model(root, arena, model, err))
        return false;

    const struct yaml_node *stated = yaml_find(root, "checksum");
    const char *checksum = set_name(model);

    return strcmp(stated->text, checksum) == 0 ||
           YAML_FAIL(stated, err,
                     "the model is damaged: it does not match its checksum. If you changed it on "
                     "purpose, the checksum is now \"%s\"",
                     checksum);
}

bool model_parse_built_in(struct text text, struct arena *arena, struct model *model,
                          struct error *err)
{
    return read_model(yaml_load(arena, "built-in model", text, err), arena, model, err);
}

bool model_load(const char *path, struct arena *arena, struct model *model, struct error *err)
{
    return read_checked(yaml_load_file(arena, path, err), arena, model, err);
}

bool model_save(struct model *model, const char *path, struct error *err)
{
    struct buffer out = {0};
    struct arena arena = {0};
    struct model reread;

    write_model(&out, model);
    bool saved =
        model_may_replace(path, err) &&
        read_checked(yaml_load(&arena, path, buffer_text(&out), err), &arena, &reread, err) &&
        replace_file(path, buffer_text(&out), err);

    arena_free(&arena);
    buffer_free(&out);
    return saved;
}
