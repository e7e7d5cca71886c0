/* ward.c - acuity ward: the patients who are now in hospital, sickest first. */
#include "base/log.h"
#include "cli/commands.h"
#include "cli/operations/audit.h"
#include "cli/operations/stored.h"
#include "cli/text_table.h"
#include "scoring/alerts/ward_list.h"
#include "scoring/output/result_words.h"
#include "scoring/scores/score.h"

#include <time.h>

static const char *reason_name(enum reason reason)
{
    return reason == REASON_NO_INPUTS ? "no_observations" : reason_wording[reason].name;
}

static void add_score_json(struct json *json, const struct ward_score *score)
{
    json_string(json, "score", score->score->name);
    json_string(json, "status", status_names[score->status]);
    if (score->has_value)
        json_integer(json, "value", score->value);
    if (score->has_probability)
        json_number(json, "probability", score->probability);
    if (score->band.name[0])
        json_string(json, "band", score->band.name);
    if (score->time != NO_TIME)
        json_time(json, "time", score->time);
    json_open_array(json, "flags");
    for (size_t flag = 0; flag < FLAG_COUNT; flag++) {
        if (score->flags & FLAG_BIT(flag))
            json_string(json, NULL, flag_wording[flag].name);
    }
    json_close_array(json);
}

static void add_json(struct buffer *out, const struct ward_patient *row)
{
    struct json json = {.out = out};

    json_open_object(&json, NULL);
    json_text(&json, "patient", row->id.number);
    json_text(&json, "authority", row->id.authority);
    json_text(&json, "name", row->name);
    json_text(&json, "visit", row->visit);
    json_text(&json, "facility", row->facility);
    json_text(&json, "ward", row->ward);
    json_text(&json, "room", row->bed.room);
    json_text(&json, "bed", row->bed.bed);
    add_score_json(&json, &row->main);
    if (row->reason)
        json_string(&json, "reason", reason_name(row->reason));
    if (row->due != NO_TIME)
        json_time(&json, "due", row->due);
    json_bool(&json, "overdue", row->is_overdue);
    json_bool(&json, "on_leave", row->is_on_leave);
    if (row->spo2_scale)
        json_integer(&json, "spo2_scale", row->spo2_scale);
    json_open_array(&json, "trend");
    for (size_t i = 0; i < row->trend_count; i++)
        json_integer(&json, NULL, row->trend[i]);
    json_close_array(&json);
    json_open_array(&json, "also");
    for (size_t i = 0; i < row->other_count; i++) {
        json_open_object(&json, NULL);
        add_score_json(&json, &row->others[i]);
        json_close_object(&json);
    }
    json_close_array(&json);
    json_close_object(&json);
    buffer_add_char(out, '\n');
}

struct sheet {
    struct text_table table;
    const struct timezone_rules *zone;
    int64_t now;
};

static struct civil_time local_time(const struct sheet *sheet, int64_t time)
{
    return calendar_split(time + timezone_offset(sheet->zone, time));
}

/* With its date, unless that is today's. */
static void add_time(const struct sheet *sheet, struct buffer *out, int64_t time)
{
    static const char months[][4] = {"Jan", "Feb", "Mar", "Apr", "May", "Jun",
                                     "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"};

    if (time == NO_TIME)
        return;

    struct civil_time at = local_time(sheet, time), today = local_time(sheet, sheet->now);
    if (at.day != today.day || at.month != today.month)
        buffer_printf(out, "%d %s ", at.day, months[at.month - 1]);
    buffer_printf(out, "%02d:%02d", at.hour, at.minute);
}

static void add_score(struct buffer *out, const struct ward_score *score)
{
    buffer_printf(out, "%s ", score->score->code);
    if (score->has_value) {
        buffer_printf(out, "%d%s", score->value, score->status == STATUS_INCOMPLETE ? "+" : "");
    } else if (score->has_probability) {
        add_percent(out, score->probability);
        buffer_add_char(out, '%');
    }
    buffer_printf(out, " %s", score->band.name);
}

static struct buffer *new_note(struct buffer *out, size_t start)
{
    buffer_add_string(out, out->length > start ? "; " : "");
    return out;
}

