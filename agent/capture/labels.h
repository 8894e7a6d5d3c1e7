/* SPDX-License-Identifier: MIT */
/* The owner of a capture can name it and pin it. Both are kept in small files beside the capture,
 * so that they can be changed while it is being recorded. */
#pragma once

#include "agent/capture/capture.h"

/* Fills in head.label and head.pinned. */
void labels_read(CaptureHead *head);

/* Returns why @label cannot be the name of a capture, or NULL if it can. */
const char *labels_find_problem(const char *label);

/* An empty @label removes the name. */
int labels_set_name(const char *capture, const char *label, Reason *why);
int labels_set_pinned(const char *capture, bool pinned, Reason *why);
