/* tls_cause.h - OpenSSL's failures in plain words. */
#pragma once

#include "base/error.h"

#include <openssl/ssl.h>

/* Both empty the thread's queue of OpenSSL errors. */
void tls_explain_failure(const SSL *tls, struct error *err);
const char *tls_explain_file(void);

/* Whether the cause with which a connection closed is a failure of TLS. */
bool tls_is_cause(const char *cause);
