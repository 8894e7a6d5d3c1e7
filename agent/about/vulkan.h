/* SPDX-License-Identifier: MIT */
/* The Vulkan drivers and layers that the caller's programs would find. */
#pragma once

#include <cjson/cJSON.h>

/* Each fills an array. It gives why that stays empty, or NULL. */
const char *vulkan_list_drivers(cJSON *drivers, const cJSON *gpus);
const char *vulkan_list_layers(cJSON *layers);
