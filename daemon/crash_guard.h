/* crash_guard.h - counts, across restarts, how often each message has crashed the daemon.
 *
 * Only a fault, an abort, running out of memory or a watchdog's verdict on a spinning loop counts,
 * and only on the loop's thread between crash_guard_enter() and crash_guard_leave(). A kill -9
 * leaves no mark. Nothing is written until a crash happens. */
#pragma once

#include "base/error.h"
#include "base/text.h"

#include <stdint.h>

/* Catches the signals that dump core, and prevents the dump, which would hold patient data. Call
 * first, on the loop's thread. */
void crash_guard_install(void);

/* Reads the counts from the folder. The store's lock must be held. */
MUST_CHECK bool crash_guard_open(const char *state_dir, struct error *err);
void crash_guard_close(void);

/* Returns the number of crashes that the message has caused, whatever its MSH-7, with this program
 * and configuration: a change of either may be the cure. */
unsigned crash_guard_enter(struct text message, uint64_t config_digest);
void crash_guard_leave(void);

/* Counts a crash against what was last entered, which failed without one. */
void crash_guard_blame_last(void);

/* Daemons that share a store add each other's counts to their own, since a message that crashes one
 * is next sent to the other. */
struct text crash_guard_own_counts(void);
void crash_guard_forget_others(void);
void crash_guard_add_others(struct text counts);

/* Call each second, to show that the loop is turning. */
void crash_guard_tick(void);
