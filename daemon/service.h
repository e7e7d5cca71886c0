/* service.h - what the daemon tells systemd, and the housekeeping of the process. Without systemd
 * nothing is sent. */
#pragma once

#include <ev.h>
#include <stdbool.h>

void service_start(struct ev_loop *loop);
void service_stop(struct ev_loop *loop);

/* The status is what `systemctl status` shows. */
void service_say_ready(const char *status);
void service_say_status(const char *status);
void service_say_reloading(void);
void service_say_stopping(void);
/* Also puts off the start's timeout. Returns false if a stop has been asked for. */
bool service_say_upgrading(int percent);

/* Call it once the loop watches SIGTERM and SIGINT. They can then be seen without the loop too. */
void service_note_stop_signals(void);
bool service_is_asked_to_stop(void);

/* For when the loop is held up. It may be called at any rate. */
void service_feed_watchdog(void);
