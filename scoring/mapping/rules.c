#include "scoring/mapping/rules.h"

#include "base/memory.h"
#include "parsers/scan.h"
#include "parsers/spelling.h"

#include <stdlib.h>

static bool can_come_from_field(enum concept concept)
{
    static const enum concept allowed[MOST_SITE_FIELDS] = {
        CONCEPT_TRIAGE_CATEGORY, CONCEPT_ARRIVAL_MODE, CONCEPT_REFERRAL_SOURCE, CONCEPT_SPO2_SCALE,
        CONCEPT_PREGNANT,        CONCEPT_END_OF_LIFE,  CONCEPT_DELIVERY_TIME,
    };

    for (size_t i = 0; i < COUNT_OF(allowed); i++) {
        if (allowed[i] == concept)
            return true;
    }
    return false;
}

struct mapping *mapping_new(const struct timezone_rules *zone)
{
    struct mapping *mapping = xcalloc(1, sizeof *mapping);

    mapping->zone = zone;
    vocabulary_load(&mapping->vocabulary);
    mapping->fields[mapping->field_count++] = (struct site_field){
        vocabulary_measure(&mapping->vocabulary, TEXT("arrival_mode")), "PV2", 38};
    return mapping;
}

void mapping_free(struct mapping *mapping)
{
    if (!mapping)
        return;
    for (const struct site_sender *sender = mapping->senders; sender; sender = sender->next)
        timezone_close(sender->zone);
    vocabulary_free(&mapping->vocabulary);
    free(mapping);
}

static struct text trimmed(const char *string)
{
    return text_trim(text_of(string));
}

struct text mapping_keep(struct mapping *mapping, const char *string)
{
    return arena_copy(&mapping->vocabulary.arena, trimmed(string));
}

static void add_expected_values(struct buffer *out, const struct measure *measure)
{
    const struct concept_row *concept = &concepts[measure->concept];

    if (concept->answers) {
        for (size_t i = 0; concept->answers[i]; i++)
            buffer_printf(out, "%s, ", concept->answers[i]);
    } else if (concept->type == VALUE_WHOLE && measure->form != FORM_CATEGORY) {
        buffer_add_string(out, "yes, no, ");
    } else {
        buffer_add_string(out, "a number from ");
        concept_add_value(out, measure->concept, measure->least);
        buffer_add_string(out, " to ");
        concept_add_value(out, measure->concept, measure->most);
        buffer_add_string(out, ", ");
    }
    buffer_add_string(out, "or unknown");
}

/* A meaning is written as a sender might write the value. */
static bool read_meaning(const struct value_context *context, const char *meaning,
                         struct sent_value *value, struct error *err)
{
    struct buffer expected = {0};

    *value = value_read_text(context, trimmed(meaning));
    if (value_is_understood(value) || omission_in(value->flags))
        return true;
    add_expected_values(&expected, context->measure);
    error_set(err, "'%s' is not a value of %s; use %s", meaning ? meaning : "",
              context->measure->name, buffer_string(&expected));
    buffer_free(&expected);
    return false;
}

static bool add_values(struct mapping *mapping, const struct value_context *context,
                       const struct value_rule *rules, size_t count, struct lexicon *values,
                       struct error *err)
{
    struct arena *arena = &mapping->vocabulary.arena;

    if (count && context->measure->form == FORM_TIME)
        return FAIL(err, "%s is a time, and takes no values", context->measure->name);
    for (size_t i = 0; i < count; i++) {
        struct sent_value *value = arena_alloc(arena, sizeof *value);
        struct text sent = trimmed(rules[i].sent);

        if (!sent.length)
            return FAIL(err, "an empty value cannot be given a meaning");
        if (lexicon_get(values, 0, sent))
            return FAIL(err, "the value '%s' is listed twice; letter case is ignored",
                        rules[i].sent);
        if (!read_meaning(context, rules[i].meaning, value, err))
            return false;
        lexicon_put(values, arena, 0, sent, value);
    }
    return true;
}

static bool fail_unknown_concept(const struct mapping *mapping, const char *name, struct error *err)
{
    const char *nearest = "ignore";

    name = name ? name : "";
    for (size_t i = 0; i < mapping->vocabulary.measure_count; i++)
        nearest = spelling_nearer(name, nearest, mapping->vocabulary.measures[i].name);
    if (spelling_is_near(name, nearest))
        return FAIL(err, "unknown concept '%.40s'; did you mean '%s'?", name, nearest);
    return FAIL(
        err, "unknown concept '%.40s'; the manual's values.md lists them, such as pulse and spo2",
        name);
}

static bool read_site_code(struct mapping *mapping, const struct observation_rule *rule,
                           struct site_code *code, struct error *err)
{
    const struct vocabulary *vocabulary = &mapping->vocabulary;

