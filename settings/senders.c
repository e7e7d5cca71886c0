/* The key `senders`. scoring/mapping/ judges each entry; this adds its line. */
#include "scoring/mapping/senders.h"

#include "settings/keys.h"

static bool setting_device(struct setting setting)
{
    bool is_device = false;

    if (!setting_bool(setting_at(setting, setting.node, &is_device)))
        return false;
    *(enum sender_kind *)setting.target = is_device ? SENDER_DEVICE : SENDER_CHARTS;
    return true;
}

const struct key sender_keys[] = {
    {"application", setting_string, offsetof(struct sender_rule, application)},
    {"facility", setting_string, offsetof(struct sender_rule, facility)},
    {"device", setting_device, offsetof(struct sender_rule, kind)},
    {"authority", setting_string, offsetof(struct sender_rule, authority)},
    {"timezone", setting_string, offsetof(struct sender_rule, timezone)},
    {0},
};

bool setting_senders(struct setting setting)
{
    struct yaml_list list = yaml_list(setting.node);

    for (size_t i = 0; i < list.count; i++) {
        struct sender_rule rule = {0};

        if (!setting_read_map(setting, &list.items[i], &rule))
            return false;
        if (!mapping_add_sender(setting.settings->mapping, &rule, setting.err))
            return yaml_blame(&list.items[i], setting.err);
    }
    return true;
}
