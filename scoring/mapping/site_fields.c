/* site_fields.c - facts that a site keeps in a field of its choosing, not in an OBX. */
#include "scoring/mapping/reader.h"

/* A site's `values`, then its default. The built-in words serve where it gave no such pair. */
static struct sent_value read_field(struct reader *reader, const struct site_field *rule,
                                    struct text field)
{
    const struct sent_value *listed = value_listed(&rule->values, reader->message, field);
    struct value_context context = {&reader->mapping->vocabulary, rule->measure};

    if (listed)
        return *listed;
    if (rule->measure->form == FORM_TIME)
        return reader_time_value(reader, rule->measure->concept, field);

    struct sent_value value = value_read_field(&context, reader->message, field);
    return value.count && rule->fallback.count &&
                   (rule->values.entries.count || !value_is_understood(&value))
               ? rule->fallback
               : value;
}

/* A field holds for the observations that come with it. */
static int64_t field_time(const struct reader *reader)
{
    int64_t time = reader->occurred.time;

    for (size_t i = 0; i < reader->subject->observations.count; i++)
        time = LESSER(time, reader->subject->observations.items[i].time);
    return time;
}

static struct sent_value value_when_cleared(enum concept concept)
{
    return value_of(concept, concept == CONCEPT_SPO2_SCALE ? 1 : 0);
}

void reader_take_site_fields(struct reader *reader, const struct hl7_segment *const *segments)
{
    for (size_t i = 0; i < reader->mapping->field_count; i++) {
        const struct site_field *rule = &reader->mapping->fields[i];
        struct text field = reader_shared_field(segments[i], rule->field);

        if (rule->component && !hl7_is_null(field))
            field = hl7_component(reader->message, field, rule->component);
        if (!field.length)
            continue;

        bool clears = hl7_is_null(field);
        struct sent_value value =
            clears ? value_when_cleared(rule->measure->concept) : read_field(reader, rule, field);
        if (!value.count)
            continue;

        struct observation *observation =
            reader_add_observation(reader, segments[i], &value, field_time(reader));
        observation->action = clears ? OBSERVATION_CLEAR : OBSERVATION_STATE;
        observation->flags |= READING_FROM_FIELD;
        observation->code = lexicon_hash(rule->measure->concept, NO_TEXT);
    }
}
