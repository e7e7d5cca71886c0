#include "scoring/output/oru.h"

#include "base/utf8.h"
#include "parsers/hl7/hl7_writer.h"
#include "scoring/alerts/rules.h"
#include "scoring/output/result_words.h"
#include "scoring/scores/score.h"
#include "scoring/state/stated.h"

static const struct line alert_text_line = {"ALERT_TEXT", "Message", "ST"};
static const struct line alert_kind_line = {"ALERT", "Alert", "ST", .alerts = true};

struct writer {
    struct buffer *out;
    const struct oru_request *request;
    const struct result *result;
    struct buffer value; /* a line's value, before it is escaped */
    struct buffer time;  /* the result's, which every line repeats */
    int line_count;
};

static void add(const struct writer *writer, const char *hl7)
{
    buffer_add_string(writer->out, hl7);
}

static void add_words(const struct writer *writer, const char *words)
{
    hl7_add_escaped(writer->out, text_of(words));
}

static void add_time(struct buffer *out, const struct oru_request *request, int64_t time)
{
    calendar_add_hl7(out, time, timezone_offset(request->config->zone, time));
}

/* A field of MSH from the configuration, in which ^ parts the components. */
static void add_address(const struct writer *writer, const char *address, const char *otherwise)
{
    struct text rest = text_of(address ? address : otherwise);

    add(writer, "|");
    while (rest.length) {
        hl7_add_escaped(writer->out, text_split(&rest, '^'));
        if (rest.length)
            add(writer, "^");
    }
}

static const char *version_of(const struct oru_format *format)
{
    return format->version ? format->version : "2.5.1";
}

static void add_header(const struct writer *writer, bool names_charset)
{
    const struct oru_format *format = writer->request->format;
    const char *version = version_of(format);

    add(writer, "MSH|^~\\&");
    add_address(writer, format->sending_application, OWN_NAMESPACE);
    add_address(writer, format->sending_facility, "");
    add_address(writer, format->receiving_application, "");
    add_address(writer, format->receiving_facility, "");
    add(writer, "|");
    add_time(writer->out, writer->request, writer->request->sent);
    /* MSH-9 gained its third component in 2.3.1. */
    add(writer, strcmp(version, "2.3") > 0 ? "||ORU^R01^ORU_R01|" : "||ORU^R01|");
    add(writer, writer->result->id);
    add_address(writer, writer->request->config->processing_id, "P");
    add_address(writer, version, "");
    if (names_charset)
        hl7_add_utf8_name(writer->out, hl7_version_number(text_of(version)));
    add(writer, "\r");
}

static void add_birth_date(const struct writer *writer, int date)
{
    for (int part = 0; part < 2 && date % 100 == 0; part++)
        date /= 100;
    if (date)
        buffer_add_integer(writer->out, date);
}

static void add_numbers(const struct writer *writer, const struct known_number *number)
{
    buffer_add(writer->out, number->echo);
    if (number->echo.length)
        return;
    hl7_add_escaped(writer->out, number->id.number);
    add(writer, "^^^");
    hl7_add_escaped(writer->out, number->id.authority);
    if (number->id.type.length)
        add(writer, "^");
    hl7_add_escaped(writer->out, number->id.type);
}

static void add_patient(const struct writer *writer)
{
    const struct patient *patient = writer->request->issued->patient;
    const struct visit *visit = writer->request->issued->visit;

    add(writer, "PID|1||");
    add_numbers(writer, patient_number_for(patient, visit->number_used));
    add(writer, "||");
    buffer_add(writer->out, patient->name_echo);
    add(writer, "||");
    add_birth_date(writer, patient->birth_date);
    add(writer, "|");
    if (patient->sex)
        buffer_add_char(writer->out, patient->sex);
    if (visit->account_echo.length) {
        add(writer, "||||||||||");
        buffer_add(writer->out, visit->account_echo);
    }
    add(writer, "\rPV1|1|");
    buffer_add(writer->out, is_stated(visit->class_echo) ? visit->class_echo : TEXT("U"));
    add(writer, "|");
    buffer_add(writer->out, visit->location_echo);
    add(writer, "||||||||||||||||");
    buffer_add(writer->out, visit->number_echo);
    add(writer, "\r");
}

