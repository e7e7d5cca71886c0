/* orders.c - ORM and OMG, by which a clinician sets SpO2 scale 2 or an exclusion. */
#include "scoring/mapping/reader.h"

/* What an order can set, and what it means when nothing says otherwise. */
static const struct orderable {
    enum concept concept;
    int64_t ordered;
} orderables[ORDERABLE_COUNT] = {
    {CONCEPT_SPO2_SCALE, 2},
    {CONCEPT_PREGNANT, 1},
    {CONCEPT_END_OF_LIFE, 1},
};

static const struct orderable *orderable_of(enum concept concept)
{
    for (size_t i = 0; i < COUNT_OF(orderables); i++) {
        if (orderables[i].concept == concept)
            return &orderables[i];
    }
    return NULL;
}

/* A code, a time or a schedule, which is read again for each OBR under the ORC. */
static struct text control_field(const struct reader *reader, size_t number)
{
    enum { SCHEDULE = 7, LONGEST_SCHEDULE = 200, LONGEST_TIME = 32 };

    return text_head(hl7_field(reader->request.control, number),
                     number == SCHEDULE ? LONGEST_SCHEDULE : LONGEST_TIME);
}

/* Whether a field of the ORC holds one of some codes, which spaces separate. */
static bool control_is(const struct reader *reader, size_t number, const char *codes)
{
    struct text field = control_field(reader, number);
    struct text code = text_trim(hl7_component(reader->message, field, 1));

    for (struct text rest = text_of(codes); code.length && rest.length;) {
        if (text_equal_any_case(code, text_split(&rest, ' ')))
            return true;
    }
    return false;
}

/* HL7 tables 0119 (ORC-1) and 0038 (ORC-5). The first row that matches decides. */
static enum order_action read_action(const struct reader *reader)
{
    static const struct {
        size_t field;
        const char *codes;
        enum order_action action;
    } rows[] = {
        {1, "CA OC CR UA", ORDER_CANCEL},
        {1, "DC OD DR HD OH HR RP RQ RU", ORDER_END},
        {5, "CA", ORDER_CANCEL},
        {5, "DC HD RP CM", ORDER_END},
        /* News of an order's status or its numbers, and refusals to change it. */
        {1, "SC SR SS NA DE LI UN UC UD UH UM UR UX", ORDER_AMEND},
        {5, "ER", ORDER_AMEND},
    };

    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        if (control_is(reader, rows[i].field, rows[i].codes))
            return rows[i].action;
    }
    return ORDER_START;
}

static struct timing exact_or(struct reader *reader, struct text field, struct timing fallback)
{
    struct timing timing = clock_read(&reader->clock, field);

    return timing.quality == TIMING_EXACT ? timing : fallback;
}

/* TQ1's field, else that component of ORC-7 or OBR-27, which held it before 2.5. */
static struct timing read_schedule(struct reader *reader, const struct hl7_segment *tq1,
                                   size_t field, size_t component)
{
    const struct hl7_message *message = reader->message;
    const struct text places[] = {
        reader_shared_field(tq1, field),
        hl7_component(message, control_field(reader, 7), component),
        hl7_component(message, reader_shared_field(reader->request.detail, 27), component),
    };

    for (size_t i = 0; i < COUNT_OF(places); i++) {
        struct timing timing = clock_read(&reader->clock, hl7_subcomponent(message, places[i], 1));

        if (timing.time != NO_TIME)
            return timing;
    }
    return (struct timing){NO_TIME, TIMING_ABSENT};
}

