/* files.h - for readers that take a path: puts the input in a folder of the fuzzer's own. */
#pragma once

#include "base/error.h"
#include "tests/fuzz/fuzz.h"

#include <ctype.h>
#include <limits.h>
#include <unistd.h>

static inline const char *scratch_folder(void)
{
    static char folder[] = "build/fuzz/scratch/XXXXXX";
    static bool is_made;

    is_made = is_made || mkdtemp(folder);
    REQUIRE(is_made);
    return folder;
}

/* Returns its path, which lasts until the next call. */
static inline const char *scratch_file(const char *name, struct text contents)
{
    static char path[PATH_MAX];

    snprintf(path, sizeof path, "%s/%s", scratch_folder(), name);
    unlink(path); /* some file systems flush a file that is written over */

    FILE *file = fopen(path, "wbe");

    REQUIRE(file && (!contents.length || fwrite(contents.at, contents.length, 1, file) == 1));
    REQUIRE(fclose(file) == 0);
    return path;
}

/* Whether a path in this YAML could lead out of that folder. A backslash could spell anything. */
static inline bool may_name_other_files(struct text yaml)
{
    for (size_t i = 0; i < yaml.length; i++) {
        unsigned char before = i ? (unsigned char)yaml.at[i - 1] : ' ';

        if (yaml.at[i] == '\\' || (yaml.at[i] == '/' && !isalnum(before)))
            return true;
    }
    return false;
}

static inline bool names_scratch_file(const struct error *err)
{
    return strstr(err->text, scratch_folder()) != NULL;
}
