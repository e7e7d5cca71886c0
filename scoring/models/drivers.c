#include "scoring/models/drivers.h"

#include "scoring/models/diagnoses.h"

/* Of the logit: about 5% on the odds. */
#define SMALLEST_EFFECT 0.05

/* That a field was empty may move the risk, but is nothing that a clinician can act on. */
static bool can_be_said(const struct features *features, enum feature feature)
{
    return feature < FEATURE_FIRST_CODE ||
           (feature < FEATURE_FIRST_SET && !code_is(features_code(features, feature), NOT_STATED));
}

size_t drivers_strongest(const double *effects, size_t count)
{
    size_t best = 0;

    for (size_t i = 1; i < count; i++) {
        if (effects[i] > effects[best])
            best = i;
    }
    return effects[best] >= SMALLEST_EFFECT ? best : count;
}

static void add_feature(struct buffer *out, const struct features *features, enum feature feature)
{
    buffer_add_string(out, feature_rows[feature].label);
    buffer_add_string(out, " (");
    if (feature >= FEATURE_FIRST_CODE) {
        const struct code *code = features_code(features, feature);
        const char *label = code_label(feature, code);

        buffer_add_string(out, label ? label : code->text);
    } else if (feature_rows[feature].yes_or_no) {
        buffer_add_string(out, features->numbers[feature] != 0 ? "yes" : "no");
    } else {
        buffer_add_integer(out, (int64_t)features->numbers[feature]);
    }
    buffer_add_char(out, ')');
}

static void add_condition(struct buffer *out, size_t condition)
{
    size_t count;

    buffer_printf(out, "diagnosis (%s)", diagnosis_rows(TABLE_CONDITIONS, &count)[condition].label);
}

size_t drivers_find(const struct features *features, struct effects effects,
                    struct text drivers[MOST_DRIVERS], struct arena *arena)
{
    struct buffer words = {0};
    size_t count = 0;

    for (enum feature feature = 0; feature < FEATURE_COUNT; feature++) {
        if (!can_be_said(features, feature))
            effects.features[feature] = 0;
    }
    for (; count < MOST_DRIVERS; count++) {
        size_t feature = drivers_strongest(effects.features, FEATURE_COUNT);
        size_t condition = drivers_strongest(effects.conditions, MOST_LEVELS);

        words.length = 0;
        if (feature < FEATURE_COUNT &&
            (condition == MOST_LEVELS ||
             effects.features[feature] >= effects.conditions[condition])) {
            add_feature(&words, features, (enum feature)feature);
            effects.features[feature] = 0;
        } else if (condition < MOST_LEVELS) {
            add_condition(&words, condition);
            effects.conditions[condition] = 0;
        } else {
            break;
        }
        drivers[count] = arena_copy(arena, buffer_text(&words));
    }
    buffer_free(&words);
    return count;
}
