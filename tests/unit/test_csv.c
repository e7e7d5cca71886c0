#include "base/calendar.h"
#include "parsers/csv/csv.h"
#include "parsers/csv/csv_writer.h"
#include "tests/unit/unit.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static const struct csv_column one_column[] = {{"x"}, {0}};

enum reading { NUMBER, MEASUREMENT, INTEGER, DATE };

static double read_cell(struct csv *csv, enum reading reading)
{
    if (reading == NUMBER || reading == MEASUREMENT)
        return (reading == NUMBER ? csv_number : csv_measurement)(csv, 0);
    if (reading == INTEGER)
        return (double)csv_integer(csv, 0);
    struct civil_time date = calendar_split(csv_date(csv, 0));

    return date.year * 10000 + date.month * 100 + date.day;
}

/* The first row's value, if the whole file can be read. */
static bool read_first(const char *file, enum reading reading, double *value, struct error *err)
{
    struct csv *csv = csv_open_text("file", text_of(file), one_column, err);

    for (size_t row = 0; csv && csv_next(csv); row++) {
        double cell = read_cell(csv, reading);

        if (row == 0)
            *value = cell;
    }
    return csv && csv_close(csv, err);
}

TEST(cells_are_read_as_people_write_them)
{
    static const struct {
        enum reading reading;
        const char *file;
        double value;
    } cases[] = {
        {NUMBER, "x\n0.1", 0.1},
        {NUMBER, "x\n1.234", 1.234},
        {NUMBER, "x;y\n1,234;", 1.234},
        {NUMBER, "x;y\n1.234;\n5,5;", 1234},
        {NUMBER, "x;y\n1.234;\n5.5;", 1.234},
        {NUMBER, "x\n\"1,234\"\n5.5", 1234},
        {NUMBER, "x;y\n-1.234,5;", -1234.5},
        {NUMBER, "x\n1 234 567", 1234567},
        {NUMBER, "x\n\xe2\x88\x92.5E-2", -0.005},
        {NUMBER,
         "x\n\xc2\xa0"
         "95 % ",
         95},
        {MEASUREMENT, "x\n>= 90", 90},
        {INTEGER, "x\n-12.0", -12},
        {INTEGER, "x\n1e+05", 100000},
        {DATE, "x\n2024-02-29 13:00:00", 20240229},
        {DATE, "x\n20240229", 20240229},
        {DATE, "x\n2024/2/9", 20240209},
        {DATE, "x\n09.02.2024", 20240209},
        {DATE, "x\n09-FEB-2024", 20240209},
        {DATE, "x\n\"February 9, 2024\"", 20240209},
        {DATE, "x\n09/02/2024\n01/01/2024\n13/02/2024", 20240209},
        {DATE, "x\n09/02/2024 1:00 PM\n02/13/2024", 20240902},
    };
    struct error err;

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        double value = NAN;

        if (!read_first(cases[i].file, cases[i].reading, &value, &err))
            fail_msg("%s", err.text);
        assert_near(value, cases[i].value, 0);
    }
}

TEST(doubt_and_damage_are_named)
{
    static const struct {
        enum reading reading;
        const char *file, *cause;
    } cases[] = {
        {NUMBER, "x\n\"1,234\"", "row 2: x \"1,234\" could have a decimal mark or a thousands"},
        {NUMBER, "x\n1.2.3", "is not a number"},
        {NUMBER, "x\n0x10", "is not a number"},
        {NUMBER, "x\n1e999", "is not a number"},
        {NUMBER, "x\n<5", "is not a number"},
        {NUMBER, "x,y\n1,\"a\r\nb\"\r\n,c", "row 4: x has no value"},
        {NUMBER, "x,y\n1,\"a\n2,b\n", "row 2: a quote is opened and never closed"},
        {NUMBER, "x,y\n1,\"a\n2,\"b\"\n", "row 2: text follows a closing quote"},
        {NUMBER, "x,X\n1,2", "has the column \"x\" twice"},
        {INTEGER, "x\n1.5", "is not a whole number"},
        {INTEGER, "x\n9223372036854775808", "is too large"},
        {INTEGER, "x\n1.23457E+11", "has lost digits in a spreadsheet"},
        {DATE, "x\n01/02/2024\n03/04/2024", "row 2: x \"01/02/2024\" could have its day or its"},
        {DATE, "x\n13/02/2024\n02/13/2024", "row 3: x \"02/13/2024\" has its day and month the"},
        {DATE, "x\n2023-02-29", "is not a date"},
        {DATE, "x\n13/02/24", "needs a year of four digits"},
        {DATE, "x\n43841", "may be a spreadsheet's count of days"},
        {DATE, "x\n46023.8541666667", "may be a spreadsheet's count of days"},
    };
    struct error err;
    double value;

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_false(read_first(cases[i].file, cases[i].reading, &value, &err));
        if (!strstr(err.text, cases[i].cause))
            fail_msg("%s", err.text);
    }
}

