/* reminders.h - results that alerts must not lose sight of, though later ones lie in front of them.
 * A visit keeps a few, so that nothing has to search behind a monitor's results. Whoever reads one
 * must check that its result still stands. */
#pragma once

#include "scoring/publish/publisher.h"
#include "scoring/state/chain.h"

/* For each result that is issued, before its chain is saved. `was_imported` is true of one that
 * had come only in an import until now. */
void reminders_note(const struct publisher *publisher, const struct stay *stay,
                    const struct score *score, const struct chain *chain,
                    const struct finding *finding, bool was_imported);
