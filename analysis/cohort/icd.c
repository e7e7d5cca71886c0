#include "analysis/cohort/icd.h"

#include <ctype.h>

static int letter_of(struct text code)
{
    return code.length ? toupper((unsigned char)code.at[0]) : 0;
}

static bool has_digit_at(struct text code, size_t place)
{
    return place < code.length && isdigit((unsigned char)code.at[place]);
}

bool icd_is_e_or_v(struct text code)
{
    return (letter_of(code) == 'E' || letter_of(code) == 'V') &&
           (code.length == 1 || has_digit_at(code, 1));
}

/* ICD-9 has E000 to E030, E800 to E999 and V01 to V91. ICD-10 has E00 to E90 and V00 to V99. */
static int revision_of_category(struct text code)
{
    if (!has_digit_at(code, 2))
        return 0;

    int category = (code.at[1] - '0') * 10 + code.at[2] - '0';

    if (letter_of(code) == 'V')
        return category == 0 || category > 91 ? 10 : 0;
    if (category == 3)
        return has_digit_at(code, 3) && code.at[3] != '0' ? 10 : 0;
    return category > 90 ? 9 : category > 3 && category < 80 ? 10 : 0;
}

/* After its letter, an ICD-9 code has only digits, and at most four. */
static bool is_too_long_for_icd9(struct text code)
{
    size_t digits = 0;

    for (size_t i = 1; i < code.length; i++) {
        if (isalpha((unsigned char)code.at[i]))
            return true;
        digits += has_digit_at(code, i);
    }
    return digits > 4;
}

int icd_revision_shown(struct text code)
{
    if (!icd_is_e_or_v(code))
        return 0;

    const char *dot = letter_of(code) == 'E' ? memchr(code.at, '.', code.length) : NULL;
    int revision = revision_of_category(code);

    if (dot == code.at + 4)
        return 9;
    if (dot == code.at + 3)
        return 10;
    return revision ? revision : is_too_long_for_icd9(code) ? 10 : 0;
}
