/* SPDX-License-Identifier: MIT */
/* Says how often the program's runtime collected garbage, and for how long that paused it. */
#pragma once

#include <cjson/cJSON.h>

#include "agent/report/facts.h"

/* Returns the share of the time that was spent in pauses, which is 0 if that is not known. */
double collections_percent(const Summary *summary);

/* Passes on one fact, or none if collections were not measured. */
void collections_list_fact(const Summary *summary, FactHandler *handler, void *data);

void json_add_collections(cJSON *report, const Summary *summary);
