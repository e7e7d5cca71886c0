/* storage.h - puts the store, its engine and its control socket on the loop, and brings the store
 * back after a failure. */
#pragma once

#include "daemon/daemon.h"

MUST_CHECK bool storage_start(struct daemon *daemon, struct error *err);
MUST_CHECK bool storage_prepare(struct daemon *daemon, const struct settings *next,
                                struct error *err);
void storage_reload(struct daemon *daemon);
void storage_stop(struct daemon *daemon);

/* While this is false, nothing may be scored or stored. */
bool storage_is_usable(const struct daemon *daemon);

/* As store_commit(). Intake and the destinations are told when it is done. */
void storage_commit(struct daemon *daemon);

/* For any failure to read or write. If the store has failed, this gives up on all that is not
 * durable, and recovers as soon as the disk allows; in PostgreSQL the daemon becomes a standby. A
 * damaged row stops only what needed it. */
void storage_fail(struct daemon *daemon, const struct error *cause);

/* One try at making the store usable. */
MUST_CHECK bool storage_recover(struct daemon *daemon, struct error *err);

/* Replaces daemon->engine, which gives back the memory of its last output. */
void storage_renew_engine(struct daemon *daemon);

/* Keeps the default `history_since` up to date: it moves on each day until the first message. */
void storage_settle_history(struct daemon *daemon);
