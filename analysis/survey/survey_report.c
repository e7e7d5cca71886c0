/* survey_report.c - a survey for a person to read. */
#include "analysis/survey/survey.h"
#include "base/utf8.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    USUAL_ROWS = 40,
    NAME_WIDTH = 28,
    SAMPLE_WIDTH = 18,
    SAMPLES_SHOWN = 3,
    FIELD_VALUES_SHOWN = 6
};

enum { MOST_CATEGORIES = 15 };

static void add_cut(struct buffer *out, struct text text, size_t width)
{
    buffer_add(out, text.length > width ? utf8_head(text, width - 3) : text);
    buffer_add_string(out, text.length > width ? "..." : "");
}

static void cell_from(struct report *report, struct buffer *cell)
{
    report_cell(report, "%s", buffer_string(cell));
    buffer_free(cell);
}

static void cut_cell(struct report *report, struct text text)
{
    struct buffer cell = {0};

    add_cut(&cell, text, NAME_WIDTH);
    cell_from(report, &cell);
}

struct text sample_part(struct text sample, enum sample_part part)
{
    struct text value = text_split(&sample, '|');

    return part == SAMPLE_VALUE ? value : sample;
}

bool sample_part_repeats(const struct tally *samples, size_t index, enum sample_part part)
{
    struct text text = sample_part(samples->items[index]->key, part);

    for (size_t i = 0; i < index; i++) {
        if (text_equal(sample_part(samples->items[i]->key, part), text))
            return true;
    }
    return false;
}

static void samples_cell(struct report *report, const struct tally *samples, enum sample_part part)
{
    struct buffer cell = {0};

    for (size_t i = 0, shown = 0; i < samples->count && shown < SAMPLES_SHOWN; i++) {
        struct text text = sample_part(samples->items[i]->key, part);

        if (!text.length || sample_part_repeats(samples, i, part))
            continue;
        buffer_add_string(&cell, shown++ ? ", " : "");
        add_cut(&cell, text, SAMPLE_WIDTH);
    }
    cell_from(report, &cell);
}

static void code_cells(struct report *report, const struct surveyed_code *code)
{
    cut_cell(report, code->match.code);
    cut_cell(report, code->match.system);
    cut_cell(report, code->name);
}

static void report_messages(struct report *report, const struct survey *survey)
{
    report_heading(report, "Messages");
    report_table(report, "Type|>Count|Used");
    for (size_t i = 0; i < survey->types.count; i++) {
        cut_cell(report, survey->types.items[i]->key);
        report_cell(report, "%" PRIu64, survey->types.items[i]->count);
        report_cell(report, "%s", survey->types.items[i]->detail ? "yes" : "no");
    }
}

static void report_status(struct report *report, const struct feed_problems *problems,
                          adviser advise)
{
    if (problems->count)
        report_heading(report, "What the status would show");
    for (size_t i = 0; i < problems->count; i++) {
        const struct feed_problem *problem = &problems->items[i];
        bool is_repeat = i && strcmp(problem[-1].name, problem->name) == 0;

        report_paragraph(report, "%s: %s %s", problem->name, problem->words,
                         is_repeat ? "" : advise(problem->name));
    }
}

static void findings_cell(struct report *report, struct sender_findings findings)
{
    static const char *const devices[] = {
        [DEVICE_NO_SIGN] = "",
        [DEVICE_MARKED] = "; is read as a device",
        [DEVICE_UNMARKED] = "; looks like a device, but is read as charted",
        [DEVICE_SPOT_CHECKS] = "; is read as a device, but looks like spot checks",
    };
    struct buffer cell = {0};

    buffer_add_string(&cell, devices[findings.device]);
    if (findings.authority == AUTHORITY_MISSING)
        buffer_add_string(&cell, "; sends no authority");
    if (findings.authority == AUTHORITY_FOREIGN) {
        buffer_add_string(&cell, "; ADT never uses its authority ");
        add_cut(&cell, findings.sent_authority, NAME_WIDTH);
    }
    if (findings.clock_offset)
        buffer_printf(&cell, "; about %lld min %s ADT", llabs(findings.clock_offset) / MINUTE,
                      findings.clock_offset > 0 ? "ahead of" : "behind");
    if (cell.length)
        buffer_drop(&cell, strlen("; "));
    cell_from(report, &cell);
}

static void report_senders(struct report *report, const struct sender_survey *survey,
                           size_t most_rows)
{
    report_heading(report, "Senders");
    report_table(report, "Application|Facility|>Messages|Remarks");
    for (size_t i = 0; i < LESSER(survey->senders.count, most_rows); i++) {
        const struct surveyed_sender *sender = survey->senders.items[i]->detail;

        cut_cell(report, sender->application);
        cut_cell(report, sender->facility);
        report_cell(report, "%" PRIu64, sender->messages);
        findings_cell(report, sender_findings(survey, sender));
    }
    if (survey->senders.count > most_rows)
        report_paragraph(report, "And %zu rarer ones, which --all lists.",
                         survey->senders.count - most_rows);
}

