/* SPDX-License-Identifier: MIT */
/* Writes the members of a report's JSON that say where the time went: the verdict, stutters, pauses
 * and hot spots. */
#pragma once

#include "agent/report/json.h"

void json_add_causes(cJSON *report, const Summary *summary);

/* Appends one hot spot to @array. @weight is that of the whole profile. */
cJSON *json_add_hotspot(cJSON *array, const Hotspot *spot, Grouping by, double weight);

/* Adds "samples" and "whole_stacks_percent". */
void json_add_sample_counts(cJSON *object, const Profile *profile);
