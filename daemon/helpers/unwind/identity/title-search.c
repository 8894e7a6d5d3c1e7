/* SPDX-License-Identifier: MIT */
#include "daemon/helpers/unwind/identity/title-search.h"

#include "daemon/helpers/unwind/identity/title.h"

/* Nobody waits for a search that is older than this. */
#define PATIENCE_S 2

static void *search_and_send(void *data) {
    TitleSearch *search = data;
    Title title;

    title_find(&title, search->program);
    outbox_add(&search->outbox, ROW(titles, .title = title.text, .project = title.project));
    outbox_flush(&search->outbox);
    return NULL;
}

void title_search_start(TitleSearch *search, const Program *program, int socket) {
    search->program = program;
    search->outbox.socket = socket;
    clock_gettime(CLOCK_MONOTONIC, &search->deadline);
    search->deadline.tv_sec += PATIENCE_S;
    if (pthread_create(&search->thread, NULL, search_and_send, search) != 0)
        search->program = NULL;
}

void title_search_finish(const TitleSearch *search) {
    if (search->program)
        pthread_clockjoin_np(search->thread, NULL, CLOCK_MONOTONIC, &search->deadline);
}
