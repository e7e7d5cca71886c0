/* identifiers.c - the numbers of PID-3 and MRG: which names the patient, which are linked to it,
 * and which a merge retires. */
#include "base/utf8.h"
#include "parsers/hl7/charset.h"
#include "parsers/hl7/hl7_writer.h"
#include "parsers/scan.h"
#include "scoring/mapping/reader.h"

/* How many repetitions of a field are tried for links and merges. Any may name the patient. */
enum { MOST_LISTED_NUMBERS = 64 };

/* Returns why the number cannot be used, or NULL. Numbers that differ only in bytes which did not
 * decode would be taken for one. */
static const char *fault_of(const struct reader *reader, struct patient_number id)
{
    if (id.number.length > LONGEST_IDENTIFIER)
        return "a patient, visit or account number is longer than 250 bytes";
    if (id.authority.length > LONGEST_IDENTIFIER || id.oid.length > LONGEST_IDENTIFIER)
        return "an assigning authority is longer than 250 bytes";
    if (!reader->message->plain && memmem(id.number.at, id.number.length, REPLACEMENT_CHARACTER, 3))
        return "a patient, visit or account number is not in the character set of MSH-18";
    return NULL;
}

static bool is_usable(struct reader *reader, struct patient_number id)
{
    const char *fault = fault_of(reader, id);

    if (fault)
        reader->unusable = fault;
    return !fault;
}

static struct text stated(const struct hl7_message *message, struct text value)
{
    value = hl7_text(message, value);
    return hl7_is_null(value) ? NO_TEXT : value;
}

bool reader_read_number(struct reader *reader, struct text field, struct text *number)
{
    *number = stated(reader->message, hl7_component(reader->message, field, 1));
    return is_usable(reader, (struct patient_number){*number});
}

static struct text read_type(const struct reader *reader, struct text sent)
{
    if (!sent.length || text_is(sent, "MR"))
        return sent;
    sent = reader_short_text(reader->message, sent);
    if (hl7_is_null(sent))
        return NO_TEXT;
    if (text_is_any_case(sent, "MRN"))
        return TEXT("MR");

    char *capitals = arena_alloc(reader->arena, sent.length + 1);
    for (size_t i = 0; i < sent.length; i++)
        capitals[i] = char_upper(sent.at[i]);
    return (struct text){capitals, sent.length};
}

static bool is_national(struct patient_number id)
{
    return text_is(id.type, "NH");
}

static struct patient_number take_number(const struct reader *reader, struct text *rest)
{
    const struct hl7_message *message = reader->message;
    struct text parts[5];

    *rest = hl7_components(message, *rest, parts, COUNT_OF(parts));

    struct patient_number id = {
        .number = stated(message, parts[0]),
        .authority = stated(message, hl7_subcomponent(message, parts[3], 1)),
        .oid = stated(message, hl7_subcomponent(message, parts[3], 2)),
        .type = read_type(reader, parts[4]),
    };
    if (!id.authority.length)
        id.authority = id.oid;
    /* A sender's own authority does not issue national numbers, unless the site goes by them. */
    if (!id.authority.length && (!is_national(id) || text_is(reader->mapping->id_type, "NH")))
        id.authority = reader->sender.authority;
    return id;
}

/* The character that the number only repeats, as in 0 or 999-99-9999; else NUL. A short run of
 * anything but zeros is an ordinary number. */
static char repeated_character(struct text number)
{
    enum { SHORTEST_RUN = 4 };
    char repeated = 0;
    size_t run = 0;

    for (size_t i = 0; i < number.length; i++) {
        if (number.at[i] == '-' || number.at[i] == ' ' || number.at[i] == '.')
            continue;
        if (run++ && number.at[i] != repeated)
            return 0;
        repeated = number.at[i];
    }
    if (!run)
        return '0';
    if (run < SHORTEST_RUN && repeated != '0' && repeated != '?')
        return 0;
    return repeated;
}

