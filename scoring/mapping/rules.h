/* rules.h - a mapping from the inside: the built-in vocabulary and a site's rules, ready for use.
 */
#pragma once

#include "scoring/mapping/senders.h"
#include "scoring/mapping/value.h"

/* An entry of mapping.observations. */
struct site_code {
    const struct site_code *next; /* the same code under another system */
    struct text system;
    const struct measure *measure; /* NULL for `concept: ignore` */
    const struct unit *unit;
    struct lexicon values;
};

/* An entry of mapping.fields. */
struct site_field {
    const struct measure *measure;
    char segment[4];         /* "" if there is only a default */
    size_t field, component; /* component 0 is the whole field */
    struct lexicon values;
    struct sent_value fallback; /* its count is 0 if there is none */
};

/* An entry of `senders`. */
struct site_sender {
    struct site_sender *next;
    struct text application, facility, authority;
    enum sender_kind kind;
    struct timezone_rules *zone; /* owned; may be NULL */
};

enum { MOST_SITE_FIELDS = 7 };

struct mapping {
    const struct timezone_rules *zone;
    struct vocabulary vocabulary; /* its arena also holds the site's rules */
    struct lexicon site_codes;
    struct site_field fields[MOST_SITE_FIELDS];
    size_t field_count;
    bool site_concepts[CONCEPT_COUNT]; /* those that a site's rule supplies */
    struct text id_type, id_authority; /* the type is in capitals, with MRN as MR */
    struct lexicon link_types;
    struct lexicon dispositions; /* to a string: a code of HL7 table 0112, or an empty one */
    struct site_sender *senders;
};

/* A trimmed copy that lasts as long as the mapping. NULL gives an empty one. */
struct text mapping_keep(struct mapping *mapping, const char *string);

/* Whether an identifier's type is that of an account or a visit, and so not of a person. */
bool mapping_is_visit_type(struct text type);

/* What a coded field, such as OBX-3, is mapped to. */
struct code_match {
    struct text code, system;             /* of the triplet that matched, or else of the first */
    const struct measure *measure;        /* NULL if there is none */
    const struct site_code *site;         /* NULL unless a site's rule matched */
    const char *look_alike;               /* why a known code is left unmapped, or NULL */
    const struct built_in_code *built_in; /* that triplet's, even under a site's rule; or NULL */
    bool is_beside_mdc;                   /* the other triplet is in MDC */
};

/* A site's rule for either triplet comes before a built-in code. */
struct code_match mapping_match(const struct mapping *mapping, const struct hl7_message *message,
                                struct text field);
