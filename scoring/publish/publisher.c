#include "scoring/publish/publisher.h"

#include "base/hash.h"
#include "scoring/publish/currency.h"
#include "scoring/publish/reminders.h"
#include "scoring/publish/routing.h"
#include "scoring/state/readings/orders.h"

enum { ID_BYTES = RESULT_ID_LENGTH / 2, SERIES_BYTES = SERIES_LENGTH / 2 };

/* The review of one chain. */
struct review {
    const struct publisher *publisher;
    const struct score *score;
    uint32_t score_number;
    const struct patient *patient;
    struct visit *visit;
    struct visit *partner; /* or NULL */
    enum engine_mode mode;
    bool has_begun;
    struct chain chain;
};

/* It covers the contents, so one id never stands for two, whatever the mapping or the chart. */
static struct text make_id(const struct review *review, const struct result *result,
                           struct text packed)
{
    const struct publisher *publisher = review->publisher;
    struct buffer *ingredients = &publisher->workspace->scratch;
    bool in_job = !publisher->fingerprint[0] && !publisher->fingerprint[1];
    XXH128_canonical_t hash;

    ingredients->length = 0;
    pack_word(ingredients, in_job ? (uint64_t)publisher->cause.sent : publisher->fingerprint[0]);
    pack_word(ingredients, publisher->fingerprint[1]);
    pack_text(ingredients, result->cause);
    pack_unsigned(ingredients, review->score_number);
    pack_unsigned(ingredients, result->chart);
    pack_text(ingredients, result->patient);
    pack_text(ingredients, result->authority);
    pack_text(ingredients, result->visit);
    pack_signed(ingredients, result->time);
    /* A job has no message to tell apart two visits, or two patients, that share their numbers. */
    if (in_job)
        pack_signed(ingredients, review->visit->start);
    pack_text(ingredients, review->chain.id);
    pack_unsigned(ingredients, result->finding.flags);
    pack_text(ingredients, packed);
    XXH128_canonicalFromHash(&hash, XXH3_128bits(ingredients->bytes, ingredients->length));
    return arena_copy(&publisher->workspace->arena,
                      (struct text){(const char *)hash.digest, ID_BYTES});
}

static struct issued_result *new_result(const struct review *review, const struct finding *finding)
{
    struct workspace *workspace = review->publisher->workspace;
    struct issued_result *issued = arena_alloc(&workspace->arena, sizeof *issued);
    struct result *result = &issued->result;
    struct patient_number id = patient_number_for(review->patient, review->visit->number_used)->id;

    _Static_assert(offsetof(struct issued_result, result.finding) + sizeof *finding ==
                       sizeof *issued,
                   "the finding is last, so that only what comes before it needs clearing");
    memset(issued, 0, offsetof(struct issued_result, result.finding));
    result->finding = *finding;
    stpcpy(result->score_name, review->score->name);
    result->score = review->score->id;
    result->chart = review->score->checksum;
    result->patient = id.number;
    result->authority = id.authority;
    result->visit = review->visit->number;
    result->time = review->chain.time;
    result->cause = review->publisher->cause.control_id;
    issued->score = review->score;
    issued->patient = review->patient;
    issued->patient_key = review->patient->record.key;
    issued->visit = review->visit;
    issued->visit_key = review->visit->record.key;
    issued->ward = review->visit->ward;
    issued->corrects_final = review->chain.had_final;
    if (review->has_begun) {
        struct finding *replaced = arena_alloc(&workspace->arena, sizeof *replaced);

        chain_finding(workspace, &review->chain, replaced);
        issued->replaced = replaced;
        id_from_bytes(result->replaces, review->chain.id);
    }
    ARENA_APPEND(&workspace->arena, &review->publisher->output->results, issued);
    return issued;
}

static struct text packed_finding(struct workspace *workspace, const struct finding *finding,
                                  int64_t time)
{
    workspace->scratch.length = 0;
    finding_pack(&workspace->scratch, finding, time);
    return buffer_text(&workspace->scratch);
}

/* A result from a fast clock is current only until another set arrives. */
static void note_arrival(struct review *review)
{
    int64_t arrived = review->publisher->arrived;
    struct visit *visit = review->visit;
    bool is_ahead = arrived != NO_TIME && review->chain.time > arrived + CLOCK_TOLERANCE;

    review->chain.is_ahead |= is_ahead;
    if (review->has_begun || review->score->cadence != EACH_SET || arrived == NO_TIME ||
        !visit->changes.readings.count || (!is_ahead && visit->last_set_arrived == NO_TIME))
        return;
    visit->last_set_time = review->chain.time;
    visit->last_set_arrived = arrived;
}

