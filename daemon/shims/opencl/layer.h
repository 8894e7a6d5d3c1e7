/* SPDX-License-Identifier: MIT */
/*
 * gfxmon-opencl.so is an OpenCL layer that has each command timed by its device, and hides from the
 * program that it does. queues.c turns profiling on, and commands.c reports the times.
 */
#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl_layer.h>

#include "daemon/shims/marker.h"
#include "include/calls.h"

#define NAME_SIZE 256

/* The functions of the next layer, or of the drivers. */
extern const cl_icd_dispatch *next __attribute__((visibility("hidden")));

/* Each of these puts its wrappers into the layer's @table. */
void queues_install(cl_icd_dispatch *table);
void commands_install(cl_icd_dispatch *table);
