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
