/* mapped.h - a mapping for London, and the facts that it last read. */
#pragma once

#include "scoring/mapping/senders.h"
#include "tests/unit/unit.h"

#define MSH(type) "MSH|^~\\&|A|B|||20260310080000||" type "|M1|P|2.5.1\r"
#define PID "PID|||1^^^H^MR\r"
#define EIGHT_O_CLOCK ((int64_t)1773129600)

static struct timezone_rules *zone;
static struct mapping *mapping;
static struct arena arena;
static struct facts facts;
static struct error err;

static inline int start(UNUSED void **state)
{
    zone = timezone_open("Europe/London", &err);
    mapping = mapping_new(zone);
    return 0;
}

static inline int finish(UNUSED void **state)
{
    mapping_free(mapping);
    timezone_close(zone);
    arena_free(&arena);
    return 0;
}

static inline enum mapping_outcome outcome(const char *text)
{
    return mapping_read(mapping, text_of(text), FIRST_OCCURRENCE, &arena, &facts, &err);
}

static inline const struct subject *subjects(const char *text, size_t count)
{
    assert_int_equal(outcome(text), MAPPING_READ);
    assert_int_equal(facts.subjects.count, count);
    return facts.subjects.items;
}

static inline const struct observation *observations(const char *text, size_t count)
{
    const struct subject *subject = subjects(text, 1);

    assert_int_equal(subject->observations.count, count);
    return subject->observations.items;
}

#define WITH_MAPPING(test) cmocka_unit_test_setup_teardown(test, start, finish)
