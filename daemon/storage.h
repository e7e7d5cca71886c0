/* storage.h - puts the store, its engine and its control socket on the loop, and brings the store
 * back after a failure. */
#pragma once

#include "daemon/runtime.h"
#include "store/store.h"

struct storage;

/* Both come only while the daemon is active. */
struct storage_events {
    void *context;
    void (*advanced)(void *context); /* store_durable() may have moved, or a queue have grown */
    void (*failed)(void *context);   /* no ticket above store_durable() will be reached */
};

/* Returns NULL on failure. */
struct storage *storage_start(struct runtime *runtime, struct storage_events events,
                              struct error *err);
MUST_CHECK bool storage_prepare(struct storage *storage, const struct settings *next,
                                struct error *err);
void storage_reload(struct storage *storage);
void storage_stop(struct storage *storage);

struct store *storage_store(const struct storage *storage);
struct control *storage_control(const struct storage *storage);
/* It is replaced from time to time, so do not keep it. */
struct engine *storage_engine(const struct storage *storage);

/* While this is false, nothing may be scored or stored. */
bool storage_is_usable(const struct storage *storage);

/* As store_add(), for what the engine has done with no message. */
uint64_t storage_add_work(struct storage *storage, const struct engine_output *output);

/* As store_commit(). `advanced` follows when it is done. */
void storage_commit(struct storage *storage);

/* For any failure to read or write. If the store has failed, this gives up on all that is not
 * durable, and recovers as soon as the disk allows; in PostgreSQL the daemon becomes a standby. A
 * damaged row stops only what needed it. */
void storage_fail(struct storage *storage, const struct error *cause);

/* One try at making the store usable. */
MUST_CHECK bool storage_recover(struct storage *storage, struct error *err);

/* Replaces the engine, which gives back the memory of its last output. */
void storage_renew_engine(struct storage *storage);

/* Keeps the default `history_since` up to date: it moves on each day until the first message. */
void storage_update_history_since(struct storage *storage);
