/* diagnoses.c - DG1. */
#include "parsers/decimal.h"
#include "parsers/scan.h"
#include "scoring/mapping/reader.h"

enum { LONGEST_DIAGNOSIS = 16, LOWEST_RANK = 99 };

/* Its letters and digits, in capitals. */
static struct text compact(struct arena *arena, struct text text)
{
    char *letters = arena_alloc(arena, LONGEST_DIAGNOSIS);
    size_t length = 0;

    for (size_t i = 0; i < text.length && length < LONGEST_DIAGNOSIS; i++) {
        if (char_is_letter(text.at[i]) || char_is_digit(text.at[i]))
            letters[length++] = char_upper(text.at[i]);
    }
    return (struct text){letters, length};
}

/* With no system named, the code's shape decides. ICD-9's V and E codes look like ICD-10, but of
 * E codes only ICD-9's have three digits before the dot. */
static enum code_system system_by_shape(struct text sent)
{
    bool lettered = char_is_letter(sent.at[0]);
    struct text rest = text_skip(sent, lettered);
    size_t digits = scan_digits(&rest).length;

    if (!lettered)
        return digits >= 3 && digits <= 5 ? CODES_ICD9 : CODES_OTHER;
    if (char_upper(sent.at[0]) == 'E' && digits == 3 && scan_char(&rest, '.'))
        return CODES_ICD9;
    return digits ? CODES_ICD10 : CODES_OTHER;
}

/* Table 0396 has I9, I9C, I9CDX, I10, I10C and others, and senders add ICD-10-CM and the like. */
static enum code_system system_named(struct text name)
{
    if (text_starts_with(name, TEXT("I9")) || text_starts_with(name, TEXT("ICD9")))
        return CODES_ICD9;
    if (text_starts_with(name, TEXT("I10")) || text_starts_with(name, TEXT("ICD10")))
        return CODES_ICD10;
    return CODES_OTHER;
}

static struct diagnosis read_triplet(struct reader *reader, struct text code, struct text system)
{
    code = hl7_text(reader->message, code);

    struct diagnosis diagnosis = {compact(reader->arena, code), CODES_OTHER, 0};
    struct text name = compact(reader->arena, system);
    if (diagnosis.code.length)
        diagnosis.system =
            name.length && !text_is(name, "ICD") ? system_named(name) : system_by_shape(code);
    return diagnosis;
}

void reader_take_dg1(struct reader *reader, const struct hl7_segment *dg1)
{
    struct text parts[6];
    struct decimal rank;

    reader->subject->states_diagnoses = true;
    hl7_components(reader->message, hl7_field(dg1, 3), parts, COUNT_OF(parts));

    struct diagnosis diagnosis =
        read_triplet(reader, parts[0], parts[2].length ? parts[2] : hl7_field(dg1, 2));
    if (diagnosis.system == CODES_OTHER && parts[3].length) {
        struct diagnosis alternate = read_triplet(reader, parts[3], parts[5]);

        if (alternate.system != CODES_OTHER || !diagnosis.code.length)
            diagnosis = alternate;
    }
    diagnosis.id =
        reader_hash(reader->message, hl7_component(reader->message, hl7_field(dg1, 20), 1));
    diagnosis.deleted = text_is_any_case(hl7_field(dg1, 21), "D");
    if (diagnosis.deleted && !reader->updates_diagnoses)
        return;
    if (!diagnosis.code.length && !(diagnosis.deleted && diagnosis.id))
        return;
    if (decimal_parse(hl7_component(reader->message, hl7_field(dg1, 15), 1), &rank) &&
        rank.millionths > 0)
        diagnosis.rank = (int)LESSER(rank.millionths / MILLIONTHS, LOWEST_RANK);
    ARENA_APPEND(reader->arena, &reader->subject->diagnoses, diagnosis);
}

static size_t sort_place(const struct diagnosis *diagnosis)
{
    return diagnosis->rank ? (size_t)diagnosis->rank - 1 : LOWEST_RANK;
}

/* A counting sort, which keeps the message's order within a rank. The unranked come last. */
void reader_sort_diagnoses(struct reader *reader)
{
    struct diagnosis *items = reader->subject->diagnoses.items;
    size_t count = reader->subject->diagnoses.count;

    if (count < 2)
        return;

    struct diagnosis *sorted = arena_alloc(reader->arena, count * sizeof *sorted);
    uint32_t starts[LOWEST_RANK + 2] = {0};
    for (size_t i = 0; i < count; i++)
        starts[sort_place(&items[i]) + 1]++;
    for (size_t place = 1; place <= LOWEST_RANK; place++)
        starts[place] += starts[place - 1];
    for (size_t i = 0; i < count; i++)
        sorted[starts[sort_place(&items[i])]++] = items[i];
    memcpy(items, sorted, count * sizeof *items);
}
