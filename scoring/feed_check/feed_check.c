#include "scoring/feed_check/feed_check.h"

#include "base/memory.h"
#include "scoring/feed_check/parts.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

struct feed_check {
    enum feed_span span;
    struct sender_watch senders;
    struct score_watch scores;
    struct doubt_watch doubts;
};

struct feed_check *feed_check_new(enum feed_span span)
{
    struct feed_check *check = xcalloc(1, sizeof *check);

    check->span = span;
    return check;
}

void feed_check_start_afresh(struct feed_check *check)
{
    sender_watch_clear(&check->senders);
    score_watch_clear(&check->scores);
}

void feed_check_free(struct feed_check *check)
{
    feed_check_start_afresh(check);
    free(check);
}

static void count_vital_signs(struct sighting *sighting, const struct facts *facts)
{
    bool seen[CONCEPT_COUNT] = {0};

    for (size_t i = 0; i < facts->subjects.count; i++) {
        const struct subject *subject = &facts->subjects.items[i];

        for (size_t k = 0; k < subject->observations.count; k++) {
            const struct observation *observation = &subject->observations.items[k];
            enum concept concept = observation->values[0].concept;

            if (!concept_is_vital_sign(concept))
                continue;
            sighting->vital_signs += !seen[concept];
            sighting->charted |= !(observation->flags & (READING_DEVICE | READING_LABORATORY));
            seen[concept] = true;
        }
    }
}

void feed_check_see(struct feed_check *check, const struct scoring_config *config,
                    const struct engine_output *output, int64_t now)
{
    struct sighting sighting = {config, output, now, check->span};

    if (output->verdict != VERDICT_APPLIED && output->verdict != VERDICT_UNUSED)
        return;
    count_vital_signs(&sighting, &output->facts);
    score_watch_see(&check->scores, &sighting);
    if (output->is_job)
        return;
    sender_watch_see(&check->senders, &sighting);
    doubt_watch_see(&check->doubts, &sighting);
}

struct feed_problems feed_check_problems(const struct feed_check *check, int64_t now,
                                         struct arena *arena)
{
    struct judgement judgement = {check->span, now, arena};

    sender_watch_judge(&check->senders, &judgement);
    score_watch_judge(&check->scores, &judgement);
    doubt_watch_judge(&check->doubts, &judgement);
    return judgement.problems;
}

void feed_problems_add(struct feed_problems *problems, struct arena *arena, const char *name,
                       const char *format, ...)
{
    char words[1024];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(words, sizeof words, format, arguments);
    va_end(arguments);

    struct feed_problem problem = {name, arena_copy(arena, text_of(words)).at};

    ARENA_APPEND(arena, problems, problem);
}
