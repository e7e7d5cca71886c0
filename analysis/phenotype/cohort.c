#include "analysis/phenotype/cohort.h"

#include "analysis/progress.h"
#include "base/memory.h"

#include <stdlib.h>

/* A rule that starts from an ATLAS definition shows that definition's steps in place of its first.
 */
static struct attrition list_steps(const struct rule *rule, const struct attrition *own)
{
    struct attrition steps = {0};
    const struct attrition *leading = rule->leading ? &rule->leading->cohort.attrition : NULL;

    for (size_t i = 0; leading && i < leading->count; i++)
        LIST_APPEND(&steps, leading->items[i]);
    for (size_t i = leading ? 2 : 0; i < own->count; i++)
        LIST_APPEND(&steps, own->items[i]);
    return steps;
}

static struct cohort cohort_build(const struct dataset *data, const struct rule *rule)
{
    if (!rule)
        return (struct cohort){0};

    struct generated generated = cohort_generate(data, &rule->definition);
    struct cohort cohort = {rule->definition.name, xcalloc(data->people.count, sizeof *cohort.has),
                            generated.people, list_steps(rule, &generated.attrition)};

    for (size_t i = 0; i < generated.eras.count; i++)
        cohort.has[generated.eras.items[i].person] = true;
    generated_free(&generated);
    return cohort;
}

struct cohorts cohorts_build(const struct extract *extract)
{
    static const struct rule everyone = {{"evaluation", .whole_record = true}};
    const struct study *study = extract->study;
    const struct dataset *data = &extract->data;

    for (size_t i = 0; i < study->imports.count; i++)
        study->imports.items[i]->cohort =
            cohort_generate(data, &study->imports.items[i]->definition);

    struct cohorts cohorts = {
        .algorithms = xcalloc(study->algorithms.count, sizeof *cohorts.algorithms),
        .algorithm_count = study->algorithms.count,
        .xspec = cohort_build(data, study->xspec),
        .xsens = cohort_build(data, study->xsens),
        .prevalence = cohort_build(data, study->prevalence),
        .evaluation = cohort_build(data, study->evaluation ? study->evaluation : &everyone),
    };

    for (size_t i = 0; i < cohorts.algorithm_count; i++) {
        progress_show("Algorithm %zu of %zu", i + 1, cohorts.algorithm_count);
        cohorts.algorithms[i] = cohort_build(data, &study->algorithms.items[i]);
    }
    return cohorts;
}

static void cohort_free(struct cohort *cohort)
{
    free(cohort->attrition.items);
    free(cohort->has);
}

void cohorts_free(struct cohorts *cohorts)
{
    for (size_t i = 0; i < cohorts->algorithm_count; i++)
        cohort_free(&cohorts->algorithms[i]);
    free(cohorts->algorithms);
    cohort_free(&cohorts->xspec);
    cohort_free(&cohorts->xsens);
    cohort_free(&cohorts->prevalence);
    cohort_free(&cohorts->evaluation);
}
