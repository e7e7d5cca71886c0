/* Tagged records, as two versions of one program would write and read them. */
#include "base/calendar.h"
#include "scoring/state/records/fields.h"
#include "tests/unit/unit.h"

struct part {
    struct text name;
    int64_t time;
};

struct thing {
    int kind;
    struct text name;
    struct {
        struct part *items;
        size_t count, capacity;
    } parts, spares;
    int64_t time, number;
    struct text note;
    bool flag;
};

#define IN(member) offsetof(struct thing, member)

static const struct field part_fields[] = {
    [0] = {FIELD_TEXT, offsetof(struct part, name)},
    [1] = {FIELD_TIME, offsetof(struct part, time)},
};
static const struct layout old_part = {sizeof(struct part), part_fields, 1};
static const struct layout new_part = LAYOUT(struct part, part_fields);

static const struct field old_fields[] = {
    [0] = {FIELD_INT, IN(kind), .limit = 3},
    [2] = {FIELD_TEXT, IN(name)},
    [3] = {FIELD_LIST, IN(parts), .item = &old_part},
};
static const struct field new_fields[] = {
    [0] = {FIELD_INT, IN(kind), .limit = 4},
    [1] = {FIELD_INT64, IN(number)},
    [2] = {FIELD_TEXT, IN(name)},
    [3] = {FIELD_LIST, IN(parts), .item = &new_part},
    [4] = {FIELD_TIME, IN(time)},
    [5] = {FIELD_LIST, IN(spares), .item = &new_part},
    [6] = {FIELD_BOOL, IN(flag)},
    [200] = {FIELD_TEXT, IN(note)},
};
static const struct layout old_thing = LAYOUT(struct thing, old_fields);
static const struct layout new_thing = LAYOUT(struct thing, new_fields);

static struct arena arena;

static struct text packed(const struct layout *layout, const struct thing *thing)
{
    struct buffer out = {0};

    fields_pack(&out, layout, thing);

    struct text bytes = arena_copy(&arena, buffer_text(&out));
    buffer_free(&out);
    return bytes;
}

static bool unpacks(struct text bytes, const struct layout *layout, struct thing *thing)
{
    struct unpacker in = {bytes};

    *thing = (struct thing){0};
    fields_unpack(&in, layout, thing, &arena);
    return !in.damaged;
}

static struct thing full_thing(void)
{
    static struct part parts[2];

    parts[0] = (struct part){TEXT("first"), 10};
    parts[1] = (struct part){TEXT("second"), 0};
    return (struct thing){2,  TEXT("name"), {parts, 2},   {parts, 1},
                          99, INT64_MIN,    TEXT("note"), true};
}

static void assert_has_old_members(const struct thing *thing)
{
    assert_int_equal(thing->kind, 2);
    assert_text(thing->name, "name");
    assert_int_equal(thing->parts.count, 2);
    assert_text(thing->parts.items[0].name, "first");
    assert_text(thing->parts.items[1].name, "second");
}

TEST(every_member_comes_back)
{
    struct thing thing = full_thing();

    assert_true(unpacks(packed(&new_thing, &thing), &new_thing, &thing));
    assert_has_old_members(&thing);
    assert_true(thing.time == 99 && thing.number == INT64_MIN && thing.flag);
    assert_true(thing.spares.count == 1 && thing.parts.items[1].time == 0);
    assert_text(thing.note, "note");
}

TEST(unknown_and_retired_tags_are_skipped)
{
    struct thing thing = full_thing();

    assert_true(unpacks(packed(&new_thing, &thing), &old_thing, &thing));
    assert_has_old_members(&thing);
    assert_true(!thing.number && !thing.spares.count && !thing.note.length && !thing.flag);
}

TEST(a_missing_tag_takes_its_default)
{
    struct thing thing = full_thing();

    assert_true(unpacks(packed(&old_thing, &thing), &new_thing, &thing));
    assert_has_old_members(&thing);
    assert_true(thing.time == NO_TIME && thing.parts.items[0].time == NO_TIME);
    assert_true(!thing.number && !thing.spares.count && !thing.note.length && !thing.flag);
}

/* A tag is twice its index, plus 1 if bytes follow. A number is zigzagged. */
TEST(the_stored_form_is_fixed_and_leaves_out_defaults)
{
    const struct thing thing = {.kind = 1, .name = TEXT("ab"), .time = NO_TIME, .number = -2};

    assert_true(text_equal(packed(&new_thing, &thing), TEXT("\0\2\2\3\5\2ab")));
}

TEST(what_does_not_suit_a_known_tag_is_damage)
{
    struct thing thing;

    assert_true(unpacks(TEXT("\0\4"), &old_thing, &thing));
    assert_false(unpacks(TEXT("\0\6"), &old_thing, &thing));     /* over its limit */
    assert_false(unpacks(TEXT("\1\1a"), &old_thing, &thing));    /* bytes for a number */
    assert_false(unpacks(TEXT("\4\2"), &old_thing, &thing));     /* a number for text */
    assert_false(unpacks(TEXT("\5\3ab"), &old_thing, &thing));   /* cut short */
    assert_false(unpacks(TEXT("\7\2\1\5"), &old_thing, &thing)); /* the same, in a list */
}

static int free_arena(void **state UNUSED)
{
    arena_free(&arena);
    return 0;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_member_comes_back),
        cmocka_unit_test(unknown_and_retired_tags_are_skipped),
        cmocka_unit_test(a_missing_tag_takes_its_default),
        cmocka_unit_test(the_stored_form_is_fixed_and_leaves_out_defaults),
        cmocka_unit_test(what_does_not_suit_a_known_tag_is_damage),
    };

    return cmocka_run_group_tests(tests, NULL, free_arena);
}