/* What a clerk enters where a number must be given and none is known. */
static bool is_placeholder(struct patient_number id)
{
    static const char *const words[] = {"UNKNOWN", "UNK", "NOT KNOWN", "NONE", "NIL", "NULL",
                                        "NA",      "N/A", "PENDING",   "TEMP", "TBA", "TBC"};

    if (repeated_character(id.number))
        return true;
    if (char_is_digit(id.number.at[0]))
        return is_national(id) && id.number.length >= 9 &&
               (text_starts_with(TEXT("01234567890"), id.number) ||
                text_starts_with(TEXT("1234567890"), id.number));
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (text_is_any_case(id.number, words[i]))
            return true;
    }
    return false;
}

static bool has_linking_type(const struct mapping *mapping, struct patient_number id)
{
    return text_is(id.type, "MR") || text_is(id.type, "PI") || is_national(id) ||
           (id.type.length && (text_equal(id.type, mapping->id_type) ||
                               lexicon_get(&mapping->link_types, 0, id.type)));
}

/* 2 if they are the same, 1 if either is not stated, and 0 if they differ. */
static int agreement(struct text a, struct text b)
{
    if (!a.length || !b.length)
        return 1;
    return text_equal_any_case(a, b) ? 2 : 0;
}

/* A hospital does issue the record number 555555, and must find it in messages that list no other.
 */
static bool is_anonymous(struct patient_number id)
{
    enum { FEWEST_ZEROS = 4, FEWEST_NINES = 7 };
    char repeated = repeated_character(id.number);
    bool may_be_issued = char_is_digit(repeated) && !is_national(id) &&
                         !(repeated == '0' && id.number.length >= FEWEST_ZEROS) &&
                         !(repeated == '9' && id.number.length >= FEWEST_NINES);

    return !may_be_issued && is_placeholder(id);
}

/* Many patients share a placeholder, and an account changes at each visit. */
static bool can_name_patient(const struct mapping *mapping, struct patient_number id)
{
    return (!mapping_is_visit_type(id.type) || text_equal(id.type, mapping->id_type)) &&
           !is_anonymous(id);
}

static int preference(const struct mapping *mapping, struct patient_number id)
{
    enum { ABOVE_ALL = 16 };
    int by_type = agreement(id.type, mapping->id_type);
    int by_authority = id.oid.length && text_equal(id.oid, mapping->id_authority)
                           ? 2
                           : agreement(id.authority, mapping->id_authority);

    return ABOVE_ALL * can_name_patient(mapping, id) + 2 * by_type * by_authority +
           text_is(id.type, "MR");
}

/* Takes the first of the repetitions that come nearest to `patient_id`, and lists the others.
 * Returns that repetition as it was sent. */
static struct text choose_number(struct reader *reader, struct text field,
                                 struct patient_number *best)
{
    struct text sent = NO_TEXT;
    int best_preference = -1;

    while (field.length) {
        struct text start = field;
        struct patient_number next = take_number(reader, &field);
        struct patient_number other = next;

        if (!next.number.length)
            continue;

        int next_preference = field.length || sent.length ? preference(reader->mapping, next) : 0;
        if (next_preference > best_preference) {
            best_preference = next_preference;
            other = *best;
            *best = next;
            sent = text_head(start, start.length - field.length - (field.length > 0));
        }
        if (other.number.length && reader->listed.count < MOST_LISTED_NUMBERS &&
            !fault_of(reader, other) && !is_placeholder(other))
            ARENA_APPEND(reader->arena, &reader->listed, other);
    }
    return sent;
}

static bool is_same_number(struct patient_number a, struct patient_number b)
{
    return text_equal(a.number, b.number) && text_equal_any_case(a.authority, b.authority) &&
           agreement(a.oid, b.oid) && agreement(a.type, b.type);
}

