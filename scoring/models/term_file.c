/* A term model in its file. The logit is the `intercept` plus, for each of the `terms`, a weight
 * times its factors:
 *
 *     - [-0.0452, "principal_condition has liver_disease", "length_of_stay > 5"]
 *
 * "age 55 to 65" is 0 at 55 or under, and rises evenly to 1 at 65. These are 1 or 0: "age > 60" and
 * "age <= 60"; "conditions has sepsis" and "conditions lacks sepsis"; "discharge is 03" and
 * "discharge is_not 03". A code that is not under `inputs` counts as the share listed there.
 *
 * A deterioration model has no ramps, and adds "lactate > 2 or unknown", "lactate is known" and
 * "lactate is unknown". An unknown value fails any test that does not mention it. Such a model also
 * has its `horizon_hours` and `cutoff`. Its range for each input ends at values that five patients
 * reached. Comments and layout do not count towards the checksum. */
#include "base/calendar.h"
#include "scoring/models/body.h"
#include "scoring/models/deterioration_features.h"
#include "scoring/models/diagnoses.h"

#include <stdlib.h>

#define OR_UNKNOWN " or unknown"

static const char *known_words(bool negated)
{
    return negated ? "is unknown" : "is known";
}

static bool is_number(const struct term_model *model, unsigned feature)
{
    return feature < model->table->numbers;
}

static bool has_levels(const struct term_model *model)
{
    return model->table->level_value != NULL;
}

static const char *level_name(enum feature feature, const struct level *level)
{
    size_t count;

    if (feature < FEATURE_FIRST_SET)
        return level->code.text;
    return diagnosis_rows(TABLE_CONDITIONS, &count)[level->condition].name;
}

static const char *level_verb(enum feature feature, bool negated)
{
    if (feature < FEATURE_FIRST_SET)
        return negated ? "is_not" : "is";
    return negated ? "lacks" : "has";
}

/* Writing */

static void write_input(struct buffer *out, const struct term_model *model, unsigned feature)
{
    const struct term_input *input = &model->inputs[feature];

    buffer_printf(out, "    %s:", model->table->name(feature));
    if (is_number(model, feature)) {
        body_add_number(out, " {least: ", input->least);
        body_add_number(out, ", most: ", input->most);
        body_add_number(out, ", mean: ", input->mean);
        body_add_number(out, ", median: ", input->median);
        if (has_levels(model))
            body_add_number(out, ", known: ", input->known);
        buffer_add_char(out, '}');
    }
    for (size_t i = 0; i < input->level_count; i++) {
        buffer_add_string(out, "\n      ");
        yaml_add_scalar(out, text_of(level_name(feature, &input->levels[i])));
        body_add_number(out, ": ", input->levels[i].share);
    }
    buffer_add_char(out, '\n');
}

static void write_factor(struct buffer *out, const struct term_model *model,
                         const struct factor *factor)
{
    unsigned feature = factor->feature;

    buffer_add_string(out, model->table->name(feature));
    if (!is_number(model, feature)) {
        buffer_printf(out, " %s %s", level_verb(feature, factor->negated),
                      level_name(feature, &model->inputs[feature].levels[factor->level]));
    } else if (isinf(factor->low)) {
        buffer_printf(out, " %s", known_words(factor->negated));
    } else if (factor->low == factor->high) {
        body_add_number(out, factor->negated ? " <= " : " > ", factor->low);
        if (has_levels(model) && factor->negated != factor->unknown_is_above)
            buffer_add_string(out, OR_UNKNOWN);
    } else {
        body_add_number(out, " ", factor->negated ? factor->high : factor->low);
        body_add_number(out, " to ", factor->negated ? factor->low : factor->high);
    }
}

void term_body_write(struct buffer *out, const struct model *whole)
{
    const struct term_model *model = &whole->terms;
    struct buffer words = {0};

    if (has_levels(model)) {
        buffer_printf(out, "  horizon_hours: %d\n", (int)(whole->horizon / HOUR));
        body_add_number(out, "  cutoff: ", whole->cutoff);
        buffer_add_char(out, '\n');
    }
    buffer_add_string(out, "  inputs:\n");
    for (unsigned feature = 0; feature < model->table->count; feature++) {
        if (term_model_uses(model, feature))
            write_input(out, model, feature);
    }
    body_add_number(out, "  intercept: ", model->intercept);
    buffer_add_string(out, "\n  terms:\n");
    for (size_t t = 0; t < model->term_count; t++) {
        body_add_number(out, "    - [", model->terms[t].weight);
        for (size_t i = 0; i < model->terms[t].factor_count; i++) {
            words.length = 0;
            write_factor(&words, model, &model->terms[t].factors[i]);
            buffer_add_string(out, ", ");
            yaml_add_scalar(out, buffer_text(&words));
        }
        buffer_add_string(out, "]\n");
    }
    buffer_free(&words);
}

