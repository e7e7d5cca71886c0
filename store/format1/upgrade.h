/* upgrade.h - the ways in which the store meets format 1. Each converts the whole of it. */
#pragma once

#include "database/database.h"
#include "store/config.h"

/* Whether the file is labelled as format 1. This opens and closes it, which would drop the locks of
 * any connection that the process has to it. */
bool format1_labels(const char *path);

/* Whether the folder has a journal or the witness of format 1, which mean nothing by themselves. */
bool format1_left_files(const char *folder);

/* Replaces the folder's store of format 1, all at once or not at all. Hold the folder's lock. */
MUST_CHECK bool format1_upgrade(const char *folder, const struct upgrade_config *config,
                                struct error *err);

/* Removes those, which an upgrade that was cut short may leave beside the new store. */
void format1_remove_leftovers(const char *folder);

/* Fills a draft in `folder` from a backup. */
MUST_CHECK bool format1_restore(const char *backup_path, struct database *draft, const char *folder,
                                const struct upgrade_config *config, struct error *err);

/* For reading a stopped store without changing it: a converted copy, in a file that has no name and
 * so ends with the connection. Returns NULL on failure. */
struct database *format1_open_copy(const char *folder, const struct upgrade_config *config,
                                   struct error *err);
