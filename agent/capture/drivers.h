/* SPDX-License-Identifier: MIT */
/* Tells which of the drivers and libraries that a program had loaded did its work. */
#pragma once

#include "agent/capture/capture.h"

/* A set has a bit for each of a capture's builds. */
typedef uint32_t BuildSet;
_Static_assert(BUILDS_MAX <= 32, "a BuildSet has too few bits");

/* Loaders try every installed driver. The drivers that did the work are those whose code is on a
 * stack from the time @work. If none is, all count except those that the recording found
 * dormant. */
BuildSet capture_find_working_drivers(const Capture *capture, Span work);

/* Returns those of @drivers whose file name matches the extended shell @pattern. */
BuildSet capture_filter_drivers(const Capture *capture, BuildSet drivers, const char *pattern);

/* Returns the time from the first frame to the last. */
Span capture_drawing_span(const Capture *capture);

/* Tells whether code from the library called @file is on a stack from the time @work. */
bool capture_ran_in_file(const Capture *capture, Span work, const char *file);

/* Tells whether a thread whose name matches the extended shell @pattern ran for @cpu_ns or more. */
bool capture_has_thread(const Capture *capture, const char *pattern, int64_t cpu_ns);