    if (text_is_any_case(trimmed(rule->concept), "ignore"))
        return true;
    code->measure = vocabulary_measure(vocabulary, trimmed(rule->concept));
    if (!code->measure)
        return fail_unknown_concept(mapping, rule->concept, err);

    /* Only a quantity needs its unit, so "{score}" does no harm on a coma score. */
    if (trimmed(rule->unit).length && code->measure->usual_unit_count) {
        code->unit = vocabulary_unit(vocabulary, code->measure, trimmed(rule->unit));
        if (!code->unit)
            return FAIL(err, "'%s' is not a unit of %s, such as %s", rule->unit,
                        code->measure->name, code->measure->usual_units[0]->name);
    }

    struct value_context context = {vocabulary, code->measure, .assumed_unit = code->unit};
    return add_values(mapping, &context, rule->values, rule->value_count, &code->values, err);
}

static bool is_same_system(struct text a, struct text b)
{
    return text_equal_any_case(a, b) ||
           (coding_named(a) != CODING_OTHER && coding_named(a) == coding_named(b));
}

bool mapping_add_observation(struct mapping *mapping, const struct observation_rule *rule,
                             struct error *err)
{
    struct arena *arena = &mapping->vocabulary.arena;
    struct site_code *code = arena_zeroed(arena, 1, sizeof *code);
    struct text key = trimmed(rule->code);

    if (!key.length)
        return FAIL(err, "the code is empty");
    code->system = arena_copy(arena, trimmed(rule->system));
    code->next = lexicon_get(&mapping->site_codes, 0, key);
    for (const struct site_code *other = code->next; other; other = other->next) {
        if (is_same_system(other->system, code->system))
            return FAIL(err, "the code '%s' is mapped twice", rule->code);
    }
    if (!read_site_code(mapping, rule, code, err))
        return false;
    lexicon_put(&mapping->site_codes, arena, 0, key, code);
    if (code->measure)
        mapping->site_concepts[code->measure->concept] = true;
    return true;
}

static bool take_position(struct text *rest, size_t *position)
{
    struct text digits = scan_digits(rest);

    *position = 0;
    for (size_t i = 0; i < digits.length && *position <= HL7_MOST_FIELDS; i++)
        *position = *position * 10 + (size_t)(digits.at[i] - '0');
    return *position >= 1 && *position <= HL7_MOST_FIELDS;
}

static bool read_place(struct site_field *field, struct text from)
{
    struct text name = text_split(&from, '-');

    if (name.length != 3)
        return false;
    for (size_t i = 0; i < name.length; i++) {
        if (!char_is_letter(name.at[i]) && !char_is_digit(name.at[i]))
            return false;
        field->segment[i] = char_upper(name.at[i]);
    }
    field->component = 0;
    return take_position(&from, &field->field) &&
           (!scan_char(&from, '.') || take_position(&from, &field->component)) && !from.length;
}

/* The index of the concept's field, or field_count if it has none. */
static size_t field_index(const struct mapping *mapping, enum concept concept)
{
    size_t i = 0;

    while (i < mapping->field_count && mapping->fields[i].measure->concept != concept)
        i++;
    return i;
}

bool mapping_add_field(struct mapping *mapping, const struct field_rule *rule, struct error *err)
{
    const struct measure *measure =
        vocabulary_measure(&mapping->vocabulary, trimmed(rule->concept));

    if (!measure || !can_come_from_field(measure->concept))
        return FAIL(err,
                    "'%s' cannot come from a field; use triage_category, arrival_mode, "
                    "referral_source, spo2_scale, pregnant, end_of_life or delivery_time",
                    rule->concept);

    size_t index = field_index(mapping, measure->concept);
    struct site_field field = mapping->fields[index];
    struct value_context context = {&mapping->vocabulary, measure};
    field.measure = measure;
    if (rule->from && !read_place(&field, trimmed(rule->from)))
        return FAIL(err, "'%s' is not a field, such as PV1-14 or ZED-3.2", rule->from);
    if (!field.segment[0] && (rule->value_count || !rule->fallback))
        return FAIL(err, "%s needs `from`, or a `default` alone", measure->name);
    if ((rule->fallback && !read_meaning(&context, rule->fallback, &field.fallback, err)) ||
        !add_values(mapping, &context, rule->values, rule->value_count, &field.values, err))
        return false;
    mapping->fields[index] = field;
    mapping->field_count += index == mapping->field_count;
    mapping->site_concepts[measure->concept] = true;
    return true;
}

void mapping_set_patient_id(struct mapping *mapping, const char *type, const char *authority)
{
    struct text name = text_is_any_case(trimmed(type), "MRN") ? TEXT("MR") : trimmed(type);
    char *capitals = arena_alloc(&mapping->vocabulary.arena, name.length + 1);

    for (size_t i = 0; i < name.length; i++)
        capitals[i] = char_upper(name.at[i]);
    mapping->id_type = (struct text){capitals, name.length};
    mapping->id_authority = mapping_keep(mapping, authority);
}

