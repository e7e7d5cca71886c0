#include "scoring/mapping/words.h"

#include "scoring/mapping/phrase.h"
#include "scoring/mapping/quantity.h"

enum { MOST_WORDS_A_PHRASE = 5, UNSAID = -1 };

#define AIR_FIO2 (21 * MILLIONTHS)

/* What a text has said so far. */
struct statement {
    const struct value_context *context;
    struct phrase phrase;
    size_t next;
    int64_t value, flow, fio2; /* or UNSAID */
    bool unknown;              /* "not recorded" */
    bool failed, excused;      /* "unrecordable"; "refused" */
    bool loose_number;         /* one with no unit, beside an oxygen device */
    unsigned flags;            /* those of its words */
    enum rejection rejection;
};

static bool takes_yes_no(const struct measure *measure)
{
    return measure->form == FORM_YES_NO ||
           (measure_is_oxygen(measure) && measure->concept != CONCEPT_FIO2);
}

static const struct word *find_word(const struct statement *said, size_t count)
{
    const struct measure *measure = said->context->measure;
    const struct lexicon *words = &said->context->vocabulary->words;
    struct text key = phrase_words(&said->phrase, said->next, count);
    const struct word *word =
        lexicon_get(words, measure_is_oxygen(measure) ? CONCEPT_ON_OXYGEN : measure->concept, key);

    if (!word)
        word = lexicon_get(words, WORDS_ANY, key);
    return word && (!word->alone || count == said->phrase.count) ? word : NULL;
}

/* Takes the longest known phrase that comes next, if there is one. */
static const struct word *take_word(struct statement *said)
{
    size_t left = said->phrase.count - said->next;

    for (size_t count = LESSER(left, (size_t)MOST_WORDS_A_PHRASE); count; count--) {
        const struct word *word = find_word(said, count);

        if (word) {
            said->next += count;
            said->flags |= word->flags;
            return word;
        }
    }
    return NULL;
}

static void say(struct statement *said, int64_t *part, int64_t value)
{
    if (*part != UNSAID && *part != value)
        said->rejection = REJECTED_UNREADABLE;
    *part = value;
}

static void say_amount(struct statement *said, const struct measure *measure, struct decimal number,
                       const struct unit *unit)
{
    struct concept_value amount = quantity_convert(measure, number, unit);
    bool is_flow = measure->concept == CONCEPT_OXYGEN_FLOW;

    if (amount.rejection) {
        said->rejection = amount.rejection;
        return;
    }
    say(said, is_flow ? &said->flow : &said->fio2, amount.value);
    /* A machine or a mask can give 21% or less, so a concentration is weighed last. */
    if (is_flow || amount.value > AIR_FIO2)
        say(said, &said->value, amount.value > 0);
}

/* Two numbers with nothing between them that could give the first a meaning of its own. */
enum pairing { UNPAIRED, PAIR_RANGE, PAIR_FRACTION, PAIR_DOUBTFUL };

static bool number_at(const struct statement *said, size_t place, struct decimal *number)
{
    return place < said->phrase.count &&
           decimal_parse(phrase_words(&said->phrase, place, 1), number);
}

/* Low flows are given in halves, quarters and so on, down to sixty-fourths of a litre. */
static bool is_usual_fraction(struct decimal above, struct decimal below)
{
    int64_t parts = below.millionths / MILLIONTHS;

    return !above.has_fraction && !below.has_fraction && parts <= 64 && !(parts & (parts - 1)) &&
           above.millionths < below.millionths && above.millionths / MILLIONTHS % 2 == 1;
}

/* Takes the "/2" of "1/2". Other fractions are left, since "3/4" may mean 3 or 4. */
static bool take_denominator(struct statement *said, size_t place, struct decimal above,
                             int64_t *fraction)
{
    struct decimal below;

    if (above.millionths != MILLIONTHS || !number_at(said, place, &below) ||
        said->phrase.joints[place] != '/' || !is_usual_fraction(above, below))
        return false;
    *fraction = MILLIONTHS / (below.millionths / MILLIONTHS);
    said->next = place + 1;
    return true;
}

static bool is_range_word(const struct statement *said, size_t place)
{
    static const char *const words[] = {"to", "or", "–", "—", "~"};

    for (size_t i = 0; place < said->phrase.count && i < COUNT_OF(words); i++) {
        if (text_is(phrase_words(&said->phrase, place, 1), words[i]))
            return true;
    }
    return false;
}

/* Takes the rest of "1/2", "1 1/2" or "2-4", and leaves the amount in *number. The upper end of a
 * range counts, so that no need for oxygen is understated. */
static enum pairing take_second_number(struct statement *said, struct decimal *number)
{
    bool has_word = is_range_word(said, said->next);
    size_t place = said->next + has_word;
    struct decimal first = *number, second;
    int64_t fraction = 0;

    if (!number_at(said, place, &second) || first.millionths < 0 || second.millionths < 0)
        return UNPAIRED;

