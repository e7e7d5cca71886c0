/* Criteria, the windows that relate them to an index event, and groups of them. */
#include "analysis/cohort/circe/reader.h"

#include <math.h>

enum { MOST_DEPTH = 32 };

static const struct domain {
    const char *key;
    enum omop_table table;
    /* Its keys for the standard and source concept sets, and for a list of types; or "". */
    const char *concepts, *source_concepts, *types;
} domains[] = {
    {"ConditionOccurrence", OMOP_CONDITION, "CodesetId", "ConditionSourceConcept", "ConditionType"},
    {"ProcedureOccurrence", OMOP_PROCEDURE, "CodesetId", "ProcedureSourceConcept", "ProcedureType"},
    {"DrugExposure", OMOP_DRUG, "CodesetId", "DrugSourceConcept", "DrugType"},
    {"Measurement", OMOP_MEASUREMENT, "CodesetId", "MeasurementSourceConcept", "MeasurementType"},
    {"Observation", OMOP_OBSERVATION, "CodesetId", "ObservationSourceConcept", "ObservationType"},
    {"DeviceExposure", OMOP_DEVICE, "CodesetId", "DeviceSourceConcept", "DeviceType"},
    {"VisitOccurrence", OMOP_VISIT, "CodesetId", "VisitSourceConcept", "VisitType"},
    {"VisitDetail", OMOP_VISIT_DETAIL, "CodesetId", "VisitDetailSourceConcept", "VisitDetailType"},
    {"Specimen", OMOP_SPECIMEN, "CodesetId", "", "SpecimenType"},
    {"Death", OMOP_DEATH, "CodesetId", "DeathSourceConcept", "DeathType"},
    {"ConditionEra", OMOP_CONDITION_ERA, "CodesetId", "", ""},
    {"DrugEra", OMOP_DRUG_ERA, "CodesetId", "", ""},
    {"DoseEra", OMOP_DOSE_ERA, "CodesetId", "", ""},
    {"PayerPlanPeriod", OMOP_PAYER_PLAN, "", "", ""},
    {"ObservationPeriod", OMOP_PERIOD, "", "", "PeriodType"},
};

static bool is_key(const char *key, const char *stem, const char *suffix)
{
    return *stem && text_starts_with(text_of(key), text_of(stem)) &&
           strcmp(key + strlen(stem), suffix) == 0;
}

static bool has_key(const json_t *object, const char *key)
{
    return !reader_is_blank(json_object_get(object, key));
}

static void read_types(struct reader *reader, json_t *object, const struct domain *domain,
                       struct criterion *criterion)
{
    struct test test = circe_read_concepts(reader, object, domain->types, COLUMN_TYPE);
    const char *key;
    json_t *value;

    json_object_foreach(object, key, value)
    {
        if (is_key(key, domain->types, "Exclude"))
            test.negated = reader_flag(reader, object, key);
    }
    ARENA_APPEND(reader->arena, &criterion->tests, test);
}

static void read_adjustment(struct reader *reader, json_t *object, struct criterion *criterion)
{
    static const char *const dates = "START_DATE END_DATE ";

    reader_check_keys(reader, object, "DateAdjustment", "StartWith StartOffset EndWith EndOffset ");
    criterion->adjusts_dates = true;
    criterion->new_start =
        (struct shifted_date){reader_choice(reader, object, "StartWith", dates, 0),
                              reader_days(reader, object, "StartOffset")};
    criterion->new_end = (struct shifted_date){reader_choice(reader, object, "EndWith", dates, 1),
                                               reader_days(reader, object, "EndOffset")};
}

/* The period must hold the date, which then becomes the event's own. */
static int32_t read_fixed_date(struct reader *reader, json_t *period, const char *key,
                               struct test_list *tests)
{
    int32_t day = reader_date(reader, period, key, NO_DAY);

    if (day != NO_DAY) {
        ARENA_APPEND(reader->arena, tests,
                     ((struct test){FIELD_START, .low = -INFINITY, .high = day}));
        ARENA_APPEND(reader->arena, tests,
                     ((struct test){FIELD_END, .low = day, .high = INFINITY}));
    }
    return day;
}

static void read_fixed_period(struct reader *reader, json_t *period, struct criterion *criterion)
{
    reader_check_keys(reader, period, "UserDefinedPeriod", "StartDate EndDate ");
    criterion->fixed_start = read_fixed_date(reader, period, "StartDate", &criterion->tests);
    criterion->fixed_end = read_fixed_date(reader, period, "EndDate", &criterion->tests);
}

static int32_t read_window_bound(struct reader *reader, json_t *window, const char *where,
                                 const char *key)
{
    json_t *bound = reader_required(reader, window, where, key, JSON_OBJECT);
    int64_t sign = reader_integer(reader, bound, "Coeff", 0);

    reader_check_keys(reader, bound, where, "Days Coeff ");
    if (sign != 1 && sign != -1) {
        reader_fail(reader, "%s needs a Coeff of 1 or -1", where);
        return 0;
    }
    return (int32_t)sign * (isnan(reader_number(reader, bound, "Days", NAN))
                                ? ENDLESS
                                : reader_days(reader, bound, "Days"));
}

