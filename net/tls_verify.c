#include "net/tls_verify.h"

#include "base/log.h"
#include "base/memory.h"

#include <openssl/x509v3.h>
#include <stdlib.h>

static void free_names(UNUSED void *settings, void *names, UNUSED CRYPTO_EX_DATA *data,
                       UNUSED int slot, UNUSED long number, UNUSED void *context)
{
    for (char **name = names; name && *name; name++)
        free(*name);
    free(names);
}

/* OpenSSL's settings own the names, because a handshake can outlive a reload. */
static int names_slot(void)
{
    static int slot = -1;

    if (slot < 0 && (slot = SSL_CTX_get_ex_new_index(0, NULL, NULL, NULL, free_names)) < 0)
        out_of_memory();
    return slot;
}

static bool holds_name(X509 *certificate, const char *name)
{
    enum { NOT_AN_ADDRESS = -2 };
    int found = X509_check_ip_asc(certificate, name, 0);

    if (found == NOT_AN_ADDRESS)
        found = X509_check_host(certificate, name, 0, X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS, NULL);
    return found == 1;
}

/* OpenSSL's own check takes one IP address at most, and then requires a host name as well. */
static bool holds_a_wanted_name(X509_STORE_CTX *check)
{
    const SSL *tls = X509_STORE_CTX_get_ex_data(check, SSL_get_ex_data_X509_STORE_CTX_idx());
    char **names = SSL_CTX_get_ex_data(SSL_get_SSL_CTX(tls), names_slot());

    for (char **name = names; name && *name; name++) {
        if (holds_name(X509_STORE_CTX_get0_cert(check), *name))
            return true;
    }
    return !names;
}

/* Only some of the CAs may have a list. And a list that nobody renewed must not cut off every
 * feed: it still shuts out those whom it names. */
static bool is_tolerated(int fault)
{
    if (fault == X509_V_ERR_CRL_HAS_EXPIRED)
        log_warning("TLS: a certificate revocation list is out of date; renew it, and reload");
    return fault == X509_V_ERR_UNABLE_TO_GET_CRL || fault == X509_V_ERR_CRL_HAS_EXPIRED ||
           fault == X509_V_ERR_CRL_NOT_YET_VALID;
}

static int on_check(int passed, X509_STORE_CTX *check)
{
    if (!passed && !is_tolerated(X509_STORE_CTX_get_error(check)))
        return 0;

    bool is_last_check = passed && X509_STORE_CTX_get_error_depth(check) == 0;
    bool holds = !is_last_check || holds_a_wanted_name(check);
    X509_STORE_CTX_set_error(check, holds ? X509_V_OK : X509_V_ERR_HOSTNAME_MISMATCH);
    return holds;
}

void tls_verify_peers(SSL_CTX *settings, const struct tls_config *config)
{
    X509_VERIFY_PARAM *checks = SSL_CTX_get0_param(settings);

    SSL_CTX_set_verify(settings, SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT, on_check);
    X509_VERIFY_PARAM_set_flags(checks, X509_V_FLAG_CRL_CHECK | X509_V_FLAG_CRL_CHECK_ALL);
    X509_VERIFY_PARAM_set_hostflags(checks, X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
    if (!config->name_count)
        return;

    char **names = xcalloc(config->name_count + 1, sizeof *names);
    for (size_t i = 0; i < config->name_count; i++)
        names[i] = xstrdup(config->names[i]);
    if (!SSL_CTX_set_ex_data(settings, names_slot(), names))
        out_of_memory();
}
