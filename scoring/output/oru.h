/* oru.h - a result as an HL7 v2.5.1 ORU^R01 in UTF-8. docs/messages.md specifies it. */
#pragma once

#include "scoring/engine.h"

struct oru_request {
    const struct scoring_config *config;
    const struct oru_format *format;
    const struct issued_result *issued;
    int64_t sent; /* MSH-7: that of the causing message */
    /* What this receiver already holds of the result's chain. */
    bool has_replaced;
    bool had_final;
};

void oru_add(struct buffer *out, const struct oru_request *request);

/* Whether some score has an OBX line with this built-in code. */
bool oru_has_line(const char *code);
