/* thread.h - starts a thread that helps a daemon's own. */
#pragma once

#include "base/compiler.h"

#include <pthread.h>
#include <stdbool.h>

/* It takes no signals, which the first thread expects, and has a small stack, so that a limit on
 * addresses is not spent on it. */
MUST_CHECK bool thread_start_helper(pthread_t *thread, void *(*run)(void *context), void *context);