static void read_window(struct reader *reader, json_t *object, const char *key, bool tests_end,
                        struct correlation *correlation)
{
    json_t *window = reader_member(reader, object, key, JSON_OBJECT);

    if (!window)
        return;
    reader_check_keys(reader, window, key, "Start End UseIndexEnd UseEventEnd ");
    if (has_key(window, "UseEventEnd"))
        tests_end = reader_flag(reader, window, "UseEventEnd");
    correlation->windows[correlation->window_count++] =
        (struct window){read_window_bound(reader, window, key, "Start"),
                        read_window_bound(reader, window, key, "End"),
                        reader_flag(reader, window, "UseIndexEnd"), tests_end};
}

static void read_occurrence(struct reader *reader, json_t *object, struct correlation *correlation)
{
    enum { EXACTLY, AT_MOST, AT_LEAST };
    int64_t type = reader_integer(reader, object, "Type", -1),
            count = reader_integer(reader, object, "Count", -1);

    reader_check_keys(reader, object, "Occurrence", "Type Count IsDistinct CountColumn ");
    if (type < EXACTLY || type > AT_LEAST || count < 0)
        reader_fail(reader, "Occurrence needs a Type of 0, 1 or 2, and a Count of 0 or more");
    correlation->least = type == AT_MOST ? 0 : count;
    correlation->most = type == AT_LEAST ? INT64_MAX : count;
    if (reader_flag(reader, object, "IsDistinct"))
        correlation->counted = (enum counted)(
            COUNT_START_DATES +
            reader_choice(reader, object, "CountColumn", "START_DATE DOMAIN_CONCEPT VISIT_ID ", 1));
}

static struct test_list read_demographics(struct reader *reader, json_t *object)
{
    struct test_list tests = {0};
    const char *key;
    json_t *value;

    if (!json_is_object(object))
        reader_fail(reader, "DemographicCriteriaList must hold objects");
    json_object_foreach(object, key, value)
    {
        if (!reader_is_blank(value) && !circe_read_attribute(reader, object, key, NULL, &tests))
            reader_fail(reader, "a demographic criterion has \"%.60s\", which is not supported",
                        key);
    }
    return tests;
}

static void read_group_limits(struct reader *reader, json_t *object, struct group *group)
{
    enum { ALL, ANY, AT_LEAST, AT_MOST };
    int type = reader_choice(reader, object, "Type", "ALL ANY AT_LEAST AT_MOST ",
                             group_size(group) ? -1 : ALL);
    int64_t count = type >= AT_LEAST ? reader_integer(reader, object, "Count", -1) : 0;

    if (count < 0 && group_size(group))
        reader_fail(reader, "a group of Type AT_LEAST or AT_MOST needs a Count of 0 or more");
    group->least = type == ALL        ? (int64_t)group_size(group)
                   : type == ANY      ? 1
                   : type == AT_LEAST ? count
                                      : 0;
    group->most = type == AT_MOST ? count : INT64_MAX;
}

/* NOLINTBEGIN(misc-no-recursion): groups nest no deeper than MOST_DEPTH. */
static void read_correlated(struct reader *reader, json_t *object, struct criterion *criterion)
{
    struct group group = circe_read_group(reader, object);

    if (group_size(&group)) {
        criterion->correlated = arena_alloc(reader->arena, sizeof group);
        *criterion->correlated = group;
    }
}

static bool read_key(struct reader *reader, json_t *object, const char *key,
                     const struct domain *domain, struct criterion *criterion)
{
    bool is_period = domain->table == OMOP_PERIOD || domain->table == OMOP_PAYER_PLAN;

    if (is_key(key, domain->concepts, ""))
        criterion->selection.concepts = reader_set(reader, object, key);
    else if (is_key(key, domain->source_concepts, ""))
        criterion->selection.source_concepts = reader_set(reader, object, key);
    else if (is_key(key, domain->types, ""))
        read_types(reader, object, domain, criterion);
    else if (is_key(key, domain->types, "CS"))
        ARENA_APPEND(reader->arena, &criterion->tests,
                     circe_read_set_selection(reader, object, key, COLUMN_TYPE));
    else if (strcmp(key, "First") == 0)
        criterion->first = reader_flag(reader, object, key);
    else if (strcmp(key, "DateAdjustment") == 0)
        read_adjustment(reader, json_object_get(object, key), criterion);
    else if (strcmp(key, "UserDefinedPeriod") == 0 && is_period)
        read_fixed_period(reader, json_object_get(object, key), criterion);
    else if (strcmp(key, "CorrelatedCriteria") == 0)
        read_correlated(reader, json_object_get(object, key), criterion);
    else
        return is_key(key, domain->types, "Exclude") ||
               circe_read_attribute(reader, object, key, &omop_tables[domain->table],
                                    &criterion->tests);
    return true;
}

