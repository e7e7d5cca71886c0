#include "analysis/phenotype/icd_revisions.h"

#include "analysis/cohort/icd.h"

#include <ctype.h>

/* OMOP moves many E and V codes to observation. */
static const enum omop_table icd_tables[] = {OMOP_CONDITION, OMOP_OBSERVATION};

struct revisions {
    bool nine, ten;
};

static void note(struct revisions *found, int revision)
{
    found->nine |= revision == 9;
    found->ten |= revision == 10;
}

static bool lists_e_or_v(const struct word_list *patterns)
{
    for (size_t i = 0; i < patterns->count; i++) {
        if (icd_is_e_or_v(text_of(patterns->items[i])))
            return true;
    }
    return false;
}

static bool could_mix(const struct code_set *set, enum omop_table table)
{
    const struct selection *selection = &set->rows.selection;

    return selection->table == table && !set->builtin &&
           (lists_e_or_v(&selection->prefixes) || lists_e_or_v(&selection->codes));
}

static bool any_could_mix(const struct study *study, enum omop_table table)
{
    for (size_t i = 0; i < study->set_count; i++) {
        if (could_mix(&study->sets[i], table))
            return true;
    }
    return false;
}

void icd_revisions_add_needs(struct needs *needs, const struct study *study)
{
    for (size_t i = 0; i < COUNT_OF(icd_tables); i++) {
        if (any_could_mix(study, icd_tables[i]))
            needs->tables[icd_tables[i]].wanted |= COLUMN_BIT(COLUMN_SOURCE_CONCEPT);
    }
}

static bool lacks_revision(const struct code *code)
{
    return icd_is_e_or_v(code->source) && !code_icd_revision(code);
}

/* Athena's vocabularies are ICD9CM, ICD10, ICD10CM, ICD10GM and so on. */
static int revision_of_vocabulary(const char *vocabulary)
{
    struct text name = text_of(vocabulary ? vocabulary : "");

    return text_starts_with(name, TEXT("ICD9"))    ? 9
           : text_starts_with(name, TEXT("ICD10")) ? 10
                                                   : 0;
}

static bool infer_from_source_concept(struct row_store *store, const struct omop_source *source,
                                      struct error *err)
{
    struct concept_names vocabularies = {0};

    for (size_t i = 0; i < store->codes.count; i++) {
        const struct code *code = &store->codes.items[i];

        if (lacks_revision(code) && code->source_concept != OMOP_NO_ID && code->source_concept != 0)
            id_lookup_add(&vocabularies.ids, code->source_concept);
    }

    bool ok = concept_vocabularies_read(&vocabularies, source, err);

    for (size_t i = 0; ok && i < store->codes.count; i++) {
        struct code *code = &store->codes.items[i];

        if (lacks_revision(code))
            code->icd_revision =
                revision_of_vocabulary(concept_name(&vocabularies, code->source_concept));
    }
    concept_names_free(&vocabularies);
    return ok;
}

/* How many digits it has, or 0 if it has anything but digits and dots. */
static size_t digits_alone(struct text code)
{
    size_t digits = 0;

    for (size_t i = 0; i < code.length; i++) {
        if (isdigit((unsigned char)code.at[i]))
            digits++;
        else if (code.at[i] != '.')
            return 0;
    }
    return digits;
}

/* ICD-9's other codes are three to five digits, and ICD-10's start with another letter. */
static int revision_suggested(const struct code *code)
{
    struct text source = code->source;
    size_t digits = digits_alone(source);

    if (icd_is_e_or_v(source))
        return code_icd_revision(code);
    if (digits >= 3 && digits <= 5)
        return 9;
    return source.length >= 3 && isalpha((unsigned char)source.at[0]) &&
                   isdigit((unsigned char)source.at[1])
               ? 10
               : 0;
}

static bool holds_both(const struct row_store *store)
{
    struct revisions found = {0};

    for (size_t i = 0; i < store->codes.count; i++)
        note(&found, revision_suggested(&store->codes.items[i]));
    return found.nine && found.ten;
}

/* A V code has three digits in the WHO's ICD-10, and ends in a letter in ICD-10-CM. */
static void infer_v_codes_of_four_digits(struct row_store *store)
{
    for (size_t i = 0; i < store->codes.count; i++) {
        struct code *code = &store->codes.items[i];

        if (lacks_revision(code) && toupper((unsigned char)code->source.at[0]) == 'V' &&
            digits_alone(text_skip(code->source, 1)) == 4)
            code->icd_revision = 9;
    }
}

/* Whether the set would lose the code if it were said to be of the other revision. */
static bool matches_by_default(struct selection selection, const struct code *code)
{
    if (selection.icd_revision)
        return false;
    selection.icd_revision = code_icd_revision(code) == 9 ? 10 : 9;
    return !selection_matches_source(&selection, code);
}

static bool check_set(const struct code_set *set, const struct row_store *store, struct error *err)
{
    const struct selection *selection = &set->rows.selection;
    struct revisions by_default = {0};

    for (size_t i = 0; i < store->codes.count; i++) {
        const struct code *code = &store->codes.items[i];

        if (!icd_is_e_or_v(code->source) || !selection_matches_source(selection, code))
            continue;
        if (lacks_revision(code))
            return YAML_FAIL(set->node, err,
                             "code set '%s' matches %.*s, which could be ICD-9 or ICD-10, and the "
                             "export holds both. Give source concepts and --vocabulary, or use "
                             "concept_ids. To take every match, give icd: any",
                             set->name, TEXT_ARGS(text_head(code->source, 12)));
        if (!matches_by_default(*selection, code))
            continue;
        note(&by_default, code_icd_revision(code));
        /* A prefix such as E87 is far more often meant for ICD-10. */
        if (by_default.nine &&
            (by_default.ten || toupper((unsigned char)code->source.at[0]) == 'E'))
            return YAML_FAIL(
                set->node, err,
                "code set '%s' matches %.*s, and the export holds both ICD-9 and ICD-10, in which "
                "such codes mean different things. Give it icd: 10 or icd: 9",
                set->name, TEXT_ARGS(text_head(code->source, 12)));
    }
    return true;
}

static bool infer_in_table(const struct study *study, struct dataset *data, enum omop_table table,
                           struct error *err)
{
    struct row_store *store = &data->tables[table];

    if (!infer_from_source_concept(store, data->source, err))
        return false;
    if (!holds_both(store))
        return true;
    infer_v_codes_of_four_digits(store);
    for (const struct code_set *set = study->sets; set < study->sets + study->set_count; set++) {
        if (could_mix(set, table) && !set->takes_any_revision && !check_set(set, store, err))
            return false;
    }
    return true;
}

bool icd_revisions_infer(const struct study *study, struct dataset *data, struct error *err)
{
    for (size_t i = 0; i < COUNT_OF(icd_tables); i++) {
        if (any_could_mix(study, icd_tables[i]) && !infer_in_table(study, data, icd_tables[i], err))
            return false;
    }
    return true;
}
