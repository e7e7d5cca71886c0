#include "scoring/models/body.h"

#include <float.h>
#include <stdio.h>
#include <stdlib.h>

bool body_number(const struct yaml_node *map, const char *key, double *value, struct error *err)
{
    const struct yaml_node *node = yaml_find(map, key);

    if (!yaml_require(map, key, err) || !yaml_number(node, value, err))
        return false;
    if (fabs(*value) > LARGEST_NUMBER)
        return YAML_FAIL(node, err, "%s is too large", key);
    return true;
}

bool body_line(const struct yaml_node *map, struct logit_line *line, struct error *err)
{
    if (!body_number(map, "intercept", &line->intercept, err) ||
        !body_number(map, "slope", &line->slope, err))
        return false;
    if (line->slope <= 0)
        return YAML_FAIL(map, err,
                         "the slope must be above 0, or sicker patients would score lower");
    return true;
}

void body_add_number(struct buffer *out, const char *before, double number)
{
    char digits[32];

    for (int precision = DBL_DIG; precision <= DBL_DECIMAL_DIG; precision++) {
        snprintf(digits, sizeof digits, "%.*g", precision, number);
        if (strtod(digits, NULL) == number)
            break;
    }
    buffer_add_string(out, before);
    buffer_add_string(out, digits);
}