/* Reading */

static bool read_level(const struct yaml_node *input, size_t index, enum feature feature,
                       struct level *level, struct error *err)
{
    const struct yaml_node *node = &input->items[index];

    if (feature < FEATURE_FIRST_SET)
        level->code = code_of(feature, text_of(node->key));
    else
        level->condition = diagnosis_row_find(TABLE_CONDITIONS, text_of(node->key));
    if (level->condition < 0)
        return YAML_FAIL(node, err, "this program knows no condition \"%s\"", node->key);
    if (!body_number(input, node->key, &level->share, err))
        return false;
    return (level->share >= 0 && level->share <= 1) ||
           YAML_FAIL(node, err, "a share runs from 0 to 1");
}

static bool find_feature(const struct term_model *model, struct text name, uint8_t *feature)
{
    for (*feature = 0; *feature < model->table->count; ++*feature) {
        if (text_is(name, model->table->name(*feature)))
            return true;
    }
    return false;
}

static bool read_input(const struct yaml_node *node, const struct term_model *model,
                       unsigned feature, struct arena *arena, struct term_input *input,
                       struct error *err)
{
    static const char *const keys[] = {"known", "least", "most", "mean", "median", NULL};

    if (is_number(model, feature))
        return yaml_check_keys(node, keys + !has_levels(model), err) &&
               (!has_levels(model) || body_number(node, "known", &input->known, err)) &&
               body_number(node, "least", &input->least, err) &&
               body_number(node, "most", &input->most, err) &&
               body_number(node, "mean", &input->mean, err) &&
               body_number(node, "median", &input->median, err);
    if (!yaml_map(node, err))
        return false;
    if (node->count == 0 || node->count > MOST_LEVELS)
        return YAML_FAIL(node, err, "%s must have 1 to %d values", node->key, MOST_LEVELS);

    struct level *levels = arena_zeroed(arena, node->count, sizeof *levels);

    *input = (struct term_input){.levels = levels, .level_count = node->count};
    for (size_t i = 0; i < node->count; i++) {
        if (!read_level(node, i, feature, &levels[i], err))
            return false;
    }
    return true;
}

static bool read_inputs(const struct yaml_node *node, struct arena *arena, struct term_model *model,
                        struct error *err)
{
    struct term_input *inputs = arena_zeroed(arena, model->table->count, sizeof *inputs);

    model->inputs = inputs;
    if (!yaml_map(node, err))
        return false;
    for (size_t i = 0; i < node->count; i++) {
        const struct yaml_node *item = &node->items[i];
        uint8_t feature;

        if (!find_feature(model, text_of(item->key), &feature))
            return YAML_FAIL(item, err, "this program knows no input \"%s\"", item->key);
        if (!read_input(item, model, feature, arena, &inputs[feature], err))
            return false;
        term_model_use(model, feature);
    }
    return true;
}

/* The word must be followed by a space or a NUL. */
static bool parse_number(struct text word, double *number)
{
    char *end;

    if (word.length == 0)
        return false;
    *number = strtod(word.at, &end);
    return end == word.at + word.length && fabs(*number) <= LARGEST_NUMBER;
}

static bool parse_ramp(struct text words, struct factor *factor)
{
    struct text first = text_split(&words, ' ');
    double from, to;

    if (text_is(first, ">") || text_is(first, "<=")) {
        factor->negated = text_is(first, "<=");
        return parse_number(words, &factor->low) && parse_number(words, &factor->high);
    }
    if (!text_is(text_split(&words, ' '), "to") || !parse_number(first, &from) ||
        !parse_number(words, &to))
        return false;
    factor->negated = from > to;
    factor->low = fmin(from, to);
    factor->high = fmax(from, to);
    return true;
}

