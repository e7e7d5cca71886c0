#include "net/tls_cause.h"

#include <openssl/err.h>
#include <string.h>

struct explanation {
    long code;
    const char *words;
};

#define UNKNOWN_CA "is signed by an unknown CA"
#define WRONG_NAME "is for the wrong name"
#define OLD_VERSION "there is no TLS version in common; 1.2 or later is needed"
#define NOT_TLS "the peer is not speaking TLS"

/* Each follows "the peer's certificate". */
static const struct explanation certificate_faults[] = {
    {X509_V_ERR_HOSTNAME_MISMATCH, WRONG_NAME},
    {X509_V_ERR_IP_ADDRESS_MISMATCH, WRONG_NAME},
    {X509_V_ERR_CERT_HAS_EXPIRED, "has expired, or its CA's has"},
    {X509_V_ERR_CERT_REVOKED, "has been revoked, or its CA's has"},
    {X509_V_ERR_CERT_NOT_YET_VALID, "is not valid yet; check both clocks"},
    {X509_V_ERR_UNABLE_TO_GET_ISSUER_CERT, UNKNOWN_CA},
    {X509_V_ERR_UNABLE_TO_GET_ISSUER_CERT_LOCALLY, UNKNOWN_CA},
    {X509_V_ERR_UNABLE_TO_VERIFY_LEAF_SIGNATURE, UNKNOWN_CA},
    {X509_V_ERR_SELF_SIGNED_CERT_IN_CHAIN, UNKNOWN_CA},
    {X509_V_ERR_CERT_SIGNATURE_FAILURE, UNKNOWN_CA},
    {X509_V_ERR_DEPTH_ZERO_SELF_SIGNED_CERT, UNKNOWN_CA ": itself"},
    {X509_V_ERR_INVALID_PURPOSE, "was not issued for this use (its extended key usage)"},
    {0},
};

static const struct explanation protocol_faults[] = {
    {SSL_R_PEER_DID_NOT_RETURN_A_CERTIFICATE, "the client certificate is missing"},
    {SSL_R_TLSV13_ALERT_CERTIFICATE_REQUIRED,
     "the peer requires a client certificate, and ours is missing"},
    {SSL_R_TLSV1_ALERT_UNKNOWN_CA, "the peer refused our certificate: unknown CA"},
    {SSL_R_SSLV3_ALERT_CERTIFICATE_EXPIRED, "the peer refused our certificate: it has expired"},
    {SSL_R_SSLV3_ALERT_CERTIFICATE_REVOKED, "the peer refused our certificate: it is revoked"},
    {SSL_R_SSLV3_ALERT_BAD_CERTIFICATE,
     "the peer refused our certificate; it may be for the wrong name"},
    {SSL_R_SSLV3_ALERT_CERTIFICATE_UNKNOWN, "the peer refused our certificate"},
    {SSL_R_SSLV3_ALERT_HANDSHAKE_FAILURE,
     "the peer refused the handshake: a missing client certificate, or no cipher in common"},
    {SSL_R_NO_SHARED_CIPHER, "there is no cipher in common"},
    {SSL_R_UNSUPPORTED_PROTOCOL, OLD_VERSION},
    {SSL_R_TLSV1_ALERT_PROTOCOL_VERSION, OLD_VERSION},
    {SSL_R_WRONG_VERSION_NUMBER, NOT_TLS},
    {SSL_R_HTTP_REQUEST, NOT_TLS},
    {SSL_R_PACKET_LENGTH_TOO_LONG, NOT_TLS},
    {0},
};

static const char *words_for(const struct explanation *table, long code)
{
    while (table->words && table->code != code)
        table++;
    return table->words;
}

static const char *library_words(unsigned long code)
{
    const char *words = ERR_reason_error_string(code);

    return words ? words : "unknown cause";
}

void tls_explain_failure(const SSL *tls, struct error *err)
{
    long verdict = SSL_get_verify_result(tls);
    unsigned long code = ERR_peek_last_error();
    const char *certificate = words_for(certificate_faults, verdict);
    const char *protocol = words_for(protocol_faults, ERR_GET_REASON(code));

    if (certificate)
        error_set(err, "TLS: the peer's certificate %s", certificate);
    else if (verdict != X509_V_OK)
        error_set(err, "TLS: the peer's certificate is refused: %s",
                  X509_verify_cert_error_string(verdict));
    else
        error_set(err, "TLS: %s", protocol ? protocol : library_words(code));
    ERR_clear_error();
}

bool tls_is_cause(const char *cause)
{
    return strncmp(cause, "TLS: ", strlen("TLS: ")) == 0;
}

const char *tls_explain_file(void)
{
    unsigned long code = ERR_peek_error();

    ERR_clear_error();
    if (ERR_SYSTEM_ERROR(code))
        return strerror(ERR_GET_REASON(code));
    if (ERR_GET_LIB(code) == ERR_LIB_SSL)
        return library_words(code);
    if (ERR_GET_LIB(code) == ERR_LIB_X509 && ERR_GET_REASON(code) == X509_R_KEY_VALUES_MISMATCH)
        return "it does not belong to the certificate";
    return "the file holds none in PEM form, without a passphrase";
}
