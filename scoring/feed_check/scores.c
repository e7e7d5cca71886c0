/* scores.c - notices a score whose results are mostly incomplete, or mostly not made.
 *
 * Counting every result would blame a healthy feed. A monitor's few signs make an incomplete result
 * each minute between full sets, and so does each part of a set that comes in several messages. So
 * this counts rounds: the occasions on which a visit should have had a complete result. */
#include "base/memory.h"
#include "scoring/feed_check/parts.h"
#include "scoring/publish/routing.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    RECENT_ROUNDS = 100,
    FEWEST_ROUNDS = 20, /* to judge a live feed by */
    SIGNS_IN_FULL_SET = 6,
    VISIT_PLACES = 8191, /* a prime, since keys come in steps */
    INPUTS_NAMED = 3,
};
static const int64_t ROUND_SPAN = HOUR;
/* NEWS2 asks for a full set at least this often. */
static const int64_t LONGEST_INTERVAL = 12 * HOUR;
static const int64_t LAPSE = 6 * HOUR;

struct round {
    int64_t visit_key, time;
    enum status status;
    bool held_back;
    uint16_t missing[MOST_INPUTS], missing_count; /* concepts */
};

struct round_counts {
    int64_t rounds, incomplete, held_back, end_of_life;
    int64_t missing[CONCEPT_COUNT];
};

/* In the times of its results. A visit that loses its place to another just starts again. */
struct watched_visit {
    int64_t key;
    int64_t first, last_complete, last_round;
    bool at_end_of_life;
};

struct watched_score {
    char *name;
    struct round recent[RECENT_ROUNDS]; /* a ring */
    size_t rounds;
    struct round_counts older; /* of those that have left the ring */
    int64_t last_fault;        /* by the wall clock */
    struct watched_visit visits[VISIT_PLACES];
};

/* NEWS2 always matters. Any other score is made whether or not the site has a use for it. A first
 * creatinine has no baseline, which is no fault of the feed's. */
static bool matters(const struct scoring_config *config, const struct issued_result *issued)
{
    const struct input *baseline =
        finding_input(&issued->result.finding, CONCEPT_CREATININE_BASELINE);

    if (baseline && baseline->missing)
        return false;
    return issued->result.score == SCORE_NEWS2 || any_route_takes(config, issued->score);
}

static struct watched_score *score_named(struct score_watch *watch, struct text name)
{
    for (size_t i = 0; i < watch->count; i++) {
        if (text_is(name, watch->items[i]->name))
            return watch->items[i];
    }

    struct watched_score *score = xcalloc(1, sizeof *score);

    score->name = xstrndup(name.at, name.length);
    LIST_APPEND(watch, score);
    return score;
}

static struct watched_visit *visit_of(struct watched_score *score, int64_t key, int64_t time)
{
    struct watched_visit *visit = &score->visits[(uint64_t)key % VISIT_PLACES];

    if (visit->key != key)
        *visit = (struct watched_visit){key, time, NO_TIME, NO_TIME};
    return visit;
}

static void count_round(struct round_counts *counts, const struct round *round)
{
    counts->rounds++;
    counts->incomplete += round->status == STATUS_INCOMPLETE;
    counts->end_of_life += round->status == STATUS_NOT_SCORED;
    counts->held_back += round->held_back;
    for (size_t i = 0; i < round->missing_count; i++)
        counts->missing[round->missing[i]]++;
}

/* The visit's incomplete round that a result at this time adds to or replaces, or NULL. */
static struct round *open_round(struct watched_score *score, int64_t visit_key, int64_t time)
{
    for (size_t age = 1; age <= LESSER(score->rounds, (size_t)RECENT_ROUNDS); age++) {
        struct round *round = &score->recent[(score->rounds - age) % RECENT_ROUNDS];

        if (round->visit_key == visit_key && round->status == STATUS_INCOMPLETE &&
            llabs(time - round->time) < ROUND_SPAN)
            return round;
    }
    return NULL;
}

static struct round *new_round(struct watched_score *score, int64_t time)
{
    struct round *round = &score->recent[score->rounds % RECENT_ROUNDS];

    if (score->rounds++ >= RECENT_ROUNDS)
        count_round(&score->older, round);
    round->time = time;
    return round;
}

static void fill_round(struct round *round, const struct issued_result *issued)
{
    const struct finding *finding = &issued->result.finding;

    *round = (struct round){issued->visit_key, round->time, finding->status, issued->held_back};
    for (size_t i = 0; round->status == STATUS_INCOMPLETE && i < finding->input_count; i++) {
        if (finding->inputs[i].missing)
        round->missing[round->missing_count++] = (uint16_t)finding->inputs[i].concept;
    }
}

static bool is_full_set(const struct sighting *sighting)
{
    return sighting->charted && sighting->vital_signs >= SIGNS_IN_FULL_SET;
}

/* Whether a few readings should by now have been part of a complete result. A device alone is not
 * expected to make one, so there the ward has until its next full set is due. */
