#include "base/hash.h"
#include "base/memory.h"
#include "database/database.h"
#include "scoring/models/models.h"
#include "settings/keys.h"

#include <stdlib.h>

#define AT(member) offsetof(struct settings, member)

enum { CENTURY_DAYS = 36500 };

/* HL7 table 0103. */
static const char *const processing_ids[] = {"P", "T", "D", "N", "V", NULL};
static const char *const triage_scales[] = {"manchester", "other", NULL};

static const struct key http_keys[] = {
    {"address", setting_local_address, AT(http.address), .required = true},
    {"allow", setting_allow, AT(http.allow)},
    {0},
};

static const struct key monitoring_keys[] = {
    {"feed_quiet_minutes", setting_period, AT(monitoring.feed_quiet_seconds), 0.01, 1e6, MINUTE},
    {"code_quiet_minutes", setting_period, AT(monitoring.code_quiet_seconds), 0.01, 1e6, MINUTE},
    {0},
};

static const struct key retention_keys[] = {
    {"messages_days", setting_int64, AT(store.retention.messages_days), 1, CENTURY_DAYS},
    {"results_days", setting_int64, AT(store.retention.results_days), 1, CENTURY_DAYS},
    {0},
};

static const struct key store_keys[] = {
    {"postgresql", setting_string, AT(store.postgresql)},
    {0},
};

static bool setting_http(struct setting setting)
{
    setting.settings->http.enabled = true;
    return setting_section(setting);
}

/* The zone comes first, because dates and the mapping need it. */
const struct key settings_keys[] = {
    {"timezone", setting_timezone, .always = true},
    {"state_dir", setting_path, AT(store.state_dir)},
    {"store", setting_section, .keys = store_keys},
    {"processing_id", setting_word, AT(scoring.processing_id), .choices = processing_ids},
    {"history_since", setting_date, AT(scoring.history_since)},
    {"patient_id", setting_patient_id, .keys = patient_id_keys},
    {"triage_scale", setting_triage_scale, AT(scoring.gaps.manchester_triage),
     .choices = triage_scales},
    {"intensive_care_wards", setting_names, AT(scoring.intensive_care_wards)},
    {"news2", setting_news2, .keys = news2_keys},
    {"pews", setting_pews, .keys = pews_keys},
    {"aki", setting_section, AT(scoring.aki), .keys = aki_keys},
    {"charts", setting_charts, .always = true},
    {"gaps", setting_gaps, AT(scoring.gaps), .keys = gaps_keys},
    {"models", setting_section, .keys = model_keys},
    {"mapping", setting_section, .keys = mapping_keys},
    {"senders", setting_senders, .keys = sender_keys},
    {"listen", setting_listeners, .keys = listener_keys, .always = true},
    {"destinations", setting_destinations, .keys = destination_keys},
    {"http", setting_http, .keys = http_keys},
    {"monitoring", setting_section, .keys = monitoring_keys},
    {"retention", setting_section, .keys = retention_keys},
    {"max_connections", setting_size, AT(network.most_connections), 1, 1e6},
    {"max_buffered_bytes", setting_size, AT(network.most_buffered), 1024, 1 << 30},
    {"cache_records", setting_int64, AT(store.cache_records), 1, 1e9},
    {0},
};

static struct settings *settings_new(const char *path)
{
    struct settings *settings = xcalloc(1, sizeof *settings);

    settings->path = path ? arena_copy(&settings->arena, text_of(path)).at : NULL;
    settings->scoring = scoring_config_defaults();
    settings->scoring.models = settings->models = models_new();
    settings->network = DEFAULT_NETWORK_LIMITS;
    settings->monitoring.feed_quiet_seconds = HOUR;
    settings->monitoring.code_quiet_seconds = 6 * HOUR;
    return settings;
}

/* Daemons that share a store may differ in these, and must agree on the rest. */
static uint64_t digest_of_shared_keys(const struct yaml_node *root, uint64_t hash)
{
    static const char *const own_keys[] = {"state_dir", "store", "listen", "http"};

    for (const struct key *key = settings_keys; key->name; key++) {
        const struct yaml_node *node = yaml_find(root, key->name);

        for (size_t i = 0; i < COUNT_OF(own_keys); i++)
            node = strcmp(key->name, own_keys[i]) == 0 ? NULL : node;
        hash = node ? yaml_digest(node, hash) : hash;
    }
    return hash;
}

/* A model's name holds a hash of its contents. */
static uint64_t digest(const struct yaml_node *root, const struct settings *settings)
{
    uint64_t hash = (settings->store.postgresql ? digest_of_shared_keys
                                                : yaml_digest)(root, settings->scoring.digest);

    for (enum score_id score = 0; score < BUILT_IN_SCORES; score++)
        hash = hash_text(models_name(settings->models, score), hash);
    return hash;
}

struct settings *settings_load(const char *path, struct error *err)
{
    static const struct key whole_file = {.keys = settings_keys};
    struct settings *settings = settings_new(path);
    const struct yaml_node *root = path ? yaml_load_file(&settings->arena, path, err)
                                        : yaml_load(&settings->arena, "defaults", NO_TEXT, err);

    if (!root || !setting_section((struct setting){settings, &whole_file, root, settings, err})) {
        settings_free(settings);
        return NULL;
    }
    settings->store.upgrade.scoring = &settings->scoring;
    settings->scoring.digest = scoring_digest(root, settings);
    settings->scoring.pager_digest = pager_digest(root, settings);
    settings->digest = digest(root, settings);
    return settings;
}

void settings_free(struct settings *settings)
{
    if (!settings)
        return;
    for (size_t i = 0; i < settings->listener_count; i++)
        tls_context_free(settings->listeners[i].tls);
    for (size_t i = 0; i < settings->destination_count; i++)
        tls_context_free(settings->destinations[i].tls);
    if (settings->zone) {
        mapping_free(settings->mapping);
        timezone_close(settings->zone);
    }
    models_free(settings->models);
    arena_free(&settings->arena);
    free(settings);
}

bool settings_require_store(const struct settings *settings, struct error *err)
{
    const char *path = settings->path ? settings->path : "the configuration";

    if (!settings->store.state_dir)
        return FAIL(err, "%s: state_dir is not set; it names the folder for the store", path);
    if (!settings->store.postgresql || db_check_address(settings->store.postgresql, err))
        return true;
    error_prefix(err, "%s", path);
    return false;
}
