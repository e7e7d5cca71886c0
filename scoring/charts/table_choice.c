/* Checks that exactly one of a parameter's tables fits each patient. */
#include "scoring/charts/chart_file.h"
#include "scoring/charts/points.h"

static bool is_listed(const struct conditions *conditions, enum concept concept)
{
    for (size_t i = 0; i < conditions->count; i++) {
        if (conditions->items[i].concept == concept)
            return true;
    }
    return false;
}

/* Lists what the parameter's tables depend on, each with its domain. */
static bool list_dependencies(const struct chart_file *file, const struct yaml_node *node,
                              const struct parameter *parameter, struct conditions *all)
{
    for (size_t i = 0; i < parameter->table_count; i++) {
        for (size_t k = 0; k < parameter->tables[i].when.count; k++) {
            enum concept concept = parameter->tables[i].when.items[k].concept;
            struct parameter *other = chart_parameter(file->chart, concept);

            if (other ? other->tables[0].when.count
                      : concept != CONCEPT_AGE && concept != CONCEPT_HOURS_SINCE_BIRTH &&
                            !chart_has_setting(file->chart, concept))
                return CHART_FAIL(
                    file, node,
                    "a table cannot depend on %s: only on age, hours_since_birth, a setting, or a "
                    "parameter that depends on nothing",
                    concepts[concept].name);
            file->chart->minds_birth |= concept == CONCEPT_HOURS_SINCE_BIRTH;
            if (other)
                other->is_condition = true;
            if (is_listed(all, concept))
                continue;
            if (all->count == MOST_CONDITIONS)
                return CHART_FAIL(file, node, "tables can depend on at most %d things",
                                  MOST_CONDITIONS);
            all->items[all->count++] =
                (struct condition){concept, chart_domain(file->chart, concept)};
        }
    }
    return true;
}

static bool check_one_applies(const struct chart_file *file, const struct yaml_node *node,
                              const struct parameter *parameter, const struct conditions *patient)
{
    struct buffer words = {0};
    size_t count = 0;

    for (size_t i = 0; i < parameter->table_count; i++)
        count += conditions_may_hold(&parameter->tables[i].when, patient);
    if (count == 1)
        return true;
    for (size_t i = 0; i < patient->count; i++) {
        const struct condition *fact = &patient->items[i];

        buffer_printf(&words, "%s %s is ", i ? " and" : " when", concepts[fact->concept].name);
        chart_add_value(&words, fact->concept, fact->range.least);
    }
    error_set(file->err, "%s for %s%s", count ? "tables overlap" : "there is no table",
              concepts[parameter->concept].name, buffer_string(&words));
    buffer_free(&words);
    return yaml_blame(node, file->err);
}

/* The least value over `value` at which some table starts or stops applying. */
static int64_t next_edge(const struct parameter *parameter, enum concept concept, int64_t value)
{
    int64_t next = NO_LIMIT + 1;

    for (size_t i = 0; i < parameter->table_count; i++) {
        for (size_t k = 0; k < parameter->tables[i].when.count; k++) {
            const struct condition *condition = &parameter->tables[i].when.items[k];
            int64_t edge =
                condition->range.least > value ? condition->range.least : condition->range.most + 1;

            if (condition->concept == concept && edge > value)
                next = LESSER(next, edge);
        }
    }
    return next;
}

/* Tries every sort of patient that the tables tell apart, as an odometer counts. */
bool chart_check_tables(const struct chart_file *file, const struct yaml_node *node,
                        const struct parameter *parameter)
{
    struct conditions domains = {0};

    if (!list_dependencies(file, node, parameter, &domains))
        return false;

    struct conditions patient = domains;
    size_t turned = 0;
    do {
        for (size_t i = 0; i < patient.count; i++)
            patient.items[i].range.most = patient.items[i].range.least;
        if (!check_one_applies(file, node, parameter, &patient))
            return false;
        for (turned = 0; turned < domains.count; turned++) {
            struct condition *fact = &patient.items[turned];

            fact->range.least = next_edge(parameter, fact->concept, fact->range.least);
            if (fact->range.least <= domains.items[turned].range.most)
                break;
            fact->range.least = domains.items[turned].range.least;
        }
    } while (turned < domains.count);
    return true;
}
