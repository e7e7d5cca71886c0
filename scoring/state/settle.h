/* settle.h - follows a change to a visit through to its patient's other visits and to the lists. */
#pragma once

#include "scoring/state/ledger.h"

/* Lists and links every unsettled visit, and notes the later visits whose history has changed. */
void settle_visits(struct ledger *ledger);

/* Takes a visit out of its patient's history and its stay, before it is moved or deleted. */
void settle_detach(struct ledger *ledger, struct visit *visit);

/* Emergency visits with no decision or departure, which arrived in that time. */
struct visit_list settle_waiting(struct workspace *workspace, int64_t from, int64_t to);
