/* unmapped.h - counts the observation codes that nothing maps, in bounded memory.
 *
 * A slipped field can put anything in OBX-3. So a code is shown only if it looks like one and
 * shares no word with what its message says of the patient, or once several patients have had it.
 * Until then only its hash is kept. */
#pragma once

#include "health/snapshot.h"
#include "scoring/engine.h"

enum { MOST_UNMAPPED_CODES = 200, LONGEST_SHOWN_CODE = 40, PATIENTS_TO_SHOW = 3 };

struct unmapped_count {
    bool shown;
    char code[LONGEST_SHOWN_CODE + 1], system[LONGEST_SHOWN_CODE + 1];
    int64_t patient_keys[PATIENTS_TO_SHOW];
    size_t patient_count;
    uint64_t values, last_message;
    int64_t first_seen, last_seen;
};

/* A zeroed one is ready for use. When it is full, a new code displaces the longest unseen. */
struct unmapped_codes {
    uint64_t messages;
    size_t count;
    uint64_t hashes[MOST_UNMAPPED_CODES];
    struct unmapped_count items[MOST_UNMAPPED_CODES];
};

void unmapped_see(struct unmapped_codes *codes, const struct engine_output *output, int64_t now);

void health_add_unmapped(struct health *health, const struct unmapped_codes *codes);
