/* SPDX-License-Identifier: MIT */
/* Asks where a file shall go, writes it on another thread, and opens it in the user's application.
 */
#pragma once

#include "agent/panel/panel.h"

/* Gives a negative errno, 0, or 1 if @why says why the file is empty. */
typedef int FileWriter(const void *data, const char *path, Progress *progress, Reason *why);

typedef struct SaveOrder {
    const char *stem, *suffix; /* of the name to suggest; the second is a constant with the dot */
    bool opens;
    FileWriter *write;
    void *data;
    GDestroyNotify release; /* of @data, which is taken over */
} SaveOrder;

Saver *saver_new(Panel *panel);
void saver_ask(Saver *saver, const SaveOrder *order);

/* Such as "spreadsheet", or NULL if a file with @suffix is not for opening. */
const char *saver_viewer(const char *suffix);
