/* What a chart reads, as the engine needs to know it, and how charts share a site's patients. */
#include "scoring/charts/chart_score.h"
#include "scoring/charts/oxygen_given.h"
#include "scoring/charts/oxygen_trend.h"
#include "scoring/charts/points.h"
#include "scoring/charts/population.h"

struct chart *chart_copy(struct arena *arena, const struct chart *chart)
{
    return memcpy(arena_alloc(arena, sizeof *chart), chart, sizeof *chart);
}

struct parameter *chart_parameter(struct chart *chart, enum concept concept)
{
    for (size_t i = 0; i < chart->parameter_count; i++) {
        if (chart->parameters[i].concept == concept)
            return &chart->parameters[i];
    }
    return NULL;
}

bool chart_reads(const struct chart *chart, enum concept concept, bool by_family)
{
    enum concept family = by_family ? concept_family(concept) : concept;

    for (size_t i = 0; i < chart->parameter_count; i++) {
        const struct parameter *parameter = &chart->parameters[i];

        if (parameter->concept == concept || parameter->concept == family)
            return true;
        for (size_t k = 0; k < parameter->alternative_count; k++) {
            if (parameter->alternatives[k].concept == concept)
                return true;
        }
    }
    for (size_t i = 0; i < chart->trigger_count; i++) {
        enum concept own = chart->triggers[i].parameter.concept;

        if (own == concept || own == family)
            return true;
    }
    return false;
}

struct sources {
    struct arena *arena;
    struct source *items;
    size_t count, capacity;
};

static void add_source(struct sources *sources, struct source source)
{
    ARENA_APPEND(sources->arena, sources, source);
}

static void add_input_sources(struct sources *sources, const struct chart *chart,
                              const struct parameter *parameter)
{
    enum concept concept = parameter->concept;
    struct family family =
        concept_family(concept) == concept ? family_of(concept) : (struct family){1, {concept}};
    bool is_oxygen = concept == CONCEPT_ON_OXYGEN;
    /* A device holds through later readings that name none, and one concern through another's. */
    bool is_replaced = !(is_oxygen && parameter->alternative_count) && concept != CONCEPT_CONCERN;
    int64_t back = GREATER(parameter->window, is_oxygen ? chart->oxygen_carried : 0);

    if (is_oxygen && parameter->alternative_count)
        back = DEVICE_HOLDS;
    for (size_t i = 0; i < family.count; i++)
        add_source(sources, (struct source){family.members[i], back, .triggers = true,
                                            .needed = i == 0 && parameter->role == EARNS_POINTS,
                                            .is_replaced = is_replaced});
}

static void add_population_sources(struct sources *sources, const struct chart *chart)
{
    bool is_for_pregnancy = chart->pregnant == MUST_BE;

    add_source(sources,
               (struct source){CONCEPT_AGE, ANY_TIME, ANY_TIME, .is_replaced = true,
                               .qualifies = chart->ages.most < OLDEST_AGE || is_for_pregnancy});
    for (size_t i = 0; i < chart->age_hint_count; i++)
        add_source(sources, (struct source){chart->age_hints[i], ANY_TIME, .is_replaced = true,
                                            .qualifies = true});
    add_source(sources, (struct source){CONCEPT_PREGNANT, ANY_TIME, .triggers = chart->pregnant,
                                        .is_replaced = true, .qualifies = is_for_pregnancy});
    if (chart->pregnant || chart->minds_birth)
        add_source(sources, (struct source){CONCEPT_DELIVERY_TIME, ANY_TIME, ANY_TIME,
                                            .is_replaced = true, .qualifies = is_for_pregnancy});
    if (chart->pregnant) {
        add_source(sources, (struct source){CONCEPT_PREGNANT, LONGEST_PREGNANCY,
                                            .across_visits = true, .qualifies = is_for_pregnancy});
        add_source(sources,
                   (struct source){CONCEPT_DELIVERY_TIME, LONGEST_PREGNANCY + chart->postnatal,
                                   .across_visits = true, .qualifies = is_for_pregnancy});
    }
    add_source(sources, (struct source){CONCEPT_END_OF_LIFE, ANY_TIME,
                                        .triggers = chart->end_of_life, .is_replaced = true});
    add_source(sources, (struct source){CONCEPT_END_OF_LIFE, 0, RESUMES_WITHIN});
}

