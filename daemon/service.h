/* service.h - what the daemon tells systemd, and the housekeeping of the process. Without systemd
 * nothing is sent. */
#pragma once

#include "daemon/daemon.h"

MUST_CHECK bool service_start(struct daemon *daemon, struct error *err);
void service_drain(struct daemon *daemon);
void service_stop(struct daemon *daemon);

/* The status is what `systemctl status` shows. */
void service_say_ready(const char *status);
void service_say_reloading(void);
/* Also puts off the start's timeout. Returns false if a stop has been asked for. */
bool service_say_upgrading(int percent);

/* While they are held, SIGTERM and SIGINT wait, and can be seen without an event loop. */
void service_hold_stop_signals(bool held);
bool service_is_asked_to_stop(void);