/* `packed` is the finding as it is to stand. `currency` goes out with the result, but is not
 * part of that, so that a result is not replaced merely for having become history. */
static void issue(struct review *review, const struct finding *finding, struct text packed,
                  struct currency currency)
{
    const struct publisher *publisher = review->publisher;
    struct chain *chain = &review->chain;
    struct text kept = arena_copy(&publisher->workspace->arena, packed);
    struct issued_result *issued = new_result(review, finding);

    issued->result.finding.flags |=
        currency.flags | (currency.historical ? FLAG_BIT(FLAG_HISTORICAL) : 0);
    issued->result.historical = currency.historical;
    if (review->has_begun && !chain->series.length)
        chain->series = text_head(chain->id, SERIES_BYTES);
    chain->id = make_id(review, &issued->result, kept);
    id_from_bytes(issued->result.id, chain->id);
    id_from_bytes(issued->result.series,
                  chain->series.length ? chain->series : text_head(chain->id, SERIES_BYTES));
    routing_deliver(&(struct routing){publisher->workspace, publisher->config, review->mode,
                                      publisher->cause.sent, review->visit, review->partner},
                    issued, chain);
    chain->patient_key = review->patient->record.key;
    chain->had_final |= finding_is_final(finding);
    chain->was_historical = currency.historical;
    chain->was_imported = review->mode == ENGINE_IMPORT;
    note_arrival(review);
    chain->is_misfiled = false;
    chain->status = finding->status;
    chain->finding = kept;
    review->has_begun = true;
}

/* Returns false if there was nothing to withdraw. */
static bool withdraw(struct review *review, enum reason reason)
{
    struct finding withdrawal;

    if (!review->has_begun || review->chain.status == STATUS_WITHDRAWN)
        return false;
    finding_clear(&withdrawal);
    withdrawal.status = STATUS_WITHDRAWN;
    withdrawal.reason = reason;
    issue(review, &withdrawal, packed_finding(review->publisher->workspace, &withdrawal, 0),
          (struct currency){0});
    return true;
}

/* If the chain went out under somebody else, withdraws it from them, and returns true. */
static bool withdraw_from_stranger(struct review *review)
{
    struct workspace *workspace = review->publisher->workspace;
    struct review former = *review;

    if (!review->has_begun || review->chain.patient_key == review->patient->record.key)
        return false;
    former.patient = patient_find(workspace, review->chain.patient_key);
    if (former.patient == review->patient)
        return false;
    former.visit = memcpy(arena_alloc(&workspace->arena, sizeof *former.visit), review->visit,
                          sizeof *former.visit);
    former.visit->account_echo = review->visit->former_account_echo;
    former.visit->shown.count = 0;
    /* They may have been erased. */
    if (former.patient)
        withdraw(&former, REASON_WRONG_PATIENT);
    review->chain = former.chain;
    review->chain.status = STATUS_WITHDRAWN;
    return true;
}

void publisher_withdraw_orphan(const struct publisher *publisher, const struct orphan *orphan)
{
    struct workspace *workspace = publisher->workspace;
    struct review review = {publisher,
                            score_numbered(publisher->config, orphan->score_number),
                            orphan->score_number,
                            patient_load(workspace, orphan->visit->patient_key),
                            orphan->visit,
                            .mode = publisher->mode,
                            .has_begun = true};

    chain_unpack(workspace, orphan->chain, &review.chain);
    /* Nothing can be said of a chart that has been taken out of the configuration. */
    if (!review.score || withdraw_from_stranger(&review))
        return;
    if (orphan->reason == REASON_MERGED)
        review.patient = patient_record(workspace, review.chain.patient_key);
    withdraw(&review, orphan->reason);
}

static bool follows_quarantine(const struct stay *stay)
{
    int64_t quarantined = stay->patient->quarantined;

    /* The message that was set aside may have been the one that opened the visit. */
    return quarantined >= stay_start(stay) - DAY &&
           quarantined <= GREATER(visit_last_moment(stay->visit),
                                  stay->visit->seen_after_end + PRESENT_AFTER_SET);
}

