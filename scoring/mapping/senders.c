#include "scoring/mapping/senders.h"

#include "scoring/mapping/rules.h"

static int specificity(const struct site_sender *entry)
{
    return 2 * (entry->application.length > 0) + (entry->facility.length > 0);
}

/* The list is kept with the most specific entries first. */
static void insert(struct mapping *mapping, struct site_sender *entry)
{
    struct site_sender **place = &mapping->senders;

    while (*place && specificity(*place) >= specificity(entry))
        place = &(*place)->next;
    entry->next = *place;
    *place = entry;
}

bool mapping_add_sender(struct mapping *mapping, const struct sender_rule *rule, struct error *err)
{
    struct site_sender *entry = arena_alloc(&mapping->vocabulary.arena, sizeof *entry);

    *entry = (struct site_sender){
        .application = mapping_keep(mapping, rule->application),
        .facility = mapping_keep(mapping, rule->facility),
        .authority = mapping_keep(mapping, rule->authority),
        .kind = rule->kind,
    };
    if (strchr(entry->application.at, '^') || strchr(entry->facility.at, '^'))
        return FAIL(err, "give only the first component of MSH-3 or MSH-4, before any ^");
    if (entry->authority.length > LONGEST_IDENTIFIER)
        return FAIL(err, "the authority is longer than %d bytes", LONGEST_IDENTIFIER);
    for (const struct site_sender *other = mapping->senders; other; other = other->next) {
        if (text_equal_any_case(other->application, entry->application) &&
            text_equal_any_case(other->facility, entry->facility))
            return FAIL(err, "an earlier sender has the same application and facility");
    }
    entry->zone = rule->timezone ? timezone_open(rule->timezone, err) : NULL;
    if (rule->timezone && !entry->zone)
        return false;
    insert(mapping, entry);
    return true;
}

static bool admits(struct text wanted, struct text sent)
{
    return !wanted.length || text_equal_any_case(wanted, sent);
}

struct sender mapping_sender(const struct mapping *mapping, struct text application,
                             struct text facility)
{
    struct sender sender = {.authority = NO_TEXT};

    for (const struct site_sender *entry = mapping->senders; entry; entry = entry->next) {
        if (!admits(entry->application, application) || !admits(entry->facility, facility))
            continue;
        sender.is_listed = true;
        if (sender.kind == SENDER_UNSTATED)
            sender.kind = entry->kind;
        if (!sender.authority.length)
            sender.authority = entry->authority;
        if (!sender.zone)
            sender.zone = entry->zone;
    }
    return sender;
}
