/* SPDX-License-Identifier: MIT */
/* What its owner says of a capture: a name, and whether it is pinned. */
#pragma once

#include "agent/capture/capture.h"

/* Fills in head.label and head.pinned. */
void labels_read(CaptureHead *head);

/* What keeps @label from being a capture's name, or NULL. */
const char *labels_find_problem(const char *label);

/* An empty @label takes the name away. */
int labels_set_name(const char *capture, const char *label, Reason *why);
int labels_set_pinned(const char *capture, bool pinned, Reason *why);
