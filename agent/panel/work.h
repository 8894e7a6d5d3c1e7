/* SPDX-License-Identifier: MIT */
/* Whatever reads the disk or waits for the daemon runs on another thread. */
#pragma once

#include "agent/panel/widgets.h"

#include "agent/base/progress.h"

typedef void WorkFunction(void *data);

/* One piece of work that is done over and over. Only `work` may use what it reads and writes. */
typedef struct Work {
    WorkFunction *begin; /* on the loop, or NULL */
    WorkFunction *work;
    WorkFunction *done; /* on the loop */
    void *data;

    GtkWidget *meter;  /* or NULL */
    Progress progress; /* for `work` to report in */

    bool running, again;
    int64_t start_us;
    unsigned timer;
} Work;

/* If it is running, it runs once more afterwards. */
void work_start(Work *work);

/* A progress bar with @title, which is in view whenever @work has run for over a second. */
GtkWidget *work_meter_new(Work *work, const char *title);