/* An ending repeats the order's own schedule, which does not date it. */
static void read_times(struct reader *reader, struct order *order)
{
    const struct request *request = &reader->request;
    bool ends = order->action == ORDER_END || order->action == ORDER_CANCEL;
    struct timing timing = exact_or(reader, control_field(reader, 9), reader->occurred);

    if (!ends)
        timing = exact_or(reader, reader_shared_field(request->detail, 7), timing);
    timing = exact_or(reader, control_field(reader, 15), timing);
    order->time = timing.time;
    order->until = NO_TIME;
    if (ends)
        return;

    /* A date alone starts it as near to the order as that day gets, and ends it with the day. */
    struct timing start = read_schedule(reader, request->first_schedule, 7, 4);
    struct timing end = read_schedule(reader, request->last_schedule, 8, 5);
    if (start.quality == TIMING_EXACT)
        order->time = start.time;
    else if (start.quality == TIMING_DATE)
        order->time = clock_within_day(start, timing).time;
    order->until = end.time + (end.quality == TIMING_DATE ? DAY : 0);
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
    return named.count || match->site->values.entries.count
               ? named
               : value_of(orderable->concept, orderable->ordered);
}

/* Only a site's own codes count: an order for a test says nothing of its result. An ending with no
 * number can be matched by nothing but what was ordered. */
static void read_service(struct reader *reader, const struct order *order)
{
    const struct hl7_segment *obr = reader->request.detail;
    struct code_match match = mapping_match(reader->mapping, reader->message, hl7_field(obr, 4));
    const struct orderable *orderable =
        match.site && match.measure ? orderable_of(match.measure->concept) : NULL;

    if (!orderable || reader->request.settings[orderable - orderables].segment)
        return;

    struct sent_value value = ordered_value(reader, &match, orderable);
    if (!value_is_usable(&value) && !order->placer && !order->filler &&
        (order->action == ORDER_END || order->action == ORDER_CANCEL))
        value = value_of(orderable->concept, orderable->ordered);
    if (value.count)
        reader_take_answer(reader, obr, &value);
}

void reader_take_answer(struct reader *reader, const struct hl7_segment *segment,
                        const struct sent_value *value)
{
    const struct orderable *orderable = orderable_of(value->values[0].concept);

    if (orderable)
        reader->request.settings[orderable - orderables] =
            (struct order_setting){segment, value->values[0]};
}

static void add_order(struct reader *reader, struct order order)
{
    reader->order_count++;
    ARENA_APPEND(reader->arena, &reader->subject->orders, order);
}

/* Lists the order once for each of its settings. Returns false if it has none. */
static bool add_settings(struct reader *reader, struct order order)
{
    for (size_t i = 0; i < ORDERABLE_COUNT; i++) {
        const struct order_setting *setting = &reader->request.settings[i];

        if (!setting->segment)
            continue;
        order.has_setting = true;
        order.setting = setting->value;
        order.segment = setting->segment;
        add_order(reader, order);
    }
    return order.has_setting;
}

void reader_finish_order(struct reader *reader)
{
    struct request *request = &reader->request;
    struct order order = {
        .action = read_action(reader),
        .placer = reader_placer_number(reader),
        .filler = reader_filler_number(reader),
        .issuer = reader_issuer(reader, 2),
        .restates = control_is(reader, 1, "RE XO XX XR"),
        .segment = request->detail ? request->detail : request->control,
    };

    read_times(reader, &order);
    read_service(reader, &order);
    if (!add_settings(reader, order) && (order.placer || order.filler)) {
        /* A change that names no setting may still move the end of one. */
        if (order.action == ORDER_START && control_is(reader, 1, "XO XX XR"))
            order.action = ORDER_AMEND;
        if (order.action != ORDER_START)
            add_order(reader, order);
    }
    *request = (struct request){.control = request->control,
                                .control_placer = request->control_placer,
                                .control_filler = request->control_filler};
}

/* An order is an ORC and all that follows it. A second OBR under one ORC is another order. */
void reader_take_order_segment(struct reader *reader, const struct hl7_segment *segment)
{
    struct request *request = &reader->request;

    if (hl7_segment_is(segment, "ORC")) {
        reader_finish_order(reader);
        reader_take_control(reader, segment);
    } else if (hl7_segment_is(segment, "OBR")) {
        if (request->detail)
            reader_finish_order(reader);
        request->detail = segment;
    } else if (hl7_segment_is(segment, "TQ1")) {
        if (!request->first_schedule)
            request->first_schedule = segment;
        request->last_schedule = segment;
    }
}
