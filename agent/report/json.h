/* SPDX-License-Identifier: MIT */
/* The JSON of `list` and `report`. What was not measured is null. */
#pragma once

#include "agent/analysis/summary.h"
#include "daemon/common/json.h"

cJSON *json_of_head(const CaptureHead *head);

/* It borrows from the capture. */
cJSON *json_of_summary(const Summary *summary);

/* To six decimals, which is the nanosecond for milliseconds. NAN, and for the second 0, is null. */
void json_add_figure(cJSON *object, const char *key, double figure);
void json_add_unless_zero(cJSON *object, const char *key, int64_t number);

/* Writes @value on one line, and deletes it. */
int json_write(cJSON *value, FILE *out, Reason *why);
