/* tls_verify.h - what a peer's certificate must meet beyond its chain. Private to net/. */
#pragma once

#include "net/config.h"

#include <openssl/ssl.h>

/* Requires a certificate. It must hold one of the configured names, if there are any, and no
 * revocation list that has been loaded may name it or a CA in its chain. */
void tls_verify_peers(SSL_CTX *settings, const struct tls_config *config);
