#include "analysis/survey/senders.h"

#include "base/hash.h"
#include "base/order.h"
#include "base/utf8.h"
#include "parsers/hl7/hl7_time.h"
#include "scoring/feed_check/feed_check.h"

#include <stdlib.h>

enum { MOST_AUTHORITIES = 40, NUMBERS_SAMPLED = 200, FEWEST_TO_TELL = 5 };
/* No ward charts the same thing this often, patient after patient. */
static const int64_t MONITOR_INTERVAL = 5 * MINUTE;
static const int64_t ZONE_STEP = 30 * MINUTE, ZONE_TOLERANCE = 10 * MINUTE;

static struct surveyed_sender *sender_of(struct sender_survey *survey, const struct facts *facts)
{
    struct text application = utf8_head(facts->sending_application, LONGEST_IDENTIFIER);
    struct text facility = utf8_head(facts->sending_facility, LONGEST_IDENTIFIER);
    struct arena *arena = &survey->pool.arena;
    char key[2 * LONGEST_IDENTIFIER + 1] = {0};

    if (application.length)
        memcpy(key, application.at, application.length);
    if (facility.length)
        memcpy(key + application.length + 1, facility.at, facility.length);

    struct tally_row *row =
        tally_add(&survey->pool, &survey->senders,
                  (struct text){key, application.length + 1 + facility.length}, MOST_SENDERS);
    if (row && !row->detail) {
        struct surveyed_sender *sender = row->detail = arena_zeroed(arena, 1, sizeof *sender);

        sender->application = arena_copy(arena, application);
        sender->facility = arena_copy(arena, facility);
    }
    return row ? row->detail : NULL;
}

static void add_sample(struct clock_samples *samples, int64_t seconds)
{
    if (samples->count < CLOCK_SAMPLES)
        samples->seconds[samples->count++] = seconds;
}

/* A sample in order of arrival has each message between two of ADT, which bound its true time. */
static void follow_clocks(struct sender_survey *survey, struct surveyed_sender *sender,
                          const struct facts *facts)
{
    if (facts->event < EVENT_ADMIT) {
        if (survey->last_adt_message > sender->last_message)
            add_sample(&sender->after_adt, facts->sent - survey->last_adt_sent);
        sender->last_message = survey->messages;
        sender->last_sent = facts->sent;
        return;
    }
    for (size_t i = 0; i < survey->senders.count; i++) {
        struct surveyed_sender *other = survey->senders.items[i]->detail;

        if (other->last_message > survey->last_adt_message)
            add_sample(&other->before_adt, other->last_sent - facts->sent);
    }
    survey->last_adt_message = survey->messages;
    survey->last_adt_sent = facts->sent;
}

static void note_adt_number(struct sender_survey *survey, struct patient_number id)
{
    struct tally_row *authority =
        tally_add(&survey->pool, &survey->adt_authorities, id.authority, SIZE_MAX);
    struct tally_row *number = tally_add(&survey->pool, &survey->adt_numbers, id.number, SIZE_MAX);

    number->detail = number->count == 1 || number->detail == authority ? authority : NULL;
}

static void note_numbers(struct sender_survey *survey, struct surveyed_sender *sender,
                         const struct facts *facts, const struct person_facts *person)
{
    if (facts->event >= EVENT_ADMIT) {
        note_adt_number(survey, person->id);
        for (size_t i = 0; i < person->other_numbers.count; i++)
            note_adt_number(survey, person->other_numbers.items[i]);
        return;
    }
    tally_add(&survey->pool, &sender->authorities, person->id.authority, MOST_AUTHORITIES);
    if (!tally_find(&survey->pool, &survey->adt_authorities, person->id.authority))
        tally_add(&survey->pool, &sender->numbers, person->id.number, NUMBERS_SAMPLED);
}

/* Going by the code that a report starts with needs no mapping, and passes over a set that comes as
 * a message for each sign. */
static void note_interval(struct sender_survey *survey, struct surveyed_sender *sender,
                          const struct facts *facts, const struct hl7_segment *first_obx)
{
    const struct subject *subject = facts->subjects.items;
    uint64_t hash =
        hash_text(subject->person.id.number, hash_text(hl7_field(first_obx, 3), (uintptr_t)sender));
    struct text key = {(const char *)&hash, sizeof hash};
    int64_t *last = (int64_t *)lexicon_get(&survey->last_reports, 0, key);
    int64_t time = facts->content_time == NO_TIME ? facts->sent : facts->content_time;

    if (!last) {
        last = arena_alloc(&survey->pool.arena, sizeof *last);
        lexicon_put(&survey->last_reports, &survey->pool.arena, 0, key, last);
    } else if (time > *last) {
        sender->follow_ups++;
        sender->prompt_follow_ups += time - *last <= MONITOR_INTERVAL;
    }
    *last = time;
}

static void note_report(struct surveyed_sender *sender, const struct subject *subject)
{
    bool device = false, consciousness = false;

    for (size_t i = 0; i < subject->observations.count; i++) {
        const struct observation *observation = &subject->observations.items[i];
        enum concept concept = observation->values[0].concept;

        device |= (observation->flags & READING_DEVICE) != 0;
        consciousness |= concept == CONCEPT_CONSCIOUSNESS || concept == CONCEPT_GCS;
    }
    sender->reports++;
    sender->marked_as_device += device;
    sender->with_consciousness += consciousness;
}

