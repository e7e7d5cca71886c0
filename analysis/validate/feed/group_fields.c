#include "analysis/validate/feed/group_fields.h"

#include "base/memory.h"
#include "base/utf8.h"
#include "parsers/scan.h"
#include "scoring/state/visits/stay.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

static const struct {
    const char *name, *place;
} known_fields[] = {
    {"ethnicity", "PID-22"}, {"race", "PID-10"},          {"language", "PID-15"},
    {"specialty", "PV1-10"}, {"admission_type", "PV1-4"},
};

/* Every report has these already. */
static const char *const built_in_groups[] = {"sex", "age", "unit", "month"};

static bool read_number(struct text digits, size_t *number)
{
    *number = 0;
    for (size_t i = 0; i < digits.length; i++) {
        if (i == 3 || !char_is_digit(digits.at[i]))
            return false;
        *number = *number * 10 + (size_t)(digits.at[i] - '0');
    }
    return *number > 0;
}

static bool read_place(struct text place, struct group_field *field)
{
    struct text rest = text_skip(place, 4);
    bool has_component = rest.length && memchr(rest.at, '.', rest.length);

    if (!rest.length || (place.at[3] != '-' && place.at[3] != '.'))
        return false;
    for (size_t i = 0; i < 3; i++)
        field->segment[i] = (char)toupper((unsigned char)place.at[i]);
    return read_number(text_split(&rest, '.'), &field->number) &&
           (!has_component || read_number(rest, &field->component));
}

static bool is_plain_name(struct text name)
{
    for (size_t i = 0; i < name.length; i++) {
        if (!isalnum((unsigned char)name.at[i]) && !strchr("_-. ", name.at[i]))
            return false;
    }
    return name.length && name.length <= LONGEST_GROUP_NAME;
}

static bool add_field(struct group_fields *fields, struct text item, struct error *err)
{
    struct text place = item, name = text_trim(text_split(&place, '='));
    bool is_named = place.length;
    struct group_field field = {0};

    place = is_named ? text_trim(place) : name;
    for (size_t i = 0; i < COUNT_OF(built_in_groups); i++) {
        if (text_is_any_case(name, built_in_groups[i]))
            return !is_named || FAIL(err, "the name \"%.*s\" is taken", TEXT_ARGS(name));
    }
    for (size_t i = 0; i < COUNT_OF(known_fields); i++) {
        if (text_is_any_case(place, known_fields[i].name))
            place = text_of(known_fields[i].place);
    }
    if (!read_place(place, &field) || !is_plain_name(name))
        return FAIL(err,
                    "\"%.*s\" is not race, language, specialty, admission_type, or a field such "
                    "as PV1-18 or deprivation=ZPD-3.2",
                    TEXT_ARGS(item));
    size_t at = 0;

    while (at < fields->count && !text_is_any_case(name, fields->items[at].name))
        at++;
    if (at == MOST_GROUP_FIELDS)
        return FAIL(err, "there can be at most %d fields beside ethnicity", MOST_GROUP_FIELDS - 1);
    snprintf(field.name, sizeof field.name, "%.*s", TEXT_ARGS(name));
    fields->items[at] = field;
    fields->count += at == fields->count;
    return true;
}

bool group_fields_add(struct group_fields *fields, const char *list, struct error *err)
{
    for (struct text rest = text_of(list); rest.length;) {
        if (!add_field(fields, text_split(&rest, ','), err))
            return false;
    }
    return true;
}

static bool describes_patient(const struct group_field *field)
{
    return strcmp(field->segment, "PID") == 0 || strcmp(field->segment, "PD1") == 0;
}

static struct text component_text(const struct hl7_message *message, struct text sent,
                                  size_t number)
{
    enum { LONGEST = 80 };

    return utf8_head(hl7_text(message, hl7_component(message, sent, number)), LONGEST);
}

/* NOT_FOUND if the field is empty. */
static uint32_t read_code(struct group_field *field, const struct hl7_message *message,
                          struct text sent)
{
    struct text code = component_text(message, sent, GREATER(field->component, 1));
    struct text words = field->component ? NO_TEXT : component_text(message, sent, 2);
    struct buffer label = {0};

    if (!code.length && !words.length)
        return NOT_FOUND;
    uint32_t number = text_lookup_add(&field->codes, code.length ? code : words);

    if (number < field->labels.count)
        return number;
    if (code.length && words.length)
        buffer_printf(&label, "%.*s (%.*s)", TEXT_ARGS(words), TEXT_ARGS(code));
    else
        buffer_add(&label, code.length ? code : words);
    buffer_string(&label);
    LIST_APPEND(&field->labels, label.bytes);
    return number;
}

static void set_value(struct group_field *field, int64_t owner, uint32_t code)
{
    uint32_t number = id_lookup_add(&field->owners, (uint64_t)owner);

    if (number == field->values.count)
        LIST_APPEND(&field->values, code);
    field->values.items[number] = code;
}

static void note_field(struct group_field *field, const struct engine_output *output)
{
    const struct hl7_message *message = &output->facts.message;
    struct text sent = hl7_field(hl7_find(message, field->segment), field->number);
    struct text number = output->facts.subjects.items[0].visit.number;

    if (!sent.length)
        return;
    uint32_t code = hl7_is_null(sent) ? NOT_FOUND : read_code(field, message, sent);

    if (code == NOT_FOUND && !hl7_is_null(sent))
        return;
    if (describes_patient(field)) {
        set_value(field, output->mentions.items[0].patient_key, code);
        return;
    }
    for (size_t i = 0; i < output->visits.count; i++) {
        const struct visit *visit = output->visits.items[i];

        if (output->visits.count == 1 || text_equal(visit->number, number))
            set_value(field, visit->record.key, code);
    }
}

void group_fields_note(struct group_fields *fields, const struct engine_output *output)
{
    /* In a message about several patients, a segment could be anybody's. */
    if (output->verdict != VERDICT_APPLIED || output->is_job || output->facts.subjects.count != 1 ||
        !output->mentions.count || output->mentions.items[0].birth_date_conflict)
        return;
    for (size_t i = 0; i < fields->count; i++)
        note_field(&fields->items[i], output);
}

static uint32_t code_of(const struct group_field *field, int64_t owner)
{
    uint32_t number = id_lookup_find(&field->owners, (uint64_t)owner);

    return number == NOT_FOUND ? NOT_FOUND : field->values.items[number];
}

uint32_t group_field_code(const struct group_field *field, const struct stay *stay)
{
    const struct patient *patient = stay->patient;
    bool of_patient = describes_patient(field);
    uint32_t code = code_of(field, of_patient ? patient->record.key : stay->visit->record.key);

    for (size_t i = 0; of_patient && code == NOT_FOUND && i < patient->merged_keys.count; i++)
        code = code_of(field, patient->merged_keys.items[i]);
    if (!of_patient && code == NOT_FOUND && stay->partner)
        code = code_of(field, stay->partner->record.key);
    return code;
}

void group_fields_free(struct group_fields *fields)
{
    for (struct group_field *field = fields->items; field < fields->items + fields->count;
         field++) {
        for (size_t i = 0; i < field->labels.count; i++)
            free(field->labels.items[i]);
        free(field->labels.items);
        free(field->values.items);
        text_lookup_free(&field->codes);
        id_lookup_free(&field->owners);
    }
}
