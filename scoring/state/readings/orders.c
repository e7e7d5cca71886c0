#include "scoring/state/readings/orders.h"

#include "scoring/state/readings/voids.h"

enum {
    /* How many orders are looked back through, and how many stays. */
    MOST_ORDERS_SEARCHED = 1000,
    MOST_STAYS_CARRIED = 8,
    /* How many entries one time can have before a new order takes the place of an old one. */
    MOST_AT_ONE_TIME = 200,
};

static const struct orderable {
    enum concept concept;
    int64_t off;     /* what holds once its orders have ended */
    bool is_carried; /* into the next stay */
} orderables[] = {
    {CONCEPT_SPO2_SCALE, 1, true},
    {CONCEPT_PREGNANT, 0, false},
    {CONCEPT_END_OF_LIFE, 0, false},
};

static struct orderable orderable_of(enum concept concept)
{
    for (size_t i = 0; i < COUNT_OF(orderables); i++) {
        if (orderables[i].concept == concept)
            return orderables[i];
    }
    return (struct orderable){concept};
}

static bool holds_at(const struct reading *reading, int64_t time)
{
    return !(reading->marks & MARK_ORDER) || reading->until > time;
}

/* Of several at one time: one that holds, then one that can be read, then the highest. */
static struct reading strongest(struct readings *found, int64_t time)
{
    struct reading best = {0};
    struct reading next;

    readings_next(found, &best);
    while (readings_next(found, &next)) {
        if (holds_at(&next, time) != holds_at(&best, time)
                ? holds_at(&next, time)
                : !next.rejection && (best.rejection || next.value > best.value))
            best = next;
    }
    return best;
}

static bool own_setting(const struct stay *stay, enum concept concept, int64_t time,
                        struct reading *latest)
{
    const struct kind_list kinds = readings_of(concept, CHARTED);
    struct readings found;

    if (!stay_latest(stay, kinds_in(&kinds), NO_TIME, time, &found))
        return false;
    *latest = strongest(&found, time);

    /* An order that has ended leaves any earlier one for the same value in force. */
    struct reading earlier = *latest;
    for (int step = 0; !holds_at(&earlier, time); step++) {
        bool is_next = step < MOST_ORDERS_SEARCHED &&
                       stay_latest(stay, kinds_in(&kinds), NO_TIME, found.time - 1, &found);

        if (is_next)
            earlier = strongest(&found, time);
        if (!is_next || !(earlier.marks & MARK_ORDER) || earlier.value != latest->value) {
            latest->value = orderable_of(concept).off;
            latest->rejection = NOT_REJECTED;
            return true;
        }
    }
    *latest = earlier;
    return true;
}

static bool open_previous(struct stay *stay)
{
    struct visit *previous =
        stay->visit->previous_key ? visit_find(stay->workspace, stay->visit->previous_key) : NULL;

    if (previous)
        *stay = stay_open(stay->workspace, stay->config, previous);
    return previous != NULL;
}

bool stay_setting(const struct stay *stay, enum concept concept, int64_t time,
                  struct setting_in_force *setting)
{
    struct orderable orderable = orderable_of(concept);
    struct stay earlier = *stay;
    int64_t value = 0;

    setting->carried = false;
    if (own_setting(stay, concept, time, &setting->reading))
        return true;
    for (int step = 0; orderable.is_carried && step < MOST_STAYS_CARRIED && open_previous(&earlier);
         step++) {
        if (own_setting(&earlier, concept, time, &setting->reading)) {
            setting->carried = setting->reading.value != orderable.off;
            return true;
        }
    }
    if (!mapping_default(stay->config->mapping, concept, &value))
        return false;
    setting->reading = (struct reading){.concept = concept, .value = value, .time = NO_TIME};
    return true;
}

bool stay_setting_is_on(const struct stay *stay, enum concept concept, int64_t time)
{
    struct setting_in_force setting;

    return stay_setting(stay, concept, time, &setting) && setting.reading.value == 1;
}

/* One ORC on its way into a visit. */
struct ordering {
    struct changes *changes;
    struct visit *visit;
    const struct order *order;
    bool matched;  /* some order that was held has its number */
    bool is_stale; /* it would start an order that later news has ended or cancelled */
    int64_t until; /* for a new order: a message that overtook it may have ended it already */
};