static const char *result_status(const struct oru_request *request)
{
    const struct finding *finding = &request->issued->result.finding;

    if (request->issued->result.alert.kind && !finding_has_figures(finding))
        return "F";
    if (request->had_final || finding->status == STATUS_WITHDRAWN)
        return "C";
    return finding_is_final(finding) || finding->status == STATUS_NOT_SCORED ? "F" : "P";
}

static void add_order(struct writer *writer)
{
    const struct score *score = writer->request->issued->score;
    char checksum[CHECKSUM_LENGTH + 1];

    add(writer, "OBR|1||");
    add(writer, writer->result->series);
    add(writer, "^" OWN_NAMESPACE "|");
    add(writer, score->code);
    add(writer, "^");
    add_words(writer, score->title);
    add(writer, "^L|||");
    buffer_add(writer->out, buffer_text(&writer->time));
    add(writer, "|||||||||||||");
    if (writer->result->chart)
        add(writer, result_checksum(writer->result, checksum));
    add(writer, "||");
    add_time(writer->out, writer->request, writer->request->issued->reported);
    add(writer, "|||");
    add(writer, result_status(writer->request));
    add(writer, "\r");
}

static void add_notes(struct writer *writer)
{
    int count = 0;

    writer->value.length = 0;
    result_add_notes(&writer->value, writer->result, writer->request->issued->score->note);

    const struct text notes[] = {writer->result->alert.line, buffer_text(&writer->value)};
    for (size_t i = 0; i < COUNT_OF(notes); i++) {
        if (!notes[i].length)
            continue;
        add(writer, "NTE|");
        buffer_add_integer(writer->out, ++count);
        add(writer, "|L|");
        hl7_add_escaped(writer->out, notes[i]);
        add(writer, "\r");
    }
}

static const struct line_rule *rule_for(const struct oru_format *format, const struct line *line)
{
    static const struct line_rule unchanged = {0};

    for (size_t i = 0; i < format->line_count; i++) {
        if (strcmp(format->lines[i].line, line->code) == 0)
            return &format->lines[i];
    }
    return &unchanged;
}

static void add_line_code(const struct writer *writer, const struct line *line,
                          const struct line_rule *rule)
{
    add_words(writer, rule->code ? rule->code : line->code);
    add(writer, "^");
    add_words(writer, rule->text ? rule->text : line->text);
    add(writer, "^");
    add_words(writer, rule->system ? rule->system : "L");
    if (line->snomed) {
        add(writer, "^");
        add(writer, line->snomed);
        add(writer, "^^SCT");
    }
}

/* Version 2.6 withdrew the type TS. */
static const char *value_type(const struct writer *writer, const struct line *line)
{
    return strcmp(line->type, "TS") == 0 && strcmp(version_of(writer->request->format), "2.6") >= 0
               ? "DTM"
               : line->type;
}

static void add_line(struct writer *writer, const struct line *line, struct text value,
                     const char *alert, const char *status)
{
    const struct line_rule *rule = rule_for(writer->request->format, line);

    if (rule->drop)
        return;
    add(writer, "OBX|");
    buffer_add_integer(writer->out, ++writer->line_count);
    add(writer, "|");
    add(writer, value_type(writer, line));
    add(writer, "|");
    add_line_code(writer, line, rule);
    add(writer, "||");
    hl7_add_escaped(writer->out, value);
    add(writer, "|");
    if (line->unit) {
        add(writer, line->unit);
        add(writer, "^^UCUM");
    }
    add(writer, "||");
    add(writer, line->alerts ? alert : "");
    add(writer, "|||");
    add(writer, status);
    add(writer, "|||");
    buffer_add(writer->out, buffer_text(&writer->time));
    add(writer, "\r");
}

/* Leaves the line's value in the buffer, or returns false if the finding has no such line. */
static bool write_value(struct buffer *value, const struct line *line, struct line_source source)
{
    value->length = 0;
    return (line->is_notice ? source.finding->status == STATUS_NOT_SCORED
                            : finding_has_figures(source.finding)) &&
           line->write(value, line, &source);
}

