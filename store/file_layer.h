/* file_layer.h - three small changes to how SQLite writes its files. None alters their format.
 *
 * The main file: secure_delete wipes what is deleted, but not the old copies that rows leave behind
 * when they move between pages. So the unused middle of each page is wiped on its way to the file.
 *
 * The main file and its log: a commit's flush queues on the disk behind whatever is being written,
 * so their megabytes are flushed in small pieces.
 *
 * Every log: SQLite writes each page with two calls. They are gathered into one for each commit,
 * and a journal is read back in pieces as large. */
#pragma once

#include "store/database.h"

/* Below 2^25, the first byte of a page that starts with a page number is 0 or 1, and so cannot be
 * taken for the type of a b-tree page. This limits the main file to 128 GiB. */
#define MOST_PAGES "33554431"

/* The VFS to open a database with. */
const char *file_layer_name(enum database_role role);
