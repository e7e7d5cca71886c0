#include "scoring/alerts/present.h"

#include "scoring/alerts/reprieves.h"
#include "scoring/alerts/rivals.h"
#include "scoring/publish/currency.h"

/* How many visits of each sort, and how many results in each, are looked at, latest first. */
enum { LATEST_VISITS = 3, LATEST_STAYS = 4, LATEST_RESULTS = 16, MOST_PASSED = 2000 };

static void add_one(struct present *present, struct visit *visit)
{
    for (size_t i = 0; i < present->visit_count; i++) {
        if (present->visits[i] == visit)
            return;
    }
    if (present->visit_count < MOST_PRESENT_VISITS && !visit_is_gone(visit) &&
        patient_find(present->workspace, visit->patient_key) == present->patient)
        present->visits[present->visit_count++] = visit;
}

void present_add_visit(struct present *present, struct visit *visit)
{
    add_one(present, visit);
    if (visit->partner_key && !visit_is_gone(visit))
        add_one(present, visit_load(present->workspace, visit->partner_key));
}

static struct stay stay_of(const struct present *present, struct visit *visit)
{
    return stay_open(present->workspace, present->config, visit);
}

/* A stay that a later one has followed is over, though its discharge never came. One that was heard
 * of just before may instead be going on around a day case. */
static struct visit *find_stay(const struct present *present)
{
    struct history_walk walk =
        history_walk(present->workspace, present->patient, KIND_BIT(HISTORY_REGISTERED_STAY),
                     NO_TIME, END_OF_TIME);
    int64_t followed = NO_TIME;

    for (int count = 0; count < LATEST_STAYS && history_next(&walk); count++) {
        struct visit *visit = visit_load(present->workspace, walk.visit_key);
        bool is_followed =
            followed != NO_TIME &&
            visit->last_heard < followed - (visit->class == CLASS_EMERGENCY ? 0 : DAY);
        bool is_continued = visit->partner_key && !visit->continues_partner;

        if (visit_last_moment(visit) > present->now && !is_followed && !is_continued) {
            const struct stay stay = stay_of(present, visit);
            int64_t death = stay_death_time(&stay);

            return death == NO_TIME || death > present->now ? visit : NULL;
        }
        followed = GREATER(followed, visit->start);
    }
    return NULL;
}

struct visit *present_stay(struct workspace *workspace, const struct scoring_config *config,
                           struct patient *patient, int64_t now)
{
    return find_stay(&(struct present){workspace, config, patient, now});
}

struct present present_open(struct workspace *workspace, const struct scoring_config *config,
                            struct patient *patient, int64_t now)
{
    struct present present = {workspace, config, patient, now};
    struct history_walk walk =
        history_walk(workspace, patient, KIND_BIT(HISTORY_ANY), NO_TIME, END_OF_TIME);

    present.stay = find_stay(&present);
    if (present.stay)
        present_add_visit(&present, present.stay);
    for (int count = 0; count < LATEST_VISITS && history_next(&walk); count++)
        present_add_visit(&present, visit_load(workspace, walk.visit_key));
    return present;
}

struct visit *present_place(const struct present *present, const struct current *current)
{
    if (!current ||
        (present->stay && !(visits_are_rivals(present->workspace, current->visit, present->stay) &&
                            visit_last_moment(current->visit) > present->now)))
        return present->stay;

    const struct stay stay = stay_of(present, current->visit);
    return stay_last_visit(&stay);
}

/* Finding the results */

static struct current *unpack(struct workspace *workspace, struct visit *visit,
                              const struct chain *chain)
{
    struct current *current = arena_alloc(&workspace->arena, sizeof *current);

    current->visit = visit;
    current->chain = *chain;
    current->reprieve = REPRIEVE_NONE;
    current->lag = 0;
    chain_finding(workspace, chain, &current->finding);
    return current;
}

static struct current *result_in(const struct present *present, struct visit *visit,
                                 const struct score *score, int64_t time)
{
    struct chain chain;

    if (time == NO_TIME ||
        !chain_find(present->workspace, visit, score_number(score->name), time, &chain) ||
        chain.status == STATUS_WITHDRAWN)
        return NULL;
    chain.time = time;
    return unpack(present->workspace, visit, &chain);
}

