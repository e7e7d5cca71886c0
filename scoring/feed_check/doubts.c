/* doubts.c - remembers which patients the engine has lately had doubts about. */
#include "scoring/feed_check/parts.h"

#include <inttypes.h>

/* A doubt about a patient lapses if it is not repeated. One about where readings belong also ends
 * when their next readings, or ADT that opens a stay, raise none. */
static const struct {
    const char *name, *words;
    int64_t lapse;
    bool about_readings;
} doubts[DOUBT_COUNT] = {
    [DOUBT_AFTER_DISCHARGE] = {"ReadingsAfterDischarge",
                               "Readings were taken after the patient's discharge", HOUR, true},
    [DOUBT_AFTER_DEATH] = {"ReadingsAfterDeath",
                           "Readings were taken after the patient's recorded death", HOUR, true},
    [DOUBT_UNMATCHED] = {"PatientUnmatched",
                         "Readings came under a number that matches no patient known from ADT",
                         HOUR, true},
    [DOUBT_SHARED_NUMBER] = {"NationalNumberShared",
                             "One national number was listed with two hospital numbers", DAY},
    [DOUBT_BIRTH_DATE] = {"BirthDateConflict",
                          "A message gave a birth date that is not the patient's", DAY},
    [DOUBT_PREGNANCY] = {"PregnancyDoubtful",
                         "A pregnancy was recorded for a man, or outside the ages of 8 to 60", DAY},
};

static void remove_at(struct doubt_record *record, size_t index)
{
    memmove(&record->patients[index], &record->patients[index + 1],
            (--record->patient_count - index) * sizeof *record->patients);
}

static void forget(struct doubt_record *record, int64_t patient_key)
{
    for (size_t i = 0; i < record->patient_count; i++) {
        if (record->patients[i].key == patient_key) {
            remove_at(record, i);
            return;
        }
    }
}

static void remember(struct doubt_record *record, int64_t patient_key, int64_t now)
{
    forget(record, patient_key);
    if (record->patient_count == MOST_PATIENTS_IN_DOUBT)
        remove_at(record, 0);
    record->patients[record->patient_count++] = (struct patient_in_doubt){patient_key, now};
    record->messages++;
}

static bool opens_a_stay(enum event event)
{
    return event == EVENT_ADMIT || event == EVENT_REGISTER || event == EVENT_CANCEL_DISCHARGE;
}

void doubt_watch_see(struct doubt_watch *watch, const struct sighting *sighting)
{
    const struct engine_output *output = sighting->output;
    /* The output does not say which of several patients a doubt is about. */
    int64_t key = output->mentions.count == 1 ? output->mentions.items[0].patient_key : 0;
    bool reassures = key && (sighting->vital_signs || opens_a_stay(output->facts.event));

    for (enum doubt doubt = 0; doubt < DOUBT_COUNT; doubt++) {
        if (output->doubts & DOUBT_BIT(doubt))
            remember(&watch->kinds[doubt], key, sighting->now);
        else if (reassures && doubts[doubt].about_readings)
            forget(&watch->kinds[doubt], key);
    }
}

static void judge_live(const struct doubt_record *record, enum doubt doubt,
                       struct judgement *judgement)
{
    size_t count = 0;

    for (size_t i = 0; i < record->patient_count; i++)
        count += judgement->now - record->patients[i].last_seen <= doubts[doubt].lapse;
    if (count)
        feed_problems_add(&judgement->problems, judgement->arena, doubts[doubt].name,
                          "%s: %zu patient%s%s in the last %s.", doubts[doubt].words, count,
                          count == 1 ? "" : "s", count == MOST_PATIENTS_IN_DOUBT ? " or more" : "",
                          doubts[doubt].lapse == HOUR ? "hour" : "day");
}

void doubt_watch_judge(const struct doubt_watch *watch, struct judgement *judgement)
{
    for (enum doubt doubt = 0; doubt < DOUBT_COUNT; doubt++) {
        const struct doubt_record *record = &watch->kinds[doubt];

        if (judgement->span == FEED_LIVE)
            judge_live(record, doubt, judgement);
        else if (record->messages)
            feed_problems_add(&judgement->problems, judgement->arena, doubts[doubt].name,
                              "%s: %" PRIu64 " message%s.", doubts[doubt].words, record->messages,
                              record->messages == 1 ? "" : "s");
    }
}
