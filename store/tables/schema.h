/* schema.h - the store's tables and views, and the number of their format. */
#pragma once

#include "database/database.h"

enum { STORE_FORMAT = 2 };

/* In an empty database. */
void schema_create(struct database *db);

/* The format, or 0 unless it is a store that this version can read or upgrade. */
int64_t schema_format(struct database *db, const char *path, struct error *err);
