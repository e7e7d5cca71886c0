/* group_fields.h - the HL7 fields by which a feed's patients are grouped, such as ethnicity. A
 * field of PID describes the patient, and any other the visit. The last value that was sent counts.
 */
#pragma once

#include "analysis/lookup.h"
#include "scoring/engine.h"

enum { MOST_GROUP_FIELDS = 6, LONGEST_GROUP_NAME = 31 };

struct group_field {
    char name[LONGEST_GROUP_NAME + 1];
    char segment[4];
    size_t number, component; /* a component of 0 takes a code, with its text as the label */

    struct text_lookup codes;
    struct id_lookup owners; /* the keys of patients, or of visits */
    struct {
        uint32_t *items; /* by owner: its number in `codes` */
        size_t count, capacity;
    } values;
    struct {
        char **items; /* by code */
        size_t count, capacity;
    } labels;
};

/* A zeroed one has none. */
struct group_fields {
    struct group_field items[MOST_GROUP_FIELDS];
    size_t count;
};

/* Takes a list such as "ethnicity,specialty=PV1-10,ZPD-3.2". A name that is there already moves to
 * the new field.
 */
MUST_CHECK bool group_fields_add(struct group_fields *fields, const char *list, struct error *err);

/* Give it every output of the engine. */
void group_fields_note(struct group_fields *fields, const struct engine_output *output);

/* The stay's number in the field's `codes`, or NOT_FOUND. */
struct stay;
uint32_t group_field_code(const struct group_field *field, const struct stay *stay);

void group_fields_free(struct group_fields *fields);
