/* numbers.h - the index from a patient number to a record. It holds only hashes. */
#pragma once

#include "scoring/state/patients/patient.h"

/* Hashes that ignore letter case; 0 for what is not stated. */
struct authority {
    uint32_t name, oid;
};

/* One number under one authority and type. */
struct holder {
    uint64_t check; /* a second hash of the number */
    struct authority authority;
    uint32_t type;
    int64_t patient_key; /* the record that lists it, which may since have been merged */
    int64_t shared_with; /* another patient whom ADT has listed it for, or 0 */
    bool is_read;        /* some message has been read by it, and has not merely listed it */
    bool is_former;      /* a merge retired it, and it has since been given to somebody else */
};

/* Everyone whose number has one hash: in practice, that number under each authority. */
struct numbers {
    struct record record;
    struct {
        struct holder *items;
        size_t count, capacity;
    } holders;
};

struct numbers *numbers_load(struct workspace *workspace, struct text number);
/* The same sort of record, for open_stays.h. */
struct numbers *numbers_load_visit(struct workspace *workspace, struct text number);

/* What the number's holder would be, with no patient. */
struct holder holder_for(struct patient_number id);

/* The pointer lasts until the next holder of that number is added or removed. */
struct holder *numbers_add(struct workspace *workspace, struct patient_number id, int64_t key);
/* Removes the holders of the number that lead to that very record. */
void numbers_remove(struct workspace *workspace, struct patient_number id, int64_t key);

/* Those with one OID are the same, and one name with two OIDs is two. */
bool authority_is_same(struct authority a, struct authority b);

/* The same number and authority, and no stated types that differ. */
bool patient_number_is_same(struct patient_number a, struct patient_number b);

/* Whether it is a hospital's record number, as one of no stated type is taken to be. */
static inline bool patient_number_is_record(struct patient_number id)
{
    return !id.type.length || text_is(id.type, "MR");
}

/* The authorities that the feed has used. */
void authorities_note(struct workspace *workspace, struct authority authority, bool by_adt);
/* Adds the OID, if the name has only ever come with one. */
struct authority authorities_complete(struct workspace *workspace, struct authority authority);
bool authorities_adt_uses(struct workspace *workspace, struct authority authority);
bool authorities_adt_has_come(struct workspace *workspace);

/* The lengths at which ADT has given a number with a leading zero, as bits. */
enum { LONGEST_PADDED = 31 };
void authorities_note_padding(struct workspace *workspace, struct text number);
uint32_t authorities_padded_lengths(struct workspace *workspace);
