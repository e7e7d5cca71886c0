/* records.h - turns the patient records of format 1 into today's. Keys stay the same. */
#pragma once

#include "scoring/records.h"

/* Call it for every key of the old store, in ascending order. It only gets from `old`. A record
 * that another refers to is converted along with that one, in memory that does not grow with a
 * stay. */
MUST_CHECK bool format1_convert_record(struct record_source old, struct record_source new,
                                       int64_t key, struct error *err);