static bool is_owed_a_set(const struct watched_visit *visit, const struct sighting *sighting,
                          int64_t time)
{
    bool device_alone = sighting->vital_signs && !sighting->charted;

    return llabs(time - visit->last_complete) > LONGEST_INTERVAL &&
           (!device_alone || time - visit->first > LONGEST_INTERVAL);
}

static void see_result(struct watched_score *score, const struct issued_result *issued,
                       const struct sighting *sighting)
{
    int64_t time = issued->result.time;
    struct watched_visit *visit = visit_of(score, issued->visit_key, time);
    bool complete = issued->result.finding.status == STATUS_COMPLETE;
    bool continues = llabs(time - visit->last_round) < ROUND_SPAN;
    struct round *round = continues ? open_round(score, issued->visit_key, time) : NULL;
    bool starts = is_full_set(sighting) && !issued->replaced
                      ? !complete || !round
                      : !continues && (complete || is_owed_a_set(visit, sighting, time));

    if (complete)
        visit->last_complete = time;
    if (starts) {
        round = new_round(score, time);
        visit->last_round = time;
    }
    if (!round)
        return;
    fill_round(round, issued);
    if (!complete)
        score->last_fault = sighting->now;
}

/* Few patients are dying, so if most seem to be, the mapping is wrong. Each counts once. */
static void see_end_of_life(struct watched_score *score, const struct issued_result *issued,
                            int64_t now)
{
    struct watched_visit *visit = visit_of(score, issued->visit_key, issued->result.time);

    if (visit->at_end_of_life)
        return;
    visit->at_end_of_life = true;
    fill_round(new_round(score, issued->result.time), issued);
    score->last_fault = now;
}

void score_watch_see(struct score_watch *watch, const struct sighting *sighting)
{
    for (size_t i = 0; i < sighting->output->results.count; i++) {
        const struct issued_result *issued = sighting->output->results.items[i];
        const struct result *result = &issued->result;

        if (!matters(sighting->config, issued))
            continue;
        if (finding_has_figures(&result->finding))
            see_result(score_named(watch, result_score_name(result)), issued, sighting);
        else if (result->finding.status == STATUS_NOT_SCORED &&
                 result->finding.reason == REASON_END_OF_LIFE)
            see_end_of_life(score_named(watch, result_score_name(result)), issued, sighting->now);
    }
}

/* Takes the inputs that it names out of the counts. */
static void add_most_missed(struct buffer *out, struct round_counts *counts)
{
    for (int named = 0; named < INPUTS_NAMED; named++) {
        size_t most = 0;

        for (size_t i = 1; i < CONCEPT_COUNT; i++)
            most = counts->missing[i] > counts->missing[most] ? i : most;
        if (counts->missing[most])
            buffer_printf(out, "%s%s (%" PRId64 ")", named ? ", " : " They lack ",
                          concepts[most].name, counts->missing[most]);
        counts->missing[most] = 0;
    }
    buffer_add_string(out, out->length ? "." : "");
}

static void judge_score(const struct watched_score *score, struct judgement *judgement)
{
    bool live = judgement->span == FEED_LIVE;
    struct round_counts counts = live ? (struct round_counts){0} : score->older;
    struct buffer detail = {0};

    for (size_t i = 0; i < LESSER(score->rounds, (size_t)RECENT_ROUNDS); i++)
        count_round(&counts, &score->recent[i]);
    if (live && judgement->now - score->last_fault > LAPSE)
        return;
    if (2 * counts.end_of_life > counts.rounds && counts.rounds >= FEWEST_ROUNDS)
        feed_problems_add(&judgement->problems, judgement->arena, "ObservationsUnscored",
                          "Most patients get no %s, because they are marked as on end-of-life "
                          "care: %" PRId64 ".",
                          score->name, counts.end_of_life);
    if (2 * counts.incomplete <= counts.rounds || (live && counts.rounds < FEWEST_ROUNDS))
        return;
    add_most_missed(&detail, &counts);
    if (counts.held_back)
        buffer_printf(&detail, " Held back from a destination by send_incomplete: %" PRId64 ".",
                      counts.held_back);
    feed_problems_add(&judgement->problems, judgement->arena, "ScoreIncomplete",
                      "Most %s results are incomplete: %" PRId64 " of %s%" PRId64 ".%s",
                      score->name, counts.incomplete, live ? "the last " : "", counts.rounds,
                      buffer_string(&detail));
    buffer_free(&detail);
}

void score_watch_judge(const struct score_watch *watch, struct judgement *judgement)
{
    for (size_t i = 0; i < watch->count; i++)
        judge_score(watch->items[i], judgement);
}

void score_watch_clear(struct score_watch *watch)
{
    for (size_t i = 0; i < watch->count; i++) {
        free(watch->items[i]->name);
        free(watch->items[i]);
    }
    free(watch->items);
    *watch = (struct score_watch){0};
}
