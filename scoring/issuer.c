#include "scoring/issuer.h"

#include "base/hash.h"
#include "scoring/scores/news2.h"

/* The results of one score, visit and time, of which `standing` is the latest. */
struct chain {
    enum score_id score;
    const struct patient *patient;
    struct visit *visit;
    bool has_begun;
    struct standing standing;
};

static void make_id(const struct issuer *issuer, struct result *result)
{
    struct buffer *ingredients = &issuer->routing.workspace->scratch;
    XXH128_canonical_t hash;

    ingredients->length = 0;
    pack_unsigned(ingredients, issuer->output->facts.fingerprint[0]);
    pack_unsigned(ingredients, issuer->output->facts.fingerprint[1]);
    pack_unsigned(ingredients, result->score);
    pack_text(ingredients, result->patient);
    pack_text(ingredients, result->authority);
    pack_text(ingredients, result->visit);
    pack_signed(ingredients, result->time);
    pack_text(ingredients, text_of(result->replaces));
    XXH128_canonicalFromHash(&hash, XXH3_128bits(ingredients->bytes, ingredients->length));
    id_from_bytes(result->id, hash.digest);
}

/* Copies a finding to the end of a new, zeroed struct, in which it starts at `offset`. */
static void *ending_with(struct arena *arena, size_t offset, const struct finding *finding)
{
    size_t used = offsetof(struct finding, inputs) + finding->input_count * sizeof(struct input);
    char *bytes = arena_alloc(arena, offset + used);

    memset(bytes, 0, offset);
    memcpy(bytes + offset, finding, used);
    return bytes;
}

static struct issued_result *new_result(const struct issuer *issuer, const struct chain *chain,
                                        const struct finding *finding)
{
    struct workspace *workspace = issuer->routing.workspace;
    struct issued_result *issued =
        ending_with(&workspace->arena, offsetof(struct issued_result, result.finding), finding);
    struct result *result = &issued->result;

    result->score = chain->score;
    result->patient = chain->patient->id.number;
    result->authority = chain->patient->id.authority;
    result->visit = chain->visit->number;
    result->time = chain->standing.time;
    result->cause = issuer->output->facts.control_id;
    issued->patient = chain->patient;
    issued->patient_key = chain->patient->record.key;
    issued->visit = chain->visit;
    issued->visit_key = chain->visit->record.key;
    issued->ward = chain->visit->ward;
    issued->corrects_final = chain->standing.had_final;
    if (chain->has_begun) {
        struct finding replaced;

        standing_finding(workspace, &chain->standing, &replaced);
        issued->replaced = ending_with(&workspace->arena, 0, &replaced);
        memcpy(result->replaces, chain->standing.id, sizeof result->replaces);
    }
    make_id(issuer, result);
    memcpy(result->series, chain->has_begun ? chain->standing.series : result->id,
           sizeof result->series);
    ARENA_APPEND(&workspace->arena, &issuer->output->results, issued);
    return issued;
}

static struct text packed_finding(struct workspace *workspace, const struct finding *finding,
                                  int64_t time)
{
    workspace->scratch.length = 0;
    finding_pack(&workspace->scratch, finding, time);
    return buffer_text(&workspace->scratch);
}

/* `packed` is the finding as it is to stand. `passing_flags` go out with the result, but are not
 * part of that, so that a result is not replaced merely for having become history. */
static void issue(const struct issuer *issuer, struct chain *chain, const struct finding *finding,
                  struct text packed, uint32_t passing_flags)
{
    struct standing *standing = &chain->standing;
    struct text kept = arena_copy(&issuer->routing.workspace->arena, packed);
    struct issued_result *issued = new_result(issuer, chain, finding);

    issued->result.finding.flags |= passing_flags;
    routing_deliver(&issuer->routing, issued, chain->visit, standing);
    memcpy(standing->id, issued->result.id, sizeof standing->id);
    memcpy(standing->series, issued->result.series, sizeof standing->series);
    standing->had_final |= finding_is_final(finding);
    standing->was_historical = passing_flags & FLAG_BIT(FLAG_HISTORICAL);
    standing->status = finding->status;
    standing->finding = kept;
    chain->has_begun = true;
}

