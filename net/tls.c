#include "net/tls.h"

#include "base/memory.h"
#include "net/stream.h"
#include "net/tls_cause.h"
#include "net/tls_verify.h"

#include <openssl/err.h>
#include <openssl/x509v3.h>
#include <time.h>

static int no_passphrase(UNUSED char *into, UNUSED int size, UNUSED int writing,
                         UNUSED void *context)
{
    return -1;
}

static SSL_CTX *new_settings(enum tls_role role)
{
    SSL_CTX *settings = SSL_CTX_new(role == TLS_SERVER ? TLS_server_method() : TLS_client_method());

    if (!settings || !SSL_CTX_set_min_proto_version(settings, TLS1_2_VERSION) ||
        !SSL_CTX_set_cipher_list(settings, "ECDHE+AESGCM:ECDHE+CHACHA20:ECDHE+AES"))
        out_of_memory();
    /* Frames mark their own ends, so a close with no alert cannot pass off a part as the whole. */
    SSL_CTX_set_options(settings, SSL_OP_IGNORE_UNEXPECTED_EOF | SSL_OP_NO_RENEGOTIATION |
                                      SSL_OP_CIPHER_SERVER_PREFERENCE | SSL_OP_NO_TICKET);
    /* No session is resumed, so every connection is checked against the files now in force. */
    SSL_CTX_set_session_cache_mode(settings, SSL_SESS_CACHE_OFF);
    SSL_CTX_set_num_tickets(settings, 0);
    SSL_CTX_set_mode(settings, SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER |
                                   SSL_MODE_RELEASE_BUFFERS);
    SSL_CTX_set_read_ahead(settings, 1); /* one read for a record, and not two */
    SSL_CTX_set_default_passwd_cb(settings, no_passphrase);
    return settings;
}

static bool load_identity(SSL_CTX *settings, const struct tls_config *config, enum tls_role role,
                          struct error *err)
{
    if (role == TLS_CLIENT && !config->cert && !config->key)
        return true;
    if (!config->cert || !config->key)
        return FAIL(err, "TLS needs both a certificate and its key");
    if (!SSL_CTX_use_certificate_chain_file(settings, config->cert))
        return FAIL(err, "cannot use the certificate %s: %s", config->cert, tls_explain_file());
    if (!SSL_CTX_use_PrivateKey_file(settings, config->key, SSL_FILETYPE_PEM))
        return FAIL(err, "cannot use the key %s: %s", config->key, tls_explain_file());
    if (!SSL_CTX_check_private_key(settings))
        return FAIL(err, "cannot use the key %s: it does not belong to the certificate",
                    config->key);
    return true;
}

static bool load_trust(SSL_CTX *settings, const struct tls_config *config, enum tls_role role,
                       struct error *err)
{
    if (role == TLS_SERVER && !config->ca)
        return !config->name_count || FAIL(err, "client names need a client CA to vouch for them");
    tls_verify_peers(settings, config);
    if (!config->ca)
        return SSL_CTX_set_default_verify_paths(settings) ||
               FAIL(err, "cannot use the system's CA certificates");
    if (!SSL_CTX_load_verify_file(settings, config->ca))
        return FAIL(err, "cannot use the CA certificates %s: %s", config->ca, tls_explain_file());
    /* A site may trust its issuing CA, or one peer's certificate, without the root above it. */
    X509_VERIFY_PARAM_set_flags(SSL_CTX_get0_param(settings), X509_V_FLAG_PARTIAL_CHAIN);
    return true;
}

static bool expect_names(struct tls_context *context, const struct tls_config *config,
                         struct error *err)
{
    for (size_t i = 0; i < config->name_count; i++) {
        const char *name = config->names[i];

        if (!name[0] || strlen(name) >= sizeof context->first_name)
            return FAIL(err, "'%s' is not a name that a certificate can hold", name);
    }
    context->has_names = config->name_count > 0;
    if (context->has_names)
        snprintf(context->first_name, sizeof context->first_name, "%s", config->names[0]);
    return true;
}

bool tls_context_load(struct tls_context **context, const struct tls_config *config,
                      enum tls_role role, struct error *err)
{
    *context = NULL;
    if (!config->enabled)
        return true;

    struct tls_context *loaded = xcalloc(1, sizeof *loaded);

    ERR_clear_error();
    loaded->settings = new_settings(role);
    loaded->references = 1;
    if (!load_identity(loaded->settings, config, role, err) ||
        !load_trust(loaded->settings, config, role, err) || !expect_names(loaded, config, err)) {
        tls_context_free(loaded);
        return false;
    }
    *context = loaded;
    return true;
}

struct tls_context *tls_context_share(struct tls_context *context)
{
    if (context)
        context->references++;
    return context;
}

void tls_context_free(struct tls_context *context)
{
    if (!context || --context->references)
        return;
    SSL_CTX_free(context->settings);
    free(context);
}

bool tls_context_expiry(const struct tls_context *context, int64_t *time)
{
    const X509 *certificate = context ? SSL_CTX_get0_certificate(context->settings) : NULL;
    struct tm fields;

    if (!certificate || !ASN1_TIME_to_tm(X509_get0_notAfter(certificate), &fields))
        return false;
    *time = timegm(&fields);
    return true;
}
