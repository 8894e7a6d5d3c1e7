/* SPDX-License-Identifier: MIT */
/* Whatever reads the disk or waits for the daemon runs on another thread. */
#pragma once

#include <stdbool.h>

typedef void WorkFunction(void *data);

/* One piece of work that is done over and over. Only `work` may use what it reads and writes. */
typedef struct Work {
    WorkFunction *begin; /* on the loop, or NULL */
    WorkFunction *work;
    WorkFunction *done; /* on the loop */
    void *data;

    bool running, again;
} Work;

/* If it is running, it runs once more afterwards. */
void work_start(Work *work);
