/* deletion.h - A23 and A29. Neither deletes what a later message has spoken of. */
#pragma once

#include "scoring/state/events.h"

void delete_visit(const struct party *party);

/* Deletes the visits that go by the message's number, and the person if they have no others. */
void delete_person(const struct party *party);