/* Returns false if there was nothing to withdraw. */
static bool withdraw(const struct issuer *issuer, struct chain *chain, enum reason reason)
{
    struct finding withdrawal;

    if (!chain->has_begun || chain->standing.status == STATUS_WITHDRAWN)
        return false;
    finding_clear(&withdrawal);
    withdrawal.status = STATUS_WITHDRAWN;
    withdrawal.reason = reason;
    issue(issuer, chain, &withdrawal, packed_finding(issuer->routing.workspace, &withdrawal, 0), 0);
    return true;
}

void issuer_withdraw_orphan(const struct issuer *issuer, const struct orphan *orphan)
{
    struct chain chain = {orphan->score, orphan->patient, orphan->visit, .has_begun = true};

    standing_unpack(issuer->routing.workspace, orphan->standing, &chain.standing);
    withdraw(issuer, &chain, orphan->reason);
}

static bool follows_quarantine(const struct stay *stay)
{
    int64_t quarantined = stay->patient->quarantined;

    /* The message that was set aside may have been the one that opened the visit. */
    return quarantined >= stay_start(stay) - DAY && quarantined <= visit_last_moment(stay->visit);
}

static bool evaluate(const struct stay *stay, enum score_id score, struct finding *finding,
                     int64_t *time)
{
    finding_clear(finding);
    /* Vital signs are the patient's, whatever became of the paperwork, so NEWS2 stands. */
    if (score != SCORE_NEWS2 && !visit_took_place(stay->visit)) {
        finding->reason = REASON_VISIT_CANCELLED;
        return false;
    }
    if (!scores[score]->evaluate(stay, finding, time))
        return false;
    for (size_t i = 0; i < finding->input_count; i++)
        finding->flags |= finding->inputs[i].flags;
    if (finding_has_figures(finding) && follows_quarantine(stay))
        finding->flags |= FLAG_BIT(FLAG_MESSAGE_QUARANTINED);
    return true;
}

static bool is_withdrawn_for(struct workspace *workspace, const struct chain *chain,
                             enum reason reason)
{
    struct finding standing;

    if (!chain->has_begun || chain->standing.status != STATUS_WITHDRAWN)
        return false;
    standing_finding(workspace, &chain->standing, &standing);
    return standing.reason == reason;
}

/* Returns whether anything was issued. */
static bool bring_up_to_date(const struct issuer *issuer, const struct stay *stay,
                             struct chain *chain, const struct finding *finding, int64_t time)
{
    if (chain->has_begun && chain->standing.time != time) {
        withdraw(issuer, chain, REASON_TIME_CHANGED);
        chain->has_begun = false;
    }
    if (!chain->has_begun)
        chain->standing = (struct standing){.time = time};

    /* A patient who turns out not to qualify has their result withdrawn, for that reason. */
    if (finding->status == STATUS_NOT_SCORED && chain->has_begun) {
        if (chain->standing.status == STATUS_COMPLETE ||
            chain->standing.status == STATUS_INCOMPLETE)
            return withdraw(issuer, chain, finding->reason);
        if (is_withdrawn_for(stay->workspace, chain, finding->reason))
            return false;
    }

    bool historical = chain->score == SCORE_NEWS2 && finding_has_figures(finding) &&
                      news2_is_historical(stay, time);
    struct text packed = packed_finding(stay->workspace, finding, time);
    bool is_current_again = chain->standing.was_historical && !historical;
    if (text_equal(packed, chain->standing.finding) && !is_current_again)
        return false;
    issue(issuer, chain, finding, packed, historical ? FLAG_BIT(FLAG_HISTORICAL) : 0);
    return true;
}

void issuer_review(const struct issuer *issuer, const struct stay *stay, enum score_id score,
                   int64_t time)
{
    struct finding finding;
    bool applies = evaluate(stay, score, &finding, &time);

    if (!applies && score != SCORE_NEWS2 && stay->visit->standings[score].length == 0)
        return;

    struct chain chain = {score, stay->patient, stay->visit};
    chain.has_begun = standing_find(stay->workspace, stay->visit, score, time, &chain.standing);
    if (applies ? bring_up_to_date(issuer, stay, &chain, &finding, time)
                : withdraw(issuer, &chain, finding.reason ? finding.reason : REASON_NOT_IN_COHORT))
        standing_save(stay->workspace, stay->visit, score, &chain.standing,
                      chain.standing.status == STATUS_COMPLETE &&
                          !(finding.flags & FLAG_BIT(FLAG_FUTURE_TIME)));
}