static bool has_number_of(const struct reading *held, const struct order *order)
{
    return (order->placer && held->order == order->placer &&
            reading_may_be_from(held, order->issuer)) ||
           (order->filler && held->sub_id == order->filler && !(order->placer && held->order));
}

/* With no number on either side, the setting is all there is to go by. */
static bool is_meant(const struct reading *held, const struct order *order)
{
    bool has_numbers = (order->placer || order->filler) && (held->order || held->sub_id);

    if (order->has_setting && held->concept != order->setting.concept)
        return false;
    if (has_numbers)
        return has_number_of(held, order);
    return order->has_setting && held->marks & MARK_ORDER && held->value == order->setting.value &&
           order->action != ORDER_START && order->action != ORDER_AMEND &&
           holds_at(held, order->time);
}

/* Changes an order that the ORC names. Returns false if it is to be removed. */
static bool change(struct ordering *ordering, struct reading *held)
{
    const struct order *order = ordering->order;

    if (!(held->marks & MARK_ORDER)) {
        held->marks = (held->marks & MARK_IMPORTED) | MARK_ORDER;
        held->until = END_OF_TIME;
    }
    switch (order->action) {
    case ORDER_START:
        if (order->restates && held->marks & MARK_ENDED) {
            ordering->is_stale = true;
            return true;
        }
        if (held->marks & MARK_ENDED && held->until > order->time)
            ordering->until = LESSER(ordering->until, held->until);
        held->until = LESSER(held->until, order->time);
        return held->time < order->time;
    case ORDER_AMEND:
        if (order->until != NO_TIME && !(held->marks & MARK_ENDED))
            held->until = order->until;
        return true;
    case ORDER_END:
        held->until = LESSER(held->until, order->time);
        held->marks |= MARK_ENDED;
        return true;
    case ORDER_CANCEL:
        break;
    }
    return false;
}

void orders_note_carried(struct changes *changes, const struct visit *visit)
{
    const struct patient *patient = patient_load(changes->workspace, visit->patient_key);

    for (int step = 0; step < MOST_STAYS_CARRIED; step++) {
        struct visit *next = history_first(changes->workspace, patient, KIND_BIT(HISTORY_INPATIENT),
                                           visit->start + 1);

        if (!next || next->previous_key != visit->record.key)
            return;
        changes_note_stay(changes, next, ALL_TIME);
        visit = next;
    }
}

static void note_order(const struct ordering *ordering, struct visit *holder,
                       const struct reading *reading)
{
    changes_note_reading(ordering->changes, holder, reading);
    if (orderable_of(reading->concept).is_carried)
        orders_note_carried(ordering->changes, holder);
    if (holder != ordering->visit && holder->record.key != ordering->visit->partner_key)
        changes_note_span(ordering->changes, ordering->visit,
                          (struct span){reading->time, END_OF_TIME});
}

/* The ending of an order can overtake it, or be followed by a replay. A vital sign's void has a
 * code. */
static void heed_void(struct ordering *ordering, const struct reading *held)
{
    const struct order *order = ordering->order;

    if (held->code || !has_number_of(held, order) ||
        (held->sent <= ordering->changes->facts->sent && !order->restates))
        return;
    if (held->marks & MARK_ENDED && held->time > order->time)
        ordering->until = LESSER(ordering->until, held->time);
    else
        ordering->is_stale = true;
}

static void change_at(struct ordering *ordering, struct visit *holder, struct kinds kinds,
                      int64_t time)
{
    struct workspace *workspace = ordering->changes->workspace;
    struct timeline timeline = visit_timeline(workspace, holder);

    for (size_t i = timeline_at(timeline, time).count; i-- > 0;) {
        const struct entry *entry = &timeline_at(timeline, time).entries[i];

        if (!kinds_have(kinds, entry->kind))
            continue;

        struct reading held = reading_unpack(workspace, entry);
        if (held.concept == CONCEPT_VOID)
            heed_void(ordering, &held);
        if (held.concept == CONCEPT_VOID || !is_meant(&held, ordering->order))
            continue;
        ordering->matched = true;
        timeline_remove(timeline, time, i);
        if (change(ordering, &held))
            reading_add(timeline, &held);
        note_order(ordering, holder, &held);
    }
}

