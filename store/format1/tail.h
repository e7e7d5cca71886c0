/* tail.h - the commits that a crash left in the journals of format 1. */
#pragma once

#include "store/format1/old_store.h"

/* Lays them over what the main file holds. False if any that was acknowledged may be missing. */
MUST_CHECK bool old_tail_load(struct old_store *store, const char *folder, struct error *err);
