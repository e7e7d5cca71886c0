#include "control/wire.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

int control_socket(const char *folder, bool listening)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    size_t room = sizeof address.sun_path;
    int folder_fd = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);

    if (folder_fd < 0)
        return -1;
    /* A socket's address is far shorter than a path may be. */
    if ((size_t)snprintf(address.sun_path, room, "%s/" CONTROL_FILE, folder) >= room)
        snprintf(address.sun_path, room, "/proc/self/fd/%d/" CONTROL_FILE, folder_fd);
    if (listening)
        unlink(address.sun_path);

    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | (listening ? SOCK_NONBLOCK : 0), 0);
    bool ready = fd >= 0 && (listening ? bind(fd, &address, sizeof address) == 0 &&
                                             chmod(address.sun_path, S_IRUSR | S_IWUSR) == 0 &&
                                             listen(fd, MOST_CLIENTS) == 0
                                       : connect(fd, &address, sizeof address) == 0);
    int cause = errno;

    close(folder_fd);
    if (!ready && fd >= 0)
        close(fd);
    errno = cause;
    return ready ? fd : -1;
}
