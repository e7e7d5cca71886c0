/* The listen section. */
#include "settings/keys.h"

#define AT(member) offsetof(struct listener_settings, member)
#define TIMEOUT(member, least) setting_real, AT(config.limits.member), least, (double)(30 * DAY)

const struct key listener_keys[] = {
    {"name", setting_string, AT(name)},
    {"address", setting_local_address, AT(config.address)},
    {"allow", setting_allow, AT(config.allow)},
    {"tls", setting_tls, AT(config.tls), .keys = server_tls_keys},
    {"strict_acks", setting_bool, AT(config.strict_acks)},
    {"max_message_bytes", setting_size, AT(config.limits.largest_message), 256, 1 << 28},
    {"handshake_timeout_seconds", TIMEOUT(handshake_seconds, 0.01)},
    {"message_timeout_seconds", TIMEOUT(frame_seconds, 0.01)},
    {"write_timeout_seconds", TIMEOUT(write_seconds, 0.01)},
    {"idle_timeout_seconds", TIMEOUT(idle_seconds, 0)},
    {0},
};

bool setting_local_address(struct setting setting)
{
    const char *text = NULL;

    return setting_string(setting_at(setting, setting.node, &text)) &&
           (address_parse_local(setting.target, text, setting.err) ||
            yaml_blame(setting.node, setting.err));
}

bool setting_allow(struct setting setting)
{
    struct yaml_list list = yaml_list(setting.node);
    struct allow_list *allow = setting.target;
    struct name_list networks = {0};

    if (!setting_names(setting_at(setting, setting.node, &networks)))
        return false;
    for (size_t i = 0; i < networks.count; i++) {
        struct cidr cidr;

        if (!cidr_parse(&cidr, networks.items[i], setting.err))
            return yaml_blame(&list.items[i], setting.err);
        ARENA_APPEND(&setting.settings->arena, allow, cidr);
    }
    return true;
}

static bool check_listener(const struct listener_settings *first,
                           const struct listener_settings *listener, struct error *err)
{
    const struct listener_config *config = &listener->config;

    if (!address_is_loopback(&config->address) && config->allow.count == 0 && !config->tls.ca)
        return YAML_FAIL(listener->source, err,
                         "%s is open to other machines, so it needs 'allow' or 'tls.client_ca'",
                         address_format(&config->address).text);
    for (const struct listener_settings *other = first; other < listener; other++) {
        if (config->address.port && address_equal(&other->config.address, &config->address))
            return YAML_FAIL(listener->source, err, "the listener on line %d has the same address",
                             other->source->line);
        if (strcmp(other->name, listener->name) == 0)
            return YAML_FAIL(listener->source, err, "the listener on line %d is also named '%s'",
                             other->source->line, listener->name);
    }
    return true;
}

/* An entry may be an address alone. A NULL one is the default listener. */
static bool add_listener(struct setting setting, const struct yaml_node *entry)
{
    struct settings *settings = setting.target;
    struct listener_settings *listener = &settings->listeners[settings->listener_count++];
    struct address *address = &listener->config.address;

    *listener = (struct listener_settings){
        .config = {.address = {"127.0.0.1", 2575}, .limits = DEFAULT_CONNECTION_LIMITS},
        .source = entry,
    };
    if (entry && entry->kind == YAML_SCALAR
            ? !setting_local_address(setting_at(setting, entry, address))
            : !setting_read_map(setting, entry, listener))
        return false;
    if (!listener->name)
        listener->name = arena_copy(&settings->arena, text_of(address_format(address).text)).at;
    return !entry || check_listener(settings->listeners, listener, setting.err);
}

bool setting_listeners(struct setting setting)
{
    struct settings *settings = setting.target;
    struct yaml_list list = yaml_list(setting.node);

    if (list.count > MOST_LISTENERS)
        return SETTING_FAIL(setting, "more than %d listeners", MOST_LISTENERS);
    settings->listeners =
        arena_zeroed(&settings->arena, GREATER(list.count, 1), sizeof *settings->listeners);
    for (size_t i = 0; i < list.count; i++) {
        if (!add_listener(setting, &list.items[i]))
            return false;
    }
    return list.count || add_listener(setting, NULL);
}
