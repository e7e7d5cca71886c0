/* jobs.h - does the engine's jobs between messages, and starts a rebuild when scoring changes. */
#pragma once

#include "daemon/status/monitor.h"

struct jobs *jobs_start(struct runtime *runtime, struct storage *storage, struct monitor *monitor);
void jobs_reload(struct jobs *jobs);
void jobs_drain(struct jobs *jobs);
void jobs_stop(struct jobs *jobs);