void sender_survey_add(struct sender_survey *survey, const struct facts *facts)
{
    const struct hl7_message *message = &facts->message;
    const struct hl7_segment *first_obx = hl7_find(message, "OBX");
    struct surveyed_sender *sender = sender_of(survey, facts);
    struct hl7_time sent;

    survey->messages++;
    if (!sender)
        return;
    sender->messages++;
    sender->adt_messages += facts->event >= EVENT_ADMIT;
    sender->with_offset +=
        hl7_time_parse(hl7_component(message, hl7_field(message->segments, 7), 1), &sent) &&
        sent.has_offset;
    follow_clocks(survey, sender, facts);
    for (size_t i = 0; i < facts->subjects.count; i++)
        note_numbers(survey, sender, facts, &facts->subjects.items[i].person);
    if (first_obx && facts->subjects.count && facts->event == EVENT_OBSERVATIONS) {
        note_report(sender, facts->subjects.items);
        note_interval(survey, sender, facts, first_obx);
    }
}

void sender_survey_free(struct sender_survey *survey)
{
    arena_free(&survey->pool.arena);
}

static bool is_most(uint64_t part, uint64_t whole)
{
    return 2 * part > whole;
}

static enum device_finding find_device(const struct surveyed_sender *sender)
{
    if (is_most(sender->marked_as_device, sender->reports))
        return is_most(sender->with_consciousness, sender->reports) ? DEVICE_SPOT_CHECKS
                                                                    : DEVICE_MARKED;
    return !sender->with_consciousness && !sender->adt_messages &&
                   sender->prompt_follow_ups >= FEWEST_TO_TELL &&
                   is_most(sender->prompt_follow_ups, sender->follow_ups)
               ? DEVICE_UNMARKED
               : DEVICE_NO_SIGN;
}

/* Looks its sampled numbers up among those of ADT. */
static void find_likely_authority(const struct sender_survey *survey,
                                  const struct surveyed_sender *sender,
                                  struct sender_findings *findings)
{
    const struct tally_row *authority = NULL;
    size_t known = 0, agreeing = 0;

    for (size_t i = 0; i < sender->numbers.count; i++) {
        const struct tally_row *number =
            tally_find(&survey->pool, &survey->adt_numbers, sender->numbers.items[i]->key);

        authority = number && !authority ? number->detail : authority;
        known += number != NULL;
        agreeing += number && authority && number->detail == authority;
    }
    findings->likely_authority = authority ? authority->key : NO_TEXT;
    findings->authority_is_plain = agreeing == known && is_most(known, sender->numbers.count);
}

static void find_authority(const struct sender_survey *survey, const struct surveyed_sender *sender,
                           struct sender_findings *findings)
{
    const struct tally_row *commonest = NULL;

    for (size_t i = 0; survey->adt_authorities.count && i < sender->authorities.count; i++) {
        const struct tally_row *row = sender->authorities.items[i];

        if (!tally_find(&survey->pool, &survey->adt_authorities, row->key) &&
            (!commonest || row->count > commonest->count))
            commonest = row;
    }
    if (!commonest)
        return;
    findings->authority = commonest->key.length ? AUTHORITY_FOREIGN : AUTHORITY_MISSING;
    findings->sent_authority = commonest->key;
    find_likely_authority(survey, sender, findings);
}

static int64_t quartile(struct clock_samples samples, size_t which)
{
    qsort(samples.seconds, samples.count, sizeof *samples.seconds, by_leading_int64);
    return samples.seconds[samples.count * which / 4];
}

/* Files that are not in order of arrival give bounds that cross, and then nothing is known. */
static void find_clock(const struct surveyed_sender *sender, struct sender_findings *findings)
{
    if (sender->adt_messages ||
        LESSER(sender->after_adt.count, sender->before_adt.count) < FEWEST_TO_TELL)
        return;

    int64_t least = quartile(sender->before_adt, 3), most = quartile(sender->after_adt, 1);
    if (least > most + CLOCK_TOLERANCE || (least <= CLOCK_TOLERANCE && most >= -ZONE_TOLERANCE))
        return;
    findings->clock_offset = (least + most) / 2;

    /* Most zones are whole hours apart, so those are tried first. */
    for (int64_t step = HOUR; step >= ZONE_STEP && !findings->zone_offset; step -= ZONE_STEP) {
        int64_t offset = findings->clock_offset;
        int64_t rounded = (offset + (offset < 0 ? -step : step) / 2) / step * step;

        if (!is_most(sender->with_offset, sender->messages) && llabs(rounded) < DAY &&
            rounded >= least - ZONE_TOLERANCE && rounded <= most + ZONE_TOLERANCE)
            findings->zone_offset = rounded;
    }
}

struct sender_findings sender_findings(const struct sender_survey *survey,
                                       const struct surveyed_sender *sender)
{
    struct sender_findings findings = {find_device(sender)};

    find_authority(survey, sender, &findings);
    find_clock(sender, &findings);
    return findings;
}
