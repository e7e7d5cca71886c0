#include "base/thread.h"

#include <signal.h>

enum { STACK_BYTES = 1024 * 1024 };

bool thread_start_helper(pthread_t *thread, void *(*run)(void *context), void *context)
{
    pthread_attr_t attributes;
    sigset_t all;

    if (pthread_attr_init(&attributes) != 0)
        return false;
    sigfillset(&all);

    bool started = pthread_attr_setstacksize(&attributes, STACK_BYTES) == 0 &&
                   pthread_attr_setsigmask_np(&attributes, &all) == 0 &&
                   pthread_create(thread, &attributes, run, context) == 0;
    pthread_attr_destroy(&attributes);
    return started;
}
