#include "analysis/validate/feed/labels.h"

#include "base/memory.h"
#include "scoring/registry.h"

#include <stdlib.h>

static void count_match(struct labeller *labeller, const struct stay *stay)
{
    const struct visit_log *entry = feed_log_visit(labeller->course.log, stay->visit->record.key);
    uint32_t row = outcome_file_find(labeller->file, stay->visit->number);

    for (size_t i = 0; i < entry->versions.count && row != NOT_FOUND; i++) {
        if (entry->versions.items[i].score == labeller->score) {
            labeller->matches[row] = labeller->matches[row] ? 2 : 1;
            return;
        }
    }
}

/* Learns what must be known of the whole feed before any stay is judged. */
static void look_over(void *context, struct stay *stay)
{
    struct labeller *labeller = context;
    int64_t lag = follow_admission_lag(stay);

    labeller->course.admission_lag = GREATER(labeller->course.admission_lag, lag);
    if (labeller->file)
        count_match(labeller, stay);
}

bool labeller_begin(struct labeller *labeller, struct feed_log *log, struct engine *engine,
                    struct error *err)
{
    const struct outcome_file *file = labeller->file;

    labeller->course = (struct course){log, LESSER(feed_span_end(&log->span), labeller->until)};
    labeller->matches = xcalloc(file ? file->count : 0, 1);
    labeller->patients = file ? file->patients.count : 0;
    return registry_each_visit(engine, look_over, labeller, err);
}

void labeller_free(struct labeller *labeller)
{
    course_free(&labeller->course);
    free(labeller->matches);
}

void labeller_turn_to(struct labeller *labeller, const struct stay *stay)
{
    const struct outcome_file *file = labeller->file;

    if (stay->patient->record.key != labeller->patient_key) {
        labeller->patient_key = stay->patient->record.key;
        labeller->feed_patient = (uint32_t)labeller->patients++;
        course_load(&labeller->course, stay);
    }
    labeller->patient = labeller->feed_patient;
    labeller->row = file ? outcome_file_find(file, stay->visit->number) : NOT_FOUND;
    if (file && labeller->row == NOT_FOUND && stay->partner)
        labeller->row = outcome_file_find(file, stay->partner->number);
    if (file && labeller->row != NOT_FOUND && file->items[labeller->row].patient != NOT_FOUND)
        labeller->patient = file->items[labeller->row].patient;
}

static enum omit_reason why_not_in_file(const struct labeller *labeller)
{
    if (labeller->row == NOT_FOUND)
        return OMIT_NOT_IN_FILE;
    return labeller->matches[labeller->row] > 1 ? OMIT_AMBIGUOUS : OMIT_NONE;
}

/* The feed's own event still bounds a version, since what follows it is no longer a prediction. */
static void time_by_file(struct follow_up *follow_up, int64_t event, int64_t time, int64_t horizon)
{
    follow_up->happened = event <= time + horizon;
    follow_up->occurred = LESSER(follow_up->occurred, event - 1);
    follow_up->closed = LESSER(follow_up->closed, event);
    if (event == NO_TIME)
        follow_up->omission = OMIT_NO_EVENT_TIME;
    else if (event <= time)
        follow_up->omission = OMIT_AFTER_EVENT;
}

struct follow_up labeller_follow(const struct labeller *labeller, follower follow,
                                 const struct stay *stay, int64_t time, int64_t horizon)
{
    struct follow_up follow_up = follow(&labeller->course, stay, time, horizon);

    if (!labeller->file || follow_up.omission == OMIT_OTHER_COHORT ||
        follow_up.omission == OMIT_IN_INTENSIVE_CARE)
        return follow_up;
    bool died_first = follow_up.omission == OMIT_DIED_FIRST;

    follow_up.omission = why_not_in_file(labeller);
    if (follow_up.omission)
        return follow_up;
    const struct known_outcome *known = &labeller->file->items[labeller->row];

    follow_up.happened = known->happened;
    if (died_first && !known->happened)
        follow_up.omission = OMIT_DIED_FIRST;
    /* The other horizons run from a discharge, and their files are taken at their word. */
    if (known->happened && labeller->file->has_times && follow == follow_deterioration)
        time_by_file(&follow_up, known->time, time, horizon);
    return follow_up;
}

bool labeller_spell(const struct labeller *labeller, const struct stay *stay, int64_t time,
                    struct spell *spell)
{
    const struct outcome_file *file = labeller->file;

    if (time > labeller->course.feed_end || !course_spell(&labeller->course, stay, time, spell))
        return false;
    spell->patient = labeller->patient;
    if (file) {
        if (!file->has_times || why_not_in_file(labeller))
            return false;
        const struct known_outcome *known = &file->items[labeller->row];

        spell->event = known->happened ? known->time : END_OF_TIME;
        if (spell->event <= time)
            return false;
        spell->end = LESSER(spell->end, spell->event);
    }
    if (spell->event > labeller->until)
        spell->event = END_OF_TIME;
    return true;
}