static void report_problems(struct report *report, const struct survey *survey)
{
    const struct {
        uint64_t count;
        const char *what;
    } cautions[] = {
        {survey->other_processing_id,
         "messages whose MSH-11 is not `processing_id`: the daemon would refuse them"},
        {survey->undecodable, "messages with bytes that are not in the character set of MSH-18"},
        {survey->subjects_left_out, "patients left out of a message for want of an identifier"},
        {survey->birth_date_conflicts,
         "results not applied, because the birth date is not the patient's"},
        {survey->future_readings,
         "readings dated over an hour after their message: check `timezone`"},
        {survey->without_visit,
         "reports with no PV1-19 or PID-18, placed in a visit by their time"},
        {survey->verdicts[VERDICT_RESENT], "resent messages, which change nothing"},
        {survey->codes.overflow, "observations whose codes were too many to list"},
    };
    uint64_t any = survey->refusals.count + survey->rejected_fields.count;

    for (size_t i = 0; i < COUNT_OF(cautions); i++)
        any += cautions[i].count;
    if (!any)
        return;
    report_heading(report, "Problems");
    report_table(report, ">Count|What");
    for (size_t i = 0; i < survey->refusals.count; i++) {
        report_cell(report, "%" PRIu64, survey->refusals.items[i]->count);
        report_cell(report, "messages refused: %s", survey->refusals.items[i]->key.at);
    }
    for (size_t i = 0; i < survey->rejected_fields.count; i++) {
        report_cell(report, "%" PRIu64, survey->rejected_fields.items[i]->count);
        report_cell(report, "unreadable values in the field for %s",
                    survey->rejected_fields.items[i]->key.at);
    }
    for (size_t i = 0; i < COUNT_OF(cautions); i++) {
        if (cautions[i].count) {
            report_cell(report, "%" PRIu64, cautions[i].count);
            report_cell(report, "%s", cautions[i].what);
        }
    }
}

bool field_is_category(const struct tally_row *field)
{
    const struct tally *values = field->detail;

    return field->key.at[0] != 'Z' ||
           (values->count <= MOST_CATEGORIES && values->count < field->count);
}

static void report_fields(struct report *report, const struct survey *survey)
{
    report_heading(report, "Fields");
    report_table(report, "Field|Commonest values");
    for (size_t i = 0; i < survey->fields.count; i++) {
        const struct tally *values = survey->fields.items[i]->detail;
        struct buffer cell = {0};

        if (!field_is_category(survey->fields.items[i]))
            continue;
        for (size_t j = 0; j < LESSER(values->count, (size_t)FIELD_VALUES_SHOWN); j++) {
            buffer_add_string(&cell, j ? ", " : "");
            add_cut(&cell, values->items[j]->key, NAME_WIDTH);
            buffer_printf(&cell, " (%" PRIu64 ")", values->items[j]->count);
        }
        buffer_add_string(&cell, values->count > FIELD_VALUES_SHOWN ? ", ..." : "");
        report_cell(report, "%s", survey->fields.items[i]->key.at);
        cell_from(report, &cell);
    }
}

static void report_mapped(struct report *report, const struct tally *codes)
{
    bool started = false;

    report_heading(report, "Mapped codes");
    for (size_t i = 0; i < codes->count; i++) {
        const struct surveyed_code *code = surveyed_code_at(codes, i);

        if (!code->match.measure)
            continue;
        if (!started)
            report_table(report, "Code|System|Name|Concept|>Count|>Usable|Units|Values");
        started = true;
        code_cells(report, code);
        report_cell(report, "%s", code->match.measure->name);
        report_cell(report, "%" PRIu64, code->count);
        report_cell(report, "%" PRIu64, code->outcomes[NOT_REJECTED]);
        samples_cell(report, &code->samples, SAMPLE_UNIT);
        samples_cell(report, &code->samples, SAMPLE_VALUE);
    }
    if (!started)
        report_paragraph(report, "None.");
}

static void report_rejected(struct report *report, const struct tally *codes)
{
    bool started = false;

    for (size_t i = 0; i < codes->count; i++) {
        const struct surveyed_code *code = surveyed_code_at(codes, i);

        for (size_t why = NOT_REJECTED + 1; why < REJECTION_COUNT; why++) {
            if (!code->outcomes[why])
                continue;
            if (!started) {
                report_heading(report, "Rejected values");
                report_table(report, "Code|Concept|Why|>Count|Units|Values");
            }
            started = true;
            cut_cell(report, code->match.code);
            report_cell(report, "%s", code->match.measure->name);
            report_cell(report, "%s", rejections[why].label);
            report_cell(report, "%" PRIu64, code->outcomes[why]);
            samples_cell(report, &code->rejected_samples[why], SAMPLE_UNIT);
            samples_cell(report, &code->rejected_samples[why], SAMPLE_VALUE);
        }
    }
}