static const struct band *band_at(const struct score *score, size_t index)
{
    return index < chart_of(score)->band_count ? &chart_of(score)->bands[index].band : NULL;
}

static bool interval_after(const struct score *score, const struct finding *finding, int64_t time,
                           struct interval *interval)
{
    const struct chart_band *band = chart_band_of(chart_of(score), finding);

    /* An incomplete result is in this band at least. */
    if (!band && finding->status == STATUS_INCOMPLETE && finding->value > 0)
        band = chart_band_by_points(chart_of(score), finding);
    if (!band || band->overdue_after < 0)
        return false;
    interval->from = finding_oldest_charted(finding, time);
    interval->due = interval->from + band->overdue_after;
    return true;
}

static bool sets_intervals(const struct chart *chart)
{
    for (size_t i = 0; i < chart->band_count; i++) {
        if (chart->bands[i].overdue_after >= 0)
            return true;
    }
    return false;
}

void chart_finish(struct arena *arena, struct chart *chart)
{
    const struct family oxygen = family_of(CONCEPT_ON_OXYGEN);
    struct sources sources = {arena};

    for (size_t i = 0; i < chart->parameter_count; i++) {
        const struct parameter *parameter = &chart->parameters[i];

        add_input_sources(&sources, chart, parameter);
        for (size_t k = 0;
             k < parameter->alternative_count && parameter->concept != CONCEPT_ON_OXYGEN; k++)
            add_input_sources(&sources, chart, &parameter->alternatives[k]);
    }
    for (size_t i = 0; i < chart->trigger_count; i++)
        add_input_sources(&sources, chart, &chart->triggers[i].parameter);
    for (size_t i = 0; i < oxygen.count && chart->watches_oxygen; i++)
        add_source(&sources,
                   (struct source){oxygen.members[i], OXYGEN_RISE_SPAN + OXYGEN_RISE_STANDS,
                                   .charted_only = true});
    for (size_t i = 0; i < chart->setting_count; i++)
        add_source(&sources,
                   (struct source){chart->settings[i].concept, ANY_TIME, .is_replaced = true});
    add_population_sources(&sources, chart);

    struct score *score = &chart->score;
    score->sources = sources.items;
    score->source_count = sources.count;
    score->looks_across_visits = chart->pregnant;
    score->outcome = OUTCOME_DETERIORATION;
    score->horizon = DAY;
    score->cadence = EACH_SET;
    score->is_chart = true;
    score->is_for_pregnancy = chart->pregnant == MUST_BE;
    score->evaluate = chart_evaluate;
    score->may_apply =
        chart->ages.most < OLDEST_AGE || chart->pregnant == MUST_BE ? chart_may_apply : NULL;
    score->minds_person = chart_minds_person;
    score->band_at = band_at;
    score->interval = sets_intervals(chart) ? interval_after : NULL;
    score->exclusion = chart_exclusion;
}

void charts_share_patients(struct arena *arena, struct scoring_config *config)
{
    int64_t adult_from = chart_of(config->scores[SCORE_PEWS])->ages.most + 1;
    const struct score **others = arena_alloc(arena, MOST_SCORES * sizeof(struct score *));
    size_t other_count = 0;
    int64_t postnatal = 0;

    others[other_count++] = config->scores[SCORE_PEWS];
    for (size_t i = 0; i < config->score_count; i++) {
        if (!config->scores[i]->is_for_pregnancy)
            continue;
        others[other_count++] = config->scores[i];
        postnatal = GREATER(postnatal, chart_of(config->scores[i])->postnatal);
    }
    for (size_t i = 0; i < config->score_count; i++) {
        if (!config->scores[i]->is_chart || chart_of(config->scores[i])->pregnant != MUST_NOT_BE)
            continue;

        struct chart *chart = chart_copy(arena, chart_of(config->scores[i]));
        chart->postnatal = postnatal;
        if (i == SCORE_NEWS2) {
            chart->ages.least = adult_from;
            chart->score.other_charts = (struct other_charts){others, other_count};
        }
        chart_finish(arena, chart);
        config->scores[i] = &chart->score;
    }
}
