/* shedding.h - decides who goes when connections or memory run short. Private to net/.
 * Nothing is lost by it: a message that is not acknowledged is sent again. */
#pragma once

#include "net/state.h"

/* Recounts the bytes that an accepted connection holds, and sheds others if all hold too many. */
void shedding_count_bytes(struct connection *connection);
bool shedding_is_full(const struct network *network);
/* Closes the accepted connection that is least likely to be missed. False if all are at work. */
bool shedding_make_room(struct network *network);
