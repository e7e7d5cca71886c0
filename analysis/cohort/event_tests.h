/* event_tests.h - whether one event passes the tests of a criterion. */
#pragma once

#include "analysis/cohort/events.h"

struct candidate {
    const struct event *event;
    const struct person *person;
    /* Its row. Without one, only the person and the dates can be tested. */
    const struct row_store *store;
    const struct row *row;
};

bool tests_pass(const struct test_list *tests, const struct candidate *candidate);
