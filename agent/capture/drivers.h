/* SPDX-License-Identifier: MIT */
/* Tells which of the drivers that a program had loaded did its work. */
#pragma once

#include "agent/capture/capture.h"

/* A set has a bit for each of a capture's builds. */
typedef uint32_t BuildSet;
_Static_assert(BUILDS_MAX <= 32, "a BuildSet has too few bits");

/* Loaders try every installed driver. The drivers that did the work are those whose code is on a
 * stack from the time @work. If none is, all count except those that the recording found
 * dormant. */
BuildSet capture_find_working_drivers(const Capture *capture, Span work);
