/* place.h - a patient's bed and name as plain text, from the fields that are kept to be echoed. */
#pragma once

#include "scoring/state/patients/patient.h"
#include "scoring/state/visits/visit.h"

/* PV1-3.2 and PV1-3.3. Either may be empty. */
struct bed {
    struct text room, bed;
};

struct bed bed_of(struct arena *arena, const struct visit *visit);

/* As "FAMILY, GIVEN". */
struct text name_of(struct arena *arena, const struct patient *patient);
