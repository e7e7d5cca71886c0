/* rivals.h - two visits that were going on at once under different records, until a merge or a link
 * gave them to one patient. If that was a mistake there are two people, in two beds, and what is
 * charted in one visit says nothing of the other. */
#pragma once

#include "scoring/state/visits/visit.h"

bool visits_are_rivals(struct workspace *workspace, const struct visit *a, const struct visit *b);
