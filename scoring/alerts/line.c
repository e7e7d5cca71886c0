/* line.c - the one line that a pager shows: where, the score, what changed and why. It names no
 * patient, since a pager's screen is seen by others. */
#include "base/utf8.h"
#include "scoring/alerts/look.h"
#include "scoring/alerts/place.h"
#include "scoring/output/result_words.h"

#include <inttypes.h>

/* The first is the length of a text message. */
enum { LONGEST_LINE = 160, LONGEST_PLACE_PART = 20, MOST_REASONS = 3 };

static void add_duration(struct buffer *out, int64_t seconds)
{
    if (seconds >= HOUR)
        buffer_printf(out, "%" PRId64 " h ", seconds / HOUR);
    buffer_printf(out, "%" PRId64 " min", seconds % HOUR / MINUTE);
}

static void add_clock_time(struct buffer *out, const struct look *look, int64_t time)
{
    struct civil_time local = calendar_split(time + timezone_offset(look->config->zone, time));

    buffer_printf(out, "%02d:%02d", local.hour, local.minute);
}

static void add_part(struct buffer *out, const char *before, struct text part)
{
    if (!part.length)
        return;
    buffer_add_string(out, before);
    buffer_add_printable(out, utf8_head(part, LONGEST_PLACE_PART));
}

static void add_place(struct buffer *out, const struct look *look, const struct visit *place,
                      bool with_bed)
{
    struct bed bed = bed_of(&look->workspace->arena, place);

    add_part(out, "", place->ward.length ? place->ward : TEXT("Ward unknown"));
    add_part(out, " room ", with_bed ? bed.room : NO_TEXT);
    add_part(out, " bed ", with_bed ? bed.bed : NO_TEXT);
    buffer_add_string(out, ": ");
}

static void add_score(struct buffer *out, const struct page *page)
{
    const struct finding *finding = &page->result->finding;

    buffer_printf(out, "%s ", page->score->code);
    if (!finding_has_figures(finding)) {
        buffer_add_string(out, "not scored");
        return;
    }
    if (finding->status == STATUS_INCOMPLETE && finding->has_value)
        buffer_add_string(out, "at least ");
    if (finding->has_value) {
        buffer_add_integer(out, finding->value);
    } else if (finding->has_probability) {
        add_percent(out, finding->probability);
        buffer_add_char(out, '%');
    }
    if (finding->band.name[0])
        buffer_printf(out, " (%s)", finding->band.name);
}

static void add_age(struct buffer *out, const struct look *look, int64_t time)
{
    buffer_add_string(out, " at ");
    add_clock_time(out, look, time);
    if (look->now - time <= ALERT_GROWS_OLD)
        return;
    buffer_add_string(out, ", ");
    add_duration(out, look->now - time);
    buffer_add_string(out, " old");
}

/* A reason that does not fit is left out whole. */
struct reasons {
    struct buffer *out;
    size_t count;
};

static void add_reason(struct reasons *reasons, const char *label, const char *rest)
{
    struct buffer *out = reasons->out;

    if (out->length + strlen(label) + strlen(rest) + strlen(", .") > LONGEST_LINE)
        return;
    buffer_printf(out, "%s%s%s", reasons->count++ ? ", " : ": ", label, rest);
}

static void add_flags(struct reasons *reasons, const struct finding *finding)
{
    if (finding->flags & FLAG_BIT(FLAG_WOULD_ESCALATE))
        add_reason(reasons, finding->reason == REASON_PREGNANT ? "pregnant, and " : "",
                   "the observations call for review");
    if (finding->flags & FLAG_BIT(FLAG_OXYGEN_RISING))
        add_reason(reasons, "oxygen need rising", "");
    if (finding->flags & FLAG_BIT(FLAG_TRIGGER_UNREADABLE))
        add_reason(reasons, "a trigger cannot be read", "");
    for (size_t i = 0; i < finding->input_count; i++) {
        if (finding->inputs[i].flags & FLAG_BIT(FLAG_UNRECORDABLE))
            add_reason(reasons, concepts[finding->inputs[i].concept].label, " unrecordable");
    }
}