bool mapping_is_visit_type(struct text type)
{
    return text_is_any_case(type, "AN") || text_is_any_case(type, "VN");
}

bool mapping_add_link_type(struct mapping *mapping, const char *type, struct error *err)
{
    if (mapping_is_visit_type(trimmed(type)))
        return FAIL(err, "'%s' is the type of an account or a visit, which never links patients",
                    type);
    lexicon_put(&mapping->link_types, &mapping->vocabulary.arena, 0, trimmed(type), "");
    return true;
}

bool mapping_add_disposition(struct mapping *mapping, struct value_rule rule, struct error *err)
{
    static const struct {
        const char *meaning, *code;
    } standard[] = {
        {"home", "01"},    {"against advice", "07"}, {"admitted", "09"}, {"transferred", "02"},
        {"hospice", "50"}, {"died", "20"},           {"unknown", ""},
    };
    struct text sent = trimmed(rule.sent);

    if (!sent.length)
        return FAIL(err, "an empty value cannot be given a meaning");
    if (lexicon_get(&mapping->dispositions, 0, sent))
        return FAIL(err, "the value '%s' is listed twice; letter case is ignored", rule.sent);
    for (size_t i = 0; i < COUNT_OF(standard); i++) {
        if (text_is_any_case(trimmed(rule.meaning), standard[i].meaning)) {
            lexicon_put(&mapping->dispositions, &mapping->vocabulary.arena, 0, sent,
                        standard[i].code);
            return true;
        }
    }
    return FAIL(err,
                "'%s' is not a way of leaving; use home, against advice, admitted, transferred, "
                "hospice, died or unknown",
                rule.meaning);
}

bool mapping_default(const struct mapping *mapping, enum concept concept, int64_t *value)
{
    size_t index = field_index(mapping, concept);

    if (index == mapping->field_count || !value_is_usable(&mapping->fields[index].fallback))
        return false;
    *value = mapping->fields[index].fallback.values[0].value;
    return true;
}

bool mapping_supplies(const struct mapping *mapping, enum concept concept)
{
    return mapping->vocabulary.coded_concepts[concept] || mapping->site_concepts[concept];
}

/* A rule that names the system comes before one that names none. */
static const struct site_code *find_site_code(const struct mapping *mapping, struct text code,
                                              struct text system)
{
    const struct site_code *general = NULL;

    for (const struct site_code *rule = lexicon_get(&mapping->site_codes, 0, code); rule;
         rule = rule->next) {
        if (!rule->system.length)
            general = rule;
        else if (is_same_system(rule->system, system))
            return rule;
    }
    return general;
}

/* Returns how many of a coded field's two triplets hold a code. */
static size_t read_triplets(const struct hl7_message *message, struct text field,
                            struct code_match *triplets)
{
    struct text parts[6];
    size_t count = 0;

    hl7_components(message, field, parts, COUNT_OF(parts));
    for (size_t i = 0; i < COUNT_OF(parts); i += 3) {
        /* Some flowsheets send a row's name and no code. */
        struct text code = parts[i].length || i || parts[3].length ? parts[i] : parts[1];

        if (code.length)
            triplets[count++] =
                (struct code_match){hl7_text(message, code), hl7_text(message, parts[i + 2])};
    }
    for (size_t i = 0; i < count; i++)
        triplets[i].is_beside_mdc = count > 1 && coding_named(triplets[!i].system) == CODING_MDC;
    return count;
}

struct code_match mapping_match(const struct mapping *mapping, const struct hl7_message *message,
                                struct text field)
{
    struct code_match triplets[2];
    size_t count = read_triplets(message, field, triplets);

    for (size_t i = 0; i < count && mapping->site_codes.entries.count; i++) {
        triplets[i].site = find_site_code(mapping, triplets[i].code, triplets[i].system);
        if (triplets[i].site) {
            triplets[i].measure = triplets[i].site->measure;
            triplets[i].built_in =
                vocabulary_code(&mapping->vocabulary, triplets[i].code, triplets[i].system);
            return triplets[i];
        }
    }

    struct code_match match = count ? triplets[0] : (struct code_match){NO_TEXT, NO_TEXT};
    for (size_t i = 0; i < count; i++) {
        const struct built_in_code *found =
            vocabulary_code(&mapping->vocabulary, triplets[i].code, triplets[i].system);

        if (found && found->look_alike) {
            triplets[i].look_alike = found->look_alike;
            return triplets[i];
        }
        if (found && !match.measure) {
            match = triplets[i];
            match.measure = found->measure;
            match.built_in = found;
        }
    }
    return match;
}
