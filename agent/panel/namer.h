/* SPDX-License-Identifier: MIT */
/* The dialog that asks for a capture's name. */
#pragma once

#include "agent/panel/widgets.h"

#include "agent/capture/capture.h"

/* @label is a valid name, or empty for none. */
typedef void NameHandler(void *data, const char *path, const char *label);

typedef struct Namer Namer;

Namer *namer_new(GtkWidget *window, NameHandler *handler, void *data);
void namer_ask(Namer *namer, const CaptureHead *head);

/* Its name if it has one, and else its program's. */
static inline const char *capture_title(const CaptureHead *head) {
    return head->label[0] ? head->label : head->info.name;
}
