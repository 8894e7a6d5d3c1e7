/* SPDX-License-Identifier: MIT */
/* Puts dips into words and into JSON. The comment on each function is an example of what it writes,
 * always without a full stop. */
#pragma once

#include "agent/report/causes.h"
#include "agent/report/json.h"

/* "From 3.1 s it ran at 31 fps instead of 60 for 4.0 s: thread render waited for a CPU ..." */
void words_for_dip(char out[SENTENCE_SIZE], const Capture *capture, const Dip *dip);

/* "Waiting for a CPU while indexer ran" */
void words_for_dip_cause(char out[SENTENCE_SIZE], const Capture *capture, const Dip *dip);

/* Adds the members `verdict`, `warnings` and `dips`. */
void json_add_pace(cJSON *report, const Summary *summary);
