/* http.h - the status page, /metrics and /healthz, served by libmicrohttpd on the daemon's loop. */
#pragma once

#include "daemon/runtime.h"

struct monitor;

struct http *http_new(struct runtime *runtime, struct monitor *monitor);
/* Opens, moves or closes the server, as those settings ask. */
MUST_CHECK bool http_prepare(struct http *http, const struct settings *next, struct error *err);
void http_free(struct http *http);

/* Answers whatever has been asked. It may be called while an earlier call waits for the store. */
void http_serve(struct http *http);
