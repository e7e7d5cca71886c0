/* keys.h - the tables that say which keys exist and where each goes. Private to settings/. */
#pragma once

#include "parsers/yaml/yaml.h"
#include "settings/settings.h"

#include <stddef.h>

struct key;

/* One value on its way from the file to its place. */
struct setting {
    struct settings *settings;
    const struct key *key;
    const struct yaml_node *node;
    void *target; /* the struct that the key's table describes, plus the key's offset */
    struct error *err;
};

/* A table ends with a zeroed row, and is read in its own order, whatever the file's is. */
struct key {
    const char *name;
    bool (*read)(struct setting setting);
    size_t offset;
    double least, most;         /* of a number, as it is written */
    int64_t unit;               /* of a period, in seconds */
    const char *const *choices; /* of a word */
    const struct key *keys;     /* of a map, or of each entry of a list */
    bool required;
    bool always; /* read even when absent, with a NULL node, to make its default */
};

extern const struct key settings_keys[], listener_keys[], destination_keys[];
extern const struct key news2_keys[], gaps_keys[], patient_id_keys[], mapping_keys[], model_keys[];

/* Reads the map at `node` into `target`, by the table of setting.key. */
MUST_CHECK bool setting_read_map(struct setting setting, const struct yaml_node *node,
                                 void *target);

/* Readers of general use, each beside the type of its target. */
bool setting_section(struct setting setting); /* the struct that key.keys describes */
bool setting_string(struct setting setting);  /* const char *; never empty */
bool setting_word(struct setting setting);    /* const char *: one of key.choices */
bool setting_path(struct setting setting);    /* const char *, from the file's folder */
bool setting_names(struct setting setting);   /* struct name_list; never empty */
bool setting_bool(struct setting setting);    /* bool */
bool setting_int(struct setting setting);     /* int */
bool setting_int64(struct setting setting);   /* int64_t */
bool setting_size(struct setting setting);    /* size_t */
bool setting_real(struct setting setting);    /* double */
bool setting_period(struct setting setting);  /* int64_t seconds, from a number of key.unit */

/* Reads a key's value with one of those, into another place. */
static inline struct setting setting_at(struct setting setting, const struct yaml_node *node,
                                        void *target)
{
    setting.node = node;
    setting.target = target;
    return setting;
}

#define SETTING_FAIL(setting, ...) YAML_FAIL((setting).node, (setting).err, __VA_ARGS__)

/* clinical.c */
bool setting_timezone(struct setting setting);     /* struct settings */
bool setting_date(struct setting setting);         /* int64_t: the day's start in the zone */
bool setting_triage_scale(struct setting setting); /* bool: whether it is Manchester */
bool setting_gaps(struct setting setting);         /* struct gaps_config */
bool setting_news2(struct setting setting);
extern const struct key pews_keys[], aki_keys[];
bool setting_pews(struct setting setting);
bool setting_charts(struct setting setting);
uint64_t scoring_digest(const struct yaml_node *root, const struct settings *settings);

/* mapping.c */
bool setting_patient_id(struct setting setting);

/* senders.c */
extern const struct key sender_keys[];
bool setting_senders(struct setting setting);

/* listeners.c */
bool setting_listeners(struct setting setting);     /* struct settings */
bool setting_local_address(struct setting setting); /* struct address */
bool setting_allow(struct setting setting);         /* struct allow_list */

/* destinations.c */
bool setting_destinations(struct setting setting); /* struct settings */

/* pager.c */
extern const struct key pager_keys[];
/* struct route. One that names no scores gets a pager's default. */
bool setting_pager(struct setting setting, bool names_scores);
uint64_t pager_digest(const struct yaml_node *root, const struct settings *settings);

/* tls.c */
extern const struct key server_tls_keys[], client_tls_keys[];
bool setting_tls(struct setting setting); /* struct tls_config */

/* oru_format.c */
extern const struct key oru_format_keys[];