/* Of a feature that is held as a level. */
static bool parse_test(struct text words, struct factor *factor)
{
    size_t bare = words.length - LESSER(words.length, strlen(OR_UNKNOWN));
    bool or_unknown = text_is(text_skip(words, bare), OR_UNKNOWN);

    factor->negated = text_is(words, known_words(true));
    if (text_is(words, known_words(factor->negated))) {
        factor->low = factor->high = -INFINITY;
        return true;
    }
    if (!parse_ramp(or_unknown ? text_head(words, bare) : words, factor))
        return false;
    factor->unknown_is_above = factor->negated != or_unknown;
    return factor->low == factor->high;
}

static bool parse_level(struct text words, const struct term_input *input, struct factor *factor)
{
    struct text verb = text_split(&words, ' ');

    factor->negated = text_is(verb, level_verb(factor->feature, true));
    if (!text_is(verb, level_verb(factor->feature, factor->negated)))
        return false;
    for (factor->level = 0; factor->level < input->level_count; factor->level++) {
        if (text_is(words, level_name(factor->feature, &input->levels[factor->level])))
            return true;
    }
    return false;
}

static bool read_factor(const struct yaml_node *node, const struct term_model *model,
                        struct factor *factor, struct error *err)
{
    struct text words = text_of(node->text);

    if (!find_feature(model, text_split(&words, ' '), &factor->feature) ||
        !term_model_uses(model, factor->feature))
        return YAML_FAIL(node, err, "\"%s\" does not start with one of the inputs", node->text);
    if (has_levels(model) ? parse_test(words, factor)
        : is_number(model, factor->feature)
            ? parse_ramp(words, factor)
            : parse_level(words, &model->inputs[factor->feature], factor))
        return true;
    return YAML_FAIL(node, err, "\"%s\" is no test of that input", node->text);
}

static bool read_term(const struct yaml_node *node, const struct term_model *model,
                      struct arena *arena, struct term *term, struct error *err)
{
    if (node->kind != YAML_LIST || node->count < 2 || node->count > 1 + MOST_FACTORS ||
        !parse_number(text_of(node->items[0].text), &term->weight))
        return YAML_FAIL(node, err, "a term is a list of a weight and 1 to %d factors",
                         MOST_FACTORS);

    struct factor *factors = arena_zeroed(arena, node->count - 1, sizeof *factors);

    term->factors = factors;
    term->factor_count = node->count - 1;
    for (size_t i = 0; i < term->factor_count; i++) {
        if (!read_factor(&node->items[i + 1], model, &factors[i], err))
            return false;
    }
    return true;
}

static bool read_alerting(const struct yaml_node *body, struct model *whole, struct error *err)
{
    int64_t hours = 0;

    if (!yaml_require(body, "horizon_hours", err) ||
        !yaml_integer(yaml_find(body, "horizon_hours"), 1, MOST_HORIZON_HOURS, &hours, err) ||
        !body_number(body, "cutoff", &whole->cutoff, err))
        return false;
    whole->horizon = hours * HOUR;
    return (whole->cutoff > 0 && whole->cutoff < 1) ||
           YAML_FAIL(yaml_find(body, "cutoff"), err, "the cutoff is a risk between 0 and 1");
}

bool term_body_read(const struct yaml_node *body, struct arena *arena, struct model *whole,
                    struct error *err)
{
    static const char *const keys[] = {"horizon_hours", "cutoff", "inputs",
                                       "intercept",     "terms",  NULL};
    struct term_model *model = &whole->terms;
    struct yaml_list list = yaml_list(yaml_find(body, "terms"));

    *model = (struct term_model){strcmp(whole->score, "deterioration") == 0 ? &deterioration_table
                                                                            : &readmission_table};
    if (!yaml_check_keys(body, keys + (has_levels(model) ? 0 : 2), err) ||
        (has_levels(model) && !read_alerting(body, whole, err)) ||
        !yaml_require(body, "inputs", err) ||
        !read_inputs(yaml_find(body, "inputs"), arena, model, err) ||
        !body_number(body, "intercept", &model->intercept, err))
        return false;
    if (list.count == 0 || list.count > MOST_TERMS)
        return YAML_FAIL(body, err, "a model has 1 to %d terms", MOST_TERMS);

    struct term *terms = arena_zeroed(arena, list.count, sizeof *terms);

    model->terms = terms;
    model->term_count = list.count;
    for (size_t i = 0; i < list.count; i++) {
        if (!read_term(&list.items[i], model, arena, &terms[i], err))
            return false;
    }
    term_model_plan(model, arena);
    return true;
}
