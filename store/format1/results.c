#include "store/format1/results.h"

#include "base/calendar.h"
#include "scoring/scores/score.h"

enum { HAS_VALUE = 1, HAS_PROBABILITY = 2 };
enum { IS_MISSING = 1, HAS_TIME = 2, HAS_FLAGS = 4, FIRST_REJECTION = 8, REJECTIONS = 8 };
enum { DETAIL_OF_SPO2_SCALE = 0 };

const char *format1_score_name(unsigned score)
{
    static const char *const names[FORMAT1_SCORE_COUNT] = {
        "news2",           "gaps",      "covid_3d_news2", "covid_3d",
        "covid_14d_news2", "covid_14d", "readmission"};

    return names[score];
}

struct band format1_band(struct unpacker *in)
{
    static const struct band bands[] = {
        {""},
        {"incomplete"},
        {"low", "", false, 1},
        {"low-medium", "A", true, 2},
        {"medium", "H", true, 3},
        {"high", "HH", true, 4},
        {"very-unlikely", "", false, 1},
        {"unlikely", "", false, 2},
        {"likely", "", true, 3},
        {"very-likely", "", true, 4},
    };

    return bands[unpack_below(in, COUNT_OF(bands))];
}

static void unpack_input(struct unpacker *in, struct finding *finding, int64_t time)
{
    struct input *input = finding_add_input(finding, unpack_below(in, CONCEPT_CHARLSON + 1));
    uint32_t shape = unpack_below(in, (size_t)REJECTIONS * FIRST_REJECTION);

    in->damaged |= !concepts[input->concept].name;
    input->missing = shape & IS_MISSING;
    input->rejection = shape / FIRST_REJECTION;
    input->value = unpack_signed(in);
    input->points = (int)unpack_signed(in);
    if (shape & HAS_TIME)
        input->time = (int64_t)((uint64_t)time - (uint64_t)unpack_signed(in));
    if (shape & HAS_FLAGS)
        input->flags = unpack_unsigned(in);
    /* It did not say which inputs were a monitor's, but nearly all unverified ones were. */
    input->uncharted =
        input->flags & FLAG_BIT(FLAG_UNVERIFIED) && concept_is_vital_sign(input->concept);
}

static void unpack_detail(struct unpacker *in, struct finding *finding)
{
    uint32_t key = unpack_below(in, DETAIL_ASSUMED + 1);
    struct detail detail = {key, .number = unpack_double(in)};

    detail.text = unpack_text(in);
    if (key == DETAIL_OF_SPO2_SCALE)
        detail = (struct detail){DETAIL_SETTING, CONCEPT_SPO2_SCALE, detail.number};
    finding->details[finding->detail_count++] = detail;
}

void format1_finding_unpack(struct unpacker *in, struct finding *finding, int64_t time)
{
    finding_clear(finding);
    finding->status = unpack_below(in, STATUS_WITHDRAWN + 1);
    finding->reason = unpack_below(in, REASON_MERGED + 1);
    finding->band = format1_band(in);
    finding->flags = unpack_unsigned(in);

    uint64_t shape = unpack_unsigned(in);
    finding->has_value = shape & HAS_VALUE;
    finding->has_probability = shape & HAS_PROBABILITY;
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
    for (size_t left = unpack_below(in, MOST_DETAILS + 1); left > 0; left--)
        unpack_detail(in, finding);
}

/* A text that repeats another takes one byte. */
static struct text unpack_or(struct unpacker *in, struct text usual)
{
    uint64_t marker = unpack_unsigned(in);

    return marker ? unpack_bytes(in, marker - 1) : usual;
}

static void unpack_id(struct unpacker *in, char *id, const char *usual)
{
    struct text text = text_head(unpack_or(in, text_of(usual)), RESULT_ID_LENGTH);

    *(char *)mempcpy(id, text.at, text.length) = '\0';
}

bool format1_result_unpack(struct text bytes, struct result *result)
{
    struct unpacker in = {bytes};

    memset(result, 0, offsetof(struct result, finding));
    unpack_id(&in, result->id, "");
    unpack_id(&in, result->replaces, "");
    unpack_id(&in, result->series, result->id);
    stpcpy(result->score_name, format1_score_name(unpack_below(&in, FORMAT1_SCORE_COUNT)));
    result->score = score_id_of(text_of(result->score_name));
    result->chart = 0;
    result->patient = unpack_text(&in);
    result->authority = unpack_text(&in);
    result->visit = unpack_text(&in);
    result->time = unpack_signed(&in);
    result->cause = unpack_text(&in);
    format1_finding_unpack(&in, &result->finding, result->time);
    for (size_t i = 0; i < result->finding.input_count; i++)
        result->finding.inputs[i].message = unpack_or(&in, result->cause);
    return !in.damaged && in.rest.length == 0;
}
