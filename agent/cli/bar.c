/* SPDX-License-Identifier: MIT */
#include "agent/cli/bar.h"

#include <string.h>

#include "daemon/common/clock.h"
#include "daemon/common/macros.h"

#define DELAY_NS NS_PER_S
#define STEP_NS (100 * NS_PER_MS)
#define CELLS 24

/* If the progress is unknown, a single cell moves along the bar. */
static void draw(const Bar *bar, int64_t elapsed_ns) {
    double done = progress_done(&bar->progress);
    char cells[CELLS + 1] = "";

    memset(cells, '.', CELLS);
    if (done > 0)
        memset(cells, '#', MIN((size_t)(done * CELLS), CELLS));
    else
        cells[elapsed_ns / STEP_NS % CELLS] = '#';
    dprintf(STDERR_FILENO, "\r%s [%s] %.0f s\033[K", bar->label, cells,
            (double)elapsed_ns / NS_PER_S);
}

static void *run(void *data) {
    Bar *bar = data;
    int64_t start_ns = clock_ns(CLOCK_MONOTONIC), due_ns = start_ns + DELAY_NS;

    while (sem_clockwait(&bar->end, CLOCK_MONOTONIC,
                         &(struct timespec){due_ns / NS_PER_S, due_ns % NS_PER_S}) < 0) {
        due_ns = clock_ns(CLOCK_MONOTONIC);
        draw(bar, due_ns - start_ns);
        due_ns += STEP_NS;
    }
    if (due_ns != start_ns + DELAY_NS)
        dprintf(STDERR_FILENO, "\r\033[K");
    return NULL;
}

void bar_begin(Bar *bar, const char *label) {
    *bar = (Bar){.label = label};
    bar->is_running = isatty(STDERR_FILENO) && strcmp(getenv("TERM") ?: "dumb", "dumb") != 0 &&
                      sem_init(&bar->end, 0, 0) == 0 &&
                      pthread_create(&bar->thread, NULL, run, bar) == 0;
}

void bar_end(Bar *bar) {
    if (TAKE_AS(bar->is_running, false)) {
        sem_post(&bar->end);
        pthread_join(bar->thread, NULL);
        sem_destroy(&bar->end);
    }
}
