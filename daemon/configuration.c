#include "daemon/configuration.h"

#include "base/log.h"
#include "scoring/publish/routing.h"
#include "scoring/scores/score.h"

#include <inttypes.h>
#include <time.h>

enum { CERTIFICATE_WARNING_DAYS = 30, GAPS_HISTORY_DAYS = 365 };

struct settings *configuration_read(const char *path, struct error *err)
{
    struct settings *settings = settings_load(path, err);

    if (settings && settings_require_store(settings, err) && settings_load_tls(settings, err))
        return settings;
    settings_free(settings);
    return NULL;
}

static void warn_unless_supplied(const struct mapping *mapping, const struct score *score,
                                 enum concept concept)
{
    struct family family = family_of(concept);

    for (size_t i = 0; i < family.count; i++) {
        if (mapping_supplies(mapping, family.members[i]))
            return;
    }
    log_warning("%s can never be complete, because nothing supplies %s: add it under 'mapping'",
                score->name, concepts[concept].name);
}

/* A site with no destination yet is trying them all out, but may have no children. */
static bool is_in_use(const struct scoring_config *scoring, const struct score *score)
{
    return (!scoring->route_count && score->id != SCORE_PEWS) || any_route_takes(scoring, score);
}

static void warn_of_incomplete_scores(const struct scoring_config *scoring, int64_t now)
{
    for (size_t i = 0; i < scoring->score_count; i++) {
        const struct score *score = scoring->scores[i];

        for (size_t k = 0; k < score->source_count; k++) {
            if (score->sources[k].needed && is_in_use(scoring, score))
                warn_unless_supplied(scoring->mapping, score, score->sources[k].concept);
        }
    }
    if (is_in_use(scoring, built_in_score(SCORE_GAPS)) && scoring->history_since != NO_TIME &&
        scoring->history_since > now - GAPS_HISTORY_DAYS * DAY)
        log_warning("history_since is under 12 months ago, so gaps is incomplete for patients with "
                    "no known admission: 'acuity import' loads earlier ones");
}

/* Every site has PEWS, but only one with children maps respiratory distress. */
static bool expects_children(const struct mapping *mapping)
{
    enum concept distress = 0;

    return concept_find(TEXT("respiratory_distress"), &distress) &&
           mapping_supplies(mapping, distress);
}

static void warn_of_unsent_charts(const struct scoring_config *scoring)
{
    for (size_t i = 0; i < scoring->score_count; i++) {
        const struct score *score = scoring->scores[i];

        if (chart_goes_nowhere(scoring, score) &&
            (score->id != SCORE_PEWS || expects_children(scoring->mapping)))
            log_warning("no destination takes %s, so its results are stored but not sent: add it "
                        "to 'scores'",
                        score->name);
    }
}

static void warn_of_expiry(const char *kind, const char *name, const struct tls_context *tls,
                           int64_t now)
{
    int64_t expiry = 0;

    if (!tls || !tls_context_expiry(tls, &expiry))
        return;
    if (expiry <= now)
        log_warning("the certificate of %s %s has expired", kind, name);
    else if (expiry - now < CERTIFICATE_WARNING_DAYS * DAY)
        log_warning("the certificate of %s %s expires in under %" PRId64 " days", kind, name,
                    (expiry - now) / DAY + 1);
}

static void warn_of_exposure(const struct http_settings *http)
{
    if (http->enabled && !address_is_loopback(&http->address) && !http->allow.count)
        log_warning("anyone who can reach %s can read the status page, which has no log-in: list "
                    "the networks that may under 'http.allow'",
                    address_format(&http->address).text);
}

void configuration_warn(const struct settings *settings)
{
    int64_t now = time(NULL);

    warn_of_incomplete_scores(&settings->scoring, now);
    warn_of_unsent_charts(&settings->scoring);
    if (!settings->has_timezone)
        log_warning("there is no 'timezone', so times without an offset are read in this machine's "
                    "zone: set the hospital's, such as Europe/London");
    warn_of_exposure(&settings->http);
    if (!settings->destination_count)
        log_warning("there are no destinations, so results are stored but not sent");
    for (size_t i = 0; i < settings->listener_count; i++)
        warn_of_expiry("listener", settings->listeners[i].name, settings->listeners[i].tls, now);
    for (size_t i = 0; i < settings->destination_count; i++)
        warn_of_expiry("destination", settings->destinations[i].name, settings->destinations[i].tls,
                       now);
}
