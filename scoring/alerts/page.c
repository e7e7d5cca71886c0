/* page.c - makes an alert, and follows what becomes of it. */
#include "base/hash.h"
#include "scoring/alerts/look.h"
#include "scoring/output/oru.h"

static struct alert_ticket ticket_for(const struct route *route, const struct sent_alert *last)
{
    struct alert_ticket ticket = {route->key, last->message, last->made};

    id_from_bytes(ticket.id, last->id);
    return ticket;
}

enum alert_fate page_fate(struct look *look, const struct route *route,
                          const struct sent_alert *last)
{
    if (!last->kind)
        return ALERT_GONE;

    const struct alert_ticket ticket = ticket_for(route, last);
    enum alert_fate fate = look->outbox->fate(look->outbox->context, &ticket);

    look->wants_wait |= fate == ALERT_IN_FLIGHT;
    return fate;
}

void page_recall(struct look *look, const struct route *route, struct sent_alert *last)
{
    if (last->kind)
        ARENA_APPEND(&look->workspace->arena, &look->output->recalled, ticket_for(route, last));
    *last = (struct sent_alert){0};
}

/* With no visit left to go by, it is where the last alert had them. */
static const struct visit *place_for(const struct look *look, const struct page *page)
{
    struct visit *place = present_place(&look->present, page->result);

    if (place)
        return place;
    place = arena_zeroed(&look->workspace->arena, 1, sizeof *place);
    place->patient_key = look->present.patient->record.key;
    place->ward = look->watch.ward;
    place->location_echo = look->watch.location_echo;
    return place;
}

static void take_finding(struct result *result, const struct look *look, const struct page *page)
{
    const struct current *current = page->result;

    result->time = current ? current->chain.time : look->now;
    if (!current) {
        result->finding.status = page->kind == ALERT_CLEARED ? STATUS_WITHDRAWN : STATUS_NOT_SCORED;
        return;
    }
    result->finding = current->finding;
    if (page->cause && finding_has_figures(&result->finding))
        result->finding.flags |= FLAG_BIT(FLAG_HISTORICAL);
    else if (current->visit->stage == STAGE_ENDED && !look->present.stay &&
             result->time > current->visit->end)
        result->finding.flags |= FLAG_BIT(FLAG_AFTER_DISCHARGE);
    id_from_bytes(result->alert.result_id, current->chain.id);
}

/* The store's entry number makes it unique, and the rest keeps two stores from sharing one. */
static struct text make_id(const struct look *look, const struct route *route,
                           const struct result *result, int64_t message)
{
    struct buffer *ingredients = &look->workspace->scratch;
    XXH128_canonical_t hash;

    ingredients->length = 0;
    pack_unsigned(ingredients, route->key);
    pack_signed(ingredients, message);
    result_pack(ingredients, result);
    XXH128_canonicalFromHash(&hash, XXH3_128bits(ingredients->bytes, ingredients->length));
    return arena_copy(&look->workspace->arena,
                      (struct text){(const char *)hash.digest, RESULT_ID_LENGTH / 2});
}

static struct issued_result *new_alert(const struct look *look, const struct page *page)
{
    struct workspace *workspace = look->workspace;
    struct issued_result *issued = arena_zeroed(&workspace->arena, 1, sizeof *issued);
    struct result *result = &issued->result;
    const struct visit *place = place_for(look, page);
    struct patient_number id = patient_number_for(look->present.patient, place->number_used)->id;

    issued->score = page->score;
    issued->patient = look->present.patient;
    issued->patient_key = issued->patient->record.key;
    issued->visit = place;
    issued->visit_key = place->record.key;
    issued->ward = place->ward;
    issued->reported = look->now;
    stpcpy(result->score_name, page->score->name);
    result->score = page->score->id;
    result->chart = page->score->checksum;
    result->patient = id.number;
    result->authority = id.authority;
    result->visit = place->number;
    workspace->scratch.length = 0;
    page_add_line(&workspace->scratch, look, page, place);
    result->alert = (struct alert){
        page->kind, "", arena_copy(&workspace->arena, buffer_text(&workspace->scratch)), look->now};
    take_finding(result, look, page);
    return issued;
}

/* OBR-3 is that of the result, so that a receiver can tie the two together. */
static struct text series_of(const struct page *page, struct text id)
{
    const struct chain *chain = page->result ? &page->result->chain : NULL;

    if (chain && chain->series.length)
        return chain->series;
    return text_head(chain ? chain->id : id, SERIES_LENGTH / 2);
}

void page_send(struct look *look, const struct route *route, const struct page *page,
               struct sent_alert *last)
{
    struct workspace *workspace = look->workspace;
    struct issued_result *issued = new_alert(look, page);
    struct result *result = &issued->result;
    int64_t message = workspace->source.last_message(workspace->source.context) + 1;
    struct text id = make_id(look, route, result, message);

    id_from_bytes(result->id, id);
    id_from_bytes(result->series, series_of(page, id));
    workspace->scratch.length = 0;
    oru_add(&workspace->scratch,
            &(struct oru_request){look->config, &route->format, issued, look->now});
    issued->deliveries = arena_alloc(&workspace->arena, sizeof *issued->deliveries);
    issued->deliveries[issued->delivery_count++] = (struct delivery){
        route->key, arena_copy(&workspace->arena, buffer_text(&workspace->scratch))};
    ARENA_APPEND(&workspace->arena, &look->output->results, issued);
    look->watch.visit_key = issued->visit_key;
    look->watch.ward = issued->visit->ward;
    look->watch.location_echo = issued->visit->location_echo;
    *last = (struct sent_alert){page->kind,
                                id,
                                page->result ? page->result->chain.id : NO_TEXT,
                                message,
                                look->now,
                                page->raised ? page->raised : look->now,
                                result->finding.band.rank,
                                result->finding.value};
}
