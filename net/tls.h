/* tls.h - loaded certificates and keys, for TLS 1.2 and later. */
#pragma once

#include "net/config.h"

struct tls_context;

enum tls_role { TLS_SERVER, TLS_CLIENT };

/* Reads and checks the files. *context is NULL, which means plain TCP, if TLS is not enabled.
 * The error names the file and the cause. */
MUST_CHECK bool tls_context_load(struct tls_context **context, const struct tls_config *config,
                                 enum tls_role role, struct error *err);

/* Another reference, to be freed in its turn. Takes NULL. */
struct tls_context *tls_context_share(struct tls_context *context);

/* Listeners and connections keep their own reference, so this is safe at any time. Takes NULL. */
void tls_context_free(struct tls_context *context);

/* When our own certificate expires, in seconds since 1970. False if there is none. */
bool tls_context_expiry(const struct tls_context *context, int64_t *time);