static void change_kinds(struct ordering *ordering, const struct stay *stay, struct kinds kinds)
{
    struct readings found = {.time = END_OF_TIME + 1};

    for (size_t seen = 0; seen < MOST_ORDERS_SEARCHED &&
                          stay_latest(stay, kinds, NO_TIME, found.time - 1, &found);) {
        while (readings_next_entry(&found))
            seen++;
        change_at(ordering, stay->visit, kinds, found.time);
        if (stay->partner)
            change_at(ordering, stay->partner, kinds, found.time);
    }
}

/* Voids are sought apart, so that the endings of other orders do not use up the search. */
static void change_in_stay(struct ordering *ordering, const struct stay *stay)
{
    const struct kind_list voids = readings_of(CONCEPT_VOID, CHARTED);
    struct kind_list orders = {0};

    for (size_t i = 0; i < COUNT_OF(orderables); i++)
        kind_list_add_readings(&orders, orderables[i].concept, CHARTED);
    change_kinds(ordering, stay, kinds_in(&orders));
    if (ordering->order->action == ORDER_START)
        change_kinds(ordering, stay, kinds_in(&voids));
}

/* A crowded time loses the oldest entry that says the same as the one to be added. */
static void make_room(const struct ordering *ordering, const struct reading *added)
{
    struct workspace *workspace = ordering->changes->workspace;
    struct timeline timeline = visit_timeline(workspace, ordering->visit);
    struct moment moment = timeline_at(timeline, added->time);

    for (size_t i = 0; moment.count >= MOST_AT_ONE_TIME && i < moment.count; i++) {
        if (moment.entries[i].kind == reading_kind(added) &&
            reading_unpack(workspace, &moment.entries[i]).value == added->value) {
            timeline_remove(timeline, added->time, i);
            return;
        }
    }
}

static struct reading reading_of(const struct ordering *ordering)
{
    const struct order *order = ordering->order;

    return (struct reading){
        .concept = order->setting.concept,
        .rejection = order->setting.rejection,
        .value = order->setting.value,
        .marks = ordering->changes->imported ? MARK_IMPORTED : 0,
        .time = order->time,
        .set_time = order->time,
        .order = order->placer,
        .sub_id = order->filler,
        .issuer = order->issuer,
        .message = ordering->changes->facts->control_id,
    };
}

static void add_order(const struct ordering *ordering, int64_t until, unsigned marks)
{
    struct reading reading = reading_of(ordering);

    reading.marks |= MARK_ORDER | marks;
    reading.until = until;
    make_room(ordering, &reading);
    reading_add(visit_timeline(ordering->changes->workspace, ordering->visit), &reading);
    note_order(ordering, ordering->visit, &reading);
}

static void add_void(const struct ordering *ordering)
{
    struct reading gone = reading_of(ordering);

    make_room(ordering, &(struct reading){CONCEPT_VOID, .value = gone.value, .time = gone.time});
    void_add(ordering->changes, ordering->visit, gone,
             ordering->order->action == ORDER_END ? MARK_ENDED : 0);
}

void file_order(struct changes *changes, struct visit *visit, const struct order *order)
{
    struct ordering ordering = {changes, visit, order, .until = END_OF_TIME};
    struct stay stay = stay_open(changes->workspace, changes->config, visit);
    bool ends = order->action == ORDER_END || order->action == ORDER_CANCEL;

    change_in_stay(&ordering, &stay);
    for (int step = 0;
         ends && !ordering.matched && step < MOST_STAYS_CARRIED && open_previous(&stay); step++)
        change_in_stay(&ordering, &stay);
    if ((order->placer || order->filler) &&
        (order->action == ORDER_CANCEL || (ends && !ordering.matched)))
        add_void(&ordering);
    if (!order->has_setting || ordering.is_stale)
        return;
    if (order->action == ORDER_START)
        add_order(&ordering,
                  order->until == NO_TIME ? ordering.until : LESSER(order->until, ordering.until),
                  ordering.until == END_OF_TIME ? 0 : MARK_ENDED);
    /* An order that is not known is kept as ended. That ends a setting which came some other way,
     * and the order itself if it comes late. */
    else if (ends && !ordering.matched &&
             order->setting.value != orderable_of(order->setting.concept).off)
        add_order(&ordering, order->time, MARK_ENDED);
}
