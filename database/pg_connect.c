/* pg_connect.c - makes a connection to PostgreSQL, with safe defaults for what its string omits. */
#include "base/memory.h"
#include "database/postgresql.h"

#include <arpa/inet.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>

/* A mistyped string can leave its password in another setting, which messages quote. In a URI, a
 * bare @ or / in the password spills its end into the host or the database's name. */
static bool may_hold_password(const PQconninfoOption *option, bool is_uri)
{
    struct text keyword = text_of(option->keyword);

    if (!option->val || *option->dispchar == '*') /* which marks a secret */
        return false;
    if (strcasestr(option->val, "password=") || strcasestr(option->val, "pwd="))
        return true;
    return is_uri && strchr(option->val, '@') &&
           (text_is(keyword, "host") || text_is(keyword, "port") || text_is(keyword, "dbname"));
}

/* libpq's own message may quote the password. */
static PQconninfoOption *parse(const char *address, struct error *err)
{
    if (!libpq_load(err))
        return NULL;

    PQconninfoOption *options = pq.PQconninfoParse(address, NULL);

    if (!options)
        error_set(err, "store.postgresql is not a libpq connection string, such as "
                       "\"host=db1,db2 dbname=acuityd\" or \"postgresql://db1/acuityd\"");
    for (const PQconninfoOption *option = options; option && option->keyword; option++) {
        if (!may_hold_password(option, text_starts_with(text_of(address), TEXT("postgres"))))
            continue;
        error_set(
            err,
            "store.postgresql is not a libpq connection string: its %s seems to hold part of "
            "a password. Put spaces between settings; in a URI, write @ as %%40 and / as %%2F",
            option->keyword);
        pq.PQconninfoFree(options);
        return NULL;
    }
    return options;
}

bool db_check_address(const char *address, struct error *err)
{
    PQconninfoOption *options = parse(address, err);

    if (options)
        pq.PQconninfoFree(options);
    return options;
}

/* From the string, or else from the environment; or NULL. */
static const char *setting_of(const PQconninfoOption *options, const char *keyword)
{
    while (options->keyword && strcmp(options->keyword, keyword) != 0)
        options++;
    return options->val || !options->envvar ? options->val : getenv(options->envvar);
}

static bool is_this_machine(struct text host)
{
    char name[INET_ADDRSTRLEN];
    struct in_addr address;

    snprintf(name, sizeof name, "%.*s", TEXT_ARGS(host));
    if (host.length < sizeof name && inet_pton(AF_INET, name, &address) == 1)
        return ntohl(address.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
    return !host.length || host.at[0] == '/' || host.at[0] == '@' || text_is(host, "::1") ||
           text_is_any_case(host, "localhost");
}

static bool all_are_this_machine(const char *hosts)
{
    for (struct text rest = text_of(hosts); rest.length;) {
        if (!is_this_machine(text_split(&rest, ',')))
            return false;
    }
    return true;
}

/* libpq's default would trust any server, or fall back to plain text. A service may name any host.
 */
static const char *default_sslmode(const PQconninfoOption *options)
{
    bool is_local = !setting_of(options, "service") &&
                    all_are_this_machine(setting_of(options, "host")) &&
                    all_are_this_machine(setting_of(options, "hostaddr"));

    return is_local || setting_of(options, "sslmode") ? NULL : "verify-full";
}

/* It is the same for this process's connections in one role, and for no others. */
static const char *application_name(enum database_role role)
{
    static char name[48];
    static uint64_t token;

    if (!token && getrandom(&token, sizeof token, 0) != (ssize_t)sizeof token)
        abort(); /* Linux never refuses so few bytes */
    snprintf(name, sizeof name, "%.16s %016" PRIx64, program_invocation_short_name, token + role);
    return name;
}

void pg_fail_connection(struct database *db)
{
    struct buffer line = {0};

    for (struct text rest = text_of(pq.PQerrorMessage(server_of(db)->connection)); rest.length;) {
        struct text one = text_split(&rest, '\n');

        if (one.length && one.at[0] != '\t') /* which starts a general hint */
            buffer_printf(&line, "%s%.*s", line.length ? "; " : "", TEXT_ARGS(one));
    }
    db_fail(db, "%s: %s", db->name, buffer_string(&line));
    buffer_free(&line);
}

static void name_after_server(struct database *db, const PGconn *connection)
{
    struct buffer name = {0};

    buffer_printf(&name, "the database %s on %s:%s", pq.PQdb(connection), pq.PQhost(connection),
                  pq.PQport(connection));
    free(db->name);
    db->name = xstrdup(buffer_string(&name));
    buffer_free(&name);
}

/* The string overrides what comes before it, and is overridden by what follows. A reader needs the
 * primary too, since only that is sure to have all that has been acknowledged. */
void pg_connect(struct database *db, const char *address, enum database_role role)
{
    static const char *const keywords[] = {
        "connect_timeout",  "target_session_attrs", "sslmode", "dbname",
        "application_name", "client_encoding",      NULL};
    PQconninfoOption *options = parse(address, &db->error);

    db->name = xstrdup("cannot use PostgreSQL");
    db->failed = !options;
    if (!options)
        return;

    const char *const values[] = {"3",
                                  role == DATABASE_READER ? "primary" : "read-write",
                                  default_sslmode(options),
                                  address,
                                  application_name(role),
                                  "UTF8",
                                  NULL};

    pq.PQconninfoFree(options);
    db_waiting(true);
    PGconn *connection = server_of(db)->connection = pq.PQconnectdbParams(keywords, values, true);
    db_waiting(false);

    if (!connection)
        out_of_memory();
    if (pq.PQstatus(connection) != CONNECTION_OK || pq.PQsetnonblocking(connection, true) != 0 ||
        !pq.PQenterPipelineMode(connection))
        pg_fail_connection(db);
    else
        name_after_server(db, connection);
}
