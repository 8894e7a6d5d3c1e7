/* SPDX-License-Identifier: MIT */
#include "agent/panel/work.h"

#include "agent/desktop/glib.h"

static void run(GTask *task, void *source, void *data, GCancellable *cancellable) {
    const Work *work = data;

    work->work(work->data);
    g_task_return_boolean(task, true);
}

static void on_done(GObject *source, GAsyncResult *result, void *data) {
    Work *work = data;

    work->done(work->data);
    work->running = false;
    if (TAKE_AS(work->again, false))
        work_start(work);
}

void work_start(Work *work) {
    if (TAKE_AS(work->running, true)) {
        work->again = true;
        return;
    }
    if (work->begin)
        work->begin(work->data);

    g_autoptr(GTask) task = g_task_new(NULL, NULL, on_done, work);
    g_task_set_task_data(task, work, NULL);
    g_task_run_in_thread(task, run);
}
