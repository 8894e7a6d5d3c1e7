/* SPDX-License-Identifier: MIT */
#include "agent/panel/work.h"

#define METER_DELAY_US G_TIME_SPAN_SECOND
#define METER_STEP_MS 100

/* The bar pulses for as long as the work reports no progress. */
static int show_progress(void *data) {
    const Work *work = data;
    GtkProgressBar *bar = GTK_PROGRESS_BAR(gtk_widget_get_last_child(work->meter));
    double done = progress_done(&work->progress);

    if (done > 0)
        gtk_progress_bar_set_fraction(bar, done);
    else
        gtk_progress_bar_pulse(bar);
    gtk_widget_set_visible(work->meter, g_get_monotonic_time() - work->start_us >= METER_DELAY_US);
    return G_SOURCE_CONTINUE;
}

GtkWidget *work_meter_new(Work *work, const char *title) {
    GtkWidget *bar =
        g_object_new(GTK_TYPE_PROGRESS_BAR, "hexpand", true, "valign", GTK_ALIGN_CENTER, NULL);

    work->meter = styled(row_of(12, gtk_label_new(title), named(bar, "%s", title)), "padded");
    gtk_widget_hide(work->meter);
    return work->meter;
}

static void run(GTask *task, void *source, void *data, GCancellable *cancellable) {
    const Work *work = data;

    work->work(work->data);
    g_task_return_boolean(task, true);
}

static void on_done(GObject *source, GAsyncResult *result, void *data) {
    Work *work = data;

    g_clear_handle_id(&work->timer, g_source_remove);
    if (work->meter)
        gtk_widget_hide(work->meter);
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
    progress_step(&work->progress, 0, 0);
    work->start_us = g_get_monotonic_time();
    if (work->meter)
        work->timer = g_timeout_add(METER_STEP_MS, show_progress, work);

    g_autoptr(GTask) task = g_task_new(NULL, NULL, on_done, work);
    g_task_set_task_data(task, work, NULL);
    g_task_run_in_thread(task, run);
}
