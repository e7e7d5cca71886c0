/* oru.h - a result as an HL7 v2.5.1 ORU^R01 in UTF-8. docs/messages.md specifies it. */
#pragma once

#include "scoring/engine.h"

struct oru_request {
    const struct scoring_config *config;
    const struct oru_format *format;
    const struct issued_result *issued;
    int64_t sent; /* MSH-7: that of the causing message */
    /* What this receiver may hold of the result's chain. */
    bool has_replaced;
    bool had_final;
};

void oru_add(struct buffer *out, const struct oru_request *request);

/* Brings the lines that a chain has ever withdrawn up to date with a result that replaces another.
 */
void oru_withdraw_lines(struct arena *arena, const struct scoring_config *config,
                        const struct issued_result *issued, struct withdrawn_lines *withdrawn);

/* Whether some score has an OBX line with this code of its own. */
bool oru_has_line(const struct scoring_config *config, const char *code);
