/* mapping.h - reads a message into facts, by the built-in codes and a site's own. */
#pragma once

#include "parsers/timezone.h"
#include "scoring/facts.h"

struct mapping;

/* Holds the built-in codes. Borrows the zone. */
struct mapping *mapping_new(const struct timezone_rules *zone);
void mapping_free(struct mapping *mapping);

/* A site's own word for a value: `Muddled: C`. */
struct value_rule {
    const char *sent;
    const char *meaning;
};

/* An entry of mapping.observations. system and unit may be NULL. */
struct observation_rule {
    const char *code, *system, *concept, *unit;
    const struct value_rule *values;
    size_t value_count;
};

/* An entry of mapping.fields. One of from and fallback (the key `default`) may be NULL. */
struct field_rule {
    const char *concept, *from, *fallback;
    const struct value_rule *values;
    size_t value_count;
};

/* These copy what they need. The error says what is wrong, and the caller adds where. */
MUST_CHECK bool mapping_add_observation(struct mapping *mapping,
                                        const struct observation_rule *rule, struct error *err);
MUST_CHECK bool mapping_add_field(struct mapping *mapping, const struct field_rule *rule,
                                  struct error *err);

/* Which PID-3 repetition is the patient. Either may be NULL. */
void mapping_set_patient_id(struct mapping *mapping, const char *type, const char *authority);

/* Numbers of this type are linked, as record and national numbers are. */
MUST_CHECK bool mapping_add_link_type(struct mapping *mapping, const char *type, struct error *err);

/* An entry of mapping.dispositions: one of the site's codes for PV1-36. */
MUST_CHECK bool mapping_add_disposition(struct mapping *mapping, struct value_rule rule,
                                        struct error *err);

/* A field's `default`, for a visit of which no message has stated the concept. An empty field
 * yields no fact, because in HL7 it means "no change". */
bool mapping_default(const struct mapping *mapping, enum concept concept, int64_t *value);

/* Whether any code or field, or a default, can supply the concept. */
bool mapping_supplies(const struct mapping *mapping, enum concept concept);

enum mapping_outcome {
    MAPPING_READ,
    MAPPING_NOT_HL7,
    MAPPING_NO_PATIENT, /* a type that acuityd uses, with no usable patient identifier */
    MAPPING_NO_TIME,    /* the same, with no readable time anywhere */
    MAPPING_OVER_LIMIT, /* of those in facts.h */
};

/* Which of the two instants an MSH-7 in the hour that autumn repeats stands for. The message's
 * other times in that hour are the latest that MSH-7 allows. */
enum occurrence { FIRST_OCCURRENCE, SECOND_OCCURRENCE };

/* Fills in as much of *facts as it can, pointing into the bytes and the arena. Unless the outcome
 * is MAPPING_READ, err names the cause, and holds no patient data. */
MUST_CHECK enum mapping_outcome mapping_read(const struct mapping *mapping, struct text bytes,
                                             enum occurrence occurrence, struct arena *arena,
                                             struct facts *facts, struct error *err);
