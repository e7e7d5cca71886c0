#include "scoring/state/visits/stay.h"

struct stay stay_open(struct workspace *workspace, const struct scoring_config *config,
                      struct visit *visit)
{
    struct stay stay = {
        .workspace = workspace,
        .config = config,
        .patient = patient_load(workspace, visit->patient_key),
        .visit = visit,
        .timelines = {visit_timeline(workspace, visit)},
        .timeline_count = 1,
    };

    if (visit->partner_key) {
        stay.partner = visit_load(workspace, visit->partner_key);
        stay.timelines[stay.timeline_count++] = visit_timeline(workspace, stay.partner);
    }
    return stay;
}

int64_t stay_start(const struct stay *stay)
{
    return stay->partner ? LESSER(stay->partner->start, stay->visit->start) : stay->visit->start;
}

int64_t stay_death_time(const struct stay *stay)
{
    const struct visit *last = stay_last_visit(stay);
    int64_t death = stay->patient->death_time;

    if (death != NO_TIME)
        return visit_is_registered_stay(last) && last->start_source != START_FIRST_HEARD &&
                       stay_start(stay) > death + DAY
                   ? NO_TIME
                   : death;
    return last->stage == STAGE_ENDED && visit_departure(last) == DEPARTURE_DIED ? last->end
                                                                                 : NO_TIME;
}

bool stay_ended_in_death(const struct stay *stay)
{
    int64_t death = stay->patient->death_time;

    /* A death may be dated by its day alone, and so fall before the visit's start. */
    return visit_departure(stay->visit) == DEPARTURE_DIED ||
           (death > stay->visit->start - DAY && death <= visit_last_moment(stay->visit));
}

bool stay_has_full_history(const struct stay *stay)
{
    int64_t since = stay->config->history_since;

    return since != NO_TIME && since <= stay_start(stay) - HISTORY_SPAN;
}

bool stay_age(const struct stay *stay, int64_t time, int *years)
{
    struct reading stated;

    if (stay->patient->birth_date) {
        struct civil_time local = calendar_split(time + timezone_offset(stay->config->zone, time));
        int date = local.year * 10000 + local.month * 100 + local.day;

        /* A birth date that is in the future, or a placeholder such as 1800, tells nothing. */
        *years = (date - stay->patient->birth_date) / 10000;
        return date >= stay->patient->birth_date && *years <= 120;
    }
    if ((!stay_in_force(stay, CONCEPT_AGE, time, &stated) || stated.rejection) &&
        !stay_first_usable(stay, CONCEPT_AGE, NO_TIME, END_OF_TIME, PREFER_HIGHEST, &stated)) {
        *years = 0;
        return visit_is_newborn(stay->visit);
    }
    *years = (int)(stated.value / MILLIONTHS);
    return !stated.rejection;
}

bool readings_keep_nearest(struct readings *found, bool later)
{
    struct moment *own = &found->moments[0];
    struct moment *other = &found->moments[1];

    if (own->count && other->count && own->time != other->time)
        ((own->time > other->time) == later ? other : own)->count = 0;
    found->time = own->count ? own->time : other->time;
    return own->count || other->count;
}

static inline const struct entry *take_next(struct moment *moment, const struct kinds *kinds)
{
    const struct entry *entry = moment->entries;

    for (size_t left = moment->count; left > 0; left--, entry++) {
        if (kinds_have(*kinds, entry->kind)) {
            moment->entries = entry + 1;
            moment->count = left - 1;
            return entry;
        }
    }
    moment->count = 0;
    return NULL;
}

const struct entry *readings_next_entry(struct readings *readings)
{
    const struct entry *own = take_next(&readings->moments[0], &readings->kinds);

    return own ? own : take_next(&readings->moments[1], &readings->kinds);
}

bool readings_next(struct readings *readings, struct reading *reading)
{
    const struct entry *entry = readings_next_entry(readings);

    if (entry)
        reading_unpack_into(readings->workspace, entry, reading);
    return entry != NULL;
}

/* There must be at least one. */
static struct reading preferred(struct readings *readings, enum preference preference)
{
    struct reading best = {0};
    struct reading next;

    readings_next(readings, &best);
    while (readings_next(readings, &next)) {
        bool better =
            preference == PREFER_HIGHEST ? next.value > best.value : next.value < best.value;

        if (!next.rejection && (best.rejection || better))
            best = next;
    }
    return best;
}

bool stay_first_usable(const struct stay *stay, enum concept concept, int64_t from, int64_t to,
                       enum preference preference, struct reading *reading)
{
    const struct kind_list kinds = readings_of(concept, ANY_ORIGIN);
    struct readings found;
    bool any = false;

    for (int passed = 0;
         passed <= MOST_PASSED_OVER && stay_earliest(stay, kinds_in(&kinds), from, to, &found);
         passed++) {
        struct reading next = preferred(&found, preference);

        if (!any || !next.rejection)
            *reading = next;
        any = true;
        if (!next.rejection)
            break;
        from = found.time + 1;
    }
    return any;
}

bool stay_in_force(const struct stay *stay, enum concept concept, int64_t time,
                   struct reading *reading)
{
    const struct kind_list kinds = readings_of(concept, ANY_ORIGIN);
    struct readings found;

    if (!stay_latest(stay, kinds_in(&kinds), NO_TIME, time, &found))
        return false;
    *reading = preferred(&found, PREFER_HIGHEST);
    return true;
}
