/* give_way.h - lets the thread that settles commits step aside for those that a sender waits on.
 * Otherwise one that wakes on the same core can wait for a whole tick of the scheduler. */
#pragma once

/* Makes give_way() act on this thread. On any other it does nothing. */
void give_way_on_this_thread(void);

/* Call often. */
void give_way(void);
