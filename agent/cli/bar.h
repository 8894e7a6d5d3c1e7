/* SPDX-License-Identifier: MIT */
/* A thread draws a progress bar on standard error, if that is a terminal and the work takes more
 * than a second. */
#pragma once

#include <pthread.h>
#include <semaphore.h>
#include <stdbool.h>

#include "agent/base/progress.h"

typedef struct Bar {
    Progress progress;
    const char *label;
    bool is_running;
    pthread_t thread;
    sem_t end;
} Bar;

void bar_begin(Bar *bar, const char *label);

/* Erases the bar. Nothing else may write to the terminal until then. A second call does nothing. */
void bar_end(Bar *bar);
