#include "database/libpq.h"

#include <dlfcn.h>
#include <stddef.h>
#include <string.h>

#define LIBPQ_ROW(name) {#name, offsetof(struct libpq, name)},

static const struct {
    const char *name;
    size_t offset;
} functions[] = {LIBPQ_FUNCTIONS(LIBPQ_ROW)};

struct libpq pq;

bool libpq_load(struct error *err)
{
    static bool is_loaded;

    if (is_loaded)
        return true;

    void *library = dlopen("libpq.so.5", RTLD_NOW);

    for (size_t i = 0; i < COUNT_OF(functions); i++) {
        void *function = library ? dlsym(library, functions[i].name) : NULL;

        if (!function)
            return FAIL(err, "store.postgresql needs libpq 14 or later (the package libpq5): %s",
                        dlerror());
        memcpy((char *)&pq + functions[i].offset, &function, sizeof function);
    }
    is_loaded = true;
    return true;
}
