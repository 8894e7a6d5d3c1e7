/* SPDX-License-Identifier: MIT */
#include "daemon/metrics/textfile.h"

#include "daemon/base/store.h"
#include "daemon/common/exposition.h"
#include "daemon/log/log.h"

#define PERIOD_NS (3 * NS_PER_S)

static void advance(Textfile *file);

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

/* node-exporter would go on serving a file that is left behind, or that cannot be replaced. */
static void write_work(void *data) {
    Textfile *file = data;

    if (file->written[0] && strcmp(file->written, file->target) != 0)
        unlink(file->written);
    COPY_STRING(file->written, file->target);
    file->error = file->target[0] ? replace(file->target, file->families) : 0;
    if (file->error < 0)
        unlink(file->target);
    cJSON_Delete(TAKE(file->families));
}

static void write_done(void *data) {
    Textfile *file = data;
    Reason why;

    if (file->error < 0 && !file->failing) {
        reason_set_errno(&why, REASON_METRICS_UNWRITABLE, file->error, "%s", file->target);
        log_add(file->services->log, &(LogSubject){}, &why);
    }
    file->failing = file->error < 0 && strcmp(file->target, file->path) == 0;
    advance(file);
}

static void begin_writing(Textfile *file) {
    file->timer = sd_event_source_disable_unref(file->timer);
    file->outdated = file->urgent = false;
    file->begun_ns = clock_ns(CLOCK_MONOTONIC);
    COPY_STRING(file->target, file->path);
    if (file->path[0])
        file->families = file->source(file->data, &file->outdated);
    job_start(&file->job, file->services->jobs, write_work, write_done, file);
}

static int on_due(sd_event_source *timer, uint64_t now, void *file) {
    begin_writing(file);
    return 0;
}

/* By the timer even if it is due, so that it does not show half of a change. */
static void advance(Textfile *file) {
    if (file->job.running || !file->outdated)
        return;

    int64_t wait_ns = MAX(file->begun_ns + PERIOD_NS - clock_ns(CLOCK_MONOTONIC), 0);
    if (file->urgent)
        begin_writing(file);
    else if (!file->timer)
        event_timer_set(file->services->event, &file->timer, wait_ns / NS_PER_US, on_due, file);
}

void textfile_update(Textfile *file, bool urgent) {
    if (!file->path[0] && !file->target[0])
        return;
    file->outdated = true;
    file->urgent |= urgent;
    advance(file);
}

void textfile_set_path(Textfile *file, const char *path) {
    file->failing = false;
    COPY_STRING(file->path, path);
}

void textfile_finish(Textfile *file) {
    file->timer = sd_event_source_disable_unref(file->timer);
}
