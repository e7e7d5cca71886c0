/* http.h - the status page, /metrics and /healthz, served by libmicrohttpd on the daemon's loop. */
#pragma once

#include "daemon/daemon.h"

MUST_CHECK bool http_start(struct daemon *daemon, struct error *err);
MUST_CHECK bool http_prepare(struct daemon *daemon, const struct settings *next, struct error *err);
void http_stop(struct daemon *daemon);

/* Answers whatever has been asked. It may be called while an earlier call waits for the store. */
void http_serve(struct daemon *daemon);
