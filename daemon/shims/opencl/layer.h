/* SPDX-License-Identifier: MIT */
/* The OpenCL layer has each command timed by its device, and hides that from the program. */
#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl_layer.h>

#include "daemon/shims/marker.h"
#include "include/calls.h"

#define NAME_SIZE 256

/* The next layer, or the drivers. */
extern const cl_icd_dispatch *next __attribute__((visibility("hidden")));

/* Each puts its functions into the layer's @table. */
void queues_install(cl_icd_dispatch *table);
void commands_install(cl_icd_dispatch *table);
