/* standing.h - the latest result for a score, visit and time, and who has been sent it. */
#pragma once

#include "scoring/config.h"
#include "scoring/state/visit.h"

struct recipient {
    uint32_t route_key;
    bool had_final;
};

struct standing {
    int64_t time;
    char id[RESULT_ID_LENGTH + 1], series[RESULT_ID_LENGTH + 1];
    bool had_final;      /* it, or one that it replaced, was final */
    bool was_historical; /* it went out flagged so, with no alert */
    enum status status;
    struct text finding; /* packed */
    struct recipient recipients[2 * MOST_DESTINATIONS];
    size_t recipient_count;
};

void standing_unpack(struct workspace *workspace, struct text packed, struct standing *standing);
void standing_finding(struct workspace *workspace, const struct standing *standing,
                      struct finding *finding);

/* `time` matters only for NEWS2: every other score has one standing result in a visit. */
bool standing_find(struct workspace *workspace, const struct visit *visit, enum score_id score,
                   int64_t time, struct standing *standing);

/* For any score but NEWS2: the time of its standing result, or NO_TIME. */
int64_t standing_time(const struct visit *visit, enum score_id score);

/* `supersedes` is true of a NEWS2 that makes those for earlier times history. */
void standing_save(struct workspace *workspace, struct visit *visit, enum score_id score,
                   const struct standing *standing, bool supersedes);

/* A result's id is this many bytes of a hash, in hexadecimal. */
enum { ID_BYTES = RESULT_ID_LENGTH / 2 };
void id_from_bytes(char *id, const unsigned char *bytes);
