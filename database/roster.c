#include "database/roster.h"

#include "database/postgresql.h"

#define THIS_PROCESS "current_setting('application_name')"
#define IS_PRESENT                                                                                 \
    "(seen > clock_timestamp() - interval '15 seconds' AND EXISTS (SELECT FROM"                    \
    " pg_stat_get_activity(backend) session WHERE session.application_name = process))"

/* The holder's transaction may stay open, so nobody waits for a row that is in it. */
void roster_sign(struct database *db, const struct member *self)
{
    const struct db_value *values =
        VALUES(WORDS(text_of(self->name)), NUMBER(server_of(db)->lease.epoch),
               WORDS(text_of(self->version)), NUMBER(self->configuration), BYTES(self->memory));

    db_run(db,
           "DELETE FROM daemons WHERE process IN (SELECT process FROM daemons"
           " WHERE process <> " THIS_PROCESS " AND NOT " IS_PRESENT
           " AND (name = ?1 OR seen < now() - interval '7 days') FOR UPDATE SKIP LOCKED)",
           values);
    db_run(db,
           "INSERT INTO daemons VALUES (" THIS_PROCESS ", ?1, pg_backend_pid(), ?2, ?3, ?4, ?5,"
           " clock_timestamp()) ON CONFLICT (process) DO UPDATE SET backend = excluded.backend,"
           " epoch = ?2, configuration = ?4, memory = ?5, seen = excluded.seen",
           values);
}

static void read_members(struct database *db, struct roster *roster)
{
    struct arena *arena = &roster->arena;
    struct rows *rows =
        db_query(db,
                 "SELECT name, version, configuration, memory, process = " THIS_PROCESS
                 ", " IS_PRESENT ", epoch, extract(epoch FROM seen)::bigint"
                 " FROM daemons ORDER BY name, process",
                 NULL);

    while (db_next(db, rows)) {
        bool is_present = column_number(rows, 5);
        struct member member = {
            .name = arena_copy(arena, column_bytes(rows, 0)).at,
            .version = arena_copy(arena, column_bytes(rows, 1)).at,
            .configuration = (uint64_t)column_number(rows, 2),
            .memory = arena_copy(arena, column_bytes(rows, 3)),
            .is_self = column_number(rows, 4),
            .is_present = is_present,
            .is_active = is_present && roster->epoch && column_number(rows, 6) == roster->epoch,
            .seen = column_number(rows, 7),
        };

        ARENA_APPEND(arena, &roster->members, member);
    }
}

/* An ordinary user may count the standbys, but not see their state. While any is named as
 * synchronous, though, no commit succeeds without one. */
void roster_read(struct database *db, struct roster *roster)
{
    struct roster fresh = {0};
    struct rows *row = db_query(db,
                                "SELECT epoch, current_setting('synchronous_standby_names') = ''"
                                " AND EXISTS (SELECT FROM pg_stat_replication),"
                                " current_setting('fsync') = 'off' FROM lease",
                                NULL);

    if (db_next(db, row)) {
        fresh.epoch = column_number(row, 0);
        fresh.is_asynchronous = column_number(row, 1);
        if (column_number(row, 2))
            db_fail(db, "%s now runs with fsync = off", db->name);
    }
    db_finish(row);
    read_members(db, &fresh);
    roster_free(db->failed ? &fresh : roster);
    if (!db->failed)
        *roster = fresh;
}

void roster_free(struct roster *roster)
{
    arena_free(&roster->arena);
    *roster = (struct roster){0};
}

bool roster_has_daemon(struct database *db)
{
    return db_number(db, "SELECT to_regclass('daemons') IS NOT NULL", NULL) &&
           db_number(db, "SELECT 1 FROM daemons WHERE " IS_PRESENT, NULL);
}

int64_t server_bytes_used(struct database *db)
{
    return db_number(db,
                     "SELECT sum(pg_total_relation_size(oid))::bigint FROM pg_class"
                     " WHERE relkind = 'r' AND relnamespace ="
                     " (SELECT relnamespace FROM pg_class WHERE oid = to_regclass('lease'))",
                     NULL);
}