static void report_unmapped(struct report *report, const struct tally *codes, size_t most_rows)
{
    size_t count = 0;

    for (size_t i = 0; i < codes->count; i++) {
        const struct surveyed_code *code = surveyed_code_at(codes, i);

        if (code->match.measure || ++count > most_rows)
            continue;
        if (count == 1) {
            report_heading(report, "Unmapped codes");
            report_table(report, "Code|System|Name|>Count|Units|Values");
        }
        code_cells(report, code);
        report_cell(report, "%" PRIu64, code->count);
        samples_cell(report, &code->samples, SAMPLE_UNIT);
        if (code->match.look_alike || code->match.site)
            report_cell(report, "(not used: %s)",
                        code->match.site ? "ignored" : code->match.look_alike);
        else
            samples_cell(report, &code->samples, SAMPLE_VALUE);
    }
    if (count > most_rows)
        report_paragraph(report, "And %zu rarer ones, which --all lists.", count - most_rows);
}

static void report_orders(struct report *report, const struct tally *orders, size_t most_rows)
{
    if (!orders->count)
        return;
    report_heading(report, "Orders");
    report_table(report, "Code|System|Name|>Count|Concept");
    for (size_t i = 0; i < LESSER(orders->count, most_rows); i++) {
        const struct surveyed_code *code = surveyed_code_at(orders, i);

        code_cells(report, code);
        report_cell(report, "%" PRIu64, code->count);
        report_cell(report, "%s",
                    code->match.site && code->match.measure ? code->match.measure->name : "");
    }
    if (orders->count > most_rows)
        report_paragraph(report, "And %zu rarer ones, which --all lists.",
                         orders->count - most_rows);
}

static void lacking_cell(struct report *report, const struct surveyed_score *score)
{
    struct surveyed_score left = *score;
    struct buffer cell = {0};

    for (int shown = 0; shown < 4; shown++) {
        size_t most = 0;

        for (size_t i = 1; i < CONCEPT_COUNT; i++)
            most = left.missing[i] > left.missing[most] ? i : most;
        if (left.missing[most] > 0)
            buffer_printf(&cell, "%s%s (%" PRId64 ")", shown ? ", " : "", concepts[most].name,
                          left.missing[most]);
        left.missing[most] = 0;
    }
    cell_from(report, &cell);
}

static void report_scores(struct report *report, const struct survey *survey)
{
    report_heading(report, "Scores");
    report_table(report, "Score|>Results|>Complete|>Not scored|Lacking most");
    for (size_t i = 0; i < survey->scores.count; i++) {
        const struct surveyed_score *score = survey->scores.items[i]->detail;
        const int64_t *statuses = score->statuses;
        int64_t scored = statuses[STATUS_COMPLETE] + statuses[STATUS_INCOMPLETE];

        report_cell(report, "%s", survey->scores.items[i]->key.at);
        report_cell(report, "%" PRId64, scored);
        /* Rounded down, so that 100% means all. */
        if (scored > 0)
            report_cell(
                report, "%.1f%%",
                (double)(int64_t)(1000.0 * (double)statuses[STATUS_COMPLETE] / (double)scored) /
                    10);
        else
            report_cell(report, "-");
        report_cell(report, "%" PRId64, statuses[STATUS_NOT_SCORED]);
        lacking_cell(report, score);
    }
}

struct report *survey_report(const struct survey *survey, bool all_codes, adviser advise)
{
    struct report *report = report_new("What the feed holds");
    size_t most_rows = all_codes ? MOST_CODES : USUAL_ROWS;
    struct buffer period = {0};

    if (survey->last_time != NO_TIME) {
        buffer_add_string(&period, ", sent from ");
        calendar_add_iso(&period, survey->first_time);
        buffer_add_string(&period, " to ");
        calendar_add_iso(&period, survey->last_time);
    }
    report_subtitle(report, "%" PRIu64 " message%s%s", survey->messages,
                    survey->messages == 1 ? "" : "s", buffer_string(&period));
    buffer_free(&period);
    report_status(report, &survey->status, advise);
    report_messages(report, survey);
    if (survey->senders.senders.count)
        report_senders(report, &survey->senders, most_rows);
    report_problems(report, survey);
    if (survey->fields.count)
        report_fields(report, survey);
    report_mapped(report, &survey->codes);
    report_rejected(report, &survey->codes);
    report_unmapped(report, &survey->codes, most_rows);
    report_orders(report, &survey->orders, most_rows);
    report_scores(report, survey);
    report_heading(report, "Guessed mapping");
    report_paragraph(report, "Nothing below has been applied. Check each line, add it to the "
                             "configuration, and inspect again with --config. A line that "
                             "starts with # is doubtful, and says why.");
    return report;
}