static void link_numbers(struct reader *reader, struct person_facts *person)
{
    if (!reader->listed.count || is_placeholder(person->id) ||
        (person->id.type.length && !has_linking_type(reader->mapping, person->id)))
        return;
    for (size_t i = 0; i < reader->listed.count; i++) {
        struct patient_number id = reader->listed.items[i];
        bool is_new = !is_same_number(id, person->id);

        for (size_t j = 0; j < person->other_numbers.count; j++)
            is_new &= !is_same_number(id, person->other_numbers.items[j]);
        if (is_new && has_linking_type(reader->mapping, id) &&
            person->other_numbers.count < MOST_LINKED_NUMBERS)
            ARENA_APPEND(reader->arena, &person->other_numbers, id);
    }
}

static void list_numbers(struct reader *reader, struct person_facts *person)
{
    for (size_t i = 0; i < reader->listed.count; i++) {
        if (!mapping_is_visit_type(reader->listed.items[i].type) &&
            person->listed_numbers.count < MOST_LINKED_NUMBERS)
            ARENA_APPEND(reader->arena, &person->listed_numbers, reader->listed.items[i]);
    }
}

/* The whole field, or as much as names the patient. */
static struct text identifiers_echo(struct reader *reader, struct text field, struct text chosen,
                                    struct patient_number id)
{
    struct text normal = hl7_normalise(reader->message, field);
    struct buffer least = {0};

    if (normal.length > LONGEST_ECHO)
        normal = hl7_normalise(reader->message, chosen);
    if (normal.length <= LONGEST_ECHO)
        return normal;
    hl7_add_escaped(&least, id.number);
    buffer_add_string(&least, "^^^");
    hl7_add_escaped(&least, id.authority);
    normal = arena_copy(reader->arena, buffer_text(&least));
    buffer_free(&least);
    return normal;
}

bool reader_take_identifiers(struct reader *reader, const struct hl7_segment *pid)
{
    struct person_facts *person = &reader->subject->person;
    struct text field = hl7_field(pid, 3);
    struct text outside = hl7_field(pid, 2);

    reader->outside_number =
        outside.length ? take_number(reader, &outside) : (struct patient_number){0};
    reader->listed.count = 0;

    struct text chosen = choose_number(reader, field, &person->id);
    /* Before 2.3.1, a system outside the hospital's own gave its number in PID-2. */
    if (!person->id.number.length) {
        field = hl7_field(pid, 2);
        chosen = choose_number(reader, field, &person->id);
    }
    if (!person->id.number.length) {
        reader->unusable = "PID-3 holds no patient identifier";
        return false;
    }
    if (!is_usable(reader, person->id))
        return false;
    link_numbers(reader, person);
    list_numbers(reader, person);
    person->is_placeholder = is_anonymous(person->id);
    person->identifiers_echo = identifiers_echo(reader, field, chosen, person->id);
    return true;
}

/* A retired number and the one that takes its place. */
struct pair {
    struct patient_number prior, successor;
    int fit; /* 0 if they cannot be a pair */
};

static struct pair pair_up(struct patient_number prior, struct patient_number successor)
{
    int by_type = agreement(prior.type, successor.type);
    int by_authority = prior.oid.length && successor.oid.length
                           ? agreement(prior.oid, successor.oid)
                           : agreement(prior.authority, successor.authority);

    return (struct pair){prior, successor, by_type ? 2 * by_authority + by_type : 0};
}

/* With whichever of the patient's numbers is most like it. */
static struct pair pair_with_pid_3(const struct reader *reader, struct patient_number prior)
{
    struct pair best = pair_up(prior, reader->subject->person.id);

    for (size_t i = 0; i < reader->listed.count; i++) {
        struct pair pair = pair_up(prior, reader->listed.items[i]);

        if (pair.fit > best.fit && !is_placeholder(prior) &&
            (!pair.successor.type.length || has_linking_type(reader->mapping, pair.successor)))
            best = pair;
    }
    return best;
}