const struct current *present_result_at(const struct present *present, const struct score *score,
                                        int64_t time)
{
    const struct current *found = NULL;

    for (size_t i = 0; !found && i < present->visit_count; i++)
        found = result_in(present, present->visits[i], score, time);
    return found;
}

static bool is_passed_over(const struct stay *stay, const struct chain *chain)
{
    const struct visit *visit = stay->visit;
    int64_t death = chain->was_historical ? stay_death_time(stay) : NO_TIME;

    /* It came from a fast clock, and another set has arrived before its time. */
    if (chain->is_ahead && visit->last_set_arrived != NO_TIME &&
        chain->time != visit->last_set_time && chain->time > visit->last_set_arrived)
        return true;
    return chain->status == STATUS_WITHDRAWN || (death != NO_TIME && chain->time > death);
}

static bool supersedes(const struct current *current)
{
    return current->finding.status != STATUS_INCOMPLETE;
}

/* Keeps the list in order, and drops whatever a complete result or a notice has superseded. */
static void insert(struct arena *arena, struct current_results *currents, struct current *current)
{
    size_t place = 0;

    for (; place < currents->results.count; place++) {
        if (currents->results.items[place]->chain.time < current->chain.time)
            break;
        if (supersedes(currents->results.items[place]))
            return;
    }
    ARENA_APPEND(arena, &currents->results, current);
    for (size_t i = currents->results.count - 1; i > place; i--)
        currents->results.items[i] = currents->results.items[i - 1];
    currents->results.items[place] = current;
    if (supersedes(current))
        currents->results.count = place + 1;
}

void present_gather(const struct present *present, struct current_results *currents,
                    struct visit *visit)
{
    struct workspace *workspace = present->workspace;
    const struct stay whole = stay_of(present, visit);
    const struct stay own = stay_own_part(&whole);
    uint32_t number = score_number(currents->score->name);
    const struct kind_list kinds = chain_kinds(number);
    struct readings found = {.time = END_OF_TIME + 1};
    struct current *current = NULL;
    struct chain chain;

    if (currents->score->may_apply && !currents->score->may_apply(currents->score, &whole))
        return;
    for (int passed = 0, taken = 0; passed < MOST_PASSED && taken < LATEST_RESULTS; passed++) {
        if (!stay_latest(&own, kinds_in(&kinds), NO_TIME, found.time - 1, &found))
            return;
        chain_unpack(workspace, readings_next_entry(&found)->payload, &chain);
        chain.time = found.time;
        if (is_passed_over(&whole, &chain))
            continue;
        taken++;
        current = unpack(workspace, visit, &chain);
        insert(&workspace->arena, currents, current);
        if (supersedes(current))
            return;
    }
    current = result_in(present, visit, currents->score,
                        latest_complete_time(&own, number, NO_TIME, found.time - 1));
    if (current)
        insert(&workspace->arena, currents, current);
}

static void gather_visit_result(const struct present *present, struct current_results *currents,
                                struct visit *visit)
{
    struct current *current =
        result_in(present, visit, currents->score,
                  chain_visit_time(visit, score_number(currents->score->name)));

    if (current)
        insert(&present->workspace->arena, currents, current);
}

/* Whether they are current */

static bool has_been_admitted_since(const struct present *present, int64_t time)
{
    struct history_walk walk =
        history_walk(present->workspace, present->patient, KIND_BIT(HISTORY_REGISTERED_STAY),
                     time + DAY, present->now);

    return history_next(&walk);
}

static unsigned historical_reasons(const struct present *present, const struct score *score,
                                   const struct stay *stay, int64_t time)
{
    if (stay_last_visit(stay)->stage != STAGE_ENDED && stay_death_time(stay) == NO_TIME)
        return 0;
    return currency_of(&(struct timed_result){stay, score_number(score->name), time, score},
                       present->now)
        .historical;
}

