/* The stored form of a result. */
#include "scoring/result.h"

#include "base/calendar.h"
#include "scoring/scores/score.h"

/* Fields go by position, and these stored bits say which are there. Something new takes another
 * bit, or is a detail, which has a tag. */
enum { HAS_VALUE = 1, HAS_PROBABILITY = 2, HAS_BAND = 4, BAND_ESCALATES = 8 };
enum { IS_MISSING = 1, HAS_TIME = 2, HAS_FLAGS = 4, IS_UNCHARTED = 8, IS_REJECTED = 16 };

/* Into a string of `size` bytes. */
static void unpack_name(struct unpacker *in, char *name, size_t size)
{
    struct text text = unpack_text(in);

    in->damaged |= text.length >= size;
    text = text_head(text, size - 1);
    memcpy(name, text.at, text.length);
    name[text.length] = '\0';
}

static void pack_input(struct buffer *out, const struct input *input, int64_t time)
{
    char *at = buffer_reserve(out, PACKED_ROOM(*input));

    at = put_unsigned(at, input->concept);
    at = put_unsigned(
        at, (input->missing ? IS_MISSING : 0U) | (input->time != NO_TIME ? HAS_TIME : 0U) |
                (input->flags ? HAS_FLAGS : 0U) | (input->uncharted ? IS_UNCHARTED : 0U) |
                (input->rejection ? IS_REJECTED : 0U));
    if (input->rejection)
        at = put_unsigned(at, input->rejection);
    at = put_signed(at, input->value);
    at = put_signed(at, input->points);
    if (input->time != NO_TIME)
        at = put_signed(at, time - input->time);
    if (input->flags)
        at = put_unsigned(at, input->flags);
    buffer_end_at(out, at);
}

static void unpack_input(struct unpacker *in, struct finding *finding, int64_t time)
{
    struct input *input = finding_add_input(finding, unpack_below(in, CONCEPT_COUNT));
    uint64_t shape = unpack_unsigned(in);

    in->damaged |= !concepts[input->concept].name;
    input->missing = shape & IS_MISSING;
    input->uncharted = shape & IS_UNCHARTED;
    if (shape & IS_REJECTED)
        input->rejection = unpack_below(in, REJECTION_COUNT);
    input->value = unpack_signed(in);
    input->points = (int)unpack_signed(in);
    if (shape & HAS_TIME)
        input->time = (int64_t)((uint64_t)time - (uint64_t)unpack_signed(in));
    if (shape & HAS_FLAGS)
        input->flags = unpack_unsigned(in);
}

void finding_pack(struct buffer *out, const struct finding *finding, int64_t time)
{
    pack_unsigned(out, finding->status);
    pack_unsigned(out, finding->reason);
    pack_unsigned(out, finding->flags);
    pack_unsigned(out, (finding->has_value ? HAS_VALUE : 0U) |
                           (finding->has_probability ? HAS_PROBABILITY : 0U) |
                           (finding->band.name[0] ? HAS_BAND : 0U) |
                           (finding->band.escalates ? BAND_ESCALATES : 0U));
    if (finding->band.name[0]) {
        pack_text(out, text_of(finding->band.name));
        pack_text(out, text_of(finding->band.alert));
        pack_signed(out, finding->band.rank);
    }
    if (finding->has_value) {
        pack_signed(out, finding->value);
        pack_signed(out, finding->value_max);
    }
    if (finding->has_probability) {
        pack_double(out, finding->probability);
        pack_double(out, finding->probability_max);
    }
    pack_unsigned(out, finding->input_count);
    for (size_t i = 0; i < finding->input_count; i++)
        pack_input(out, &finding->inputs[i], time);
    pack_unsigned(out, finding->detail_count);
    for (size_t i = 0; i < finding->detail_count; i++) {
        pack_unsigned(out, finding->details[i].key);
        pack_unsigned(out, finding->details[i].concept);
        pack_double(out, finding->details[i].number);
        pack_text(out, finding->details[i].text);
    }
}

