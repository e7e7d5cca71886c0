/* config.h - everything but the messages that results depend on. settings/ fills it in. */
#pragma once

#include "scoring/mapping/mapping.h"
#include "scoring/result.h"

enum {
    MOST_DESTINATIONS = 16,
    MOST_SITE_CHARTS = 25,
    MOST_SCORES = BUILT_IN_SCORES + MOST_SITE_CHARTS
};
_Static_assert(MOST_SCORES <= 64, "a route has a bit for each");

struct name_list {
    const char **items;
    size_t count;
};

/* In any letter case. */
bool name_list_has(const struct name_list *list, struct text name);

enum send_incomplete { SEND_USEFUL, SEND_ESCALATING, SEND_ALWAYS, SEND_NEVER };

/* A destination's own code for an OBX line. */
struct line_rule {
    const char *line; /* the built-in code, such as NEWS2_BAND; oru_has_line() checks it */
    bool drop;
    const char *code, *text, *system; /* NULL text keeps the built-in words; NULL system is L */
};

/* A zeroed format is the default one. Addresses may hold ^ between their components. */
struct oru_format {
    const char *sending_application, *sending_facility;
    const char *receiving_application, *receiving_facility;
    const char *version;
    bool withdraw_with_d;
    struct line_rule *lines;
    size_t line_count;
};

/* Some patients, by where they are and by PV1-2. */
struct filter {
    struct name_list wards, facilities, classes;
};

/* A destination that is sent alerts, and no other results. */
struct pager {
    bool is_on;
    int from_ranks[MOST_SCORES]; /* for each place in scoring_config.scores; see alerts/rules.h */
    int64_t repeat_after, grace;
    bool tells_overdue;
};

#define DEFAULT_PAGER ((struct pager){true, {0}, HOUR, 15 * MINUTE, true})

/* What one destination is sent. */
struct route {
    uint32_t key;    /* stands for the destination in patient state and in the store; never 0 */
    uint64_t scores; /* a bit for each place in scoring_config.scores */
    enum send_incomplete send_incomplete;
    struct filter only, except; /* an empty list of the first admits everyone */
    struct pager pager;
    struct oru_format format;
};

struct gaps_config {
    bool manchester_triage;
    struct name_list assessment_units; /* wards whose visits are scored like emergency ones */
    int very_unlikely_under, likely_over, very_likely_over;
};

struct aki_config {
    /* For a creatinine that comes with none, in umol/L. The first that fits applies. */
    struct reference_interval {
        int under_age;   /* or 0 for any */
        const char *sex; /* "F" or "M", or NULL for any */
        double low, high;
    } * intervals;
    size_t interval_count;
};

struct models;
struct score;

/* Owns nothing: whoever fills it in frees what it points to. */
struct scoring_config {
    const struct timezone_rules *zone;
    const struct mapping *mapping;
    const struct models *models;
    const char *processing_id;
    int64_t history_since; /* NO_TIME if unknown */
    struct name_list intensive_care_wards;
    const struct score *scores[MOST_SCORES]; /* each built-in one at its id, but for deterioration;
                                                then a site's own */
    size_t score_count;
    uint64_t digest; /* of the site's settings that can change a score */
    struct gaps_config gaps;
    struct aki_config aki;
    struct route routes[MOST_DESTINATIONS];
    size_t route_count;
    uint64_t pager_digest; /* of the settings that can start an alert; 0 if there is no pager */
};

/* The defaults, with zone, mapping and models still to be set. */
struct scoring_config scoring_config_defaults(void);
