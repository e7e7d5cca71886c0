/* senders.c - notices a sender whose clock is wrong, or whose vital signs give no score. */
#include "base/memory.h"
#include "scoring/feed_check/parts.h"
#include "scoring/feed_check/patient_text.h"
#include "scoring/feed_check/unread_signs.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { LONGEST_SPELL_GAP = 200, GAPS_TO_END = 3, SENDERS_NAMED = 10 };

/* A backlog shrinks, but a slow clock stays as far behind: to within this much, for this long. */
#define STEADY_WITHIN (2 * MINUTE)
#define STEADY_FOR (10 * MINUTE)

/* A fault that shows in some of a sender's messages. One sender can stand for many devices or
 * wards, of which only one is at fault, so a sound message proves little. The fault has ended once
 * it has been absent for several times its usual gap. */
struct fault {
    uint64_t total, in_spell;
    uint64_t sound_since; /* messages without it since the last with it */
    uint64_t usual_gap;
    int64_t last_seen;
};

enum fault_kind { FAULT_AHEAD, FAULT_BEHIND, FAULT_UNSCORED, FAULT_KIND_COUNT };

static const struct {
    const char *name;
    uint64_t fewest; /* in one spell, to be a problem on a live feed */
    int64_t lapse;
} fault_kinds[FAULT_KIND_COUNT] = {
    [FAULT_AHEAD] = {"ClockAhead", 1, HOUR},
    [FAULT_BEHIND] = {"ClockBehind", 1, HOUR},
    [FAULT_UNSCORED] = {"ObservationsUnscored", 10, 6 * HOUR},
};

struct watched_sender {
    char name[2 * LONGEST_PLAIN_NAME + 40]; /* empty until it is known not to name a patient */
    uint64_t last_message;
    int64_t seconds_ahead, seconds_behind;
    int64_t steady_since; /* when it was first that far behind */
    struct fault faults[FAULT_KIND_COUNT];
};

static bool is_in_spell(const struct fault *fault, enum fault_kind kind, int64_t now)
{
    return fault->in_spell && now - fault->last_seen <= fault_kinds[kind].lapse &&
           fault->sound_since < LONGEST_SPELL_GAP;
}

static void note(struct watched_sender *sender, enum fault_kind kind, bool faulty, int64_t now)
{
    struct fault *fault = &sender->faults[kind];

    if (!faulty) {
        fault->sound_since++;
        return;
    }
    if (!is_in_spell(fault, kind, now))
        *fault = (struct fault){.total = fault->total};
    *fault = (struct fault){.total = fault->total + 1,
                            .in_spell = fault->in_spell + 1,
                            .usual_gap = GREATER(fault->sound_since + 1, fault->usual_gap * 9 / 10),
                            .last_seen = now};
}

static bool is_problem(const struct fault *fault, enum fault_kind kind,
                       const struct judgement *judgement)
{
    if (judgement->span == FEED_SAMPLE)
        return fault->total;
    return is_in_spell(fault, kind, judgement->now) &&
           fault->in_spell >= fault_kinds[kind].fewest &&
           fault->sound_since < GAPS_TO_END * fault->usual_gap;
}

static size_t make_room(struct sender_watch *watch)
{
    size_t stalest = 0;

    if (watch->count < MOST_WATCHED_SENDERS) {
        LIST_APPEND(watch, (struct watched_sender){0});
        return watch->count - 1;
    }
    for (size_t i = 1; i < watch->count; i++) {
        if (watch->items[i].last_message < watch->items[stalest].last_message)
            stalest = i;
    }
    watch->items[stalest] = (struct watched_sender){0};
    return stalest;
}

/* Only a sender that has been at fault is watched, so sound ones cannot crowd it out. */
static struct watched_sender *sender_of(struct sender_watch *watch, uint64_t hash, bool faulty)
{
    size_t place = 0;

    while (place < watch->count && watch->hashes[place] != hash)
        place++;
    if (place == watch->count && !faulty)
        return NULL;
    if (place == watch->count)
        place = make_room(watch);
    watch->hashes[place] = hash;
    watch->items[place].last_message = ++watch->messages;
    return &watch->items[place];
}

static void try_to_name(struct watched_sender *sender, const struct facts *facts)
{
    struct text application = facts->sending_application, facility = facts->sending_facility;

    if (!is_plain_name(application, &facts->message) || !is_plain_name(facility, &facts->message))
        return;
    snprintf(sender->name, sizeof sender->name, "%.*s%s%.*s",
             TEXT_ARGS(application.length ? application : TEXT("a sender with no MSH-3")),
             facility.length ? " at " : "", TEXT_ARGS(facility));
}

