/* result_json.h - a result as JSON. */
#pragma once

#include "base/json.h"
#include "scoring/result.h"

/* Writes the result's members into an object that the caller opens and closes. */
void result_add_json(struct json *json, const struct result *result);

/* The same for an alert, but for its patient. */
void alert_add_json(struct json *json, const struct result *alert);
