#include "analysis/phenotype/worksheet.h"

#include "analysis/report/report.h"
#include "parsers/csv/csv_writer.h"

#include <math.h>

/* Just inside what a cell of Excel holds: 32,767 characters and 253 line feeds. */
enum { MOST_CELL_BYTES = 32000, MOST_CELL_LINES = 250 };

static const char *sex_of(const struct person *person)
{
    return person->gender == OMOP_FEMALE ? "female"
           : person->gender == OMOP_MALE ? "male"
                                         : "unknown";
}

/* A line for each day. `next` steps through the evidence, case note after case note. */
static void add_record(struct buffer *out, const struct evidence *evidence, uint32_t note,
                       size_t *next)
{
    static const char *const labels[PART_COUNT] = {"Visit", "Diagnoses", "Procedures", "Drugs",
                                                   "Tests"};

    for (; *next < evidence->count && evidence->items[*next].note == note; ++*next) {
        const struct evidence_day *day = &evidence->items[*next];

        buffer_printf(out, "%s%s", out->length ? "\n" : "", day->date);
        for (size_t part = 0; part < PART_COUNT; part++) {
            if (*day->parts[part])
                buffer_printf(out, " %s: %s.", labels[part], day->parts[part]);
        }
    }
    if (!out->length)
        buffer_add_string(out, "Nothing else is recorded.");
}

/* Takes what fits in one cell: up to the end of a line, or failing that of a word. */
static struct text take_cell(struct text *rest)
{
    size_t line_end = 0, word_end = 0, lines = 0, length = 0;

    for (; length < LESSER(rest->length, (size_t)MOST_CELL_BYTES) && lines < MOST_CELL_LINES;
         length++) {
        if (rest->at[length] == '\n') {
            line_end = length;
            lines++;
        } else if (rest->at[length] == ' ') {
            word_end = length;
        }
    }

    struct text cell =
        length == rest->length ? *rest : text_head(*rest, line_end ? line_end : word_end);

    *rest = text_skip(*rest, cell.length + 1);
    return cell;
}

/* Excel reads UTF-8 only after a byte-order mark, which trips up scripts; so plain ASCII has none.
 */
static bool needs_mark(struct text text)
{
    for (size_t i = 0; i < text.length; i++) {
        if (text.at[i] & 0x80)
            return true;
    }
    return false;
}

void worksheet_write(struct buffer *out, const struct extract *extract, const struct sample *sample,
                     const struct evidence *evidence)
{
    struct buffer rows = {0}, record = {0};
    struct csv_writer writer = {&rows};
    size_t next = 0;

    for (uint32_t i = 0; i < sample->count; i++) {
        const struct person *person = &extract->data.people.items[sample->items[i].person];

        record.length = 0;
        add_record(&record, evidence, i, &next);
        for (struct text rest = buffer_text(&record); rest.length;) {
            csv_write_string(&writer, sample->items[i].id);
            csv_write_string(&writer, "");
            csv_write_string(&writer, "");
            csv_write_string(&writer, sex_of(person));
            csv_write_number(&writer, person->birth_year ? person->birth_year : (double)NAN);
            csv_write_text(&writer, take_cell(&rest));
            csv_end_row(&writer);
        }
    }
    buffer_add_string(out, needs_mark(buffer_text(&rows)) ? "\xef\xbb\xbf" : "");
    buffer_add_string(out, "chart,verdict,notes,sex,born,evidence\n");
    buffer_add(out, buffer_text(&rows));
    buffer_free(&rows);
    buffer_free(&record);
}

static void add_instructions(struct report *report)
{
    report_paragraph(report,
                     "Judge each case note by the case criteria agreed for this study, and "
                     "without conferring. Write one of these words in the verdict column of your "
                     "worksheet. Leave it empty if the record never reached you.");
    report_table(report, "Verdict|Meaning");
    report_cell(report, "definite");
    report_cell(report, "The criteria are met. Counts as a case.");
    report_cell(report, "probable");
    report_cell(report, "More likely than not. Counts as a case.");
    report_cell(report, "no");
    report_cell(report, "Not a case.");
    report_cell(report, "unable");
    report_cell(report, "The record does not say. Counts as not a case.");
    report_note(report,
                "The codes that define the cohorts are withheld from every case note, so the "
                "absence of a diagnosis means nothing. This is the coded record alone: the study's "
                "coordinator holds the key, and can fetch the notes.");
}

/* With hyphens at which a browser cannot break the line. */
static void add_date_cell(struct report *report, const char *date)
{
    if (strlen(date) == strlen("2020-01-31"))
        report_cell(report, "%.4s\u2011%.2s\u2011%.2s", date, date + 5, date + 8);
    else
        report_cell(report, "%s", date);
}

void worksheet_write_page(struct buffer *out, const struct extract *extract,
                          const struct sample *sample, const struct evidence *evidence)
{
    struct report *report = report_new("Case notes for review");
    size_t next = 0;

    report_subtitle(report, "%s: %zu case notes. This page holds patient data.",
                    extract->study->name, sample->count);
    add_instructions(report);
    for (uint32_t i = 0; i < sample->count; i++) {
        const struct person *person = &extract->data.people.items[sample->items[i].person];

        if (person->birth_year)
            report_heading(report, "%s: %s, born %d", sample->items[i].id, sex_of(person),
                           person->birth_year);
        else
            report_heading(report, "%s: %s", sample->items[i].id, sex_of(person));
        report_table(report, "Date|Visit|Diagnoses|Procedures|Drugs|Tests");
        for (; next < evidence->count && evidence->items[next].note == i; next++) {
            add_date_cell(report, evidence->items[next].date);
            for (size_t part = 0; part < PART_COUNT; part++)
                report_cell(report, "%s", evidence->items[next].parts[part]);
        }
    }
    report_write(report, REPORT_HTML, out);
    report_free(report);
}
