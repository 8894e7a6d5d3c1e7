/* SPDX-License-Identifier: MIT */
/* The parts of the system report, which about.c puts together. A function that fills a list returns
 * why the list is empty, or NULL if it is not. */
#pragma once

#include <cjson/cJSON.h>

#include "agent/about/isolate.h"

/* Adds "can_attach", "attach_via" and "attach_note". sudo is not tried, because it would log the
 * attempt. */
void rights_describe(cJSON *about, const char *lockdown);

const char *gpus_list(cJSON *gpus);

const char *vulkan_list_drivers(cJSON *drivers, const cJSON *gpus);
const char *vulkan_list_layers(cJSON *layers);

const char *opencl_list_platforms(cJSON *platforms, const cJSON *gpus);

/* Runs @query on a Vulkan or OpenCL @driver, unless that could wake one of @gpus. Sets the driver's
 * "state" and "problem". Returns the answer for the caller to delete, or NULL. */
cJSON *drivers_ask(cJSON *driver, const cJSON *gpus, Query *query, const char *manifest);

/* Sets the driver's "state", and its "problem", which may be NULL. */
void drivers_set_state(cJSON *driver, const char *state, const char *problem);

/* Adds "user_drivers", "can_watch" and "watch_note" to @gpu. */
void drivers_describe(cJSON *gpu, const cJSON *vulkan_drivers);
