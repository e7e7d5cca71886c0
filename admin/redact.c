#include "admin/redact.h"

#include <ctype.h>

enum { MOST_NAMES = 64, PID_NUMBERS = 3, PID_NAME = 5 };

/* Where a PID gives its own patient's numbers. */
static const size_t own_number_fields[] = {2, 3, 4};

/* Where another patient's message can give this one's number. */
static const struct reference {
    const char *segment;
    size_t field;
    bool whole_segment; /* the segment is about whoever that is */
} references[] = {
    {"MRG", 1, true}, {"MRG", 2, true},  {"MRG", 4, true},   {"NK1", 33, true},
    {"GT1", 2, true}, {"IN1", 49, true}, {"PID", 21, false},
};

static bool contains(struct text text, struct text part)
{
    return part.length && text.length && memmem(text.at, text.length, part.at, part.length);
}

static bool contains_word(struct text text, struct text word)
{
    const char *end = text.at + text.length;

    for (const char *at = text.at; word.length && at < end; at++) {
        at = memmem(at, (size_t)(end - at), word.at, word.length);
        if (!at)
            break;
        if ((at == text.at || !isalnum((unsigned char)at[-1])) &&
            (at + word.length == end || !isalnum((unsigned char)at[word.length])))
            return true;
    }
    return false;
}

/* For text whose structure does not say who it is about. */
static bool names_loosely(const struct redactor *redactor, struct text text)
{
    for (size_t i = 0; i < redactor->numbers.count; i++) {
        if (contains_word(text, redactor->numbers.items[i].number))
            return true;
    }
    for (size_t i = 0; i < redactor->names.count; i++) {
        const struct person_name *name = &redactor->names.items[i];

        if (contains_word(text, name->family) && contains_word(text, name->given))
            return true;
    }
    return false;
}

/* How the assigning authority and type of a CX compare with those of one of the patient's numbers.
 */
enum domain { OTHER_DOMAIN, DOMAIN_UNSTATED, SAME_DOMAIN };

static struct text part_of(const struct hl7_message *message, struct text id, size_t component)
{
    return text_trim(hl7_decode(message, hl7_component(message, id, component)));
}

static bool type_matches(struct text stated, struct text own)
{
    if (text_is_any_case(stated, "MRN"))
        stated = TEXT("MR");
    if (stated.length && own.length)
        return text_equal_any_case(stated, own);
    /* Accounts and visits are numbered apart from patients. */
    return !text_is_any_case(stated, "AN") && !text_is_any_case(stated, "VN");
}

static enum domain compare_domain(const struct hl7_message *message, struct text id,
                                  const struct patient_number *own)
{
    struct text stated = hl7_component(message, id, 4);

    if (!type_matches(part_of(message, id, 5), own->type))
        return OTHER_DOMAIN;
    if (!stated.length || !own->authority.length)
        return stated.length || own->authority.length ? DOMAIN_UNSTATED : SAME_DOMAIN;
    while (stated.length) {
        struct text part =
            text_trim(hl7_decode(message, text_split(&stated, message->delimiters.subcomponent)));

        if (text_equal_any_case(part, own->authority) ||
            (part.length && text_equal(part, own->oid)))
            return SAME_DOMAIN;
    }
    return OTHER_DOMAIN;
}

/* The closest domain in which the field has one of the patient's numbers. With `like`, only numbers
 * of that one's domain count. */
static enum domain find_patient(const struct redactor *redactor, const struct hl7_message *message,
                                struct text field, const struct patient_number *like)
{
    enum domain best = OTHER_DOMAIN;

    while (field.length) {
        struct text id = text_split(&field, message->delimiters.repetition);
        struct text number = part_of(message, id, 1);

        for (size_t i = 0; i < redactor->numbers.count; i++) {
            const struct patient_number *own = &redactor->numbers.items[i];

            if (text_equal(number, own->number) &&
                (!like || compare_domain(message, id, like) == SAME_DOMAIN))
                best = GREATER(best, compare_domain(message, id, own));
        }
    }
    return best;
}

static bool field_has_patient(const struct redactor *redactor, const struct hl7_message *message,
                              struct text field)
{
    return find_patient(redactor, message, field, NULL) != OTHER_DOMAIN;
}

/* Whether the field has a number in one of the patient's domains, and none of theirs there. */
static bool names_another(const struct redactor *redactor, const struct hl7_message *message,
                          struct text field)
{
    for (size_t i = 0; i < redactor->numbers.count; i++) {
        const struct patient_number *own = &redactor->numbers.items[i];
        bool in_domain = false;

        for (struct text rest = field; rest.length && !in_domain;) {
            struct text id = text_split(&rest, message->delimiters.repetition);

            in_domain =
                part_of(message, id, 1).length && compare_domain(message, id, own) == SAME_DOMAIN;
        }
        if (in_domain && find_patient(redactor, message, field, own) == OTHER_DOMAIN)
            return true;
    }
    return false;
}

/* How many of the family and given names agree with the closest of the patient's, or -1 if there is
 * nothing to compare. */
static int names_agreeing(const struct redactor *redactor, const struct hl7_message *message,
                          struct text field)
{
    struct text family = hl7_component(message, field, 1), given = hl7_component(message, field, 2);
    int best = -1;

