/* emergency.h - for bed managers: the admissions to expect from each emergency department. */
#pragma once

#include "health/snapshot.h"
#include "scoring/registry.h"

/* Sorts the list. */
void health_add_emergency(struct health *health, struct waiting_list *waiting);
