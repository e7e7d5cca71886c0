#include "analysis/survey/guess.h"

#include "analysis/survey/label.h"
#include "base/embed.h"
#include "base/log.h"
#include "base/memory.h"
#include "parsers/csv/csv.h"
#include "parsers/scan.h"
#include "scoring/scores/score.h"

#include <stdlib.h>

EMBED_FILE(built_in_guesses, "conf/guesses.csv")

static const double GOOD_FIT = 0.5, CLOSE_FIT = 0.9;

/* The table starts with three rows that are for no one measure. The first lists words that deny,
 * end or doubt what a name says, and holds for values and orders too. The second rules out any OBX.
 * The third lists words that leave the name of a vital sign meaning that sign. */
enum { CLUE_NEGATIONS, CLUE_ANY_OBSERVATION, CLUE_PLAIN_WORDS, FIRST_MEASURE_CLUE };

/* Each is a list of phrases, with bars between them. One that starts with = must be a whole name.
 */
struct clue {
    const struct measure *measure;
    struct text names, unless;
    struct text signs; /* in a unit or a value */
};

struct guesser {
    struct mapping *trial; /* has a code for each measure, which is its name */
    struct mapping *claimed;
    bool wants_diastolic; /* most sites have no chart that reads it */
    struct arena scratch, kept;
    struct buffer message, words;
    struct {
        struct clue *items;
        size_t count, capacity;
    } clues;
};

const struct measure *guess_measure_named(const struct guesser *guesser, const char *name)
{
    return vocabulary_measure(&guesser->trial->vocabulary, text_of(name));
}

static bool load_clues(struct guesser *guesser, struct error *err)
{
    enum { MEASURE, NAMES, UNLESS, SIGNS };
    static const struct csv_column columns[] = {{"measure"}, {"names"}, {"unless"}, {"signs"}, {0}};
    struct csv *csv = csv_open_text("guesses.csv", built_in_guesses(), columns, err);
    struct arena *kept = &guesser->kept;

    while (csv && csv_next(csv)) {
        struct clue clue = {
            vocabulary_measure(&guesser->trial->vocabulary, csv_text(csv, MEASURE)),
            arena_copy(kept, csv_text(csv, NAMES)),
            arena_copy(kept, csv_text(csv, UNLESS)),
            arena_copy(kept, csv_text(csv, SIGNS)),
        };

        if (!clue.measure && guesser->clues.count >= FIRST_MEASURE_CLUE)
            csv_fail(csv, MEASURE, "is not a measure");
        ARENA_APPEND(kept, &guesser->clues, clue);
    }
    return csv && csv_close(csv, err);
}

struct guesser *guesser_new(const struct scoring_config *config)
{
    struct guesser *guesser = xcalloc(1, sizeof *guesser);
    struct error err;

    guesser->trial = mapping_new(config->zone);
    guesser->claimed = mapping_new(config->zone);
    for (size_t i = 0; i < config->score_count; i++)
        guesser->wants_diastolic |= score_is_triggered_by(config->scores[i], CONCEPT_DIASTOLIC_BP);

    bool ready = load_clues(guesser, &err);
    for (size_t i = 0; ready && i < guesser->trial->vocabulary.measure_count; i++) {
        const char *name = guesser->trial->vocabulary.measures[i].name;

        ready = mapping_add_observation(guesser->trial,
                                        &(struct observation_rule){name, NULL, name}, &err);
    }
    if (!ready) {
        log_error("%s", err.text);
        abort();
    }
    return guesser;
}

void guesser_free(struct guesser *guesser)
{
    mapping_free(guesser->trial);
    mapping_free(guesser->claimed);
    arena_free(&guesser->scratch);
    arena_free(&guesser->kept);
    buffer_free(&guesser->message);
    buffer_free(&guesser->words);
    free(guesser);
}

