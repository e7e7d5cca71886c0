/* sender_draft.c - the key `senders`, from what a survey found. */
#include "analysis/survey/quote.h"
#include "analysis/survey/senders.h"
#include "scoring/mapping/senders.h"

#include <inttypes.h>
#include <stdlib.h>

/* The lines of one entry, after those that name its sender. */
struct entry {
    struct buffer lines;
    bool can_be_live, is_live;
};

static struct buffer *start_line(struct entry *entry, bool is_sure, const char *key)
{
    bool live = is_sure && entry->can_be_live;

    entry->is_live |= live;
    buffer_printf(&entry->lines, "    %s%s: ", live ? "" : "# ", key);
    return &entry->lines;
}

static void draft_device(struct entry *entry, const struct sender_findings *findings)
{
    if (findings->device == DEVICE_UNMARKED)
        buffer_add_string(start_line(entry, true, "device"),
                          "true  # it reports on each patient every few minutes\n");
    if (findings->device == DEVICE_SPOT_CHECKS)
        buffer_add_string(start_line(entry, false, "device"),
                          "false  # it sends consciousness, so staff may confirm each set\n");
}

/* Two authorities can give one number to different people, so a stated one is never overruled. */
static void draft_authority(struct entry *entry, const struct sender_findings *findings)
{
    bool missing = findings->authority == AUTHORITY_MISSING;

    if (findings->authority == AUTHORITY_SOUND || !findings->likely_authority.length)
        return;

    struct buffer *out = start_line(
        entry, missing && findings->authority_is_plain && can_be_quoted(findings->likely_authority),
        "authority");
    add_quoted(out, findings->likely_authority);
    buffer_add_string(out, missing ? "  # it sends none" : "  # ADT never uses its own, ");
    if (!missing)
        add_quoted(out, findings->sent_authority);
    buffer_printf(out, "; ADT has %s of its numbers under this one\n",
                  findings->authority_is_plain ? "most" : "some");
}

/* An offset does not say which zone it is, nor when that changes its clocks. */
static void draft_timezone(struct entry *entry, const struct sender_findings *findings,
                           int site_offset)
{
    int64_t offset = site_offset + findings->zone_offset;

    if (!findings->zone_offset)
        return;

    struct buffer *out = start_line(entry, false, "timezone");
    /* The sign in these names is the reverse of the usual one. */
    if (offset % HOUR)
        buffer_add_string(out, "Area/City");
    else
        buffer_printf(out, offset ? "Etc/GMT%+" PRId64 : "UTC", -offset / HOUR);
    buffer_printf(out, "  # its times run %g h %s those of ADT; name its real zone\n",
                  (double)llabs(findings->zone_offset) / (double)HOUR,
                  findings->zone_offset > 0 ? "ahead of" : "behind");
}

/* A field that an entry leaves out matches anything, so it might take in another sender. */
static bool can_be_named_alone(const struct sender_survey *survey,
                               const struct surveyed_sender *sender)
{
    for (size_t i = 0; i < survey->senders.count; i++) {
        const struct surveyed_sender *other = survey->senders.items[i]->detail;

        if (other != sender && !sender->facility.length &&
            text_equal_any_case(other->application, sender->application))
            return false;
    }
    return sender->application.length && can_be_quoted(sender->application) &&
           can_be_quoted(sender->facility);
}

static void add_entry(struct buffer *out, const struct surveyed_sender *sender, struct entry *entry)
{
    buffer_printf(out, "  %s- application: ", entry->is_live ? "" : "# ");
    add_quoted(out, sender->application);
    if (sender->facility.length) {
        buffer_printf(out, "\n    %sfacility: ", entry->is_live ? "" : "# ");
        add_quoted(out, sender->facility);
    }
    buffer_printf(out, "\n%s", buffer_string(&entry->lines));
}

void sender_draft_add(struct buffer *out, const struct sender_survey *survey,
                      const struct scoring_config *config)
{
    struct buffer entries = {0};
    bool any_live = false;

    for (size_t i = 0; i < survey->senders.count; i++) {
        const struct surveyed_sender *sender = survey->senders.items[i]->detail;
        struct sender stated =
            mapping_sender(config->mapping, sender->application, sender->facility);
        struct sender_findings findings = sender_findings(survey, sender);
        struct entry entry = {.can_be_live = can_be_named_alone(survey, sender)};

        if (stated.kind == SENDER_UNSTATED)
            draft_device(&entry, &findings);
        if (!stated.authority.length)
            draft_authority(&entry, &findings);
        if (!stated.zone)
            draft_timezone(&entry, &findings, timezone_offset(config->zone, sender->last_sent));
        if (entry.lines.length)
            add_entry(&entries, sender, &entry);
        any_live |= entry.is_live;
        buffer_free(&entry.lines);
    }
    if (entries.length)
        buffer_printf(out, "%ssenders:\n%s", any_live ? "" : "# ", buffer_string(&entries));
    buffer_free(&entries);
}
