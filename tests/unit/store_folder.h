/* store_folder.h - a new state folder for each test of the store. */
#pragma once

#include "store/folder.h"
#include "tests/unit/unit.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>

static struct path folder;
static struct error err;

static int make_folder(UNUSED void **state)
{
    folder = path_in(getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp", "acuityd-store-XXXXXX");
    return mkdtemp(folder.text) ? 0 : -1;
}

static int remove_file(const char *path, UNUSED const struct stat *file, UNUSED int type,
                       UNUSED struct FTW *place)
{
    return remove(path);
}

static int remove_folder(UNUSED void **state)
{
    return nftw(folder.text, remove_file, 4, FTW_DEPTH | FTW_PHYS);
}

#define IN_NEW_FOLDER(test) cmocka_unit_test_setup_teardown(test, make_folder, remove_folder)