bool guess_claim(struct guesser *guesser, const struct code_match *match)
{
    struct error err;

    return strlen(match->code.at) == match->code.length &&
           strlen(match->system.at) == match->system.length &&
           mapping_add_observation(
               guesser->claimed,
               &(struct observation_rule){match->code.at, match->system.at, "ignore"}, &err);
}

static struct concept_value read_sample(struct guesser *guesser, const struct measure *measure,
                                        struct text sample, const char *added_unit)
{
    struct facts facts;
    struct error err;

    guesser->message.length = 0;
    arena_reset(&guesser->scratch);
    buffer_printf(&guesser->message, "MSH|^~\\&|||||200001010000||ORU\rPID|||1\rOBX|||%s||%.*s%s",
                  measure->name, TEXT_ARGS(sample), added_unit);
    if (mapping_read(guesser->trial, buffer_text(&guesser->message), FIRST_OCCURRENCE,
                     &guesser->scratch, &facts, &err) != MAPPING_READ ||
        !facts.subjects.items[0].observations.count)
        return (struct concept_value){measure->concept, REJECTED_UNOBTAINABLE};
    return facts.subjects.items[0].observations.items[0].values[0];
}

struct concept_value guess_read(struct guesser *guesser, const struct measure *measure,
                                struct text sample)
{
    return read_sample(guesser, measure, sample, "");
}

const char *guess_meaning(const struct guesser *guesser, const struct measure *measure,
                          struct text value)
{
    /* A meaning that reassures is taken only from words that can say nothing else. */
    static const struct {
        enum concept concept;
        const char *words, *meaning;
    } hints[] = {
        {CONCEPT_CONSCIOUSNESS, "coma|comatose", "U"},
        {CONCEPT_CONSCIOUSNESS, "pain|painful|pressure|stupor|stuporous|obtunded", "P"},
        {CONCEPT_CONSCIOUSNESS, "voice|verbal|drowsy|lethargic|somnolent", "V"},
        {CONCEPT_CONSCIOUSNESS, "muddled|confused|confusion|disoriented|disorientated", "C"},
        {CONCEPT_CONSCIOUSNESS,
         "=awake|=alert|=conscious|=wide awake|=fully awake|=fully alert|=fully conscious|"
         "=awake alert|=alert awake|=awake and alert|=alert and awake|=conscious and alert|"
         "=alert and oriented|=alert and orientated",
         "A"},
        {CONCEPT_ON_OXYGEN, "cannula|mask|venturi|flow|ventilator|vent|hood|tent|collar|prongs",
         "yes"},
        {CONCEPT_ARRIVAL_MODE, "ambulance|paramedic|ems|999|911", "ambulance"},
        {CONCEPT_ARRIVAL_MODE, "walk|car|self|own|private|foot|wheelchair", "other"},
        {CONCEPT_REFERRAL_SOURCE, "gp|general practitioner|general practice|family doctor", "gp"},
    };
    struct buffer words = {0};
    const char *meaning = NULL;

    for (struct text rest = sample_part(value, SAMPLE_VALUE); rest.length;)
        label_add_words(&words, text_split(&rest, '^'));
    for (size_t i = 0; i < COUNT_OF(hints) && !meaning; i++) {
        if (hints[i].concept == measure->concept &&
            words_have_any(buffer_text(&words), text_of(hints[i].words)))
            meaning = hints[i].meaning;
    }
    if (words_have_any(buffer_text(&words), TEXT("no|non|less|semi|?")) ||
        words_have_any(buffer_text(&words), guesser->clues.items[CLUE_NEGATIONS].unless))
        meaning = NULL;
    buffer_free(&words);
    return meaning;
}

/* The share of the samples that read as the measure, of those that say anything. With a unit, only
 * the samples that have none are tried, in that unit. 1 if there are no such samples. */
