#include "analysis/phenotype/extract.h"

#include "analysis/phenotype/data_checks.h"
#include "analysis/phenotype/feature_scan.h"
#include "analysis/phenotype/icd_revisions.h"

#include <stdlib.h>

static void add_rules(struct needs *needs, const struct study *study)
{
    const struct rule *supporting[] = {study->xspec, study->xsens, study->prevalence,
                                       study->evaluation};

    for (size_t i = 0; i < study->set_count; i++)
        needs_add_criterion(needs, &study->sets[i].rows);
    for (size_t i = 0; i < study->imports.count; i++)
        needs_add_definition(needs, &study->imports.items[i]->definition);
    for (size_t i = 0; i < study->algorithms.count; i++)
        needs_add_definition(needs, &study->algorithms.items[i].definition);
    for (size_t i = 0; i < COUNT_OF(supporting); i++) {
        if (supporting[i])
            needs_add_definition(needs, &supporting[i]->definition);
    }
}

static bool check_feature_tables(const struct study *study, const struct omop_source *source,
                                 struct error *err)
{
    for (size_t table = 0; table < OMOP_RECORD_TABLES; table++) {
        struct error cause;

        if (study->model.tables >> table & 1 &&
            !omop_require_table(source, omop_tables[table].name, &cause))
            return FAIL(
                err,
                "%s. The model learns from it, unless the study lists others under model.tables",
                cause.text);
    }
    return true;
}

static bool check_feature_columns(struct extract *extract, struct error *err)
{
    for (size_t table = 0; table < OMOP_RECORD_TABLES; table++) {
        const struct row_store *store = &extract->data.tables[table];
        const struct omop_layout *layout = &omop_tables[table];

        if (!(extract->study->model.tables >> table & 1))
            continue;
        if (!store->found)
            dataset_caution(&extract->data, "The table %s is missing, and was taken as empty.",
                            layout->name);
        else if (!(store->columns_found & (COLUMN_BIT(COLUMN_SOURCE) | COLUMN_BIT(COLUMN_CONCEPT))))
            return FAIL(err, "%s: the model learns from %s, which has neither %s nor %s",
                        omop_source_path(extract->data.source), layout->name,
                        layout->columns[COLUMN_SOURCE], layout->columns[COLUMN_CONCEPT]);
    }
    return true;
}

static void read_names(struct extract *extract)
{
    struct error cause;

    for (size_t i = 0; i < extract->study->set_count; i++)
        code_set_list_concepts(&extract->study->sets[i], &extract->names);
    features_list_concepts(&extract->features, &extract->names);
    if (!concept_names_read(&extract->names, extract->data.source, &cause))
        dataset_caution(&extract->data, "Some codes are shown without their names: %s.",
                        cause.text);
    features_entitle(&extract->features, &extract->names);
}

bool extract_read(struct extract *extract, const struct study *study,
                  const struct omop_source *source, struct extract_needs wanted, struct error *err)
{
    struct needs needs = {.people = {.site = wanted.sites, .source = wanted.sources}};
    struct dataset_options options = {wanted.allows_missing_tables};
    struct feature_scan scan = {&extract->features, &extract->data, &extract->hidden};

    *extract = (struct extract){study, .features.people = &extract->data.people,
                                .hidden = hiding_start(study, FROM_MODEL)};
    add_rules(&needs, study);
    icd_revisions_add_needs(&needs, study);
    if (wanted.features) {
        feature_scan_add_needs(&needs, study);
        options.observer = feature_scan_observer(&scan);
    }

    bool ok = omop_require_table(source, "person", err) &&
              (!wanted.features || wanted.allows_missing_tables ||
               check_feature_tables(study, source, err)) &&
              dataset_read(&extract->data, source, &needs, &options, err) &&
              (!wanted.features || check_feature_columns(extract, err));

    if (ok) {
        if (wanted.features)
            feature_scan_add_people(&scan);
        features_finish(&extract->features);
        read_names(extract);
        ok = data_check(extract, &needs, err);
    }
    feature_scan_free(&scan);
    needs_free(&needs);
    return ok;
}

void extract_free(struct extract *extract)
{
    dataset_free(&extract->data);
    free(extract->set_sizes);
    features_free(&extract->features);
    hiding_free(&extract->hidden);
    concept_names_free(&extract->names);
}
