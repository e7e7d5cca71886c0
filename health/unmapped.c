#include "health/unmapped.h"

#include "base/hash.h"
#include "scoring/feed_check/patient_text.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

/* This bounds the work for one message. A later message brings the codes that were passed over. */
enum { MOST_NEW_IN_MESSAGE = 50 };
enum { SHORTEST_RECORD_NUMBER = 4 };

static const struct health_column columns[] = {
    {"code", "Code", CELL_NAME},
    {"system", "System", CELL_NAME},
    {"values", "Values", CELL_COUNT, "unmapped_values_total", "Values under an unmapped code."},
    {"first_seen", "First seen", CELL_TIME},
    {"last_seen", "Last seen", CELL_TIME},
    {0},
};

static const struct health_layout layout = {
    "unmapped", "Unmapped codes", columns,
    "Since the last start or reload. Most are tests that no score needs. One that began when "
    "another stopped is probably its replacement: 'acuity inspect' drafts the mapping.",
    "None since the last start or reload."};

static bool looks_like_code(struct text text)
{
    for (size_t i = 0; i < text.length; i++) {
        if (!text.at[i] || !(isalnum((unsigned char)text.at[i]) || strchr("-._:/#", text.at[i])))
            return false;
    }
    return text.length <= LONGEST_SHOWN_CODE;
}

static bool looks_like_record_number(const struct unmapped_code *code)
{
    size_t digits = 0;

    for (size_t i = 0; i < code->code.length; i++)
        digits += isdigit((unsigned char)code->code.at[i]) != 0;
    return !code->system.length && digits == code->code.length && digits >= SHORTEST_RECORD_NUMBER;
}

static bool is_plainly_a_code(const struct unmapped_code *code, const struct hl7_message *message)
{
    return looks_like_code(code->code) && looks_like_code(code->system) &&
           !looks_like_record_number(code) && !repeats_patient_text(code->code, message) &&
           !repeats_patient_text(code->system, message);
}

static void show(struct unmapped_count *item, const struct unmapped_code *code)
{
    if (code->code.length > LONGEST_SHOWN_CODE || code->system.length > LONGEST_SHOWN_CODE)
        return;
    item->shown = true;
    snprintf(item->code, sizeof item->code, "%.*s", TEXT_ARGS(code->code));
    snprintf(item->system, sizeof item->system, "%.*s", TEXT_ARGS(code->system));
}

/* True once enough different patients have had the code. */
static bool add_patient(struct unmapped_count *item, const struct engine_output *output)
{
    if (!output->mentions.count || item->patient_count == PATIENTS_TO_SHOW)
        return false;
    for (size_t i = 0; i < item->patient_count; i++) {
        if (item->patient_keys[i] == output->mentions.items[0].patient_key)
            return false;
    }
    item->patient_keys[item->patient_count++] = output->mentions.items[0].patient_key;
    return item->patient_count == PATIENTS_TO_SHOW;
}

static size_t make_room(struct unmapped_codes *codes)
{
    size_t stalest = 0;

    if (codes->count < MOST_UNMAPPED_CODES)
        return codes->count++;
    for (size_t i = 1; i < codes->count; i++) {
        if (codes->items[i].last_message < codes->items[stalest].last_message)
            stalest = i;
    }
    return stalest;
}

void unmapped_see(struct unmapped_codes *codes, const struct engine_output *output, int64_t now)
{
    int added = 0;

    codes->messages++;
    for (size_t i = 0; i < output->facts.unmapped.count; i++) {
        const struct unmapped_code *code = &output->facts.unmapped.items[i];
        uint64_t hash = hash_text(code->code, hash_text(code->system, 0));
        size_t place = 0;

        while (place < codes->count && codes->hashes[place] != hash)
            place++;
        if (place == codes->count) {
            if (++added > MOST_NEW_IN_MESSAGE)
                continue;
            place = make_room(codes);
            codes->hashes[place] = hash;
            codes->items[place] = (struct unmapped_count){.first_seen = now};
        }

        struct unmapped_count *item = &codes->items[place];

        if (!item->shown && (add_patient(item, output) ||
                             (!item->values && is_plainly_a_code(code, &output->facts.message))))
            show(item, code);
        item->values++;
        item->last_message = codes->messages;
        item->last_seen = now;
    }
}

static int most_values_first(const void *first, const void *second)
{
    const struct unmapped_count *a = first, *b = second;

    return a->values != b->values ? (a->values < b->values ? 1 : -1) : strcmp(a->code, b->code);
}

void health_add_unmapped(struct health *health, const struct unmapped_codes *codes)
{
    struct unmapped_count *sorted = arena_alloc(&health->arena, sizeof codes->items);
    uint64_t withheld = 0;

    memcpy(sorted, codes->items, codes->count * sizeof *sorted);
    qsort(sorted, codes->count, sizeof *sorted, most_values_first);
    health_add_table(health, &layout);
    for (const struct unmapped_count *item = sorted; item < sorted + codes->count; item++) {
        if (item->shown)
            HEALTH_ADD_ROW(health, WORDS(item->code), WORDS(item->system), NUMBER(item->values),
                           time_cell(item->first_seen), time_cell(item->last_seen));
        else
            withheld += item->values;
    }
    if (withheld)
        HEALTH_ADD_ROW(health, WORDS("(withheld: may name a patient)"), WORDS(""), NUMBER(withheld),
                       NO_NUMBER, NO_NUMBER);
}