/* Senders repeat in MRG-1 the numbers that stay as they are, so a change comes first. */
static int rank_of(const struct reader *reader, const struct pair *pair)
{
    enum { NAMES_PATIENT = 8, CHANGES = 16 };

    if (!pair->fit)
        return 0;
    return CHANGES * !is_same_number(pair->prior, pair->successor) +
           NAMES_PATIENT * is_same_number(pair->successor, reader->subject->person.id) + pair->fit;
}

/* An outside number belongs with PID-2. With none there, only a stated type ties it to PID-3. */
static struct pair pair_with_pid_2(const struct reader *reader, struct patient_number prior)
{
    if (reader->outside_number.number.length)
        return pair_up(prior, reader->outside_number);

    struct pair pair = pair_with_pid_3(reader, prior);
    pair.fit *= agreement(prior.type, pair.successor.type) == 2;
    return pair;
}

static void find_pair(struct reader *reader, struct text field, struct pair *best,
                      struct pair (*pair_with)(const struct reader *, struct patient_number))
{
    for (int tried = 0; field.length && tried < MOST_LISTED_NUMBERS; tried++) {
        struct patient_number prior = take_number(reader, &field);

        if (!prior.number.length)
            continue;

        struct pair pair = pair_with(reader, prior);
        if (rank_of(reader, &pair) > rank_of(reader, best))
            *best = pair;
        reader->subject->prior.unpaired = !best->fit;
    }
}

bool reader_take_mrg(struct reader *reader, const struct hl7_segment *mrg)
{
    struct prior_facts *prior = &reader->subject->prior;
    struct pair pair = {0};

    find_pair(reader, hl7_field(mrg, 1), &pair, pair_with_pid_3);
    if (!pair.fit)
        find_pair(reader, hl7_field(mrg, 4), &pair, pair_with_pid_2);
    if (pair.fit) {
        prior->id = pair.prior;
        prior->successor = pair.successor;
    }
    return (!pair.fit || (is_usable(reader, prior->id) && is_usable(reader, prior->successor))) &&
           reader_read_number(reader, hl7_field(mrg, 3), &prior->account) &&
           reader_read_number(reader, hl7_field(mrg, 5), &prior->visit);
}

static struct text first_stated(struct text first, struct text second)
{
    return first.length ? first : second;
}

static struct text qualified(struct reader *reader, struct text number, struct text by)
{
    struct buffer joined = {0};

    buffer_add(&joined, number);
    buffer_add_string(&joined, "/");
    buffer_add(&joined, by);
    number = arena_copy(reader->arena, utf8_head(buffer_text(&joined), LONGEST_IDENTIFIER));
    buffer_free(&joined);
    return number;
}

void reader_tell_placeholders_apart(struct reader *reader)
{
    struct person_facts *person = &reader->subject->person;
    struct prior_facts *prior = &reader->subject->prior;
    const struct visit_facts *visit = &reader->subject->visit;
    struct text own = first_stated(visit->number, visit->account);
    struct text former = first_stated(
        prior->visit, first_stated(visit->number, first_stated(prior->account, visit->account)));

    /* A change of visit number need not repeat the patient's in MRG-1. */
    if (person->is_placeholder && !prior->id.number.length && prior->visit.length)
        prior->id = prior->successor = person->id;
    if (prior->id.number.length && is_anonymous(prior->id))
        prior->id.number = former.length ? qualified(reader, prior->id.number, former) : NO_TEXT;
    if (!person->is_placeholder)
        return;
    /* ADT moves a patient from bed to bed, so only results can go by one. */
    if (!own.length && reader->facts->event < EVENT_ADMIT && !hl7_is_null(visit->location_echo))
        own = visit->location_echo;
    if (own.length)
        person->id.number = qualified(reader, person->id.number, own);
    if (prior->successor.number.length && is_anonymous(prior->successor))
        prior->successor = person->id;
}
