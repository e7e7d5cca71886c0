#include "store/witness.h"

#include "store/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

struct witness *witness_open(const char *folder, struct error *err)
{
    struct path path = path_in(folder, WITNESS_FILE);

    if (!path_exists(path.text) && !file_create(path.text, true, err))
        return NULL;

    int fd = open(path.text, O_RDWR | O_CLOEXEC | O_NOFOLLOW);
    int cause = fd < 0 ? errno : posix_fallocate(fd, 0, sizeof(struct witness));
    void *mapped =
        cause ? MAP_FAILED
              : mmap(NULL, sizeof(struct witness), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

    if (mapped == MAP_FAILED)
        error_set(err, "cannot open %s: %s", path.text, strerror(cause ? cause : errno));
    if (fd >= 0)
        close(fd);
    return mapped == MAP_FAILED ? NULL : mapped;
}

void witness_close(struct witness *witness)
{
    if (witness)
        munmap(witness, sizeof *witness);
}
