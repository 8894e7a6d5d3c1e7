/* SPDX-License-Identifier: MIT */
/* A capture's compute calls, a row each, with a search. They are read once they come into view. */
#pragma once

#include "agent/panel/widgets.h"

#include "agent/capture/capture.h"

typedef struct TracePage TracePage;

GtkWidget *trace_page_new(TracePage **page);

/* Begins anew, with no search. It keeps nothing of @head, which is NULL for no capture. */
void trace_page_show(TracePage *page, const CaptureHead *head);
