/* orders.c - ORM and OMG, by which a clinician sets SpO2 scale 2 or an exclusion. */
#include "scoring/mapping/reader.h"

enum order_state { ORDER_ACTIVE, ORDER_STOPPED, ORDER_CANCELLED };

/* What an order means when nothing says otherwise, and what holds once it has ended. */
static const struct orderable {
    enum concept concept;
    int64_t ordered, ended;
} orderables[] = {
    {CONCEPT_SPO2_SCALE, 2, 1},
    {CONCEPT_PREGNANT, 1, 0},
    {CONCEPT_END_OF_LIFE, 1, 0},
};

static const struct orderable *orderable_of(enum concept concept)
{
    for (size_t i = 0; i < COUNT_OF(orderables); i++) {
        if (orderables[i].concept == concept)
            return &orderables[i];
    }
    return NULL;
}

/* HL7 tables 0119 (ORC-1) and 0038 (ORC-5). */
static enum order_state order_state(const struct reader *reader)
{
    static const struct {
        size_t field;
        const char *code;
        enum order_state state;
    } endings[] = {
        {1, "CA", ORDER_CANCELLED}, {1, "OC", ORDER_CANCELLED}, {1, "CR", ORDER_CANCELLED},
        {1, "UA", ORDER_CANCELLED}, {1, "DC", ORDER_STOPPED},   {1, "OD", ORDER_STOPPED},
        {1, "DR", ORDER_STOPPED},   {1, "HD", ORDER_STOPPED},   {1, "OH", ORDER_STOPPED},
        {1, "HR", ORDER_STOPPED},   {1, "RP", ORDER_STOPPED},   {1, "RU", ORDER_STOPPED},
        {5, "CA", ORDER_CANCELLED}, {5, "DC", ORDER_STOPPED},   {5, "HD", ORDER_STOPPED},
        {5, "RP", ORDER_STOPPED},
    };

    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        struct text field = reader_shared_field(reader->request.control, endings[i].field);

        if (text_is_any_case(hl7_component(reader->message, field, 1), endings[i].code))
            return endings[i].state;
    }
    return ORDER_ACTIVE;
}

static struct timing exact_or(struct reader *reader, struct text field, struct timing fallback)
{
    struct timing timing = clock_read(&reader->clock, field);

    return timing.quality == TIMING_EXACT ? timing : fallback;
}

/* An ending repeats the order's own times, so only that of its transaction counts. */
struct timing reader_order_time(struct reader *reader)
{
    const struct request *request = &reader->request;
    struct timing timing =
        exact_or(reader, reader_shared_field(request->control, 9), reader->occurred);

    if (order_state(reader) != ORDER_ACTIVE)
        return timing;
    timing = exact_or(reader, reader_shared_field(request->detail, 7), timing);
    return exact_or(reader, reader_shared_field(request->control, 15), timing);
}

static void add(struct reader *reader, const struct hl7_segment *segment,
                const struct code_match *match, const struct sent_value *value,
                enum observation_action action)
{
    struct observation *observation =
        reader_add_observation(reader, segment, value, reader->request.time.time);

    observation->action = action;
    reader_identify_observation(reader, observation, match);
}

void reader_add_ordered(struct reader *reader, const struct hl7_segment *segment,
                        const struct code_match *match, const struct sent_value *value)
{
    const struct orderable *orderable = orderable_of(match->measure->concept);
    enum order_state state = order_state(reader);

    if (!orderable)
        return;
    if (state == ORDER_ACTIVE) {
        add(reader, segment, match, value, OBSERVATION_STATE);
        return;
    }

    /* A cancelled order is also ended, in case the one that it names cannot be found. */
    struct sent_value ended = value_of(orderable->concept, orderable->ended);
    if (state == ORDER_CANCELLED)
        add(reader, segment, match, &ended, OBSERVATION_DELETE);
    if (value->values[0].value != orderable->ended)
        add(reader, segment, match, &ended, OBSERVATION_STATE);
}

/* By the site's `values`, else by the order's name. A rule with values that name neither is for a
 * question's answers, and the order only asks the question, as does one named as a test. */
static struct sent_value ordered_value(const struct reader *reader, const struct code_match *match,
                                       const struct orderable *orderable)
{
    struct text service = reader_shared_field(reader->request.detail, 4);
    const struct sent_value *listed = value_listed(&match->site->values, reader->message, service);
    struct value_context context = {&reader->mapping->vocabulary, match->measure};

    if (listed)
        return *listed;

    struct sent_value named = value_mentioned(
        &context, hl7_text(reader->message, hl7_component(reader->message, service, 2)));
    if (!named.count)
        named = value_mentioned(&context, match->code);
    if (named.values[0].rejection == REJECTED_UNOBTAINABLE)
        return (struct sent_value){0};
    return named.count || match->site->values.count
               ? named
               : value_of(orderable->concept, orderable->ordered);
}

/* Only a site's own codes count: an order for a test says nothing of its result. */
void reader_take_order(struct reader *reader)
{
    const struct hl7_segment *obr = reader->request.detail;
    struct code_match match = mapping_match(reader->mapping, reader->message, hl7_field(obr, 4));
    const struct orderable *orderable =
        match.site && match.measure ? orderable_of(match.measure->concept) : NULL;

    if (!orderable)
        return;

    struct sent_value value = ordered_value(reader, &match, orderable);
    reader_settle_request(reader);
    if (value.count || order_state(reader) != ORDER_ACTIVE) {
        value.values[0].value = value.count ? value.values[0].value : orderable->ordered;
        reader_add_ordered(reader, obr, &match, &value);
    }
}
