/* The tls sections of listeners and destinations. */
#include "settings/keys.h"

#define AT(member) offsetof(struct tls_config, member)

static bool setting_peer_names(struct setting setting)
{
    struct tls_config *tls = setting.target;
    struct name_list names = {0};

    if (!setting_names(setting_at(setting, setting.node, &names)))
        return false;
    tls->names = names.items;
    tls->name_count = names.count;
    return true;
}

static bool setting_client_names(struct setting setting)
{
    const struct tls_config *tls = setting.target;

    return tls->ca ? setting_peer_names(setting)
                   : SETTING_FAIL(setting, "client_names needs the key 'client_ca' beside it");
}

const struct key server_tls_keys[] = {
    {"cert", setting_path, AT(cert), .required = true},
    {"key", setting_path, AT(key), .required = true},
    {"client_ca", setting_path, AT(ca)},
    {"client_names", setting_client_names},
    {0},
};

const struct key client_tls_keys[] = {
    {"ca", setting_path, AT(ca)},
    {"cert", setting_path, AT(cert)},
    {"key", setting_path, AT(key)},
    {"server_name", setting_peer_names},
    {0},
};

/* A section with nothing in it still turns TLS on, so that a slip cannot mean plain text. */
bool setting_tls(struct setting setting)
{
    const struct yaml_node empty = {YAML_EMPTY, setting.node->line, setting.node->file, "tls", ""};
    struct tls_config *tls = setting.target;
    bool is_switch = setting.node->kind == YAML_SCALAR;

    tls->enabled = true;
    if (is_switch && !yaml_bool(setting.node, &tls->enabled, setting.err))
        return false;
    if (tls->enabled && !setting_read_map(setting, is_switch ? &empty : setting.node, tls))
        return false;
    return !tls->cert == !tls->key || SETTING_FAIL(setting, "tls needs both 'cert' and 'key'");
}

bool settings_load_tls(struct settings *settings, struct error *err)
{
    for (size_t i = 0; i < settings->listener_count; i++) {
        struct listener_settings *listener = &settings->listeners[i];

        if (!tls_context_load(&listener->tls, &listener->config.tls, TLS_SERVER, err))
            return yaml_blame(yaml_find(listener->source, "tls"), err);
    }
    for (size_t i = 0; i < settings->destination_count; i++) {
        struct destination_settings *destination = &settings->destinations[i];

        if (!tls_context_load(&destination->tls, &destination->tls_config, TLS_CLIENT, err))
            return yaml_blame(yaml_find(destination->source, "tls"), err);
    }
    return true;
}
