#include "parsers/spelling.h"
#include "parsers/yaml/yaml.h"
#include "tests/unit/unit.h"

static struct arena arena;
static struct error err;

static const struct yaml_node *load(const char *source)
{
    arena_reset(&arena);
    return yaml_load(&arena, "f", text_of(source), &err);
}

static void assert_refused(const char *source, const char *start)
{
    assert_null(load(source));
    assert_text(text_head(text_of(err.text), strlen(start)), start);
}

TEST(nodes_keep_their_order_keys_and_lines)
{
    const struct yaml_node *root = load("# note\nb:\n  - x\n  - {c: 1}\na:\nnull: '~'\n");
    struct yaml_list list = yaml_list(yaml_find(root, "b"));

    assert_int_equal(root->count, 3);
    assert_string_equal(root->items[0].key, "b");
    assert_int_equal(root->items[0].line, 2);
    assert_int_equal(list.count, 2);
    assert_string_equal(list.items[0].key, "b");
    assert_int_equal(yaml_find(&list.items[1], "c")->line, 4);
    assert_int_equal(yaml_find(root, "a")->kind, YAML_EMPTY);
    assert_string_equal(yaml_find(root, "null")->text, "~");
    assert_int_equal(yaml_list(yaml_find(root, "null")).count, 1);
    assert_int_equal(load("# nothing\n")->kind, YAML_EMPTY);
}

TEST(an_alias_repeats_its_anchor_under_its_own_key)
{
    const struct yaml_node *copy = yaml_find(load("a: &x {k: v}\nb: *x\n"), "b");

    assert_int_equal(copy->line, 2);
    assert_string_equal(yaml_find(copy, "k")->text, "v");
}

TEST(faults_name_their_line)
{
    assert_refused("a: 1\nb: 2\na: 3\n", "f:3: the key 'a' is already set on line 1");
    assert_refused("a: 1\n---\nb: 2\n", "f:2: a second document");
    assert_refused("a: &a [*a]\n", "f:1: *a refers to no earlier &a");
    assert_refused("a: 1\n[b]: 2\n", "f:2: a key must be a word");
    assert_refused("a: \"x\\0y\"\n", "f:1: a value holds a NUL");
    assert_refused("a: 1\nb: caf\xe9 noir\n", "f:2: invalid trailing UTF-8 octet; save the file");
    assert_refused("a: [1\nb: 2\n", "f:2: not valid YAML");
    assert_refused("a: [W7,\u00a0ED]\n", "f:1: this line has a no-break space");
    assert_refused("```yaml\na: 1\n```\n", "f:1: remove the lines of ```");
    assert_refused("a: W7\u00a0\n", "f:1: this line has a no-break space");
    assert_refused("a:\u00a0x\nb:\u00a0y\nc: 1\n", "f:1: this line has a no-break space");
    assert_null(load("a:\n\tb: 1\n"));
    assert_non_null(strstr(err.text, "not tabs"));
}

TEST(depth_size_and_aliases_are_bounded)
{
    struct buffer source = {0};

    for (int i = 0; i < 100000; i++)
        buffer_add_char(&source, '[');
    assert_refused(buffer_string(&source), "f:1: nested more than 32 deep");

    source.length = 0;
    buffer_add_string(&source, "k0: &a0 [x, x]\n");
    for (int i = 1; i < 60; i++)
        buffer_printf(&source, "k%d: &a%d [*a%d, *a%d]\n", i, i, i - 1, i - 1);
    assert_refused(buffer_string(&source), "f:19: more than 1048576 values");
    buffer_free(&source);

    assert_null(yaml_load_file(&arena, "/dev/zero", &err));
    assert_string_equal(err.text, "/dev/zero: larger than 16 MiB");
}