static void add_input(struct reasons *reasons, const struct input *input)
{
    struct buffer value = {0};

    if (input->concept == CONCEPT_ON_OXYGEN) {
        add_reason(reasons, "on oxygen", "");
        return;
    }
    buffer_add_char(&value, ' ');
    if (input->rejection)
        buffer_add_string(&value, input_omission(input));
    else
        concept_add_value(&value, input->concept, input->value);
    add_reason(reasons, concepts[input->concept].label, buffer_string(&value));
    buffer_free(&value);
}

static void add_details(struct reasons *reasons, const struct finding *finding, enum detail_key key)
{
    for (size_t i = 0; i < finding->detail_count && reasons->count < MOST_REASONS; i++) {
        struct buffer words = {0};

        if (finding->details[i].key != key)
            continue;
        buffer_add_printable(&words, finding->details[i].text);
        add_reason(reasons, buffer_string(&words), "");
        buffer_free(&words);
    }
}

/* Any doubt, the flags and triggers, and then the inputs with the most points, or a model's
 * drivers. */
static void add_reasons(struct buffer *out, const struct current *result)
{
    static const char *const doubts[] = {[REPRIEVE_SLOW_CLOCK] = "its clock may be slow",
                                         [REPRIEVE_MERGE] = "merged with another stay"};
    const struct finding *finding = &result->finding;
    struct reasons reasons = {out};
    int most = 0;

    if (result->reprieve)
        add_reason(&reasons, doubts[result->reprieve], "");
    add_flags(&reasons, finding);
    add_details(&reasons, finding, DETAIL_TRIGGERS);
    for (size_t i = 0; i < finding->input_count; i++)
        most = GREATER(most, finding->inputs[i].points);
    for (int points = most; points > 0 && reasons.count < MOST_REASONS; points--) {
        for (size_t i = 0; i < finding->input_count && reasons.count < MOST_REASONS; i++) {
            if (finding->inputs[i].points == points && !finding->inputs[i].missing)
                add_input(&reasons, &finding->inputs[i]);
        }
    }
    add_details(&reasons, finding, DETAIL_DRIVERS);
}

static void add_overdue(struct buffer *out, const struct look *look, const struct page *page)
{
    if (page->ward_count) {
        buffer_printf(out, "OVERDUE for %zu patients, and nothing charted for ", page->ward_count);
        if (page->ward_charted == NO_TIME)
            buffer_add_string(out, "over an hour");
        else
            add_duration(out, look->now - page->ward_charted);
        return;
    }
    buffer_add_string(out, "OVERDUE by ");
    add_duration(out, look->now - page->due);
    if (!page->result) {
        buffer_printf(out, ". No complete %s since admission", page->score->code);
        return;
    }
    buffer_add_string(out, ". Last ");
    add_score(out, page);
    add_age(out, look, page->result->chain.time);
}

static void add_change(struct buffer *out, const struct look *look, const struct page *page)
{
    static const char *const words[ALERT_KIND_COUNT] = {[ALERT_NEW] = "NEW",
                                                        [ALERT_WORSE] = "WORSE",
                                                        [ALERT_REPEAT] = "REPEAT",
                                                        [ALERT_CLEARED] = "CLEARED"};

    buffer_printf(out, "%s ", words[page->kind]);
    if (page->cause || !page->result) {
        buffer_printf(out, "%s alert%s%s", page->score->code, page->cause ? ": " : "",
                      page->cause ? page->cause : "");
        return;
    }

    const struct finding *finding = &page->result->finding;
    add_score(out, page);
    add_age(out, look, page->result->chain.time);
    if (page->has_earlier && page->earlier_rank && finding->status == STATUS_COMPLETE &&
        finding->has_value && finding->value != page->earlier_value)
        buffer_printf(out, ", %s from %d", finding->value > page->earlier_value ? "up" : "down",
                      page->earlier_value);
    if (page->kind != ALERT_CLEARED)
        add_reasons(out, page->result);
}

void page_add_line(struct buffer *out, const struct look *look, const struct page *page,
                   const struct visit *place)
{
    add_place(out, look, place, !page->ward_count);
    (page->kind == ALERT_OVERDUE ? add_overdue : add_change)(out, look, page);
    if (page->raised && page->cause) {
        buffer_add_string(out, ". Raised");
        add_age(out, look, page->raised);
    }
    out->length = utf8_head(buffer_text(out), LONGEST_LINE - 1).length;
    buffer_add_char(out, '.');
}
