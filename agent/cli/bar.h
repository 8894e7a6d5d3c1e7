/* SPDX-License-Identifier: MIT */
/* A progress bar on a terminal's standard error, once work has taken a second. */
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

/* Wipes it. Nothing else may be written to the terminal before this. It may be called again. */
void bar_end(Bar *bar);
