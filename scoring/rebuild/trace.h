/* trace.h - what became of each message that was played into a copy. A reading names its message,
 * so this is the evidence on which a real one is removed. */
#pragma once

#include "scoring/rebuild/copy.h"

struct trace {
    struct span span;  /* of the readings that it gives today; empty if it gives none */
    int64_t visit_key; /* the copy's visit that they were last filed in, or 0 */
};

#define NO_READINGS ((struct trace){{END_OF_TIME, NO_TIME}})

/* Of a subject that has just been applied. */
struct trace trace_of(const struct changes *changes, const struct subject *subject);

/* Adds to what is known of that MSH-10. */
void trace_add(struct copy *copy, struct text control_id, struct trace trace);

/* False if no message with that MSH-10 has been played, as when it is no longer held. */
bool trace_find(struct copy *copy, struct text control_id, struct trace *trace);
