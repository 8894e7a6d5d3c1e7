/* SPDX-License-Identifier: MIT */
/* Presents the groups of stutters, in words and as JSON. */
#pragma once

#include "agent/report/causes.h"
#include "agent/report/remedies.h"

/* Says how many stutters the group has, and what they lost. Returns @out. */
const char *words_for_group_loss(char out[SENTENCE_SIZE], const StutterGroup *group);

/* Writes a title such as "CPU work in inflate_textures" or "Waiting for a CPU while make ran". */
void words_for_group(char out[SENTENCE_SIZE], const Capture *capture, const StutterGroup *group);

/* Returns the advice to show below @group. It has no code if a larger group has the same. */
Remedy remedy_to_show(const Summary *summary, const Recurrence *compiles,
                      const StutterGroup *group);

/* Adds the member "stutter_groups" to a report. */
void json_add_groups(cJSON *report, const Summary *summary, const Recurrence *compiles);
