/* proposal.h - a guessed `mapping:` block, for a person to check and paste. */
#pragma once

#include "analysis/survey/survey.h"

/* Always a valid configuration by itself. What is too doubtful to propose is left as a comment. */
void proposal_add(struct buffer *out, const struct survey *survey);
