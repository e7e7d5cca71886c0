/* results.h - results as format 1 packed them. */
#pragma once

#include "scoring/result.h"

enum { FORMAT1_SCORE_COUNT = 7 };

/* By its number in format 1. */
const char *format1_score_name(unsigned score);
struct band format1_band(struct unpacker *in);

/* Their text points into the bytes. */
void format1_finding_unpack(struct unpacker *in, struct finding *finding, int64_t time);
MUST_CHECK bool format1_result_unpack(struct text bytes, struct result *result);
