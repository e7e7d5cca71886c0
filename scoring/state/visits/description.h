/* description.h - what a message says of a visit's class, place and start. For lifecycle.c. */
#pragma once

#include "scoring/state/changes.h"

/* One message's effect on one visit. */
struct step {
    struct changes *changes;
    struct visit *visit;
    const struct visit_facts *stated;
    enum event event;
    int64_t time;
    int64_t mark; /* see struct turn */
    bool is_new;
    bool newest;  /* no later message has described the visit */
    bool in_turn; /* no later message has opened, ended or cancelled it */
};

/* Takes what the message says, or fills gaps from it if it is not the newest. */
void describe(const struct step *step);
void describe_place(const struct step *step);

/* The class that the message states, or that its event implies. */
enum visit_class stated_class(const struct step *step, struct text *echo);
void set_class(struct visit *visit, enum visit_class class, struct text echo);

/* A field that holds only a date does not replace a better time on that day. */
static inline int64_t refined(int64_t stated, bool is_date, int64_t known)
{
    return is_date && known >= stated && known < stated + DAY ? known : stated;
}
