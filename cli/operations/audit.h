/* audit.h - the audit trail's line for the command in hand. */
#pragma once

#include "store/audit.h"
#include "store/config.h"

/* The person behind any sudo or su, as far as that can be known. */
struct text audit_login(void);

struct audit_line audit_this_command(int64_t patient_key);

/* For a command that does not hold the store's lock; call it before anything is shown. A line that
 * cannot be kept goes to the system's log, since a clinician may need the data at once. */
void audit_reading(const struct store_config *store, int64_t patient_key);

/* The same for one ward's patients. The name must be known to be a ward's, and not a patient's. */
void audit_reading_ward(const struct store_config *store, const char *ward);
