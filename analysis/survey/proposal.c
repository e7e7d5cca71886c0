#include "analysis/survey/proposal.h"

#include "analysis/survey/guess.h"
#include "analysis/survey/quote.h"
#include "parsers/scan.h"

#include <inttypes.h>

struct proposal {
    const struct survey *survey;
    struct guesser *guesser;
    struct buffer observations, fields;
    size_t observation_count, field_count;
};

/* What `values` would list a sample under: its code, else its words. Empty if it has escapes. */
static struct text value_key(struct text sample)
{
    struct text value = text_split(&sample, '|');
    struct text key = text_trim(text_split(&value, '^'));

    if (!key.length)
        key = text_trim(text_split(&value, '^'));
    return key.length && !memchr(key.at, '\\', key.length) && can_be_quoted(key) ? key : NO_TEXT;
}

static bool is_listed_earlier(const struct tally *samples, size_t index)
{
    for (size_t i = 0; i < index; i++) {
        if (text_equal_any_case(value_key(samples->items[i]->key),
                                value_key(samples->items[index]->key)))
            return true;
    }
    return false;
}

/* The samples that the built-in words cannot read: as `values` where a meaning suggests itself,
 * and otherwise as a list for a comment. */
struct unread {
    struct buffer values, unknown;
};

static struct unread find_unread(struct proposal *proposal, const struct measure *measure,
                                 const struct tally *samples)
{
    enum { LONGEST_COMMENT = 60 };
    struct unread unread = {0};

    for (size_t i = 0; i < samples->count; i++) {
        struct text sample = samples->items[i]->key;
        struct text key = value_key(sample);

        if (!key.length || is_listed_earlier(samples, i) ||
            guess_read(proposal->guesser, measure, sample).rejection != REJECTED_UNREADABLE)
            continue;

        const char *meaning = guess_meaning(proposal->guesser, measure, sample);
        struct buffer *out = meaning ? &unread.values : &unread.unknown;
        if (!meaning && out->length > LONGEST_COMMENT)
            continue;
        buffer_add_string(out, out->length ? ", " : "");
        add_quoted(out, key);
        if (meaning)
            buffer_printf(out, ": \"%s\"", meaning);
    }
    return unread;
}

static void unread_free(struct unread *unread)
{
    buffer_free(&unread->values);
    buffer_free(&unread->unknown);
}

static void add_code(struct buffer *out, const struct surveyed_code *code, bool live,
                     const char *concept)
{
    buffer_add_string(out, live ? "    - {code: " : "    # - {code: ");
    add_quoted(out, code->match.code);
    if (code->match.system.length) {
        buffer_add_string(out, ", system: ");
        add_quoted(out, code->match.system);
    }
    buffer_printf(out, ", concept: %s", concept);
}

static void end_code(struct buffer *out, const struct surveyed_code *code, const char *doubt)
{
    buffer_add_string(out, "}  # ");
    add_quoted(out, code->name.length ? code->name : code->match.code);
    buffer_printf(out, ", %" PRIu64 " seen", code->count);
    if (doubt)
        buffer_printf(out, "; %s", doubt);
}

static void add_rule(struct proposal *proposal, const struct surveyed_code *code,
                     struct guess guess, const char *unit, struct unread *unread)
{
    struct buffer *out = &proposal->observations;
    const char *doubt = guess_doubt(code, guess);
    bool live = !doubt && guess_claim(proposal->guesser, &code->match);

    proposal->observation_count += live;
    add_code(out, code, live, guess.measure->name);
    if (unit)
        buffer_printf(out, ", unit: \"%s\"", unit);
    if (unread->values.length)
        buffer_printf(out, ", values: {%s}", buffer_string(&unread->values));
    end_code(out, code, doubt);
    if (unread->unknown.length)
        buffer_printf(out, "; not understood: %s", buffer_string(&unread->unknown));
}

/* A built-in code is read whatever it carries, unless the site says otherwise. */
static void propose_ignoring(struct proposal *proposal, const struct surveyed_code *code,
                             const char *doubt)
{
    add_code(&proposal->observations, code, false, "ignore");
    end_code(&proposal->observations, code, doubt);
    buffer_printf(&proposal->observations, "; it is now read as %s\n", code->match.measure->name);
}

static bool needs_unit(struct proposal *proposal, const struct measure *measure,
                       const struct tally *samples)
{
    for (size_t i = 0; i < samples->count; i++) {
        if (guess_read(proposal->guesser, measure, samples->items[i]->key).rejection ==
            REJECTED_NO_UNIT)
            return true;
    }
    return false;
}

/* A built-in code gets a rule only if one would make more of its values readable. */
static void propose_code(struct proposal *proposal, const struct surveyed_code *code)
{
    struct guess guess = {code->match.measure, true, 1};
    bool built_in = guess.measure;

    if (code->match.site || code->match.look_alike || !code->match.code.length)
        return;
    if (!built_in)
        guess = guess_code(proposal->guesser, code);
    if (!guess.measure)
        return;

    const char *idleness = guess_idleness(code, guess.measure);
    if (built_in && idleness) {
        propose_ignoring(proposal, code, idleness);
        return;
    }

    const struct tally *samples =
        built_in ? &code->rejected_samples[REJECTED_UNREADABLE] : &code->samples;
    struct unread unread = find_unread(proposal, guess.measure, samples);
    const char *unit = guess_unit(proposal->guesser, guess.measure, &code->samples);
    if (!built_in || unread.values.length || code->outcomes[REJECTED_NO_UNIT]) {
        add_rule(proposal, code, guess, unit, &unread);
        if (!unit && needs_unit(proposal, guess.measure, &code->samples))
            buffer_printf(&proposal->observations, "; no unit is sent, so add `unit`: %s or %s?",
                          guess.measure->usual_units[0]->name, guess.measure->usual_units[1]->name);
        buffer_add_char(&proposal->observations, '\n');
    }
    unread_free(&unread);
}

