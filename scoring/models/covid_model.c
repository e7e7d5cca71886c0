#include "scoring/models/covid_model.h"

#include "scoring/models/body.h"

#define SMALLEST_SCALE 1e-9

const enum concept covid_input_concepts[COVID_INPUT_COUNT] = {
    [COVID_NEWS2] = CONCEPT_NEWS2, [COVID_OXYGEN_FLOW] = CONCEPT_OXYGEN_FLOW,
    [COVID_SPO2] = CONCEPT_SPO2,   [COVID_AGE] = CONCEPT_AGE,
    [COVID_CRP] = CONCEPT_CRP,     [COVID_EGFR] = CONCEPT_EGFR,
    [COVID_UREA] = CONCEPT_UREA,   [COVID_NEUTROPHILS] = CONCEPT_NEUTROPHILS,
    [COVID_NLR] = CONCEPT_NLR,
};

static const char *const transform_names[TRANSFORM_COUNT + 1] = {"none", "sqrt", "log"};

double covid_transform(enum transform transform, double raw)
{
    return transform == TRANSFORM_SQRT ? sqrt(raw) : transform == TRANSFORM_LOG ? log(raw) : raw;
}

double covid_logit(const struct covid_model *model, const double *raw, unsigned *clamped)
{
    /* sqrt(1.69) is on the limit of 1.3, though the two doubles may differ in their last bit. */
    const double rounding = 1e-12;
    double sum = 0;

    for (size_t i = 0; i < model->term_count; i++) {
        const struct covid_term *term = &model->terms[i];
        double x = covid_transform(term->transform, raw[term->input]);
        double kept = fmin(fmax(x, term->least), term->most);

        if (!(fabs(kept - x) <= rounding))
            *clamped |= 1U << term->input;
        sum += term->coefficient * (kept - term->mean) / term->scale;
    }
    return model->intercept + model->shrink_intercept + model->shrink_slope * sum;
}

static const char *input_name(enum covid_input input)
{
    return concepts[covid_input_concepts[input]].name;
}

static bool read_term(const struct yaml_node *node, struct covid_term *term, struct error *err)
{
    static const char *const keys[] = {"transform", "least",       "most", "mean",
                                       "scale",     "coefficient", NULL};
    int transform = TRANSFORM_NONE;

    if (!yaml_check_keys(node, keys, err) ||
        !yaml_choice(yaml_find(node, "transform"), transform_names, &transform, err) ||
        !body_number(node, "least", &term->least, err) ||
        !body_number(node, "most", &term->most, err) ||
        !body_number(node, "mean", &term->mean, err) ||
        !body_number(node, "scale", &term->scale, err) ||
        !body_number(node, "coefficient", &term->coefficient, err))
        return false;
    if (term->scale < SMALLEST_SCALE || term->least > term->most)
        return YAML_FAIL(node, err, "%s needs a scale above 0, and least up to most", node->key);
    term->transform = (enum transform)transform;
    return true;
}

static bool read_terms(const struct yaml_node *inputs, struct covid_model *model, struct error *err)
{
    const char *names[COVID_INPUT_COUNT + 1] = {0};

    for (enum covid_input input = 0; input < COVID_INPUT_COUNT; input++)
        names[input] = input_name(input);
    if (!yaml_check_keys(inputs, names, err))
        return false;
    for (enum covid_input input = 0; input < COVID_INPUT_COUNT; input++) {
        const struct yaml_node *node = yaml_find(inputs, names[input]);

        if (!node)
            continue;
        model->terms[model->term_count].input = input;
        if (!read_term(node, &model->terms[model->term_count++], err))
            return false;
    }
    return model->term_count > 0 || YAML_FAIL(inputs, err, "the model has no inputs");
}

bool covid_body_read(const struct yaml_node *body, struct arena *arena UNUSED, struct model *model,
                     struct error *err)
{
    static const char *const keys[] = {"intercept", "shrink_intercept", "shrink_slope", "inputs",
                                       NULL};
    struct covid_model *covid = &model->covid;

    *covid = (struct covid_model){0};
    return yaml_check_keys(body, keys, err) &&
           body_number(body, "intercept", &covid->intercept, err) &&
           body_number(body, "shrink_intercept", &covid->shrink_intercept, err) &&
           body_number(body, "shrink_slope", &covid->shrink_slope, err) &&
           yaml_require(body, "inputs", err) && read_terms(yaml_find(body, "inputs"), covid, err);
}

void covid_body_write(struct buffer *out, const struct model *model)
{
    const struct covid_model *covid = &model->covid;

    body_add_number(out, "  intercept: ", covid->intercept);
    body_add_number(out, "\n  shrink_intercept: ", covid->shrink_intercept);
    body_add_number(out, "\n  shrink_slope: ", covid->shrink_slope);
    buffer_add_string(out, "\n  inputs:\n");
    for (size_t i = 0; i < covid->term_count; i++) {
        const struct covid_term *term = &covid->terms[i];

        buffer_printf(out, "    %s:\n      transform: %s", input_name(term->input),
                      transform_names[term->transform]);
        body_add_number(out, "\n      least: ", term->least);
        body_add_number(out, "\n      most: ", term->most);
        body_add_number(out, "\n      mean: ", term->mean);
        body_add_number(out, "\n      scale: ", term->scale);
        body_add_number(out, "\n      coefficient: ", term->coefficient);
        buffer_add_char(out, '\n');
    }
}
