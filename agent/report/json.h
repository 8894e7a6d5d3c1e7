/* SPDX-License-Identifier: MIT */
/* Writes the JSON of `gfxmon list` and `gfxmon report`. What was not measured is null. */
#pragma once

#include "agent/analysis/summary.h"
#include "daemon/common/json.h"

cJSON *json_of_head(const CaptureHead *head);

/* The result borrows strings from the capture, so it must not outlive that. */
cJSON *json_of_summary(const Summary *summary);

/* Adds the member "gpus" to a report. */
void json_add_gpus(cJSON *report, const GpuUse *use);

/* Writes @value on one line, and deletes it. */
int json_write(cJSON *value, FILE *out, Reason *why);
