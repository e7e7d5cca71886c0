#include "health/arrivals.h"

#include "base/memory.h"
#include "base/pack.h"
#include "health/words.h"
#include "scoring/mapping/lexicon.h"
#include "store/folder.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    NAME_SIZE = 48,
    MISSED_TO_BE_STOPPED = 50,
    ADT_HASH = 0,
    FILE_VERSION = 1,
    LARGEST_FILE = MOST_WATCHED_CODES * 256,
};
static const int64_t RETIRED_SECONDS = 7 * DAY;

struct code_arrivals {
    char input[NAME_SIZE], code[NAME_SIZE];
    uint64_t messages, unusable;
    uint64_t first_message, last_message; /* on the count of all messages */
    int64_t last_seen;
};

static const struct health_column columns[] = {
    {"input", "Input", CELL_NAME},
    {"code", "Code", CELL_NAME},
    {"messages", "Messages", CELL_COUNT, "code_messages_total", "Messages that held the code."},
    {"unusable", "Unusable values", CELL_COUNT, "code_unusable_total",
     "Its values that were unreadable, implausible, unobtainable or in an unknown unit."},
    {"last_seen", "Last seen", CELL_TIME, "code_last_seen_timestamp_seconds", "When it last came."},
    {"stopped", "Stopped", CELL_YES_NO, "code_stopped",
     "Whether it has stopped coming while other messages carry on."},
    {0},
};

static const struct health_layout layout = {"codes", "Codes in use", columns,
                                            .if_empty = "None has arrived yet."};

static struct code_arrivals *find(struct arrivals *arrivals, uint32_t hash)
{
    for (size_t i = 0; i < arrivals->count; i++) {
        if (arrivals->hashes[i] == hash)
            return &arrivals->items[i];
    }
    return NULL;
}

/* NULL if the list is full. */
static struct code_arrivals *add(struct arrivals *arrivals, uint32_t hash, struct text input,
                                 struct text code)
{
    struct code_arrivals item = {.first_message = arrivals->messages};

    if (arrivals->count == MOST_WATCHED_CODES)
        return NULL;
    snprintf(item.input, sizeof item.input, "%.*s", TEXT_ARGS(input));
    snprintf(item.code, sizeof item.code, "%.*s", TEXT_ARGS(code));
    arrivals->hashes[arrivals->count] = hash;
    LIST_APPEND(arrivals, item);
    return &arrivals->items[arrivals->count - 1];
}

/* The hash says which of the segment's texts is the mapped code, so no other is ever shown. What
 * comes from a field, and not under a code, is known by its segment. */
static struct code_arrivals *add_observed(struct arrivals *arrivals,
                                          const struct hl7_message *message,
                                          const struct observation *observation)
{
    const struct hl7_segment *segment = observation->segment;
    struct text parts[6] = {0};

    hl7_components(message, hl7_field(segment, hl7_segment_is(segment, "OBX") ? 3 : 4), parts,
                   COUNT_OF(parts) - 1);
    for (size_t i = 0; i < COUNT_OF(parts) && arrivals->count < MOST_WATCHED_CODES; i++) {
        struct text code = text_trim(hl7_decode(message, text_head(parts[i], LONGEST_IDENTIFIER)));

        for (enum concept concept = 0; concept < CONCEPT_COUNT; concept ++) {
            if (concept_is_observed(concept) && lexicon_hash(concept, code) == observation->code)
                return add(arrivals, observation->code, text_of(concepts[concept].name),
                           code.length ? code : hl7_field(segment, 0));
        }
    }
    return NULL;
}

static void count(struct arrivals *arrivals, struct code_arrivals *item, bool unusable, int64_t now)
{
    if (!item)
        return;
    item->messages += item->last_message != arrivals->messages;
    item->unusable += unusable;
    item->last_message = arrivals->messages;
    item->last_seen = now;
}

void arrivals_see(struct arrivals *arrivals, const struct facts *facts, int64_t now)
{
    arrivals->messages++;
    /* Admissions often share a listener with observations, so a live feed does not vouch for them.
     */
    if (facts->event >= EVENT_ADMIT) {
        struct code_arrivals *item = find(arrivals, ADT_HASH);

        count(arrivals, item ? item : add(arrivals, ADT_HASH, TEXT("visits"), TEXT("ADT")), false,
              now);
    }
    for (size_t i = 0; i < facts->subjects.count; i++) {
        const struct subject *subject = &facts->subjects.items[i];

        for (size_t k = 0; k < subject->observations.count; k++) {
            const struct observation *observation = &subject->observations.items[k];
            struct code_arrivals *item = find(arrivals, observation->code);

            count(arrivals, item ? item : add_observed(arrivals, &facts->message, observation),
                  observation->values[0].rejection != NOT_REJECTED, now);
        }
    }
}