static void add_notes(struct buffer *out, const struct ward_patient *row)
{
    static const struct {
        enum flag flag;
        const char *words;
    } cautions[] = {{FLAG_WOULD_ESCALATE, "THE OBSERVATIONS CALL FOR REVIEW"},
                    {FLAG_UNRECORDABLE, "A SIGN WAS UNRECORDABLE"},
                    {FLAG_OXYGEN_RISING, "OXYGEN NEED RISING"},
                    {FLAG_TRIGGER_UNREADABLE, "A TRIGGER CANNOT BE READ"},
                    {FLAG_PREGNANCY_CARRIED, "pregnant in an earlier visit"},
                    {FLAG_MESSAGE_QUARANTINED, "a message could not be read"},
                    {FLAG_UNVERIFIED, "unverified"}};
    size_t start = out->length;

    if (row->reason)
        buffer_add_string(out, row->reason == REASON_NO_INPUTS ? "no observations yet"
                                                               : reason_wording[row->reason].label);
    for (size_t i = 0; i < COUNT_OF(cautions); i++) {
        if (row->main.flags & FLAG_BIT(cautions[i].flag))
            buffer_add_string(new_note(out, start), cautions[i].words);
    }
    for (size_t i = 0; i < row->other_count; i++)
        add_score(new_note(out, start), &row->others[i]);
    if (row->spo2_scale == 2)
        buffer_add_string(new_note(out, start), "SpO2 scale 2");
    if (row->is_on_leave)
        buffer_add_string(new_note(out, start), "on leave");
}

static void add_row(struct sheet *sheet, const struct ward_patient *row)
{
    struct text_table *table = &sheet->table;
    struct buffer *out = &table->text;

    buffer_add_printable(text_table_cell(table), row->ward);
    buffer_add_printable(text_table_cell(table), row->bed.room);
    buffer_add_string(out, row->bed.room.length && row->bed.bed.length ? "/" : "");
    buffer_add_printable(out, row->bed.bed);
    buffer_add_printable(text_table_cell(table), row->id.number);
    buffer_add_printable(text_table_cell(table), row->name);
    if (row->reason)
        buffer_add_string(text_table_cell(table), "not scored");
    else
        add_score(text_table_cell(table), &row->main);
    add_time(sheet, text_table_cell(table), row->main.time);
    text_table_cell(table);
    for (size_t i = 0; i < row->trend_count; i++)
        buffer_printf(out, "%s%d", i ? " " : "", row->trend[i]);
    add_time(sheet, text_table_cell(table), row->due);
    buffer_add_string(out, row->is_overdue ? " OVERDUE" : "");
    add_notes(text_table_cell(table), row);
}

static void add_sheet(struct stored_view *view, const struct ward_list *list, int64_t now)
{
    static const char *const headings[] = {"WARD",  "BED",   "PATIENT", "NAME",  "SCORE",
                                           "TAKEN", "TREND", "DUE",     "NOTES", NULL};
    struct sheet sheet = {text_table_new(headings), view->settings->scoring.zone, now};
    size_t overdue = 0, unscored = 0;

    for (size_t i = 0; i < list->count; i++) {
        add_row(&sheet, &list->items[i]);
        overdue += list->items[i].is_overdue;
        unscored += list->items[i].reason != REASON_NONE;
    }
    text_table_finish(&sheet.table, &view->out);
    buffer_printf(&view->out, "\n%zu patient%s at ", list->count, list->count == 1 ? "" : "s");
    add_time(&sheet, &view->out, now);
    buffer_printf(&view->out, ": %zu overdue, %zu not scored.\n", overdue, unscored);
}

int command_ward(int argc, char **argv)
{
    const char *config = NULL;
    bool json = false;
    const struct usage usage = {
        "acuity ward",
        "[WARD]",
        "Lists the patients who are now in hospital, or on one ward, sickest first: each\n"
        "one's score and its trend, when the next set is due, and why any is not scored.",
        (const struct option_row[]){
            STORE_CONFIG_OPTION(&config),
            {"json", .help = "print JSON Lines, a patient to a line", .flag = &json},
            {0}},
        0,
        1};
    struct operands operands = options_read(&usage, argc, argv);
    struct stored_view view = view_open_unaudited(config);
    struct ward_list list = {0};
    int64_t now = time(NULL);

    if (view.failed)
        return view_close(&view);
    view.engine = engine_new(&view.settings->scoring, store_reader_records(view.reader));
    view.failed = !ward_list_read(view.engine, operands.count ? operands.items[0] : NULL, now,
                                  &list, &view.error);
    /* A name that finds nobody may be a patient's number, typed in error. */
    if (operands.count)
        audit_reading_ward(&view.settings->store, list.count ? operands.items[0] : "(nobody)");
    else
        audit_reading(&view.settings->store, 0);
    if (list.unread)
        log_error("patients who may be missing from this list: %zu", list.unread);
    if (!list.count && operands.count)
        log_warning("nobody is on that ward; 'acuity ward' lists every ward's patients");
    for (size_t i = 0; json && i < list.count; i++)
        add_json(&view.out, &list.items[i]);
    if (!json)
        add_sheet(&view, &list, now);
    ward_list_free(&list);
    return view_close(&view);
}