TEST(getters_say_what_they_expected)
{
    const struct yaml_node *root = load("n: 12x\nb: Yes\nr: .inf\nl: [1]\nw: NEVER\n");
    const char *const choices[] = {"useful", "always", "never", NULL};
    const char *string = "kept";
    int64_t whole = 7;
    double real = 0;
    bool truth = false;
    int choice = 0;

    assert_true(yaml_integer(yaml_find(root, "absent"), 0, 99, &whole, &err));
    assert_false(yaml_integer(yaml_find(root, "n"), 0, 99, &whole, &err));
    assert_string_equal(err.text, "f:1: n must be a whole number from 0 to 99, not '12x'");
    assert_int_equal(whole, 7);
    assert_true(yaml_bool(yaml_find(root, "b"), &truth, &err) && truth);
    assert_false(yaml_number(yaml_find(root, "r"), &real, &err));
    assert_false(yaml_string(yaml_find(root, "l"), &string, &err));
    assert_string_equal(err.text, "f:4: l must be a single value, not a list");
    assert_true(yaml_choice(yaml_find(root, "w"), choices, &choice, &err) && choice == 2);
    assert_false(yaml_choice(yaml_find(root, "b"), choices, &choice, &err));
    assert_string_equal(err.text, "f:2: b must be useful, always or never, not 'Yes'");
}

TEST(an_unknown_key_is_told_the_nearest)
{
    const char *const known[] = {"http", "listen", "destinations", "state_dir", NULL};

    assert_false(yaml_check_keys(load("http:\nlisetn:\n"), known, &err));
    assert_string_equal(err.text, "f:2: unknown key 'lisetn'; did you mean 'listen'?");
    assert_false(yaml_check_keys(load("dest:\n"), known, &err));
    assert_string_equal(err.text, "f:1: unknown key 'dest'; did you mean 'destinations'?");
    assert_false(spelling_is_near("min_band", "name"));
}

TEST(the_digest_follows_values_and_not_layout)
{
    uint64_t digest = yaml_digest(load("a: [1, 2]\nb: x\n"), 0);

    assert_true(yaml_digest(load("# note\na:\n  - '1'\n  - 2\n\nb: x\n"), 0) == digest);
    assert_true(yaml_digest(load("a: [2, 1]\nb: x\n"), 0) != digest);
    assert_true(yaml_digest(load("a: [1, 2]\nc: x\n"), 0) != digest);
}

TEST(any_written_scalar_reads_back_as_itself)
{
    static const char *const pieces[] = {
        "a",  "null", "~", " ", ": ", "#",  "\"",       "\\",       "\n",           "\x1b", ",",
        "{}", "- ",   "8", "*", "'",  "no", "\xc3\xab", "\xc2\x85", "\xe2\x80\xa8", "/"};
    struct buffer text = {0}, source = {0};
    uint64_t seed = 1;

    for (int round = 0; round < 3000; round++) {
        text.length = source.length = 0;
        for (uint64_t n = draw(&seed, 4); n > 0; n--)
            buffer_add_string(&text, pieces[draw(&seed, COUNT_OF(pieces))]);
        buffer_add_char(&source, '{');
        yaml_add_scalar(&source, buffer_text(&text));
        buffer_add_string(&source, ": ");
        yaml_add_scalar(&source, buffer_text(&text));
        buffer_add_char(&source, '}');

        const struct yaml_node *entry =
            yaml_find(load(buffer_string(&source)), buffer_string(&text));
        assert_true(entry && entry->kind == YAML_SCALAR);
        assert_text(buffer_text(&text), entry->text);
    }
    buffer_free(&text);
    buffer_free(&source);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nodes_keep_their_order_keys_and_lines),
        cmocka_unit_test(an_alias_repeats_its_anchor_under_its_own_key),
        cmocka_unit_test(faults_name_their_line),
        cmocka_unit_test(depth_size_and_aliases_are_bounded),
        cmocka_unit_test(getters_say_what_they_expected),
        cmocka_unit_test(an_unknown_key_is_told_the_nearest),
        cmocka_unit_test(the_digest_follows_values_and_not_layout),
        cmocka_unit_test(any_written_scalar_reads_back_as_itself),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
