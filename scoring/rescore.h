/* rescore.h - works out again just the results that a message's changes can reach. */
#pragma once

#include "scoring/publish/publisher.h"

/* Whatever publisher->reviews_left does not allow is left to a job. Current results come first. */
void rescore(struct publisher *publisher, struct changes *changes);

/* A slice of that job. Returns whether the visit's results are now all up to date. */
bool rescore_continue(struct publisher *publisher, struct changes *changes, struct visit *visit);