TEST(limits_are_refused_by_name)
{
    struct buffer file = {0};
    struct error err;
    double value;

    for (const char *filler = "7,"; *filler; filler++) {
        file.length = 0;
        buffer_add_string(&file, "x\n1");
        for (size_t i = 0; i < CSV_MOST_ROW_BYTES; i++)
            buffer_add_char(&file, *filler);
        assert_false(read_first(buffer_string(&file), NUMBER, &value, &err));
        assert_non_null(strstr(err.text, *filler == ',' ? "more than 16384 cells" : "longer than"));
    }
    buffer_free(&file);
}

TEST(numbers_agree_with_the_c_library)
{
    uint64_t seed = 1;
    struct error err;
    char file[80];

    for (int i = 0; i < 3000; i++) {
        double value = NAN,
               exact = (double)draw(&seed, 1ULL << 47) / (double)(1 + draw(&seed, 1ULL << 47));
        int length = snprintf(file, sizeof file, "x\n1.5\n%.*f", (int)draw(&seed, 22), exact);
        struct csv *csv =
            csv_open_text("file", (struct text){file, (size_t)length}, one_column, &err);

        while (csv_next(csv))
            value = csv_number(csv, 0);
        assert_true(csv_close(csv, &err));
        assert_near(value, strtod(file + strlen("x\n1.5\n"), NULL), value * 2.3e-16);
    }
}

static struct text random_cell(uint64_t *seed, char *bytes)
{
    static const char alphabet[] = "ab1 ,;\t|\"\r\n";
    size_t length = 2 + draw(seed, 12);

    for (size_t i = 0; i < length; i++)
        bytes[i] = alphabet[draw(seed, i == 0 || i + 1 == length ? 3 : strlen(alphabet))];
    return (struct text){bytes, length};
}

/* The file is many times the reader's window, so its edge falls in every part of a row. */
TEST(what_is_written_is_read_back)
{
    enum { ROWS = 100000 };
    static const struct csv_column columns[] = {{"n"}, {"text"}, {0}};
    char path[] = "/tmp/acuity-csv-XXXXXX", bytes[16];
    struct buffer out = {0};
    struct csv_writer writer = {.out = &out};
    uint64_t seed = 1, again = 1;
    struct error err;
    int64_t rows = 0;
    int file = mkstemp(path);

    buffer_add_string(&out, "text,n\n");
    for (int i = 0; i < ROWS; i++) {
        csv_write_text(&writer, random_cell(&seed, bytes));
        csv_write_integer(&writer, i);
        buffer_add_string(&out, i % 2 ? "\r" : "");
        csv_end_row(&writer);
    }
    assert_int_equal(write(file, out.bytes, out.length), out.length);
    close(file);
    struct csv *csv = csv_open(path, columns, &err);

    unlink(path);
    while (csv_next(csv)) {
        assert_int_equal(csv_integer(csv, 0), rows++);
        assert_true(text_equal(csv_text(csv, 1), random_cell(&again, bytes)));
    }
    assert_true(csv_close(csv, &err));
    assert_int_equal(rows, ROWS);
    buffer_free(&out);
}

TEST(no_cell_can_run_as_a_formula)
{
    static const char *const cells[] = {"=1+1", " @A1", "a;-2", "\t+1", "a-b", "\"=x\""};
    struct buffer out = {0};
    struct csv_writer writer = {.out = &out};

    for (size_t i = 0; i < COUNT_OF(cells); i++)
        csv_write_string(&writer, cells[i]);
    csv_write_number(&writer, -0.5);
    csv_write_number(&writer, NAN);
    csv_write_date(&writer, DAY);
    assert_text(buffer_text(&out),
                "'=1+1, '@A1,\"a;'-2\",\"\t'+1\",a-b,\"\"\"'=x\"\"\",-0.5,,1970-01-02");
    buffer_free(&out);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cells_are_read_as_people_write_them),
        cmocka_unit_test(doubt_and_damage_are_named),
        cmocka_unit_test(limits_are_refused_by_name),
        cmocka_unit_test(numbers_agree_with_the_c_library),
        cmocka_unit_test(what_is_written_is_read_back),
        cmocka_unit_test(no_cell_can_run_as_a_formula),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
