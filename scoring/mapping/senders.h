/* senders.h - what a site says of the systems that send to it: the key `senders`. */
#pragma once

#include "scoring/mapping/mapping.h"

/* The key `device`. */
enum sender_kind { SENDER_UNSTATED, SENDER_DEVICE, SENDER_CHARTS };

/* An entry of `senders`. Any string may be NULL. */
struct sender_rule {
    const char *application, *facility, *authority, *timezone;
    enum sender_kind kind;
};

/* Copies what it needs. The error says what is wrong, and the caller adds where. */
MUST_CHECK bool mapping_add_sender(struct mapping *mapping, const struct sender_rule *rule,
                                   struct error *err);

struct sender {
    bool is_listed; /* some entry matches */
    enum sender_kind kind;
    struct text authority;             /* empty if no entry gives one */
    const struct timezone_rules *zone; /* NULL if no entry gives one */
};

/* By MSH-3.1 and MSH-4.1, in any letter case. Each setting comes from the most specific entry that
 * gives it: one that names both, then the application, then the facility, then neither. */
struct sender mapping_sender(const struct mapping *mapping, struct text application,
                             struct text facility);
