/* A value is sent in a form that PostgreSQL takes, and is read back as it was. Any bytes can be
 * read as any type. There is no server: `pq` gives back the cell that it is handed. */
#include "database/postgresql.h"
#include "tests/fuzz/fuzz.h"

struct cell {
    struct text bytes;
    Oid type;
};

static int is_null(UNUSED const PGresult *result, UNUSED int row, UNUSED int column)
{
    return false;
}

static char *bytes_of(const PGresult *result, UNUSED int row, UNUSED int column)
{
    return (char *)((const struct cell *)result)->bytes.at;
}

static int length_of(const PGresult *result, UNUSED int row, UNUSED int column)
{
    return (int)((const struct cell *)result)->bytes.length;
}

static Oid type_of(const PGresult *result, UNUSED int column)
{
    return ((const struct cell *)result)->type;
}

static struct db_value read_cell(struct cell cell, struct arena *arena)
{
    return pg_value((const PGresult *)&cell, 0, 0, arena);
}

static void check_value(struct db_value value, struct text input, struct arena *arena)
{
    struct parameters sent;
    struct buffer sql = {0};
    Oid types[MOST_PARAMETERS];

    pg_bind(&sent, &value, pg_translate("?1", &value, &sql, types), arena);
    buffer_free(&sql);

    struct text form = {sent.values[0], (size_t)sent.lengths[0]};
    struct db_value back = read_cell((struct cell){form, types[0]}, arena);

    REQUIRE(form.at && back.type == value.type);
    if (value.type == DB_WORDS)
        REQUIRE(is_utf8(form) && !memchr(form.at, 0, form.length));
    if (value.type == DB_WORDS || value.type == DB_BYTES)
        REQUIRE(text_equal(back.bytes, value.bytes));
    else
        REQUIRE(back.number == value.number);
    REQUIRE(read_cell((struct cell){input, types[0]}, arena).type == value.type);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct text input = {(const char *)data, size};
    struct arena arena = {0};
    int64_t number = 0;

    pq = (struct libpq){.PQgetisnull = is_null,
                        .PQgetvalue = bytes_of,
                        .PQgetlength = length_of,
                        .PQftype = type_of};
    memcpy(&number, data, LESSER(size, sizeof number));
    check_value(WORDS(input), input, &arena);
    check_value(BYTES(input), input, &arena);
    check_value(NUMBER(number), input, &arena);
    check_value((struct db_value){DB_REAL, .number = number}, input, &arena);
    arena_free(&arena);
    return 0;
}
