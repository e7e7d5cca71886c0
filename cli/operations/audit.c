#include "cli/operations/audit.h"

#include "base/buffer.h"
#include "base/log.h"
#include "base/options.h"
#include "store/audit_spool.h"

#include <inttypes.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <syslog.h>
#include <unistd.h>

/* It lasts until the next call. */
static const char *name_of(uid_t user)
{
    static char digits[sizeof "4294967295"];
    const struct passwd *entry = getpwuid(user);

    snprintf(digits, sizeof digits, "%u", user);
    return entry ? entry->pw_name : digits;
}

/* The kernel notes who logged in, and no sudo changes that. 0 if it is root, or was not noted. */
static uid_t logged_in_user(void)
{
    FILE *file = fopen("/proc/self/loginuid", "re");
    char digits[sizeof "4294967295"] = "";

    if (!file)
        return 0;

    uid_t user = fgets(digits, sizeof digits, file) ? (uid_t)strtoul(digits, NULL, 10) : 0;
    fclose(file);
    return user == (uid_t)-1 ? 0 : user;
}

struct text audit_login(void)
{
    uid_t user = logged_in_user();
    const char *behind_sudo = getenv("SUDO_USER");

    if (!user && behind_sudo && *behind_sudo)
        return text_of(behind_sudo);
    return text_of(name_of(user ? user : getuid()));
}

/* Operands and the values of options are left out, as they can be a patient's number. */
struct audit_line audit_this_command(int64_t patient_key)
{
    struct text command = text_of(options_given());

    text_split(&command, ' '); /* the program's name */
    return audit_line_new(audit_login(), command, patient_key);
}

static void leave_line(const struct store_config *store, struct audit_line line)
{
    struct error err;

    if (audit_spool_add(store->state_dir, &line, &err)) {
        audit_spool_send(store);
        return;
    }
    log_warning("this command is noted in the system's log, and not in the audit trail: %s",
                err.text);
    syslog(LOG_AUTHPRIV | LOG_NOTICE, "audit: login %s, patient_key %" PRId64 ", command %s",
           line.login, line.patient_key, line.command);
}

void audit_reading(const struct store_config *store, int64_t patient_key)
{
    leave_line(store, audit_this_command(patient_key));
}

void audit_reading_ward(const struct store_config *store, const char *ward)
{
    struct buffer command = {0};

    buffer_printf(&command, "%s %s", audit_this_command(0).command, ward);
    leave_line(store, audit_line_new(audit_login(), buffer_text(&command), 0));
    buffer_free(&command);
}