struct stay publisher_open_stay(struct publisher *publisher, struct visit *visit)
{
    publisher->last_news2.is_known = false;
    return stay_open(publisher->workspace, publisher->config, visit);
}

static bool find_news2(struct publisher *publisher, const struct stay *stay,
                       struct finding *finding, int64_t *time)
{
    const struct score *news2 = publisher->config->scores[SCORE_NEWS2];
    const struct news2_figures *last = &publisher->last_news2;

    if (!last->is_known || last->time != *time)
        return news2->evaluate(news2, stay, finding, time);
    finding->status = last->status;
    finding->band = last->band;
    finding->value = last->value;
    finding->flags = last->flags;
    return true;
}

static bool evaluate(struct publisher *publisher, const struct stay *stay,
                     const struct score *score, struct finding *finding, int64_t *time)
{
    finding_clear(finding);
    /* Readings are the patient's, whatever became of the paperwork, so their results stand. */
    if (score->cadence == EACH_VISIT && !visit_took_place(stay->visit)) {
        finding->reason = REASON_VISIT_CANCELLED;
        return false;
    }
    if (!(score->follow_news2 ? find_news2(publisher, stay, finding, time)
                              : score->evaluate(score, stay, finding, time)))
        return false;
    finding_gather_flags(finding);
    if (score->id == SCORE_NEWS2 && finding_has_figures(finding))
        publisher->last_news2 = (struct news2_figures){
            true, *time, finding->status, finding->band, finding->value, finding->flags};
    if (score->follow_news2 && finding_has_figures(finding)) {
        score->follow_news2(score, stay, *time, finding);
        finding_gather_flags(finding);
    }
    if (finding_has_figures(finding) && follows_quarantine(stay))
        finding->flags |= FLAG_BIT(FLAG_MESSAGE_QUARANTINED);
    return true;
}

static bool is_withdrawn_for(const struct review *review, enum reason reason)
{
    struct finding latest;

    if (review->chain.status != STATUS_WITHDRAWN)
        return false;
    chain_finding(review->publisher->workspace, &review->chain, &latest);
    return latest.reason == reason;
}

static bool precedes_end_of_life(const struct review *review, const struct stay *stay, int64_t now)
{
    int64_t known = LESSER(now, stay_last_visit(stay)->last_heard + SET_SPAN);

    return review->chain.time < known &&
           score_is_triggered_by(review->score, CONCEPT_END_OF_LIFE) &&
           stay_setting_is_on(stay, CONCEPT_END_OF_LIFE, known) &&
           !stay_setting_is_on(stay, CONCEPT_END_OF_LIFE, review->chain.time);
}

/* What the message in hand shows of a result, beside its finding. */
static struct currency currency_now(const struct review *review, const struct stay *stay,
                                    int64_t now)
{
    const struct timed_result result = {stay, review->score_number, review->chain.time,
                                        review->score};
    bool rebuilds = review->publisher->cause.rebuilds;

    if (review->score->cadence == EACH_VISIT)
        return (struct currency){0};

    struct currency currency = currency_of(&result, now);
    if (rebuilds && is_followed_by_alert(&result, now))
        currency.historical |= HISTORICAL_BIT(HISTORICAL_LATER_ALERT);
    if (rebuilds && precedes_end_of_life(review, stay, now))
        currency.historical |= HISTORICAL_BIT(HISTORICAL_END_OF_LIFE);
    if (stay->visit->changes.unmatched)
        currency.flags |= FLAG_BIT(FLAG_UNMATCHED);
    return currency;
}

/* Whether a result that went out as history has become current. It is judged as of the visit's
 * latest message, so that a late, older message cannot make it so. */
static bool is_current_again(const struct review *review, const struct stay *stay)
{
    int64_t now = GREATER(review->publisher->cause.sent, stay_last_visit(stay)->last_heard);

    return review->chain.was_historical && !currency_now(review, stay, now).historical;
}

/* Whether the message in hand brings live what was only imported, under any control id. */
static bool has_come_live(const struct review *review, const struct stay *stay)
{
    struct readings found = {0};

    if (!review->chain.was_imported || review->mode == ENGINE_IMPORT)
        return false;
    if (review->publisher->follows_import)
        return true;
    if (review->score->cadence == EACH_VISIT ||
        !stay_latest(stay, READING_KINDS, review->chain.time, review->chain.time, &found))
        return false;
    for (const struct entry *entry = NULL; (entry = readings_next_entry(&found));) {
        struct reading reading = reading_unpack(stay->workspace, entry);

        if (entry->fresh && !(reading.marks & MARK_IMPORTED) &&
            score_is_triggered_by(review->score, reading.concept))
            return true;
    }
    return false;
}

