#include "scoring/rebuild/trace.h"

#include "base/hash.h"

static void widen(struct span *span, struct span other)
{
    *span = (struct span){LESSER(span->from, other.from), GREATER(span->to, other.to)};
}

struct trace trace_of(const struct changes *changes, const struct subject *subject)
{
    struct trace trace = NO_READINGS;

    for (size_t i = 0; i < subject->observations.count; i++) {
        int64_t time = subject->observations.items[i].time;

        widen(&trace.span, (struct span){time, time});
    }
    for (size_t i = 0; i < subject->orders.count; i++) {
        const struct order *order = &subject->orders.items[i];

        /* An order that ends something can file a reading, even if it names no setting. */
        if (order->has_setting || order->action != ORDER_START)
            widen(&trace.span, (struct span){order->time, order->time});
    }
    for (size_t i = 0; i < changes->touched.count; i++) {
        const struct visit *visit = changes->touched.items[i];
        size_t count = visit->changes.readings.count;

        if (count && visit->changes.readings.items[count - 1].place == IN_VISIT)
            trace.visit_key = visit->record.key;
    }
    return trace;
}

static struct timeline traces_of(struct copy *copy)
{
    return timeline_open(&copy->workspace, copy->traces_key, 0);
}

static int64_t place_of(struct text control_id)
{
    return (int64_t)(hash_text(control_id, 0) >> 2);
}

bool trace_find(struct copy *copy, struct text control_id, struct trace *trace)
{
    struct moment found = timeline_at(traces_of(copy), place_of(control_id));

    if (found.count == 0)
        return false;

    struct unpacker in = {found.entries->payload};
    trace->span.from = unpack_signed(&in);
    trace->span.to = trace->span.from + unpack_signed(&in);
    trace->visit_key = unpack_signed(&in);
    return true;
}

void trace_add(struct copy *copy, struct text control_id, struct trace trace)
{
    struct buffer *out = &copy->workspace.scratch;
    struct timeline traces = traces_of(copy);
    struct trace known;

    if (trace_find(copy, control_id, &known)) {
        timeline_remove(traces, place_of(control_id), 0);
        widen(&trace.span, known.span);
        trace.visit_key = trace.visit_key ? trace.visit_key : known.visit_key;
    }
    out->length = 0;
    pack_signed(out, trace.span.from);
    pack_signed(out, trace.span.to - trace.span.from);
    pack_signed(out, trace.visit_key);
    timeline_add(traces, place_of(control_id), 0, buffer_text(out));
}
