/* SPDX-License-Identifier: MIT */
/* The file that node-exporter's textfile collector reads. A job writes it, only after a change, and
 * at most once in PERIOD_NS unless the change is urgent. */
#include "daemon/base/store.h"
#include "daemon/common/exposition.h"
#include "daemon/metrics/metrics-private.h"

#define PERIOD_NS (3 * NS_PER_S)

static void advance(Metrics *metrics);

static int replace(const char *path, const cJSON *families) {
    _cleanup_(freep) char *text = NULL;
    size_t size;
    FILE *out = families ? open_memstream(&text, &size) : NULL;

    if (!out)
        return -ENOMEM;
    exposition_write(families, out);

    bool failed = ferror(out);
    return fclose(out) != 0 || failed ? -ENOMEM : store_replace_file(path, text, size, 0644);
}

/* A file at an old path, or one that cannot be replaced, is deleted. Otherwise node-exporter would
 * go on serving its stale figures. */
static void write_work(void *data) {
    Textfile *file = &((Metrics *)data)->file;

    if (file->written[0] && strcmp(file->written, file->target) != 0)
        unlink(file->written);
    COPY_STRING(file->written, file->target);
    file->error = file->target[0] ? replace(file->target, file->families) : 0;
    if (file->error < 0)
        unlink(file->target);
    cJSON_Delete(TAKE(file->families));
}

static void write_done(void *data) {
    Metrics *metrics = data;
    Textfile *file = &metrics->file;
    Reason why;

    if (file->error < 0 && !file->failing) {
        reason_set_errno(&why, REASON_METRICS_UNWRITABLE, file->error, "%s", file->target);
        log_add(metrics->services->log, &(LogSubject){}, &why);
    }
    file->failing = file->error < 0 && strcmp(file->target, file->path) == 0;
    advance(metrics);
}

static int begin_writing(sd_event_source *timer, uint64_t now, void *data) {
    Metrics *metrics = data;
    Textfile *file = &metrics->file;
    const Account *account;

    file->timer = sd_event_source_disable_unref(file->timer);
    file->outdated = file->urgent = false;
    file->begun_ns = clock_ns(CLOCK_MONOTONIC);
    COPY_STRING(file->target, file->path);
    if (file->path[0]) {
        /* A frame rate expires when its recorder falls silent, and no event announces that. */
        TAILQ_FOREACH (account, &metrics->accounts, link)
            file->outdated |= account_fps(account) > 0;
        file->families = metrics_describe(metrics, EVERY_USER);
    }
    job_start(&file->job, metrics->services->jobs, write_work, write_done, metrics);
    return 0;
}

/* Even a write that is already due goes through the timer, so that the file never shows half of a
 * change. */
static void advance(Metrics *metrics) {
    Textfile *file = &metrics->file;

    if (file->job.running || !file->outdated)
        return;

    int64_t wait_us = MAX(file->begun_ns + PERIOD_NS - clock_ns(CLOCK_MONOTONIC), 0) / NS_PER_US;
    if (file->urgent)
        begin_writing(NULL, 0, metrics);
    else if (!file->timer)
        event_timer_set(metrics->services->event, &file->timer, wait_us, begin_writing, metrics);
}

void textfile_update(Metrics *metrics, bool urgent) {
    if (!metrics->file.path[0] && !metrics->file.target[0])
        return;
    metrics->file.outdated = true;
    metrics->file.urgent |= urgent || metrics->stopped;
    advance(metrics);
}