void finding_unpack(struct unpacker *in, struct finding *finding, int64_t time)
{
    finding_clear(finding);
    finding->status = unpack_below(in, STATUS_COUNT);
    finding->reason = unpack_below(in, REASON_COUNT);
    finding->flags = unpack_unsigned(in);

    uint64_t shape = unpack_unsigned(in);
    finding->has_value = shape & HAS_VALUE;
    finding->has_probability = shape & HAS_PROBABILITY;
    if (shape & HAS_BAND) {
        unpack_name(in, finding->band.name, sizeof finding->band.name);
        unpack_name(in, finding->band.alert, sizeof finding->band.alert);
        finding->band.rank = (int)unpack_signed(in);
        finding->band.escalates = shape & BAND_ESCALATES;
    }
    if (finding->has_value) {
        finding->value = (int)unpack_signed(in);
        finding->value_max = (int)unpack_signed(in);
    }
    if (finding->has_probability) {
        finding->probability = unpack_double(in);
        finding->probability_max = unpack_double(in);
    }
    for (size_t left = unpack_below(in, MOST_INPUTS + 1); left > 0; left--)
        unpack_input(in, finding, time);
    finding->detail_count = unpack_below(in, MOST_DETAILS + 1);
    for (size_t i = 0; i < finding->detail_count; i++) {
        finding->details[i].key = unpack_below(in, DETAIL_COUNT);
        finding->details[i].concept = unpack_below(in, CONCEPT_COUNT);
        finding->details[i].number = unpack_double(in);
        finding->details[i].text = unpack_text(in);
    }
}

/* Most of a result's texts repeat another of them, and then take one byte. */
static void pack_unless_same(struct buffer *out, struct text text, struct text usual)
{
    bool same = text_equal(text, usual);

    pack_unsigned(out, same ? 0 : text.length + 1);
    if (!same)
        buffer_add(out, text);
}

static struct text unpack_unless_same(struct unpacker *in, struct text usual)
{
    uint64_t marker = unpack_unsigned(in);

    return marker ? unpack_bytes(in, marker - 1) : usual;
}

static void unpack_id(struct unpacker *in, char *id, struct text usual)
{
    struct text text = text_head(unpack_unless_same(in, usual), RESULT_ID_LENGTH);

    memcpy(id, text.at, text.length);
    id[text.length] = '\0';
}

static struct text usual_series(const struct result *result)
{
    return text_head(text_of(result->id), SERIES_LENGTH);
}

static void pack_alert(struct buffer *out, const struct alert *alert)
{
    pack_unsigned(out, alert->kind);
    pack_text(out, text_of(alert->result_id));
    pack_text(out, alert->line);
    pack_signed(out, alert->made);
}

static struct alert unpack_alert(struct unpacker *in)
{
    struct alert alert = {unpack_below(in, ALERT_KIND_COUNT)};

    unpack_name(in, alert.result_id, sizeof alert.result_id);
    alert.line = unpack_text(in);
    alert.made = unpack_signed(in);
    return alert;
}

void result_pack(struct buffer *out, const struct result *result)
{
    pack_unless_same(out, text_of(result->id), NO_TEXT);
    pack_unless_same(out, text_of(result->replaces), NO_TEXT);
    pack_unless_same(out, text_of(result->series), usual_series(result));
    pack_text(out, text_of(result->score_name));
    pack_unsigned(out, result->chart);
    pack_text(out, result->patient);
    pack_text(out, result->authority);
    pack_text(out, result->visit);
    pack_signed(out, result->time);
    pack_text(out, result->cause);
    finding_pack(out, &result->finding, result->time);
    for (size_t i = 0; i < result->finding.input_count; i++)
        pack_unless_same(out, result->finding.inputs[i].message, result->cause);
    if (result->historical || result->alert.kind)
        pack_unsigned(out, result->historical);
    if (result->alert.kind)
        pack_alert(out, &result->alert);
}

bool result_unpack(struct text bytes, struct result *result)
{
    struct unpacker in = {bytes};

    unpack_id(&in, result->id, NO_TEXT);
    unpack_id(&in, result->replaces, NO_TEXT);
    unpack_id(&in, result->series, usual_series(result));
    unpack_name(&in, result->score_name, sizeof result->score_name);
    result->score = score_id_of(text_of(result->score_name));
    result->chart = (uint32_t)unpack_unsigned(&in);
    result->patient = unpack_text(&in);
    result->authority = unpack_text(&in);
    result->visit = unpack_text(&in);
    result->time = unpack_signed(&in);
    result->cause = unpack_text(&in);
    finding_unpack(&in, &result->finding, result->time);
    for (size_t i = 0; i < result->finding.input_count; i++)
        result->finding.inputs[i].message = unpack_unless_same(&in, result->cause);
    result->historical = in.rest.length ? (unsigned)unpack_unsigned(&in) : 0;
    result->alert = in.rest.length ? unpack_alert(&in) : (struct alert){0};
    return !in.damaged;
}
