#include "analysis/validate/feed/feed_rows.h"

#include "analysis/validate/feed/left_out.h"
#include "parsers/csv/csv_writer.h"

#include <stdlib.h>

static void write_header(struct csv_writer *writer, const struct feed_groups *groups,
                         const char *columns)
{
    if (writer->out->length)
        return;
    for (struct text rest = TEXT("score,patient,authority,visit"); rest.length;)
        csv_write_text(writer, text_split(&rest, ','));
    for (size_t i = 0; i < groups->dimensions; i++)
        csv_write_string(writer, feed_groups_name(groups, i));
    for (struct text rest = text_of(columns); rest.length;)
        csv_write_text(writer, text_split(&rest, ','));
    csv_end_row(writer);
}

static void start_row(struct csv_writer *writer, const struct feed_target *target, uint32_t stay,
                      uint32_t membership)
{
    const struct stay_names *names = &target->all->stays.items[stay];
    const struct feed_groups *groups = &target->all->groups;

    csv_write_string(writer, target->target->name);
    csv_write_text(writer, names->patient);
    csv_write_text(writer, names->authority);
    csv_write_text(writer, names->visit);
    for (size_t i = 0; i < groups->dimensions; i++)
        csv_write_text(writer, groups->labels[i].items[feed_groups_label(groups, membership, i)]);
}

static void write_time(struct csv_writer *writer, int64_t time)
{
    csv_write_text(writer, NO_TEXT);
    if (time != NO_TIME && time != END_OF_TIME)
        calendar_add_iso(writer->out, time);
}

static void write_integer_if(struct csv_writer *writer, bool is_known, int64_t number)
{
    if (is_known)
        csv_write_integer(writer, number);
    else
        csv_write_text(writer, NO_TEXT);
}

static void write_results(struct csv_writer *writer, const struct feed_target *target,
                          const struct feed_case_list *cases)
{
    bool has_risk = target_model(target->target, target->log->config);

    for (const struct feed_case *item = cases->items; item != cases->items + cases->count; item++) {
        start_row(writer, target, item->stay, item->membership);
        write_time(writer, item->time);
        write_integer_if(writer, item->points != NO_POINTS, item->points);
        csv_write_number(writer, has_risk ? item->prediction.value : NAN);
        csv_write_integer(writer, item->complete);
        csv_write_integer(writer, item->escalates);
        write_integer_if(writer, !item->omission, item->prediction.outcome);
        csv_write_string(writer, item->omission ? left_out_key(item->omission) : "");
        csv_end_row(writer);
    }
}

void feed_rows_add_results(struct buffer *out, const struct feed_target *target)
{
    struct csv_writer writer = {out};

    write_header(&writer, &target->all->groups,
                 "time,points,probability,complete,escalates,outcome,left_out");
    if (target->cases->counted.count)
        write_results(&writer, target, &target->cases->counted);
    if (target->cases->left_out.count)
        write_results(&writer, target, &target->cases->left_out);
}

static void write_spells(struct csv_writer *writer, const struct feed_target *target, size_t cutoff)
{
    const struct target_cases *cases = target->cases;
    struct spell_tally *tallies = feed_target_tally(target, cutoff);

    for (size_t i = 0; i < cases->watch.spells.count; i++) {
        const struct spell *spell = &cases->watch.spells.items[i].spell;
        const struct spell_tally *tally = &tallies[i];
        bool caught = tally_is_caught(tally);

        if (!tally->sets && !tally->is_episode && tally->days == 0)
            continue;
        start_row(writer, target, cases->places.items[i].stay, cases->places.items[i].membership);
        csv_write_string(writer, target->chosen.plan.threshold_names[cutoff]);
        write_time(writer, spell->start);
        csv_write_number(writer, tally->days);
        csv_write_integer(writer, (int64_t)tally->sets);
        csv_write_integer(writer, (int64_t)tally->alerts);
        write_time(writer, tally->is_episode ? spell->event : NO_TIME);
        write_integer_if(writer, tally->is_episode, caught);
        csv_write_number(writer, caught ? (double)(spell->event - tally->caught_at) / HOUR : NAN);
        csv_end_row(writer);
    }
    free(tallies);
}

void feed_rows_add_spells(struct buffer *out, const struct feed_target *target)
{
    struct csv_writer writer = {out};

    write_header(&writer, &target->all->groups,
                 "cutoff,start,days,results,alerts,event,caught,lead_hours");
    for (size_t i = 0; feed_target_has_episodes(target) && i < target->chosen.plan.threshold_count;
         i++)
        write_spells(&writer, target, i);
}
