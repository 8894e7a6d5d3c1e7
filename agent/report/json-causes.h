/* SPDX-License-Identifier: MIT */
/* The members of a report's JSON that say where the time went. */
#pragma once

#include "agent/report/json.h"

void json_add_causes(cJSON *report, const Summary *summary);

/* One member of "hotspots". @weight is that of the whole profile. */
cJSON *json_add_hotspot(cJSON *array, const Hotspot *spot, Grouping by, double weight);

/* Adds "samples" and "whole_stacks_percent". */
void json_add_sample_counts(cJSON *object, const Profile *profile);
