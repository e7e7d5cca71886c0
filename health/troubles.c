#include "health/troubles.h"

#include "base/calendar.h"
#include "health/words.h"
#include "store/folder.h"

#include <unistd.h>

/* In the order of the file. */
static const struct {
    int64_t shown_for;
    const char *name, *words;
} kinds[TROUBLE_COUNT] = {
    {DAY, "MessageQuarantined", "A message crashed acuityd and was set aside unscored"},
    {DAY, "BirthDateConflict",
     "A message was not scored because its birth date is not the patient's"},
    {HOUR, "MessagesRefused", "A message was refused"},
};

bool growth_follow(struct growth *growth, int64_t count, int64_t now)
{
    int64_t before = growth->count;

    *growth = (struct growth){count, count > before ? now : growth->when};
    return count != before;
}

static bool save(const struct troubles *troubles)
{
    return pwrite(troubles->fd, troubles->kinds, sizeof troubles->kinds, 0) > 0;
}

void troubles_follow(struct troubles *troubles, const struct store_totals *totals, int64_t now)
{
    const int64_t counts[TROUBLE_COUNT] = {totals->quarantined, totals->conflicts, totals->refused};
    bool changed = false;

    for (size_t i = 0; i < TROUBLE_COUNT; i++)
        changed |= growth_follow(&troubles->kinds[i], counts[i], now);
    if (changed)
        save(troubles);
}

struct troubles troubles_open(const char *state_dir, const struct store_totals *totals)
{
    struct path path = path_in(state_dir, "troubles-seen");
    struct error ignored;
    struct troubles troubles = {file_open_for_service(path.text, &ignored)};

    if (read(troubles.fd, troubles.kinds, sizeof troubles.kinds) != sizeof troubles.kinds) {
        troubles_follow(&troubles, totals, 0);
        save(&troubles);
    }
    return troubles;
}

void troubles_close(struct troubles *troubles)
{
    if (troubles->fd >= 0)
        close(troubles->fd);
}

void health_add_troubles(struct health *health, const struct troubles *troubles)
{
    for (size_t i = 0; i < TROUBLE_COUNT; i++) {
        int64_t when = troubles->kinds[i].when;

        if (when > health->now - kinds[i].shown_for && !health_has_problem(health, kinds[i].name))
            health_add_problem(health, HEALTH_WARNING, kinds[i].name, "%s, %s ago.", kinds[i].words,
                               duration_words(GREATER(health->now - when, 0)).text);
    }
}
