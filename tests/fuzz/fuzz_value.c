/* "value|unit", read as every measure: what is not rejected is plausible. */
#include "scoring/mapping/value.h"
#include "tests/fuzz/fuzz.h"

static void check_value(const struct vocabulary *vocabulary, struct concept_value value)
{
    const struct measure *measure =
        vocabulary_measure(vocabulary, text_of(concepts[value.concept].name));
    const char *const *answers = concepts[value.concept].answers;

    if (value.rejection) {
        REQUIRE(value.value == 0);
    } else if (answers) {
        for (int64_t i = 0; i <= value.value; i++)
            REQUIRE(answers[i] != NULL);
    } else {
        REQUIRE(value.value >= measure->least && value.value <= measure->most);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct vocabulary vocabulary;
    struct buffer bytes = {0};
    struct arena arena = {0};
    struct hl7_message message;
    struct error err;

    if (!vocabulary.measure_count)
        vocabulary_load(&vocabulary);
    buffer_add_string(&bytes, "MSH|^~\\&|");
    buffer_add(&bytes, (struct text){(const char *)data, size});
    REQUIRE(hl7_parse(&message, arena_copy(&arena, buffer_text(&bytes)), &arena, &err));
    for (size_t i = 0; i < vocabulary.measure_count; i++) {
        struct value_context context = {
            &vocabulary, &vocabulary.measures[i], {hl7_field(message.segments, 4)}};
        struct sent_value value =
            value_read_field(&context, &message, hl7_field(message.segments, 3));

        REQUIRE(value.count <= MOST_VALUES);
        for (size_t j = 0; j < value.count; j++)
            check_value(&vocabulary, value.values[j]);
    }
    buffer_free(&bytes);
    arena_free(&arena);
    return 0;
}