/* Where OHDSI's SQL does not do what a key says, no rows could match both ATLAS and the author's
 * meaning. Gives the key and the cause, or NULL. */
static const char *find_misapplied_key(const json_t *object, const struct criterion *criterion)
{
    enum omop_table table = criterion->selection.table;

    if (table == OMOP_DRUG && has_key(object, "OccurrenceEndDate"))
        return "OccurrenceEndDate, which OHDSI's SQL tests against the start date";
    if (table == OMOP_DRUG_ERA && has_key(object, "GapDays") && has_key(object, "EraLength"))
        return "GapDays, for which OHDSI's SQL uses the limits of EraLength";
    if (table == OMOP_SPECIMEN && criterion->adjusts_dates)
        return "DateAdjustment, which OHDSI's SQL ignores";
    if (table == OMOP_DEATH && criterion->adjusts_dates &&
        (criterion->new_start.from_end || !criterion->new_end.from_end))
        return "a StartWith or EndWith that OHDSI's SQL ignores";
    if (table == OMOP_DEATH && criterion->first)
        return "First, which OHDSI's SQL ignores";
    return NULL;
}

struct criterion circe_read_criterion(struct reader *reader, json_t *wrapper)
{
    const char *name = json_object_iter_key(json_object_iter(wrapper)), *key;
    const struct domain *domain = domains;
    json_t *value;

    if (json_object_size(wrapper) != 1) {
        reader_fail(reader, "a criterion must name one domain, such as ConditionOccurrence");
        return (struct criterion){0};
    }
    while (domain < domains + COUNT_OF(domains) && strcmp(domain->key, name) != 0)
        domain++;
    if (domain == domains + COUNT_OF(domains)) {
        reader_fail(reader, "the criterion \"%.60s\" is not supported", name);
        return (struct criterion){0};
    }

    struct criterion criterion = criterion_of((struct selection){domain->table});
    json_t *object = reader_required(reader, wrapper, "a criterion", name, JSON_OBJECT);

    json_object_foreach(object, key, value)
    {
        if (!reader_is_blank(value) && !read_key(reader, object, key, domain, &criterion))
            reader_fail(reader, "%s has \"%.60s\", which is not supported", name, key);
    }

    const char *misapplied = find_misapplied_key(object, &criterion);

    if (misapplied)
        reader_fail(reader, "%s has %s, so it is not supported", name, misapplied);
    return criterion;
}

static struct correlation read_correlation(struct reader *reader, json_t *object)
{
    static const char *const where = "a group's criterion";

    reader_check_keys(
        reader, object, where,
        "Criteria StartWindow EndWindow Occurrence RestrictVisit IgnoreObservationPeriod ");

    struct correlation correlation = {
        circe_read_criterion(reader,
                             reader_required(reader, object, where, "Criteria", JSON_OBJECT)),
        .same_visit = reader_flag(reader, object, "RestrictVisit"),
        .ignores_period = reader_flag(reader, object, "IgnoreObservationPeriod"),
    };

    reader_required(reader, object, where, "StartWindow", JSON_OBJECT);
    read_window(reader, object, "StartWindow", false, &correlation);
    read_window(reader, object, "EndWindow", true, &correlation);
    read_occurrence(reader, reader_required(reader, object, where, "Occurrence", JSON_OBJECT),
                    &correlation);
    return correlation;
}

struct group circe_read_group(struct reader *reader, json_t *object)
{
    const json_t *criteria = reader_member(reader, object, "CriteriaList", JSON_ARRAY);
    const json_t *demographics =
        reader_member(reader, object, "DemographicCriteriaList", JSON_ARRAY);
    const json_t *groups = reader_member(reader, object, "Groups", JSON_ARRAY);
    struct group group = {0};

    reader_check_keys(reader, object, "a group",
                      "Type Count CriteriaList DemographicCriteriaList Groups ");
    if (++reader->depth > MOST_DEPTH)
        reader_fail(reader, "groups nest more than %d deep", MOST_DEPTH);
    for (size_t i = 0; !reader->failed && i < json_array_size(criteria); i++)
        ARENA_APPEND(reader->arena, &group.correlations,
                     read_correlation(reader, json_array_get(criteria, i)));
    for (size_t i = 0; !reader->failed && i < json_array_size(demographics); i++)
        ARENA_APPEND(reader->arena, &group.demographics,
                     read_demographics(reader, json_array_get(demographics, i)));
    for (size_t i = 0; !reader->failed && i < json_array_size(groups); i++)
        ARENA_APPEND(reader->arena, &group.groups,
                     circe_read_group(reader, json_array_get(groups, i)));
    reader->depth--;
    read_group_limits(reader, object, &group);
    return group;
}
/* NOLINTEND(misc-no-recursion) */
