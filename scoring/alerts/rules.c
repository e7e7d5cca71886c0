#include "scoring/alerts/rules.h"

enum { WORSE_BY_POINTS = 2 };

const char *const alert_kind_names[ALERT_KIND_COUNT] = {
    [ALERT_NONE] = "",         [ALERT_NEW] = "new",         [ALERT_WORSE] = "worse",
    [ALERT_REPEAT] = "repeat", [ALERT_OVERDUE] = "overdue", [ALERT_CLEARED] = "cleared",
};

/* Each of these alerts whatever the band is. */
static const uint64_t alerting_flags = FLAG_BIT(FLAG_WOULD_ESCALATE) |
                                       FLAG_BIT(FLAG_OXYGEN_RISING) | FLAG_BIT(FLAG_UNRECORDABLE) |
                                       FLAG_BIT(FLAG_TRIGGER_UNREADABLE);

bool alert_band_is_reached(const struct alert_rules *rules, const struct finding *finding)
{
    return finding_has_figures(finding) &&
           (rules->from_rank ? finding->band.rank >= rules->from_rank : finding->band.escalates);
}

static bool speaks_for_news2(const struct alert_rules *rules, uint64_t flags)
{
    return rules->answers_for_news2 && flags & FLAG_BIT(FLAG_NEWS2_ESCALATES);
}

bool alert_flags_call(const struct alert_rules *rules, uint64_t flags)
{
    return flags & alerting_flags || speaks_for_news2(rules, flags);
}

bool alert_is_called_for(const struct alert_rules *rules, const struct finding *finding)
{
    return alert_band_is_reached(rules, finding) || alert_flags_call(rules, finding->flags);
}

/* A monitor alone cannot end an episode: somebody must have seen the patient since. Nor can it with
 * a lone temperature, while the other charted signs date from before the alert. */
static bool is_charted_since(const struct finding *finding, int64_t time, int64_t since)
{
    bool has_uncharted = false, has_later = false, has_earlier = false;

    for (size_t i = 0; i < finding->input_count; i++) {
        const struct input *input = &finding->inputs[i];

        if (input->uncharted)
            has_uncharted = true;
        else if (input->time > since)
            has_later = true;
        else if (concept_is_vital_sign(input->concept) && input->time != NO_TIME)
            has_earlier |= !(input->flags & FLAG_BIT(FLAG_CARRIED));
    }
    /* In the first case, the result that alerted has itself been corrected or withdrawn. */
    return time <= since || !has_uncharted || (has_later && !has_earlier);
}

/* A pregnancy or a birthday takes the patient off the chart, and says nothing of how they are. */
static bool ends_episode(const struct episode *episode, const struct finding *finding, int64_t time)
{
    if (finding->flags & FLAG_BIT(FLAG_NEWS2_ESCALATES))
        return false;
    if (!finding_has_figures(finding))
        return finding->status == STATUS_WITHDRAWN ? finding->reason != REASON_PREGNANT
                                                   : finding->reason == REASON_END_OF_LIFE;
    return finding->status == STATUS_COMPLETE && is_charted_since(finding, time, episode->set_time);
}

bool alert_is_worse(const struct episode *episode, const struct finding *finding)
{
    /* A notice has no figures, but the maternity chart escalates long before NEWS2 would. */
    if (!finding_has_figures(finding))
        return episode->flags & ~finding->flags & FLAG_BIT(FLAG_MATERNITY_ONLY) &&
               episode->flags & finding->flags & FLAG_BIT(FLAG_WOULD_ESCALATE);
    return finding->band.rank > episode->rank ||
           (finding->has_value && finding->value >= episode->value + WORSE_BY_POINTS);
}

static enum alert_kind kind_called_for(const struct alert_rules *rules,
                                       const struct episode *episode, const struct finding *finding,
                                       int64_t time, int64_t now)
{
    int64_t repeat_after = speaks_for_news2(rules, finding->flags)
                               ? LESSER(rules->repeat_after, DEFAULT_ALERT_RULES.repeat_after)
                               : rules->repeat_after;
    bool clock_went_back = now < episode->alerted_at - repeat_after;

    if (!episode->is_open || episode->is_away)
        return ALERT_NEW;
    if (alert_is_worse(episode, finding))
        return ALERT_WORSE;
    if (finding->flags & alerting_flags & ~episode->flags)
        return ALERT_NEW;
    if (time > episode->set_time && (now >= episode->alerted_at + repeat_after || clock_went_back))
        return ALERT_REPEAT;
    return ALERT_NONE;
}

enum alert_kind alert_decide(const struct alert_rules *rules, struct episode *episode,
                             const struct finding *finding, int64_t time, int64_t now)
{
    const uint64_t mild = FLAG_BIT(FLAG_MATERNITY_ONLY);

    if (finding->status == STATUS_COMPLETE || finding->status == STATUS_NOT_SCORED)
        episode->flags &= finding->flags | mild;
    if (!alert_is_called_for(rules, finding)) {
        if (!episode->is_open || !ends_episode(episode, finding, time))
            return ALERT_NONE;
        *episode = (struct episode){0};
        return ALERT_CLEARED;
    }

    enum alert_kind kind = kind_called_for(rules, episode, finding, time, now);
    if (kind != ALERT_NONE)
        *episode = (struct episode){true, finding->band.rank, finding->value,
                                    episode->flags | (finding->flags & alerting_flags), now};
    episode->flags = (episode->flags & ~mild) | (finding->flags & mild);
    episode->set_time = time;
    return kind;
}

int finding_urgency(const struct finding *finding)
{
    enum { PLACES = 1000 };
    const char *mark = finding->band.alert;
    /* A doubled letter is HL7's mark of a critical result. */
    int level = mark[0] && mark[1] ? 3 : mark[0] == 'H' ? 2 : finding_escalates(finding);
    int figure = finding->has_value ? finding->value : (int)(finding->probability * 100);

    return (level * PLACES + (finding->band.escalates ? finding->band.rank : 0)) * PLACES +
           LESSER(GREATER(figure, 0), PLACES - 1);
}

int alert_urgency(const struct result *alert)
{
    if (alert->alert.kind == ALERT_CLEARED)
        return 0;
    return 2 * finding_urgency(&alert->finding) + (alert->alert.kind == ALERT_OVERDUE ? 1 : 2);
}
