/* routing.h - which destinations are sent a result. */
#pragma once

#include "scoring/engine.h"
#include "scoring/state/chain.h"

struct routing {
    struct workspace *workspace;
    const struct scoring_config *config;
    enum engine_mode mode;
    int64_t sent; /* the message's MSH-7 */
    struct visit *visit;
    const struct visit *partner; /* or NULL */
};

/* Gives the result its deliveries, and adds their destinations to its chain's recipients. */
void routing_deliver(const struct routing *routing, struct issued_result *issued,
                     struct chain *chain);

bool route_takes(const struct scoring_config *config, const struct route *route,
                 const struct score *score);
bool any_route_takes(const struct scoring_config *config, const struct score *score);
/* Whether it is the chart of children or of mothers, and no destination takes it though some do
 * take other scores. */
bool chart_goes_nowhere(const struct scoring_config *config, const struct score *score);
/* Whether it takes the chart that has a patient who is off NEWS2 for that reason. */
bool route_takes_other_chart(const struct scoring_config *config, const struct route *route,
                             enum reason reason);

/* By its `only` and `except`. A transfer is often entered late, so what a result's own message has
 * stated may place the patient too. That may be NULL. */
bool route_admits(const struct route *route, const struct visit *visit,
                  const struct visit_facts *stated);
