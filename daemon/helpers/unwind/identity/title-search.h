/* SPDX-License-Identifier: MIT */
/* Searches for a program's title in a thread of its own. The search may read thousands of files,
 * in folders that may be on a server that hangs, and the program's stacks must not wait for it. */
#pragma once

#include <pthread.h>

#include "daemon/helpers/unwind/identity/program.h"
#include "daemon/protocol/outbox.h"

typedef struct TitleSearch {
    const Program *program; /* NULL unless the thread has started */
    pthread_t thread;
    struct timespec deadline;
    Outbox outbox;
} TitleSearch;

/* The thread sends the title's row to @socket. From here on, @program must not change. */
void title_search_start(TitleSearch *search, const Program *program, int socket);

/* Waits for a search that has only just begun, so that a short run gets its title too. */
void title_search_finish(const TitleSearch *search);
