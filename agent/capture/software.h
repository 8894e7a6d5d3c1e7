/* SPDX-License-Identifier: MIT */
/* Tells whether a program drew on the CPU. That a software driver is loaded says nothing: the
 * Vulkan loader starts every installed driver, and one library can hold all of Mesa's OpenGL
 * drivers. So this goes by the driver that drew. */
#pragma once

#include "agent/capture/capture.h"

bool capture_draws_in_software(const Capture *capture);

/* Tells whether the thread is one of those with which a software driver stands in for a GPU. */
bool thread_rasterises(const Capture *capture, uint32_t tid);
