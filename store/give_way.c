#include "store/give_way.h"

#include "base/compiler.h"

#include <sched.h>
#include <stdint.h>
#include <time.h>

enum { LEAST_TURN_NS = 100 * 1000 };

static _Thread_local int64_t turn_ends; /* 0 on a thread that does not give way */

static int64_t nanoseconds(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000 * 1000 * 1000 + now.tv_nsec;
}

void give_way_on_this_thread(void)
{
    turn_ends = nanoseconds() + LEAST_TURN_NS;
}

void give_way(void)
{
    int64_t before = turn_ends ? nanoseconds() : 0;

    if (before <= turn_ends)
        return;
    sched_yield();

    /* A long wait earns a long turn, so that a busy machine cannot starve the thread. */
    int64_t after = nanoseconds();
    turn_ends = after + GREATER((after - before) / 2, LEAST_TURN_NS);
}
