/* SPDX-License-Identifier: MIT */
/* The Saver asks where a file should go, writes it on another thread, and can open it in the user's
 * application. */
#pragma once

#include "agent/panel/panel.h"

/* A writer returns a negative errno, 0, or 1 if the file is empty and @why says why. */
typedef int FileWriter(const void *data, const char *path, Progress *progress, Reason *why);

typedef struct SaveOrder {
    const char *stem, *suffix; /* the name to suggest; the suffix is a constant with its dot */
    bool opens;
    FileWriter *write;
    void *data;
    GDestroyNotify release; /* frees @data, which the saver takes over */
} SaveOrder;

Saver *saver_new(Panel *panel);
void saver_ask(Saver *saver, const SaveOrder *order);

/* Returns a word such as "spreadsheet", or NULL if files with @suffix are not opened. */
const char *saver_viewer(const char *suffix);
