/* jobs.h - does the engine's jobs between messages, and starts a rebuild when scoring changes. */
#pragma once

#include "daemon/daemon.h"

MUST_CHECK bool jobs_start(struct daemon *daemon, struct error *err);
void jobs_reload(struct daemon *daemon);
void jobs_drain(struct daemon *daemon);
void jobs_stop(struct daemon *daemon);
