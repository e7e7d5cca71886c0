/* settings.h - the configuration file, read into the structs that the other folders declare.
 * docs/configuration.md describes every key. Loading uses no global state, so a reload builds new
 * settings beside the old. */
#pragma once

#include "base/arena.h"
#include "net/tls.h"
#include "scoring/config.h"
#include "store/config.h"

#define SETTINGS_DEFAULT_PATH "/etc/acuityd/acuityd.yaml"

enum { MOST_LISTENERS = 64 };

struct yaml_node;

struct listener_settings {
    const char *name; /* unique; its address, unless one is set */
    struct listener_config config;
    struct tls_context *tls; /* from settings_load_tls(); NULL for plain TCP */
    const struct yaml_node *source;
};

struct destination_settings {
    const char *name;
    const char *former_name; /* or NULL; route.key already takes it into account */
    struct route route;      /* the same as scoring.routes[] at this destination's index */
    struct address address;
    struct tls_config tls_config;
    struct tls_context *tls; /* from settings_load_tls(); NULL for plain TCP */
    struct connection_limits limits;
    double reply_seconds;
    double first_retry_seconds, longest_retry_seconds; /* the wait doubles from one to the other */
    int attempts;                                      /* refusals of a result that park it */
    double max_per_second;                             /* 0 is no limit */
    const struct yaml_node *source;
};

struct http_settings {
    bool enabled;
    struct address address;
    struct allow_list allow;
};

struct monitoring_settings {
    int64_t feed_quiet_seconds, code_quiet_seconds;
};

struct settings {
    const char *path; /* NULL if no file was read */
    /* Of every key and value and of the models in use, but not of comments or layout. With
     * PostgreSQL it leaves out the keys that belong to one machine. */
    uint64_t digest;
    bool has_timezone; /* else the zone is the machine's */

    struct scoring_config scoring;
    struct store_config store; /* state_dir may be NULL: see settings_require_store() */
    struct network_limits network;
    struct listener_settings *listeners;
    size_t listener_count; /* at least 1 */
    struct destination_settings *destinations;
    size_t destination_count;
    struct http_settings http;
    struct monitoring_settings monitoring;

    /* What the members above point into. */
    struct arena arena;
    struct timezone_rules *zone;
    struct mapping *mapping;
    struct models *models;
};

/* With a NULL path, gives the defaults. Returns NULL if anything is wrong; the error names the
 * file, the line and the cause. It opens no certificate or key, so that someone who may not read
 * those can still use the daemon's file. */
struct settings *settings_load(const char *path, struct error *err);

/* Takes NULL. */
void settings_free(struct settings *settings);

/* Fails unless state_dir is set, and store.postgresql is absent or well formed. */
MUST_CHECK bool settings_require_store(const struct settings *settings, struct error *err);

/* Reads and checks the certificates and keys of every listener and destination. Call it once. */
MUST_CHECK bool settings_load_tls(struct settings *settings, struct error *err);
