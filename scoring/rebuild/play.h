/* play.h - plays a patient's stored messages into their copy. */
#pragma once

#include "scoring/rebuild/copy.h"

enum play_outcome {
    PLAY_CAUGHT_UP,
    PLAY_HAS_MORE,
    PLAY_REWOUND, /* a visit came from somebody whose messages were left out, so it begins again */
};

/* Plays a slice. It changes no real record. */
enum play_outcome play_slice(struct copy *copy, struct changes *real, struct patient *patient);