void arrivals_forget_retired(struct arrivals *arrivals, int64_t now, int64_t quiet_seconds)
{
    size_t kept = 0;

    for (size_t i = 0; i < arrivals->count; i++) {
        if (now - arrivals->items[i].last_seen > quiet_seconds + RETIRED_SECONDS)
            continue;
        arrivals->hashes[kept] = arrivals->hashes[i];
        arrivals->items[kept++] = arrivals->items[i];
    }
    arrivals->count = kept;
}

static void unpack_item(struct arrivals *arrivals, struct unpacker *in)
{
    uint32_t hash = unpack_hash(in);
    struct text input = unpack_text(in);
    struct text code = unpack_text(in);
    struct code_arrivals *item = add(arrivals, hash, input, code);

    item->messages = unpack_unsigned(in);
    item->unusable = unpack_unsigned(in);
    item->first_message = unpack_unsigned(in);
    item->last_message = unpack_unsigned(in);
    item->last_seen = (int64_t)(unpack_unsigned(in) % END_OF_TIME);
}

void arrivals_load(struct arrivals *arrivals, const char *path)
{
    FILE *file = fopen(path, "re");

    if (!file)
        return;

    char *bytes = xmalloc(LARGEST_FILE);
    struct unpacker in = {{bytes, fread(bytes, 1, LARGEST_FILE, file)}};
    bool known = unpack_unsigned(&in) == FILE_VERSION;

    arrivals->messages = unpack_unsigned(&in);
    for (uint32_t left = unpack_below(&in, MOST_WATCHED_CODES + 1); left; left--)
        unpack_item(arrivals, &in);
    if (in.damaged || !known)
        arrivals_free(arrivals);
    free(bytes);
    fclose(file);
}

void arrivals_save(const struct arrivals *arrivals, const char *path)
{
    struct error ignored;
    FILE *file = path_exists(path) || file_create(path, true, &ignored) ? fopen(path, "we") : NULL;
    struct buffer out = {0};

    if (!file)
        return;
    pack_unsigned(&out, FILE_VERSION);
    pack_unsigned(&out, arrivals->messages);
    pack_unsigned(&out, arrivals->count);
    for (size_t i = 0; i < arrivals->count; i++) {
        const struct code_arrivals *item = &arrivals->items[i];

        pack_hash(&out, arrivals->hashes[i]);
        pack_text(&out, text_of(item->input));
        pack_text(&out, text_of(item->code));
        pack_unsigned(&out, item->messages);
        pack_unsigned(&out, item->unusable);
        pack_unsigned(&out, item->first_message);
        pack_unsigned(&out, item->last_message);
        pack_unsigned(&out, (uint64_t)item->last_seen);
    }
    fwrite(out.bytes, 1, out.length, file);
    fclose(file);
    buffer_free(&out);
}

void arrivals_free(struct arrivals *arrivals)
{
    free(arrivals->items);
    *arrivals = (struct arrivals){0};
}

/* Counting messages as well as time spares a rare code, and every code while the feed is quiet. */
static bool has_stopped(const struct code_arrivals *item, uint64_t messages, int64_t quiet_since)
{
    double share = (double)item->messages / (double)(messages - item->first_message + 1);

    return item->last_seen <= quiet_since &&
           share * (double)(messages - item->last_message) >= MISSED_TO_BE_STOPPED;
}

void health_add_arrivals(struct health *health, const struct arrivals *arrivals,
                         int64_t quiet_seconds)
{
    health_add_table(health, &layout);
    for (size_t i = 0; i < arrivals->count; i++) {
        const struct code_arrivals *item = &arrivals->items[i];
        bool stopped = has_stopped(item, arrivals->messages, health->now - quiet_seconds);

        HEALTH_ADD_ROW(health, WORDS(item->input), WORDS(item->code), NUMBER(item->messages),
                       NUMBER(item->unusable), time_cell(item->last_seen), NUMBER(stopped));
        if (stopped)
            health_add_problem(health, HEALTH_WARNING, "CodeStopped",
                               "%s (%s) has not come for %s, though other messages have.",
                               item->code, item->input,
                               duration_words(health->now - item->last_seen).text);
    }
}