static double share_read(struct guesser *guesser, const struct measure *measure,
                         const struct tally *samples, const char *unit)
{
    uint64_t tried = 0;
    uint64_t read = 0;

    for (size_t i = 0; i < samples->count; i++) {
        struct text sample = samples->items[i]->key;

        if (unit && sample.at[sample.length - 1] != '|')
            continue;

        enum rejection rejection =
            read_sample(guesser, measure, sample, unit ? unit : "").rejection;
        if (rejection == REJECTED_UNOBTAINABLE)
            continue;
        tried += samples->items[i]->count;
        if (!rejection || rejection == REJECTED_NO_UNIT || guess_meaning(guesser, measure, sample))
            read += samples->items[i]->count;
    }
    return tried ? (double)read / (double)tried : 1;
}

const char *guess_unit(struct guesser *guesser, const struct measure *measure,
                       const struct tally *samples)
{
    const char *found = NULL;
    size_t unitless = 0;

    for (size_t i = 0; i < samples->count; i++)
        unitless += samples->items[i]->key.at[samples->items[i]->key.length - 1] == '|';
    for (size_t i = 0; unitless && i < measure->usual_unit_count; i++) {
        const char *unit = measure->usual_units[i]->name;

        if (share_read(guesser, measure, samples, unit) < CLOSE_FIT)
            continue;
        if (found)
            return NULL;
        found = unit;
    }
    return found;
}

/* Also gives the words of its commonest samples. Both last until the next call. */
static struct label label_of(struct guesser *guesser, const struct surveyed_code *code,
                             struct text *samples)
{
    struct buffer *words = &guesser->words;

    words->length = 0;
    label_add_words(words, code->name.length ? code->name : code->match.code);

    size_t name_length = words->length;
    label_add_words(words, code->match.code);

    size_t label_length = words->length;
    for (size_t i = 0; i < LESSER(code->samples.count, (size_t)5); i++)
        label_add_words(words, code->samples.items[i]->key);
    *samples = text_skip(buffer_text(words), label_length);
    return (struct label){text_head(buffer_text(words), label_length),
                          text_head(buffer_text(words), name_length)};
}

static bool is_ruled_out(const struct guesser *guesser, size_t clue, struct label label)
{
    return label_has_any(label, guesser->clues.items[clue].unless);
}

/* Initials, numbers and signs are too common in names to go by. */
static bool is_telling_word(struct text word)
{
    for (size_t i = 0; i < word.length; i++) {
        if (!char_is_letter(word.at[i]))
            return false;
    }
    return word.length > 2;
}

/* No list can hold every word that makes a name mean something else, as in "Notify if pulse above".
 * So the name of a bedside observation must have only known words, in one of its spellings. */
static bool has_strange_word(const struct guesser *guesser, const struct clue *clue,
                             struct text name)
{
    enum concept concept = clue->measure->concept;
    bool strange = concept_is_vital_sign(concept) || concept == CONCEPT_TRIAGE_CATEGORY;

    while (strange && name.length) {
        strange = false;
        for (struct text spelling = text_split(&name, '|'); spelling.length;) {
            struct text word = text_split(&spelling, ' ');

            strange |= is_telling_word(word) && !phrases_have_word(clue->names, word) &&
                       !phrases_have_word(guesser->clues.items[CLUE_PLAIN_WORDS].names, word);
        }
    }
    return strange;
}

/* The first clue that fits by name; else the first by its signs; else the first by name at all. */
struct guess guess_code(struct guesser *guesser, const struct surveyed_code *code)
{
    struct guess by_signs = {0};
    struct guess misfit = {0};
    struct text samples;
    struct label label = label_of(guesser, code, &samples);

