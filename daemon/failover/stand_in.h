/* stand_in.h - answers for the loop while that is held up by the database.
 *
 * The loop calls the store and waits, which keeps every part simple. Should one wait grow long, a
 * second thread serves the status and the watchdog, and heeds a request to stop. The two never run
 * at once: the loop's thread holds a lock, and lets go of it only while it waits. */
#pragma once

#include "daemon/runtime.h"

struct control;
struct http;

/* Call stand_in_stop() after a failure too. */
MUST_CHECK bool stand_in_start(struct runtime *runtime, struct http *http, struct control *control,
                               struct error *err);
/* From here on it only heeds a stop, so what it was serving may be freed. */
void stand_in_stop_serving(void);
void stand_in_stop(void);
