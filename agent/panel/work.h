/* SPDX-License-Identifier: MIT */
/* Anything that reads the disk or waits for the daemon runs on another thread, so that the window
 * never freezes. */
#pragma once

#include "agent/panel/widgets.h"

#include "agent/base/progress.h"

typedef void WorkFunction(void *data);

/* A Work is a job that can run again and again. While it runs, only `work` may touch the data that
 * it reads and writes. */
typedef struct Work {
    WorkFunction *begin; /* runs first, on the main loop; may be NULL */
    WorkFunction *work;
    WorkFunction *done; /* runs last, on the main loop */
    void *data;

    GtkWidget *meter;  /* or NULL */
    Progress progress; /* for `work` to report in */

    bool running, again;
    int64_t start_us;
    unsigned timer;
} Work;

/* Starts the work. If it is running already, it runs once more afterwards. */
void work_start(Work *work);

/* Makes a progress bar with @title, which shows whenever @work has run for over a second. */
GtkWidget *work_meter_new(Work *work, const char *title);