    if (is_ruled_out(guesser, CLUE_NEGATIONS, label) ||
        is_ruled_out(guesser, CLUE_ANY_OBSERVATION, label))
        return misfit;
    for (size_t i = FIRST_MEASURE_CLUE; i < guesser->clues.count; i++) {
        const struct clue *clue = &guesser->clues.items[i];
        struct guess guess = {clue->measure, label_has_any(label, clue->names)};

        if ((!guess.by_name && !words_have_any(samples, clue->signs)) ||
            is_ruled_out(guesser, i, label) ||
            (clue->measure->concept == CONCEPT_DIASTOLIC_BP && !guesser->wants_diastolic))
            continue;
        guess.has_strange_word = has_strange_word(guesser, clue, label.name);
        guess.fit = share_read(guesser, clue->measure, &code->samples, NULL);
        if (guess.by_name && guess.fit >= GOOD_FIT)
            return guess;
        if (guess.by_name && !misfit.measure)
            misfit = guess;
        if (!guess.by_name && guess.fit >= CLOSE_FIT && !by_signs.measure)
            by_signs = guess;
    }
    return by_signs.measure ? by_signs : misfit;
}

const struct measure *guess_order(struct guesser *guesser, const struct surveyed_code *code)
{
    struct text samples;
    struct label label = label_of(guesser, code, &samples);

    /* An order has no answer, so one that asks a question sets nothing. */
    if (is_ruled_out(guesser, CLUE_NEGATIONS, label) || label_has_any(label, TEXT("?")))
        return NULL;
    for (size_t i = FIRST_MEASURE_CLUE; i < guesser->clues.count; i++) {
        const struct clue *clue = &guesser->clues.items[i];
        enum concept concept = clue->measure->concept;

        if ((concept == CONCEPT_SPO2_SCALE || concept == CONCEPT_END_OF_LIFE) &&
            label_has_any(label, clue->names) && !is_ruled_out(guesser, i, label))
            return clue->measure;
    }
    return NULL;
}

const char *guess_idleness(const struct surveyed_code *code, const struct measure *measure)
{
    enum concept concept = measure->concept;
    bool zero_is_idle = concept == CONCEPT_PULSE || concept == CONCEPT_RESP_RATE ||
                        concept == CONCEPT_SPO2 || concept == CONCEPT_SYSTOLIC_BP ||
                        concept == CONCEPT_TEMPERATURE;
    uint64_t idle = code->zeros + (concept == CONCEPT_TEMPERATURE ? code->cool_numbers : 0);

    if (!zero_is_idle || !idle || 2 * idle < code->numbers)
        return NULL;
    return 2 * code->zeros >= idle ? "it mostly reads zero, as an idle channel does"
                                   : "it mostly reads as a probe in the room or on the skin does";
}

const char *guess_doubt(const struct surveyed_code *code, struct guess guess)
{
    static const struct {
        enum concept concept;
        const char *doubt;
    } weighty[] = {
        {CONCEPT_SPO2_SCALE, "it would change the SpO2 scale, so ask a clinician"},
        {CONCEPT_END_OF_LIFE, "it would stop NEWS2, so ask a clinician"},
        {CONCEPT_PREGNANT, "it would stop NEWS2, so ask a clinician"},
        {CONCEPT_DELIVERY_TIME, "it would change the chart, so check that it is the mother's"},
        {CONCEPT_AGE, "an age under 16 would stop NEWS2, so check whose it is, and its unit"},
    };
    const char *idleness = guess_idleness(code, guess.measure);

    for (size_t i = 0; i < COUNT_OF(weighty); i++) {
        if (weighty[i].concept == guess.measure->concept)
            return weighty[i].doubt;
    }
    if (idleness)
        return idleness;
    /* A skin temperature or a fetal pulse has the same unit as the patient's own. */
    if (!guess.by_name)
        return "guessed from its unit or values alone";
    if (guess.has_strange_word)
        return "its name says more, so it may be something else";
    if (guess.fit < GOOD_FIT)
        return "few of its values fit";
    if (guess.measure->concept == CONCEPT_ON_OXYGEN &&
        2 * code->bare_numbers_over_one > code->count)
        return "its values are numbers, and not air or oxygen";
    if (guess.measure->concept == CONCEPT_OXYGEN_FLOW && code->samples.count &&
        memchr(code->samples.items[0]->key.at, '%', code->samples.items[0]->key.length))
        return "a percentage could be the saturation or the oxygen given";
    return NULL;
}
