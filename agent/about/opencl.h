/* SPDX-License-Identifier: MIT */
/* The OpenCL platforms that the caller's programs would find. */
#pragma once

#include <cjson/cJSON.h>

/* Fills the array @platforms. Gives why it stays empty, or NULL. */
const char *opencl_list_platforms(cJSON *platforms, const cJSON *gpus);
