/* seen.h - the fingerprints of applied messages, by which a resent one is known. */
#pragma once

#include "scoring/state/workspace.h"

/* Both take two of a message's facts. seen_add() returns false if it was there already. */
bool seen_add(struct workspace *workspace, const uint64_t fingerprint[2], int64_t content_time);
void seen_forget(struct workspace *workspace, const uint64_t fingerprint[2], int64_t content_time);