static void propose_order(struct proposal *proposal, const struct surveyed_code *code)
{
    struct guess guess = {code->match.site ? NULL : guess_order(proposal->guesser, code), true, 1};

    if (!guess.measure)
        return;
    add_rule(proposal, code, guess, NULL, &(struct unread){0});
    buffer_add_string(&proposal->observations, "; an order\n");
}

/* Any field of small numbers reads as triage categories, and "other" could be anything. So a field
 * must name a category, or an ambulance, in words. */
static bool is_telling(struct proposal *proposal, const struct measure *measure, struct text value)
{
    const char *last = memrchr(value.at, '^', value.length);
    struct text words = last ? text_skip(value, (size_t)(last - value.at) + 1) : value;
    struct concept_value read = guess_read(proposal->guesser, measure, words);

    if (text_is(text_of(guess_meaning(proposal->guesser, measure, words)), "ambulance"))
        return true;
    return words.length > 2 && char_is_letter(words.at[0]) && !read.rejection && read.value > 0;
}

static bool field_fits(struct proposal *proposal, const struct measure *measure,
                       const struct tally *values)
{
    uint64_t all = values->overflow;
    uint64_t read = 0;
    bool worded = false;

    for (size_t i = 0; i < values->count; i++) {
        struct text value = values->items[i]->key;
        enum rejection rejection = guess_read(proposal->guesser, measure, value).rejection;
        bool known = !rejection || guess_meaning(proposal->guesser, measure, value);

        all += values->items[i]->count;
        read += known || rejection == REJECTED_UNOBTAINABLE ? values->items[i]->count : 0;
        worded |= is_telling(proposal, measure, value);
    }
    return worded && (double)read >= 0.8 * (double)all;
}

static void add_field_rule(struct proposal *proposal, const struct measure *measure,
                           struct text from, struct buffer *values, const char *ending)
{
    buffer_printf(&proposal->fields, "    %s: {from: ", measure->name);
    add_quoted(&proposal->fields, from);
    if (values->length)
        buffer_printf(&proposal->fields, ", values: {%s}", buffer_string(values));
    buffer_printf(&proposal->fields, "%s\n", ending);
    proposal->field_count++;
}

static bool is_mappable_field(struct text name)
{
    return text_is(name, "PV1-14") || text_is(name, "PV2-38") ||
           (name.at[0] == 'Z' && strspn(name.at, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789") == 3);
}

static bool propose_referral(struct proposal *proposal, const struct measure *measure,
                             const struct tally_row *field)
{
    const struct tally *samples = field->detail;
    struct buffer values = {0};

    for (size_t i = 0; i < samples->count; i++) {
        struct text key = value_key(samples->items[i]->key);

        if (key.length && guess_meaning(proposal->guesser, measure, samples->items[i]->key) &&
            !is_listed_earlier(samples, i)) {
            buffer_add_string(&values, values.length ? ", " : "");
            add_quoted(&values, key);
            buffer_add_string(&values, ": gp");
        }
    }

    bool found = values.length;
    if (found)
        add_field_rule(proposal, measure, field->key, &values, ", default: other}");
    buffer_free(&values);
    return found;
}

static bool propose_field(struct proposal *proposal, const struct measure *measure,
                          const struct tally_row *field)
{
    if (measure->concept == CONCEPT_REFERRAL_SOURCE)
        return propose_referral(proposal, measure, field);
    if (!field_fits(proposal, measure, field->detail))
        return false;

    struct unread unread = find_unread(proposal, measure, field->detail);
    if (unread.values.length || !text_is(field->key, "PV2-38"))
        add_field_rule(proposal, measure, field->key, &unread.values, "}");
    unread_free(&unread);
    return true;
}

/* From the first field that fits, unless the site has a rule of its own. */
static void propose_fields(struct proposal *proposal, const char *name)
{
    const struct measure *measure = guess_measure_named(proposal->guesser, name);
    const struct tally *fields = &proposal->survey->fields;

    if (proposal->survey->config->mapping->site_concepts[measure->concept])
        return;
    for (size_t i = 0; i < fields->count; i++) {
        if (is_mappable_field(fields->items[i]->key) &&
            propose_field(proposal, measure, fields->items[i]))
            return;
    }
}

void proposal_add(struct buffer *out, const struct survey *survey)
{
    struct proposal proposal = {survey, guesser_new(survey->config)};

    for (size_t i = 0; i < survey->codes.count; i++)
        propose_code(&proposal, surveyed_code_at(&survey->codes, i));
    for (size_t i = 0; i < survey->orders.count; i++)
        propose_order(&proposal, surveyed_code_at(&survey->orders, i));
    propose_fields(&proposal, "triage_category");
    propose_fields(&proposal, "arrival_mode");
    propose_fields(&proposal, "referral_source");

    buffer_add_string(out, "mapping:\n  observations:");
    if (!proposal.observation_count)
        buffer_printf(out, " []%s",
                      proposal.observations.length ? "  # delete [] to use a line below" : "");
    buffer_add_char(out, '\n');
    buffer_add(out, buffer_text(&proposal.observations));
    if (proposal.field_count)
        buffer_printf(out, "  fields:\n%s", buffer_string(&proposal.fields));
    sender_draft_add(out, &survey->senders, survey->config);
    buffer_free(&proposal.observations);
    buffer_free(&proposal.fields);
    guesser_free(proposal.guesser);
}