static bool is_current(const struct present *present, struct current_results *currents,
                       const struct current *current)
{
    const struct stay stay = stay_of(present, current->visit);
    const struct visit *last = stay_last_visit(&stay);
    int64_t time = current->chain.time;
    unsigned reasons = historical_reasons(present, currents->score, &stay, time);
    bool has_died =
        reasons & (HISTORICAL_BIT(HISTORICAL_DIED_SINCE) | HISTORICAL_BIT(HISTORICAL_DIED_BEFORE));

    currents->absence = has_died ? ABSENCE_DIED : ABSENCE_LEFT;
    if (has_died)
        return false;
    if (present->stay &&
        (last == present->stay || time >= present->stay->start ||
         (last->stage == STAGE_ENDED && last->end + TRANSFER_TAKES >= present->stay->start)))
        return true;
    /* A blood test that is reported after the patient has left must still reach somebody. */
    if (currents->score->is_superseded &&
        (last->stage != STAGE_ENDED || current->chain.reported > last->end || present->stay))
        return time >= present->now - LABORATORY_RESULT_HOLDS;
    if (reasons & HISTORICAL_BIT(HISTORICAL_VISIT_ENDED) ||
        has_been_admitted_since(present, time) ||
        (last->stage == STAGE_CANCELLED && time <= last->staged))
        return false;
    if (last->stage == STAGE_ENDED)
        return time <= last->end ||
               present->now <= GREATER(time, current->chain.reported) + PRESENT_AFTER_SET;
    return visit_last_moment(last) > present->now;
}

/* A sign that could not be recorded no longer counts once a value has followed. */
static void forget_resolved(struct finding *earlier, const struct finding *latest)
{
    if (!(earlier->flags & FLAG_BIT(FLAG_UNRECORDABLE)))
        return;
    for (size_t i = 0; i < earlier->input_count; i++) {
        const struct input *now = finding_input(latest, earlier->inputs[i].concept);

        if (earlier->inputs[i].flags & FLAG_BIT(FLAG_UNRECORDABLE) && (!now || now->missing))
            return;
    }
    earlier->flags &= ~FLAG_BIT(FLAG_UNRECORDABLE);
}

static void keep_current(const struct present *present, struct current_results *currents)
{
    struct current **results = currents->results.items;
    size_t kept = 0;

    currents->last = currents->results.count ? results[0] : NULL;
    for (size_t i = 0; i < currents->results.count; i++) {
        if (!is_current(present, currents, results[i]))
            continue;
        if (kept)
            forget_resolved(&results[i]->finding, &results[0]->finding);
        results[kept++] = results[i];
    }
    currents->results.count = kept;
}

struct current *present_recall(const struct present *present, const struct score *score,
                               struct visit *visit, const struct reminder *reminder)
{
    struct current *result = reminder->score_number == score_number(score->name)
                                 ? result_in(present, visit, score, reminder->time)
                                 : NULL;
    const struct stay stay = result ? stay_of(present, visit) : (struct stay){0};

    return result && !is_passed_over(&stay, &result->chain) &&
                   is_current(present, &(struct current_results){score}, result)
               ? result
               : NULL;
}

enum reason present_exclusion(const struct present *present, const struct score *score,
                              const struct current *result)
{
    struct visit *place = present_place(present, result);

    if (!place || !score->exclusion)
        return REASON_NONE;

    const struct stay stay = stay_of(present, place);
    return score->exclusion(score, &stay, present->now);
}

const struct current_results *present_results(struct present *present, size_t score)
{
    struct current_results *currents = present->by_score[score];

    if (currents)
        return currents;
    currents = present->by_score[score] =
        arena_zeroed(&present->workspace->arena, 1, sizeof *currents);
    currents->score = present->config->scores[score];
    for (size_t i = 0; i < present->visit_count; i++)
        (currents->score->cadence == EACH_VISIT ? gather_visit_result : present_gather)(
            present, currents, present->visits[i]);
    keep_current(present, currents);
    currents->exclusion = present_exclusion(
        present, currents->score, currents->results.count ? currents->results.items[0] : NULL);
    if (currents->score->cadence == EACH_SET)
        reprieves_add(present, currents);
    return currents;
}

const struct current *current_superseding(const struct current_results *currents)
{
    for (size_t i = 0; i < currents->results.count; i++) {
        if (supersedes(currents->results.items[i]))
            return currents->results.items[i];
    }
    return NULL;
}

const struct current *current_complete(const struct current_results *currents)
{
    const struct current *superseding = current_superseding(currents);

    return superseding && superseding->finding.status == STATUS_COMPLETE ? superseding : NULL;
}
