/* SPDX-License-Identifier: MIT */
/* The JSON of `list` and `report`. What was not measured is null. */
#pragma once

#include <cjson/cJSON.h>

#include "agent/analysis/summary.h"

cJSON *json_of_head(const CaptureHead *head);
cJSON *json_of_summary(const Summary *summary);

/* Adds @text, or null if it is empty. */
void json_add_text(cJSON *object, const char *key, const char *text);

/* Writes @value on one line, and deletes it. */
int json_write(cJSON *value, FILE *out, Reason *why);
