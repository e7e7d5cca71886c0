/* The two curves that turn GAPS points into probabilities. */
#include "scoring/models/body.h"
#include "scoring/models/models.h"

double gaps_admission_probability(const struct models *models, int points)
{
    const struct model *model = models_get(models, SCORE_GAPS);

    return model_probability(model, logit_line_at(model->gaps.admission, points));
}

double gaps_return_probability(const struct models *models, int points)
{
    return logistic(logit_line_at(models_get(models, SCORE_GAPS)->gaps.later_return, points));
}

static bool read_curve(const struct yaml_node *body, const char *key, struct logit_line *line,
                       struct error *err)
{
    static const char *const keys[] = {"intercept", "slope", NULL};
    const struct yaml_node *node = yaml_find(body, key);

    return yaml_require(body, key, err) && yaml_check_keys(node, keys, err) &&
           body_line(node, line, err);
}

bool gaps_body_read(const struct yaml_node *body, struct arena *arena UNUSED, struct model *model,
                    struct error *err)
{
    static const char *const keys[] = {"admission", "return", NULL};

    return yaml_check_keys(body, keys, err) &&
           read_curve(body, "admission", &model->gaps.admission, err) &&
           read_curve(body, "return", &model->gaps.later_return, err);
}

static void write_curve(struct buffer *out, const char *key, struct logit_line line)
{
    buffer_printf(out, "  %s: {", key);
    body_add_number(out, "intercept: ", line.intercept);
    body_add_number(out, ", slope: ", line.slope);
    buffer_add_string(out, "}\n");
}

void gaps_body_write(struct buffer *out, const struct model *model)
{
    write_curve(out, "admission", model->gaps.admission);
    write_curve(out, "return", model->gaps.later_return);
}
