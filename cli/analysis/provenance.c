#include "cli/analysis/provenance.h"

#include "analysis/report/figure.h"
#include "base/version.h"
#include "scoring/scores/score.h"
#include "settings/settings.h"

#include <inttypes.h>
#include <openssl/evp.h>
#include <stdio.h>
#include <sys/stat.h>

struct fingerprint {
    size_t bytes;
    char digest[2 * EVP_MAX_MD_SIZE + 1];
};

/* False for what cannot be read twice, such as a pipe. */
static bool take_fingerprint(const char *path, struct fingerprint *print)
{
    struct stat status;
    bool is_file = strcmp(path, "-") != 0 && stat(path, &status) == 0 && S_ISREG(status.st_mode);
    FILE *file = is_file ? fopen(path, "re") : NULL;
    unsigned char block[1 << 16], digest[EVP_MAX_MD_SIZE];
    unsigned length = 0;

    if (!file)
        return false;
    EVP_MD_CTX *context = EVP_MD_CTX_new();
    bool taken = context && EVP_DigestInit_ex(context, EVP_sha256(), NULL);

    *print = (struct fingerprint){0};
    for (size_t got; taken && (got = fread(block, 1, sizeof block, file)); print->bytes += got)
        taken = EVP_DigestUpdate(context, block, got);
    taken = taken && !ferror(file) && EVP_DigestFinal_ex(context, digest, &length);
    for (size_t i = 0; i < length; i++)
        snprintf(print->digest + 2 * i, 3, "%02x", digest[i]);
    EVP_MD_CTX_free(context);
    fclose(file);
    return taken;
}

/* Writes members of the JSON object that is open. */
static void add_file(struct report *report, const char *role, const char *path)
{
    struct json *json = report_json(report);
    struct fingerprint print;

    report_cell(report, "%s", role);
    json_string(json, "file", path);
    if (!take_fingerprint(path, &print)) {
        report_cell(report, "%s", strcmp(path, "-") == 0 ? "standard input" : path);
        return;
    }
    report_cell(report, "%s: %s bytes, SHA-256 %s", path, figure_count(print.bytes).text,
                print.digest);
    json_count(json, "bytes", print.bytes);
    json_string(json, "sha256", print.digest);
}

static void add_input(struct report *report, const char *path)
{
    json_open_object(report_json(report), NULL);
    add_file(report, "Input", path);
    json_close_object(report_json(report));
}

static void add_export(struct report *report, const char *path)
{
    report_cell(report, "Export");
    report_cell(report, "%s", path);
    json_open_object(report_json(report), NULL);
    json_string(report_json(report), "file", path);
    json_close_object(report_json(report));
}

static void add_inputs(struct report *report, const struct provenance_of_report *made)
{
    struct json *json = report_json(report);

    json_bool(json, "from_store", made->from_store);
    if (made->from_store) {
        report_cell(report, "Input");
        report_cell(report, "the messages in the store");
    }
    json_open_array(json, "inputs");
    for (int i = 0; i < made->files.count; i++)
        add_input(report, made->files.items[i]);
    if (made->other_file)
        add_input(report, made->other_file);
    for (int i = 0; i < made->more_files.count; i++)
        add_input(report, made->more_files.items[i]);
    for (size_t i = 0; i < COUNT_OF(made->exports); i++) {
        if (made->exports[i])
            add_export(report, made->exports[i]);
    }
    json_close_array(json);
}

static void add_list(struct report *report, const char *key, const char *title,
                     const char *const *items, size_t count)
{
    struct buffer all = {0};

    json_open_array(report_json(report), key);
    for (size_t i = 0; i < count; i++) {
        json_string(report_json(report), NULL, items[i]);
        buffer_printf(&all, "%s%s", i ? ", " : "", items[i]);
    }
    json_close_array(report_json(report));
    report_cell(report, "%s", title);
    report_cell(report, "%s", count ? buffer_string(&all) : "none");
    buffer_free(&all);
}

static void add_configuration(struct report *report, const struct settings *settings)
{
    const struct scoring_config *scoring = &settings->scoring;
    struct json *json = report_json(report);
    char charts[MOST_SCORES][LONGEST_SCORE_NAME + CHECKSUM_LENGTH + 2], digest[17];
    const char *names[MOST_SCORES];
    size_t count = 0;

    json_open_object(json, "configuration");
    if (settings->path)
        add_file(report, "Configuration", settings->path);
    snprintf(digest, sizeof digest, "%016" PRIx64, scoring->digest);
    report_cell(report, "Scoring settings");
    report_cell(report, "%sdigest %s", settings->path ? "" : "the defaults, ", digest);
    json_string(json, "scoring_digest", digest);
    json_bool(json, "timezone_is_set", settings->has_timezone);
    if (!settings->has_timezone) {
        report_cell(report, "Time zone");
        report_cell(report, "not set, so that of the machine");
    }
    add_list(report, "intensive_care_wards", "Intensive care wards",
             scoring->intensive_care_wards.items, scoring->intensive_care_wards.count);
    for (size_t i = 0; i < scoring->score_count; i++) {
        if (!scoring->scores[i]->checksum)
            continue;
        snprintf(charts[count], sizeof charts[count], "%s-%08x", scoring->scores[i]->name,
                 scoring->scores[i]->checksum);
        names[count] = charts[count];
        count++;
    }
    add_list(report, "charts", "Charts", names, count);
    json_close_object(json);
}

void provenance_add(struct report *report, const struct provenance_of_report *made)
{
    struct json *json = report_json(report);
    struct buffer line = {0};

    buffer_add_string(&line, made->command);
    for (int i = 1; i < made->argc; i++)
        buffer_printf(&line, strchr(made->argv[i], ' ') ? " '%s'" : " %s", made->argv[i]);
    report_heading(report, "How this report was made");
    report_table(report, "Item|Value");
    report_cell(report, "Version");
    report_cell(report, "acuity " ACUITYD_VERSION);
    report_cell(report, "Command");
    report_cell(report, "%s", buffer_string(&line));
    json_open_object(json, "provenance");
    json_string(json, "version", ACUITYD_VERSION);
    json_text(json, "command", buffer_text(&line));
    add_inputs(report, made);
    if (made->settings)
        add_configuration(report, made->settings);
    json_close_object(json);
    buffer_free(&line);
}