/* Returns whether anything was issued. */
static bool bring_up_to_date(struct review *review, const struct stay *stay,
                             const struct finding *finding)
{
    const struct publisher *publisher = review->publisher;
    struct chain *chain = &review->chain;
    bool is_afresh = stay->visit->changes.afresh && review->score->cadence != EACH_VISIT;

    /* A patient who turns out not to qualify has their result withdrawn, for that reason. */
    if (finding->status == STATUS_NOT_SCORED && review->has_begun && !finding_escalates(finding)) {
        if (!is_afresh && (chain->status == STATUS_COMPLETE || chain->status == STATUS_INCOMPLETE))
            return withdraw(review, finding->reason);
        if (is_withdrawn_for(review, finding->reason))
            return false;
    }

    struct text packed = packed_finding(publisher->workspace, finding, chain->time);
    if (text_equal(packed, chain->finding) && !chain->is_misfiled && !publisher->repeats_notice &&
        !has_come_live(review, stay) && !is_current_again(review, stay))
        return false;

    struct currency currency = currency_now(review, stay, publisher->cause.sent);
    if (!finding_has_figures(finding) && !finding_escalates(finding) &&
        !(currency.historical && stay->visit->shown.count))
        currency = (struct currency){0};

    bool was_imported = chain->was_imported;
    issue(review, finding, packed, currency);
    reminders_note(publisher, stay, review->score, chain, finding, was_imported);
    return true;
}

/* A rebuild sends nothing new of what was only ever imported. */
static bool was_only_imported(const struct stay *stay, const struct score *score, int64_t time)
{
    struct readings found = {0};
    struct reading reading;

    if (score->cadence == EACH_VISIT)
        return !stay->visit->heard_live;
    stay_latest(stay, READING_KINDS, time, time, &found);
    while (readings_next(&found, &reading)) {
        if (!(reading.marks & MARK_IMPORTED))
            return false;
    }
    return true;
}

static enum kind_group group_for(const struct review *review, const struct finding *finding)
{
    if (review->score->cadence == EACH_VISIT)
        return GROUP_VISIT_RESULT;
    return review->chain.status == STATUS_COMPLETE && !(finding->flags & FLAG_BIT(FLAG_FUTURE_TIME))
               ? GROUP_COMPLETE_RESULT
               : GROUP_OTHER_RESULT;
}

void publisher_review(struct publisher *publisher, const struct stay *stay,
                      const struct score *score, int64_t time)
{
    struct review review = {publisher,      score,       score_number(score->name),
                            stay->patient,  stay->visit, stay->partner,
                            publisher->mode};
    int64_t old_time =
        score->cadence == EACH_VISIT ? chain_visit_time(stay->visit, review.score_number) : time;
    struct finding finding;
    bool applies = evaluate(publisher, stay, score, &finding, &time);

    review.has_begun =
        old_time != NO_TIME &&
        chain_find(stay->workspace, stay->visit, review.score_number, old_time, &review.chain);
    publisher->reviews_left -= applies || review.has_begun;
    if (publisher->cause.rebuilds && review.mode == ENGINE_LIVE &&
        was_only_imported(stay, score, time))
        review.mode = ENGINE_IMPORT;
    if (finding.flags & FLAG_BIT(FLAG_PREGNANCY_DOUBTFUL))
        publisher->output->doubts |= DOUBT_BIT(DOUBT_PREGNANCY);

    bool has_ended = withdraw_from_stranger(&review);
    if (applies && review.has_begun && review.chain.time != time) {
        withdraw(&review, REASON_TIME_CHANGED);
        has_ended = true;
    }
    if (applies && (has_ended || !review.has_begun)) {
        review.chain = (struct chain){time, review.chain.id, .reported = NO_TIME};
        review.has_begun = false;
    }
    if (applies ? bring_up_to_date(&review, stay, &finding)
                : withdraw(&review, finding.reason ? finding.reason : REASON_NOT_IN_COHORT) ||
                      has_ended)
        chain_save(stay->workspace, stay->visit, review.score_number, group_for(&review, &finding),
                   old_time, &review.chain);
}
