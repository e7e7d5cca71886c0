/* seal.h - encrypts patient data, so that destroying a key erases every stray copy of it.
 *
 * When rows are deleted or resized the database moves their neighbours, and may leave old copies in
 * the unused parts of pages. The keys are in the same file, so this keeps nothing secret from
 * somebody who can read it. */
#pragma once

#include "store/internal.h"

/* An owner is a patient's or a visit's key, or one of these. */
enum {
    NO_OWNER = 0, /* the bytes identify nobody, and are left as they are */
    OWN_KEY = -1, /* they get a key to themselves, which seal_release() destroys */
};

/* The result lasts until the next call. */
struct text seal(struct store *store, int64_t owner, struct text plain);
/* Replaces the buffer's contents. False if the key is damaged or destroyed. */
MUST_CHECK bool unseal(struct store *store, struct text sealed, struct buffer *plain);

/* The number of the key that the bytes are sealed under. */
int64_t sealed_key(struct text sealed);
/* Destroys the key, unless it has an owner. */
void seal_release(struct store *store, int64_t key_number);
void seal_destroy_owner(struct store *store, int64_t owner);

void keyring_free(struct store *store);
