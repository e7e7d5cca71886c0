#include "parsers/decimal.h"

#include "parsers/scan.h"

static int64_t to_millionths(struct text whole, struct text fraction)
{
    int64_t number = 0;
    int64_t place = 1000000;

    for (size_t i = 0; i < whole.length && number < LARGEST_DECIMAL; i++)
        number = number * 10 + (whole.at[i] - '0') * place;
    for (size_t i = 0; i < fraction.length && place > 1; i++) {
        place /= 10;
        number += (fraction.at[i] - '0') * place;
    }
    return LESSER(number, LARGEST_DECIMAL);
}

static bool may_group_thousands(struct text whole, struct text fraction)
{
    return fraction.length == 3 && whole.length >= 1 && whole.length <= 3 && whole.at[0] != '0';
}

bool decimal_take(struct text *rest, struct decimal *number)
{
    struct text text = *rest;
    bool negative = !scan_char(&text, '+') && scan_char(&text, '-');
    struct text whole = scan_digits(&text);
    struct text fraction = NO_TEXT;

    if (scan_char(&text, '.')) {
        fraction = scan_digits(&text);
    } else if (text.length > 1 && char_is_digit(text.at[1]) && scan_char(&text, ',')) {
        fraction = scan_digits(&text);
        if (may_group_thousands(whole, fraction))
            return false;
    }
    if (!whole.length && !fraction.length)
        return false;
    *number =
        (struct decimal){to_millionths(whole, fraction) * (negative ? -1 : 1), fraction.length > 0};
    *rest = text;
    return true;
}

bool decimal_parse(struct text text, struct decimal *number)
{
    return decimal_take(&text, number) && !text.length;
}
