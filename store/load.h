/* load.h - fills a new database with what an older store held, under its old numbers.
 * Failures stick to the connection, and load_end() reports the first. */
#pragma once

#include "database/database.h"
#include "scoring/records.h"
#include "store/entry.h"

struct load;

/* Borrows a connection, opened as DATABASE_DRAFT, to an empty file, and makes the tables. */
struct load *load_begin(struct database *db);

/* Records may be put in any order, and before or after entries. Each is sealed under the owner that
 * it is put with, so one that identifies a patient must name its owner. */
struct record_source load_records(struct load *load);

/* Later results join its queue after `last_position`. */
void load_destination(struct load *load, uint32_t route_key, struct text name,
                      int64_t last_position);

/* Entries come in ascending order of number, with any gaps. The store fills in `first_result`,
 * `result_count`, the results' numbers and the mentions that are by result only. */
void load_entry(struct load *load, const struct stored_entry *entry,
                const struct stored_result *results, size_t result_count);

/* Commits, flushes and frees the load. The next message is number totals->messages + 1. */
MUST_CHECK bool load_end(struct load *load, const struct store_totals *totals,
                         int64_t first_live_day, struct error *err);