/* A time in the hour that autumn repeats may have been read as its first occurrence. */
static bool is_behind(const struct sighting *sighting)
{
    const struct timezone_rules *zone = sighting->config->zone;
    int64_t sent = sighting->output->facts.sent, now = sighting->now;

    return sighting->span == FEED_LIVE && sent != NO_TIME && sent < now - CLOCK_TOLERANCE &&
           sent + timezone_offset(zone, sent) < now + timezone_offset(zone, now) - CLOCK_TOLERANCE;
}

/* When the whole feed is catching up, every message is late and no sender is at fault. */
static void note_lateness(const struct sender_watch *watch, struct watched_sender *sender,
                          uint64_t hash, const struct sighting *sighting)
{
    int64_t now = sighting->now, behind = now - sighting->output->facts.sent;

    if (llabs(behind - sender->seconds_behind) > STEADY_WITHIN) {
        sender->seconds_behind = behind;
        sender->steady_since = now;
    }
    if (now - sender->steady_since >= STEADY_FOR ||
        (watch->punctual_at && watch->punctual != hash && now - watch->punctual_at <= STEADY_FOR))
        note(sender, FAULT_BEHIND, true, now);
}

void sender_watch_see(struct sender_watch *watch, const struct sighting *sighting)
{
    const struct facts *facts = &sighting->output->facts;
    bool ahead = facts->sent > sighting->now + CLOCK_TOLERANCE;
    bool unscored = !sighting->vital_signs && has_unread_signs(sighting->config->mapping, facts);
    bool behind = is_behind(sighting);
    uint64_t hash = facts_sender(facts);
    struct watched_sender *sender = sender_of(watch, hash, ahead || behind || unscored);

    if (!ahead && !behind) {
        watch->punctual = hash;
        watch->punctual_at = sighting->now;
    }
    if (!sender)
        return;
    if (!sender->name[0])
        try_to_name(sender, facts);
    if (ahead)
        sender->seconds_ahead = facts->sent - sighting->now;
    note(sender, FAULT_AHEAD, ahead, sighting->now);
    if (behind)
        note_lateness(watch, sender, hash, sighting);
    else
        note(sender, FAULT_BEHIND, false, sighting->now);
    if (unscored || sighting->vital_signs)
        note(sender, FAULT_UNSCORED, unscored, sighting->now);
}

static void report(const struct watched_sender *sender, enum fault_kind kind,
                   struct judgement *judgement)
{
    const char *name = sender->name[0] ? sender->name : "a sender whose name may be patient data";
    const struct fault *fault = &sender->faults[kind];
    uint64_t count = judgement->span == FEED_LIVE ? fault->in_spell : fault->total;
    int64_t seconds = kind == FAULT_AHEAD ? sender->seconds_ahead : sender->seconds_behind;
    bool in_hours = seconds >= 2 * HOUR;
    double apart = (double)seconds / (double)(in_hours ? HOUR : MINUTE);

    if (kind != FAULT_UNSCORED)
        feed_problems_add(
            &judgement->problems, judgement->arena, fault_kinds[kind].name,
            "MSH-7 from %s is %.*f %s %s this machine's clock, in %" PRIu64 " message%s.", name,
            in_hours, apart, in_hours ? "h" : "min", kind == FAULT_AHEAD ? "ahead of" : "behind",
            count, count == 1 ? "" : "s");
    else
        feed_problems_add(&judgement->problems, judgement->arena, fault_kinds[kind].name,
                          "What look like vital signs came from %s and gave no score, in %" PRIu64
                          " message%s.",
                          name, count, count == 1 ? "" : "s");
}

/* A server whose own clock is slow finds every sender ahead, so only the first few are named. */
void sender_watch_judge(const struct sender_watch *watch, struct judgement *judgement)
{
    for (enum fault_kind kind = 0; kind < FAULT_KIND_COUNT; kind++) {
        size_t count = 0;

        for (size_t i = 0; i < watch->count; i++) {
            if (is_problem(&watch->items[i].faults[kind], kind, judgement) &&
                ++count <= SENDERS_NAMED)
                report(&watch->items[i], kind, judgement);
        }
        if (count > SENDERS_NAMED)
            feed_problems_add(&judgement->problems, judgement->arena, fault_kinds[kind].name,
                              "Other senders with the same fault: %zu.", count - SENDERS_NAMED);
    }
}

void sender_watch_clear(struct sender_watch *watch)
{
    free(watch->items);
    *watch = (struct sender_watch){0};
}
