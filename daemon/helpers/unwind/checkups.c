/* SPDX-License-Identifier: MIT */
#include "daemon/helpers/unwind/checkups.h"

#include "daemon/common/names.h"
#include "daemon/helpers/unwind/wait-kinds.h"

/* A snapshot that is younger than this belongs to the checkup that is ending. */
#define SNAPSHOT_AGE_MAX_NS (50 * NS_PER_MS)

/* The first checkup only sets the baseline, because its times include everything before the
 * capture. */
int64_t checkups_take_usage(Checkups *checkups, CheckedThread *thread, const Evidence *record) {
    int64_t cpu_ns = (int64_t)record->value - TAKE_AS(thread->cpu_ns, (int64_t)record->value);
    int64_t runnable_ns =
        (int64_t)record->window - TAKE_AS(thread->runnable_ns, (int64_t)record->window);

    if (!checkups->last_ns || cpu_ns <= 0)
        return 0;
    if (cpu_ns + runnable_ns > checkups->busy_ns) {
        checkups->busiest = thread->tid;
        checkups->busy_ns = cpu_ns + runnable_ns;
    }
    return cpu_ns;
}

/* A fast disk answers before a snapshot has started, and the snapshot's own thread then keeps the
 * woken thread off its CPU. So a thread that is in a read counts as waiting even if it is
 * runnable. */
void checkups_take_snapshot(Checkups *checkups, CheckedThread *thread, Observation seen) {
    WaitKind kind = kind_of_wait(seen.record);
    bool waits =
        seen.record->kind == EVIDENCE_STILL_ASLEEP || kind == WAIT_DISK || kind == WAIT_TRANSFER;

    thread->found_ns = (int64_t)seen.record->time;
    thread->found = (Look){seen.stack, waits && seen.shows != WAIT_COMPOSITOR ? kind : seen.shows};
    if (seen.record->value)
        checkups->main = thread;
}

/* Tells whether the snapshot of the checkup that ends at @time_ns has found @thread. */
static bool was_found(CheckedThread *thread, int64_t time_ns) {
    return thread && time_ns - TAKE_AS(thread->found_ns, 0) < SNAPSHOT_AGE_MAX_NS;
}

void checkups_end(Checkups *checkups, CheckedThread *presenter, int64_t time_ns, Outbox *outbox) {
    Look look = was_found(presenter, time_ns) ? presenter->found : (Look){};
    CheckedThread main = was_found(checkups->main, time_ns) ? *checkups->main : (CheckedThread){};

    if (checkups->last_ns)
        outbox_add(outbox, ROW(checkups, .start_ns = checkups->last_ns, .end_ns = time_ns,
                               .busiest = checkups->busiest, .busy_ns = checkups->busy_ns,
                               .stack = look.stack, .kind = wait_kind_names[look.kind],
                               .main_tid = main.tid, .main_stack = main.found.stack,
                               .main_kind = wait_kind_names[main.found.kind]));
    *checkups = (Checkups){checkups->main, time_ns};
}
