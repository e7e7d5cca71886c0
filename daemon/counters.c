#include "daemon/counters.h"

void counters_add_output(struct counters *counters, struct feed_counters *feed,
                         const struct engine_output *output)
{
    feed->messages[output->verdict]++;
    for (size_t i = 0; i < output->results.count; i++) {
        const struct result *result = &output->results.items[i]->result;

        counters->results[result->score][result->finding.status]++;
    }
}