    int joint = has_word ? '-' : said->phrase.joints[place];
    if (!has_word && take_denominator(said, place, first, &fraction)) {
        *number = (struct decimal){fraction, true};
        return PAIR_FRACTION;
    }
    if (joint == ' ' && !first.has_fraction && first.millionths < AIR_FIO2 &&
        take_denominator(said, place + 1, second, &fraction)) {
        *number = (struct decimal){first.millionths + fraction, true};
        return PAIR_FRACTION;
    }

    bool is_range = first.millionths < second.millionths &&
                    (joint == '-' || (joint == '/' && !is_usual_fraction(first, second)));
    /* "Venturi 28 4L" and "CPAP 5 2L" give a setting, and then an amount. */
    if (!is_range && (first.millionths > AIR_FIO2 || said->flags & READING_SUPPORT))
        return UNPAIRED;
    said->next = place + 1;
    number->millionths = GREATER(first.millionths, second.millionths);
    number->has_fraction = second.has_fraction;
    return is_range ? PAIR_RANGE : PAIR_DOUBTFUL;
}

/* A flow or a concentration, by the word that comes next, else by OBX-6 or the code if the number
 * came first. NULL if there is nothing to go by. */
static const struct measure *take_oxygen_unit(struct statement *said, bool is_first,
                                              const struct unit **unit)
{
    const struct value_context *context = said->context;
    const struct measure *flow = context->vocabulary->oxygen_flow;
    const struct measure *fio2 = context->vocabulary->fio2;
    size_t after = said->next;
    const struct word *word = take_word(said);

    if (word && (word->kind == WORD_LITRES || word->kind == WORD_PERCENT))
        return word->kind == WORD_LITRES ? flow : fio2;
    said->next = after;
    if (!is_first)
        return NULL;
    if ((*unit = quantity_sent_unit(context, flow)))
        return flow;
    if ((*unit = quantity_sent_unit(context, fio2)))
        return fio2;
    return context->measure == flow || context->measure == fio2 ? context->measure : NULL;
}

static void say_oxygen_number(struct statement *said, struct decimal number)
{
    bool is_first = said->next == 1;
    enum pairing pairing = take_second_number(said, &number);
    const struct unit *unit = NULL;
    const struct measure *measure = take_oxygen_unit(said, is_first, &unit);
    bool is_sure = pairing == UNPAIRED || pairing == PAIR_RANGE;

    if (!measure && number.millionths > 0)
        said->loose_number = true;
    else if (!measure || (!is_sure && measure->concept != CONCEPT_OXYGEN_FLOW))
        said->rejection = REJECTED_UNREADABLE;
    else if (pairing == PAIR_DOUBTFUL && number.millionths > 0)
        say(said, &said->value, 1); /* some oxygen is flowing, and how much is not known */
    else
        say_amount(said, measure, number, unit);
}

static void say_number(struct statement *said, struct decimal number)
{
    const struct measure *measure = said->context->measure;
    int64_t whole = number.millionths / MILLIONTHS;

    if (measure_is_oxygen(measure))
        say_oxygen_number(said, number);
    else if (measure->form != FORM_CATEGORY || number.millionths % MILLIONTHS)
        said->rejection = REJECTED_UNREADABLE;
    else if (whole < GREATER(measure->least, 0) || whole > measure->most)
        said->rejection = REJECTED_IMPLAUSIBLE;
    else
        say(said, &said->value, whole);
}

/* Returns false unless the word says that there is no value. */
static bool say_unknown(struct statement *said, const struct word *word)
{
    bool unknown =
        word->kind == WORD_UNKNOWN || word->kind == WORD_FAILED || word->kind == WORD_EXCUSED;

    said->unknown |= unknown;
    said->failed |= word->kind == WORD_FAILED;
    said->excused |= word->kind == WORD_EXCUSED;
    return unknown;
}

static void say_next(struct statement *said)
{
    const struct word *word = take_word(said);
    struct decimal number;

    if (word && word->kind == WORD_VALUE)
        say(said, &said->value, word->value);
    else if (word && (say_unknown(said, word) || word->kind == WORD_FILLER))
        return;
    else if (!word && decimal_parse(phrase_words(&said->phrase, said->next++, 1), &number))
        say_number(said, number);
    else
        said->rejection = REJECTED_UNREADABLE;
}