static const struct withdrawn_line *find_withdrawn(struct withdrawn_lines withdrawn,
                                                   const struct line *line)
{
    for (size_t i = 0; i < withdrawn.count; i++) {
        if (text_is(withdrawn.items[i].code, line->code))
            return &withdrawn.items[i];
    }
    return NULL;
}

void oru_withdraw_lines(struct arena *arena, const struct scoring_config *config,
                        const struct issued_result *issued, struct withdrawn_lines *withdrawn)
{
    const struct line_source now = {config, &issued->result.finding, issued->result.time};
    const struct line_source before = {config, issued->replaced, issued->result.time};
    const struct withdrawn_lines earlier = *withdrawn;
    struct buffer value = {0};

    *withdrawn = (struct withdrawn_lines){0};
    for (const struct line *line = issued->score->lines; line->code; line++) {
        const struct withdrawn_line *old = find_withdrawn(earlier, line);

        if (write_value(&value, line, now))
            continue;
        if (write_value(&value, line, before))
            ARENA_APPEND(arena, withdrawn,
                         ((struct withdrawn_line){text_of(line->code),
                                                  arena_copy(arena, buffer_text(&value))}));
        else if (old)
            ARENA_APPEND(arena, withdrawn, *old);
    }
    buffer_free(&value);
}

/* OBX-8 */
static const char *mark_of(const struct result *result)
{
    return result->alert.kind == ALERT_CLEARED ? "" : finding_alert(&result->finding);
}

static void add_alert_lines(struct writer *writer)
{
    const struct alert *alert = &writer->result->alert;
    const char *mark = mark_of(writer->result);

    add_line(writer, &alert_text_line, alert->line, "", "F");
    add_line(writer, &alert_kind_line, text_of(alert_kind_names[alert->kind]),
             mark[0] || alert->kind == ALERT_CLEARED ? mark : "A", "F");
}

static void add_lines(struct writer *writer)
{
    const struct oru_request *request = writer->request;
    const struct line_source source = {request->config, &writer->result->finding,
                                       writer->result->time};
    const struct line *lines = request->issued->score->lines;

    for (const struct line *line = lines; line->code; line++) {
        if (write_value(&writer->value, line, source))
            add_line(writer, line, buffer_text(&writer->value), mark_of(writer->result),
                     result_status(request));
    }
    for (const struct line *line = lines; line->code && request->has_replaced; line++) {
        const struct withdrawn_line *old = find_withdrawn(request->issued->withdrawn, line);

        if (old)
            add_line(writer, line, old->value, "", request->format->withdraw_with_d ? "D" : "W");
    }
}

static void add_message(struct buffer *out, const struct oru_request *request, bool names_charset)
{
    struct writer writer = {out, request, &request->issued->result};

    add_time(&writer.time, request, writer.result->time);
    add_header(&writer, names_charset);
    add_patient(&writer);
    add_order(&writer);
    add_notes(&writer);
    if (writer.result->alert.kind)
        add_alert_lines(&writer);
    if (!writer.result->alert.kind || writer.result->alert.result_id[0])
        add_lines(&writer);
    buffer_free(&writer.value);
    buffer_free(&writer.time);
}

/* Before 2.5 the only name for UTF-8 is "UNICODE", which a receiver may take for UTF-16. So there
 * it is used only where ASCII will not do. */
void oru_add(struct buffer *out, const struct oru_request *request)
{
    bool is_recent = hl7_version_number(text_of(version_of(request->format))) >= 250;
    size_t start = out->length;

    add_message(out, request, is_recent);
    if (!is_recent && !utf8_is_ascii(text_skip(buffer_text(out), start))) {
        out->length = start;
        add_message(out, request, true);
    }
}

bool oru_has_line(const struct scoring_config *config, const char *code)
{
    for (size_t i = 0; i < config->score_count; i++) {
        for (const struct line *line = config->scores[i]->lines; line->code; line++) {
            if (strcmp(line->code, code) == 0)
                return true;
        }
    }
    return strcmp(code, alert_text_line.code) == 0 || strcmp(code, alert_kind_line.code) == 0;
}