    for (size_t i = 0; family.length && i < redactor->names.count; i++)
        best = GREATER(best, text_equal_any_case(family, redactor->names.items[i].family) +
                                 text_equal_any_case(given, redactor->names.items[i].given));
    return best;
}

/* Where the numbers leave a doubt, the name decides, so that no stranger's message is lost. */
static bool pid_is_patient(const struct redactor *redactor, const struct hl7_message *message,
                           const struct hl7_segment *pid)
{
    struct text name = hl7_field(pid, PID_NAME);
    enum domain found = OTHER_DOMAIN;
    bool numbered = false;

    for (size_t i = 0; i < COUNT_OF(own_number_fields); i++) {
        struct text field = hl7_field(pid, own_number_fields[i]);
        enum domain domain = find_patient(redactor, message, field, NULL);

        found = GREATER(found, domain);
        numbered |= hl7_component(message, field, 1).length > 0;
    }
    if (found == OTHER_DOMAIN)
        return !numbered && names_loosely(redactor, name);
    if (names_another(redactor, message, hl7_field(pid, PID_NUMBERS)))
        return names_agreeing(redactor, message, name) == 2;
    return found == SAME_DOMAIN || names_agreeing(redactor, message, name) != 0;
}

static void learn_name(struct redactor *redactor, struct text family, struct text given)
{
    if (!family.length || !given.length || redactor->names.count == MOST_NAMES)
        return;
    for (size_t i = 0; i < redactor->names.count; i++) {
        if (text_equal(redactor->names.items[i].family, family) &&
            text_equal(redactor->names.items[i].given, given))
            return;
    }

    struct person_name name = {arena_copy(&redactor->arena, family),
                               arena_copy(&redactor->arena, given)};

    ARENA_APPEND(&redactor->arena, &redactor->names, name);
}

static bool parse(struct redactor *redactor, struct text bytes, struct hl7_message *message)
{
    struct error ignored;

    arena_reset(&redactor->scratch);
    return hl7_parse(message, bytes, &redactor->scratch, &ignored);
}

void redactor_learn(struct redactor *redactor, struct text bytes)
{
    struct hl7_message message;

    if (!parse(redactor, bytes, &message))
        return;
    for (size_t i = 0; i < message.segment_count; i++) {
        const struct hl7_segment *segment = &message.segments[i];
        struct text name = hl7_field(segment, PID_NAME);

        if (hl7_segment_is(segment, "PID") && pid_is_patient(redactor, &message, segment))
            learn_name(redactor, hl7_component(&message, name, 1),
                       hl7_component(&message, name, 2));
    }
}

/* Copies someone else's segment, less any reference to the patient. Returns whether it had one. */
static bool copy_segment(struct redactor *redactor, const struct hl7_message *message,
                         const struct hl7_segment *segment)
{
    struct text before = segment->line;
    struct text after = NO_TEXT;

    for (const struct reference *row = references; row < references + COUNT_OF(references); row++) {
        struct text field = hl7_field(segment, row->field);

        if (!hl7_segment_is(segment, row->segment) || !field_has_patient(redactor, message, field))
            continue;
        if (row->whole_segment)
            return true;
        before = text_head(segment->line, (size_t)(field.at - segment->line.at));
        after = text_skip(segment->line, before.length + field.length);
    }
    buffer_add(&redactor->redacted, before);
    buffer_add(&redactor->redacted, after);
    buffer_add_char(&redactor->redacted, '\r');
    return before.length < segment->line.length;
}

static struct text redact_parsed(struct redactor *redactor, const struct hl7_message *message,
                                 struct text bytes, enum attribution attribution)
{
    bool cutting = false;
    bool changed = false;
    bool has_others = false;

    redactor->redacted.length = 0;
    for (size_t i = 0; i < message->segment_count; i++) {
        const struct hl7_segment *segment = &message->segments[i];

        if (hl7_segment_is(segment, "PID")) {
            cutting = attribution != ABOUT_OTHERS && pid_is_patient(redactor, message, segment);
            has_others |= !cutting;
        }
        changed |= cutting || copy_segment(redactor, message, segment);
    }
    if (changed)
        return has_others ? buffer_text(&redactor->redacted) : NO_TEXT;
    /* The patient is in it somewhere, or no PID says whose it is. */
    if (attribution == ABOUT_PATIENT_AND_OTHERS || (!has_others && names_loosely(redactor, bytes)))
        return NO_TEXT;
    return bytes;
}

static bool has_any_number(const struct redactor *redactor, struct text bytes)
{
    for (size_t i = 0; i < redactor->numbers.count; i++) {
        if (contains(bytes, redactor->numbers.items[i].number))
            return true;
    }
    return false;
}

struct text redact(struct redactor *redactor, struct text bytes, enum attribution attribution)
{
    struct hl7_message message;

    if (!bytes.length || (attribution == ABOUT_OTHERS && !has_any_number(redactor, bytes)))
        return bytes;
    if (parse(redactor, bytes, &message))
        return redact_parsed(redactor, &message, bytes, attribution);
    return names_loosely(redactor, bytes) ? NO_TEXT : bytes;
}

void redactor_free(struct redactor *redactor)
{
    arena_free(&redactor->arena);
    arena_free(&redactor->scratch);
    buffer_free(&redactor->redacted);
    *redactor = (struct redactor){0};
}
