#include "health/daemons.h"

#include "database/roster.h"

#include <inttypes.h>
#include <stdio.h>

static const struct health_column daemon_columns[] = {
    {"name", "Machine and state_dir", CELL_WORDS},
    {"role", "Role", CELL_WORDS},
    {"version", "Version", CELL_WORDS},
    {"configuration", "Configuration", CELL_WORDS},
    {"seen", "Last seen", CELL_TIME},
    {0},
};

static const struct health_layout daemons_layout = {"daemons", "Daemons", daemon_columns,
                                                    .if_empty = "The database cannot be asked."};

static const struct health_column failover_columns[] = {
    {"standbys", "Standbys", CELL_COUNT, "standbys", "Daemons that are ready to take over."},
    {"epoch", "Times taken over", CELL_COUNT, "epoch",
     "How often the store's lock has been taken, by a daemon or a command."},
    {0},
};

static const struct health_layout failover_layout = {"failover", "Failover", failover_columns};

static const struct member *find_self(const struct roster *roster)
{
    for (size_t i = 0; i < roster->members.count; i++) {
        if (roster->members.items[i].is_self)
            return &roster->members.items[i];
    }
    return NULL;
}

static void add_member(struct health *health, const struct member *member,
                       const struct member *self)
{
    const char *role = member->is_active ? "active" : member->is_present ? "standby" : "gone";
    char digest[17];

    snprintf(digest, sizeof digest, "%016" PRIx64, member->configuration);
    HEALTH_ADD_ROW(health, WORDS(member->name), WORDS(role), WORDS(member->version), WORDS(digest),
                   time_cell(member->seen));
    if (self && member->is_present && member->configuration != self->configuration)
        health_add_problem(health, HEALTH_WARNING, "ConfigurationsDiffer",
                           "The daemon at %s has another configuration, so a takeover could "
                           "change scores or where they go.",
                           member->name);
}

void health_add_daemons(struct health *health, const struct roster *roster)
{
    const struct member *self = find_self(roster);
    size_t standbys = 0, active = 0;

    health_add_table(health, &daemons_layout);
    for (size_t i = 0; i < roster->members.count; i++) {
        const struct member *member = &roster->members.items[i];

        add_member(health, member, self);
        active += member->is_active;
        standbys += member->is_present && !member->is_active;
    }
    if (!self)
        return;
    health_add_table(health, &failover_layout);
    HEALTH_ADD_ROW(health, NUMBER(standbys), NUMBER(roster->epoch));
    if (!active)
        health_add_problem(health, HEALTH_WARNING, "NoActiveDaemon",
                           "No daemon is active, so nothing is scored or delivered.");
    if (!standbys)
        health_add_problem(health, HEALTH_WARNING, "NoStandby",
                           "No other daemon is ready to take over from this one.");
    if (roster->is_asynchronous)
        health_add_problem(health, HEALTH_WARNING, "ReplicationAsynchronous",
                           "PostgreSQL has standbys and none is synchronous, so its own failover "
                           "could lose acknowledged messages.");
}
