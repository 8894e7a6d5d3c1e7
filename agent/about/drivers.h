/* SPDX-License-Identifier: MIT */
/* Which user-space drivers belong to which GPU. */
#pragma once

#include "agent/about/isolate.h"

/* Puts @question to a Vulkan or OpenCL @driver, unless that could wake one of @gpus. Sets its
 * "state" and "problem", and gives the answer for the caller to delete, or NULL. */
cJSON *drivers_ask(cJSON *driver, const cJSON *gpus, Question *question, const char *manifest);

/* Sets "state", and "problem" to the words for it or to null. */
void drivers_set_state(cJSON *driver, const char *state, const char *problem);

/* Adds "user_drivers", "can_watch" and "watch_note" to @gpu. */
void drivers_describe(cJSON *gpu, const cJSON *vulkan_drivers);
