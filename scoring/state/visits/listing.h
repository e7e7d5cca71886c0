/* listing.h - follows a change to a visit through to its patient's other visits and to the lists.
 */
#pragma once

#include "scoring/state/changes.h"

/* Lists and links every visit that has changed, and notes the later visits whose history has
 * changed. */
void listing_update(struct changes *changes);

/* Takes a visit out of its patient's history and its stay, before it is moved or deleted. */
void listing_detach(struct changes *changes, struct visit *visit);

/* Adds the visit to those waiting, or takes it out. */
void listing_update_waiting(struct workspace *workspace, struct visit *visit);

/* Emergency visits with no decision or departure, which arrived in that time. */
struct visit_list listing_waiting(struct workspace *workspace, int64_t from, int64_t to);
