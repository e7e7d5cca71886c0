/* The numbers and flags of csv.h. */
#include "parsers/csv/csv_private.h"
#include "parsers/scan.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_EXACT_DIGITS = 18, MOST_NUMBER_BYTES = 400 };

/* The usual spelling: digits, with at most one `mark` among them. Without this short cut, `validate
 * predictions` takes half as many instructions again. */
static inline bool read_plain(struct text text, char mark, double *number)
{
    static const double tens[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                  1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                  1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
    uint64_t digits = 0;
    size_t places = 0;

    if (!text.length || text.length > COUNT_OF(tens))
        return false;
    for (size_t i = 0; i < text.length; i++) {
        if (char_is_digit(text.at[i]) && digits < UINT64_MAX / 10)
            digits = digits * 10 + (uint64_t)(text.at[i] - '0');
        else if (mark && text.at[i] == mark && !places && i + 1 < text.length)
            places = text.length - i - 1;
        else
            return false;
    }
    /* A double would round the longer runs of digits before the division does. */
    *number =
        digits >> 53 ? (double)((long double)digits / tens[places]) : (double)digits / tens[places];
    return true;
}

static size_t count_digits(struct text text)
{
    size_t count = 0;

    while (count < text.length && char_is_digit(text.at[count]))
        count++;
    return count;
}

/* Takes a sign off the front, and tells whether it was a minus. */
static bool take_sign(struct text *text)
{
    const struct text typeset_minus = TEXT("\xe2\x88\x92");

    if (text_starts_with(*text, typeset_minus)) {
        *text = text_skip(*text, typeset_minus.length);
        return true;
    }
    if (!text->length || (text->at[0] != '-' && text->at[0] != '+'))
        return false;
    bool minus = text->at[0] == '-';

    *text = text_skip(*text, 1);
    return minus;
}

/* The length of the thousands separator that starts the text, if three digits follow it. */
static size_t group_mark_length(struct text text, char decimal_mark)
{
    static const char *const marks[] = {",", ".", " ", "'", "\xc2\xa0", "\xe2\x80\xaf"};

    for (size_t i = 0; i < COUNT_OF(marks); i++) {
        struct text mark = text_of(marks[i]);

        if (mark.at[0] != decimal_mark && text_starts_with(text, mark) &&
            count_digits(text_skip(text, mark.length)) == 3)
            return mark.length;
    }
    return 0;
}

static size_t move_digits(struct text *text, char **out)
{
    size_t count = count_digits(*text);

    memcpy(*out, text->at, count);
    *out += count;
    *text = text_skip(*text, count);
    return count;
}

/* Any spelling that has this decimal mark: with a sign, thousands or an exponent. Else NAN. */
static double read_spelling(struct text text, char decimal_mark)
{
    char plain[MOST_NUMBER_BYTES], *out = plain, *end;
    bool minus = take_sign(&text);

    if (text.length >= sizeof plain)
        return NAN;
    size_t digits = move_digits(&text, &out), mark;

    while (digits >= 1 && digits <= 3 && plain[0] != '0' &&
           (mark = group_mark_length(text, decimal_mark))) {
        text = text_skip(text, mark);
        move_digits(&text, &out);
    }
    if (text.length && text.at[0] == decimal_mark) {
        text = text_skip(text, 1);
        *out++ = '.';
        digits += move_digits(&text, &out);
    }
    if (!digits || (text.length && text.at[0] != 'e' && text.at[0] != 'E'))
        return NAN;
    memcpy(out, text.at, text.length);
    out[text.length] = '\0';
    double number = strtod(plain, &end);

    if (end != out + text.length || !isfinite(number))
        return NAN;
    return minus ? -number : number;
}

static bool take_percent_sign(struct text *text)
{
    if (!text->length || text->at[text->length - 1] != '%')
        return false;
    *text = text_trim(text_head(*text, text->length - 1));
    return true;
}

/* The decimal mark of a cell that can be read in one way only, or else 0. */
static char mark_shown_by(struct text cell)
{
    take_percent_sign(&cell);
    bool point = !isnan(read_spelling(cell, '.')), comma = !isnan(read_spelling(cell, ','));

    if (point == comma)
        return 0;
    return point ? '.' : ',';
}

/* For a cell such as 1,234: what the rest of the column shows, or else the file's own custom. */
static char infer_mark(struct csv *csv, int column)
{
    char custom = csv->separator == ';' ? ',' : '.';
    struct text text = csv_text(csv, column);
    bool has_custom = memchr(text.at, custom, text.length) != NULL;

    if (has_custom && csv->separator == ',')
        return custom;
    char mark = csv_look_ahead(csv, column, mark_shown_by);

    if (mark)
        return mark;
    if (!has_custom)
        csv_fail(csv, column,
                 "could have a decimal mark or a thousands separator; write numbers "
                 "without thousands separators, and with \"%c\" for decimals",
                 custom);
    return custom;
}

static double read_number(struct csv *csv, int column, struct text text)
{
    char *mark = &csv->fields[column].decimal_mark;
    double number;

    if (read_plain(text, *mark, &number))
        return number;
    if (csv_lacks_value(csv, column))
        return NAN;
    double with_point = read_spelling(text, '.'), with_comma = read_spelling(text, ',');

    if (isnan(with_point) && isnan(with_comma)) {
        csv_fail(csv, column, "is not a number");
        return NAN;
    }
    if (with_point == with_comma)
        return with_point;
    if (isnan(with_point) || isnan(with_comma))
        *mark = isnan(with_point) ? ',' : '.';
    else if (!*mark)
        *mark = infer_mark(csv, column);
    if (csv->failed)
        return NAN;
    return *mark == '.' ? with_point : with_comma;
}

double csv_number(struct csv *csv, int column)
{
    struct text text = csv_text(csv, column);

    take_percent_sign(&text);
    return read_number(csv, column, text);
}

double csv_measurement(struct csv *csv, int column)
{
    struct text text = csv_text(csv, column);

    if (!text.length || (text.at[0] != '<' && text.at[0] != '>'))
        return csv_number(csv, column);
    text = text_skip(text, text.length > 1 && text.at[1] == '=' ? 2 : 1);
    take_percent_sign(&text);
    return read_number(csv, column, text_trim(text));
}

double csv_probability(struct csv *csv, int column)
{
    struct text text = csv_text(csv, column);
    bool percent = take_percent_sign(&text);
    double number = read_number(csv, column, text);

    /* Dividing alone could leave 29% just under a cut-off of 0.29. */
    if (percent)
        number = round(number * 1e13) / 1e15;
    if (number < 0 || number > 1) {
        csv_fail(csv, column, "is not between 0 and 1");
        return NAN;
    }
    return number + 0.0; /* turns -0 into 0 */
}

int64_t csv_integer(struct csv *csv, int column)
{
    struct text text = csv_text(csv, column), digits = text;
    bool minus = take_sign(&digits);
    uint64_t whole = 0;

    /* Digits alone are read exactly, since an id may have more of them than a double holds. */
    if (digits.length && digits.length <= MOST_EXACT_DIGITS + 1 &&
        count_digits(digits) == digits.length) {
        for (size_t i = 0; i < digits.length; i++)
            whole = whole * 10 + (uint64_t)(digits.at[i] - '0');
        if (whole <= INT64_MAX)
            return minus ? -(int64_t)whole : (int64_t)whole;
    }
    double number = read_number(csv, column, text);

    if (isnan(number))
        return CSV_NO_INTEGER;
    if (number != floor(number))
        csv_fail(csv, column, "is not a whole number");
    else if (fabs(number) >= 0x1p53)
        csv_fail(csv, column, "is too large");
    else if (fabs(number) >= 1e11 && memchr(text.at, 'E', text.length))
        csv_fail(csv, column, "has lost digits in a spreadsheet; save the column as text");
    return csv->failed ? CSV_NO_INTEGER : (int64_t)number;
}

int csv_flag(struct csv *csv, int column)
{
    static const char *const words[][2] = {
        {"false", "true"}, {"no", "yes"}, {"f", "t"}, {"n", "y"}};
    struct text text = csv->fields[column].text;

    if (text.length == 1 && (text.at[0] == '0' || text.at[0] == '1'))
        return text.at[0] - '0';
    if (csv_lacks_value(csv, column))
        return -1;
    for (int flag = 0; flag <= 1; flag++) {
        for (size_t i = 0; i < COUNT_OF(words); i++) {
            if (text_is_any_case(text, words[i][flag]))
                return flag;
        }
        if (read_spelling(text, '.') == flag || read_spelling(text, ',') == flag)
            return flag;
    }
    csv_fail(csv, column, "is not 0 or 1");
    return -1;
}