/* A whole text of "yes", "N", "1" or the like. Returns UNSAID for any other. */
static int64_t yes_or_no(const struct statement *said)
{
    const struct value_context *context = said->context;
    const struct measure *measure = context->measure;
    struct text key = phrase_words(&said->phrase, 0, said->phrase.count);
    const struct word *word = lexicon_get(&context->vocabulary->words, WORDS_YES_NO, key);
    struct decimal number;

    if (word && !(measure->form == FORM_DEVICE && text_is(key, "n")))
        return measure->form == FORM_AIR ? !word->value : word->value;
    if (!decimal_parse(key, &number) ||
        (measure_is_oxygen(measure) &&
         (quantity_sent_unit(context, context->vocabulary->oxygen_flow) ||
          quantity_sent_unit(context, context->vocabulary->fio2))))
        return UNSAID;
    /* Under "on air?", 0 might be "no" or no litres. Under "on oxygen?", 2 is litres or points. */
    if (measure->form == FORM_AIR)
        return number.millionths == MILLIONTHS ? 0 : UNSAID;
    if (measure->form == FORM_OXYGEN && number.millionths == 2 * MILLIONTHS)
        return 1;
    return number.millionths == 0 || number.millionths == MILLIONTHS ? number.millionths > 0
                                                                     : UNSAID;
}

static struct sent_value oxygen_value(const struct statement *said)
{
    struct sent_value value = value_of(CONCEPT_ON_OXYGEN, said->value);
    int64_t flow = said->value ? said->flow : 0;

    if (flow != UNSAID)
        value.values[value.count++] =
            (struct concept_value){CONCEPT_OXYGEN_FLOW, NOT_REJECTED, flow};
    if (said->fio2 != UNSAID)
        value.values[value.count++] =
            (struct concept_value){CONCEPT_FIO2, NOT_REJECTED, said->fio2};
    return value;
}

/* The signs that cannot be got from a patient who is shocked or barely breathing. */
static bool can_be_unrecordable(enum concept concept)
{
    return concept == CONCEPT_SYSTOLIC_BP || concept == CONCEPT_SPO2 || concept == CONCEPT_PULSE ||
           concept == CONCEPT_RESP_RATE;
}

/* A concentration of 21% is air, unless a machine gives it. A lower one needs some device. */
static void weigh_concentration(struct statement *said)
{
    if (said->fio2 == UNSAID || said->fio2 > AIR_FIO2 || said->flags & READING_SUPPORT)
        return;
    if (concept_is_plausible(CONCEPT_FIO2, said->fio2, -1))
        say(said, &said->value, 0);
    else if (!(said->flags & READING_NAMES_DEVICE))
        said->rejection = REJECTED_IMPLAUSIBLE;
}

static struct sent_value outcome(const struct statement *said)
{
    const struct measure *measure = said->context->measure;

    if (said->unknown) {
        struct sent_value value = value_rejected(measure->concept, REJECTED_UNOBTAINABLE);

        if (said->failed && !said->excused && can_be_unrecordable(measure->concept))
            value.flags = READING_UNRECORDABLE;
        return value;
    }
    if (said->rejection)
        return value_rejected(measure->concept, said->rejection);
    if (said->value == UNSAID || (said->loose_number && !said->value))
        return value_rejected(measure->concept, REJECTED_UNREADABLE);
    return measure_is_oxygen(measure) ? oxygen_value(said)
                                      : value_of(measure->concept, said->value);
}

static struct sent_value conclude(struct statement *said)
{
    weigh_concentration(said);

    struct sent_value value = outcome(said);
    value.flags |= said->flags & (value_is_usable(&value) ? ~0U : READING_OMISSION);
    return value;
}

static bool begin(struct statement *said, const struct value_context *context, struct text text)
{
    said->context = context;
    said->next = 0;
    said->value = said->flow = said->fio2 = UNSAID;
    said->unknown = said->failed = said->excused = said->loose_number = false;
    said->flags = 0;
    said->rejection = NOT_REJECTED;
    return phrase_split(&said->phrase, text);
}

struct sent_value words_read(const struct value_context *context, struct text text)
{
    struct statement said;

    if (begin(&said, context, text) && takes_yes_no(context->measure))
        said.value = yes_or_no(&said);
    if (said.value != UNSAID)
        return conclude(&said);
    /* "BP unrecordable, cold and clammy" must be found among words that are not known. */
    while (said.next < said.phrase.count &&
           (!said.rejection || can_be_unrecordable(context->measure->concept)))
        say_next(&said);
    return conclude(&said);
}

bool words_are_filler(const struct value_context *context, struct text text)
{
    struct statement said;

    if (!begin(&said, context, text))
        return false;
    while (said.next < said.phrase.count) {
        const struct word *word = take_word(&said);

        if (!word || word->kind != WORD_FILLER)
            return false;
    }
    return true;
}

struct sent_value value_mentioned(const struct value_context *context, struct text text)
{
    struct statement said;

    if (!begin(&said, context, text_head(text, LONGEST_PHRASE)))
        return (struct sent_value){0};
    while (said.next < said.phrase.count) {
        const struct word *word = take_word(&said);

        if (!word)
            said.next++;
        else if (word->kind == WORD_VALUE)
            say(&said, &said.value, word->value);
        else
            say_unknown(&said, word);
    }
    return said.value == UNSAID && !said.unknown ? (struct sent_value){0} : conclude(&said);
}
