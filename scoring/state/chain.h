/* chain.h - the results for one score, visit and time, each of which replaces the one before. The
 * visit's timeline holds the latest, and who has been sent it. */
#pragma once

#include "scoring/config.h"
#include "scoring/state/visits/visit.h"

struct recipient {
    uint32_t route_key;
    bool had_final;
};

struct chain {
    int64_t time;
    struct text id, series; /* as bytes; the second is empty while it is the start of the first */
    int64_t patient_key;    /* whom the latest went out under */
    struct text finding;    /* packed */
    enum status status;
    bool had_final;      /* it, or one that it replaced, was final */
    bool was_historical; /* it went out flagged so, with no alert */
    bool was_imported;   /* so it went only to those who had the one before */
    bool is_misfiled;    /* it went out under the number of a visit that it has since left */
    bool is_ahead;       /* it is timed after its own arrival */
    int64_t reported;    /* OBR-22 of the latest */
    struct {
        struct recipient *items;
        size_t count, capacity;
    } recipients;
    struct withdrawn_lines withdrawn;
};

/* The kinds of entry that the results of a score which repeats have. */
struct kind_list chain_kinds(uint32_t score_number);

void chain_unpack(struct workspace *workspace, struct text packed, struct chain *chain);
/* In the workspace's scratch. */
struct text chain_pack(struct workspace *workspace, const struct chain *chain);
void chain_finding(struct workspace *workspace, const struct chain *chain, struct finding *finding);

/* For a score that has one result in a visit: its time, or NO_TIME; and the reverse. */
int64_t chain_visit_time(const struct visit *visit, uint32_t score_number);
void chain_place(struct workspace *workspace, struct visit *visit, uint32_t score_number,
                 int64_t time);

bool chain_find(struct workspace *workspace, const struct visit *visit, uint32_t score_number,
                int64_t time, struct chain *chain);

/* Takes the place of the score's chain at `old_time`, if it has one there. */
void chain_save(struct workspace *workspace, struct visit *visit, uint32_t score_number,
                enum kind_group group, int64_t old_time, const struct chain *chain);

/* Writes the bytes in hexadecimal, as a string of at most RESULT_ID_LENGTH characters. */
void id_from_bytes(char *id, struct text bytes);
