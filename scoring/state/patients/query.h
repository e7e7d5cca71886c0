/* query.h - what a message has in common with the patient to whom a number leads. */
#pragma once

#include "scoring/state/changes.h"
#include "scoring/state/patients/numbers.h"

/* A number that is being looked up. */
struct query {
    struct changes *changes;
    struct workspace *workspace;
    const struct subject *subject;
    struct holder asked;
    struct numbers *numbers;
};

/* With no message, which only the next two can do without. */
struct query query_for(struct workspace *workspace, struct patient_number id);
struct patient *query_patient(const struct query *query, const struct holder *holder);
bool query_same_authority(const struct query *query, const struct holder *holder);

struct query query_about(struct changes *changes, const struct subject *subject);

/* Both are false if either birth date is unknown. */
bool query_same_birth(const struct query *query, const struct holder *holder);
bool query_born_otherwise(const struct query *query, const struct holder *holder);

bool query_same_visit(const struct query *query, const struct holder *holder);
bool query_same_bed(const struct query *query, const struct holder *holder);
bool query_in_hospital(const struct query *query, const struct holder *holder);

/* Both give PV1-3.4, and these differ. */
bool query_elsewhere(const struct query *query, const struct holder *holder);

/* The message is ADT, with the MSH-4 of the patient's latest. */
bool query_same_registrar(const struct query *query, const struct holder *holder);

/* Whether the patient is another hospital's, for a number that names no authority. */
bool query_other_hospital(const struct query *query, const struct holder *holder);
