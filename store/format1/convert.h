/* convert.h - loads all that a store of format 1 holds into a new database. */
#pragma once

#include "database/database.h"
#include "store/config.h"
#include "store/format1/old_store.h"

/* Checks the old store, and that `folder` has room for the draft, before it begins. The draft is
 * whole and flushed if this is true, and is of no use otherwise. */
MUST_CHECK bool old_store_convert(struct old_store *old, struct database *draft, const char *folder,
                                  const struct upgrade_config *config, struct error *err);
