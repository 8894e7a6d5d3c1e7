/* SPDX-License-Identifier: MIT */
#include "agent/panel/saver.h"

#include "daemon/common/text.h"

/* With its suffix, a stem of this size stays well within the 255 bytes of a file name. */
#define STEM_SIZE 200

typedef struct Viewer {
    const char *suffix, *type, *noun;
} Viewer;

static const Viewer viewers[] = {
    {".csv", "text/csv", "spreadsheet"},
    {".html", "text/html", "browser"},
};

typedef struct Saving {
    SaveOrder order;
    char *path;
    int result;
    Reason why;
    GAppInfo *application;
} Saving;

struct Saver {
    Panel *panel;
    SaveOrder asked; /* the order whose file is being chosen, or was last cancelled */
    GQueue waiting;
    Saving *saving;
    Work work;
    bool closes; /* the window is to close once everything is written */
};

static const Viewer *find_viewer(const char *suffix) {
    FOREACH_ARRAY (viewer, viewers, COUNT_OF(viewers))
        if (strcmp(viewer->suffix, suffix) == 0)
            return viewer;
    return NULL;
}

const char *saver_viewer(const char *suffix) {
    return find_viewer(suffix) ? find_viewer(suffix)->noun : NULL;
}

static void saving_free(Saving *saving) {
    saving->order.release(saving->order.data);
    g_clear_object(&saving->application);
    g_free(saving->path);
    g_free(saving);
}

static void take_next(void *data) {
    Saver *saver = data;

    saver->saving = g_queue_pop_head(&saver->waiting);
}

static void save(void *data) {
    Saver *saver = data;
    Saving *saving = saver->saving;
    const SaveOrder *order = &saving->order;

    saving->result = order->write(order->data, saving->path, &saver->work.progress, &saving->why);
    if (order->opens)
        saving->application =
            g_app_info_get_default_for_type(find_viewer(order->suffix)->type, false);
}

/* Opens the saved file, and returns whether that worked. */
static bool open_saved(Panel *panel, const Saving *saving) {
    const Viewer *viewer = find_viewer(saving->order.suffix);
    g_autoptr(GdkAppLaunchContext) context =
        gdk_display_get_app_launch_context(gtk_widget_get_display(panel->window));
    g_autoptr(GFile) file = g_file_new_for_path(saving->path);
    g_autoptr(GError) error = NULL;

    if (saving->application && g_app_info_launch(saving->application, &(GList){file},
                                                 G_APP_LAUNCH_CONTEXT(context), &error))
        return true;

    g_autofree char *name = g_filename_display_name(saving->path);
    g_autofree char *title = g_strdup_printf("No %s has opened the file", viewer->noun);
    Reason why;

    reason_set(&why, REASON_NO_APPLICATION, "it is saved as %s (%s)", name,
               error ? error->message : "none is set for its type");
    panel_explain(panel, title, &why);
    return false;
}

static void tell(void *data) {
    Saver *saver = data;
    Saving *saving = TAKE(saver->saving);
    g_autofree char *name = g_filename_display_basename(saving->path);
    bool went_well = false;

    if (saving->result < 0)
        panel_fail(saver->panel, &saving->why);
    else if (saving->result > 0)
        panel_explain(saver->panel, "The file is saved, but empty", &saving->why);
    else if ((went_well = !saving->order.opens || open_saved(saver->panel, saving)))
        panel_tell(saver->panel, "Saved %s", name);
    saving_free(saving);

    saver->closes &= went_well;
    if (saver->waiting.length)
        work_start(&saver->work);
    else if (saver->closes)
        gtk_window_close(GTK_WINDOW(saver->panel->window));
}

static void on_chosen(void *data, const char *path) {
    Saver *saver = data;
    Saving saving = {TAKE_AS(saver->asked, (SaveOrder){}), g_strdup(path)};

    if (!saving.order.write) {
        g_free(saving.path);
        return;
    }
    g_queue_push_tail(&saver->waiting, g_memdup2(&saving, sizeof(saving)));
    if (!saver->saving)
        work_start(&saver->work);
}

void saver_ask(Saver *saver, const SaveOrder *order) {
    char stem[STEM_SIZE];

    /* People send these files to Windows too, so the characters that it forbids are replaced. */
    text_escape(stem, sizeof(stem), order->stem + strspn(order->stem, ".-~ "));
    g_autofree char *name =
        g_strconcat(g_strdelimit(stem, "/\\:*?\"<>|", '_'), order->suffix, NULL);

    if (saver->asked.write)
        saver->asked.release(saver->asked.data);
    saver->asked = *order;
    choose_new_path(saver->panel->window, "Save as", name, on_chosen, saver);
}

/* The program ends with its window, so closing waits until no file is half written. */
static int on_close_request(Saver *saver) {
    if (saver->saving && !TAKE_AS(saver->closes, true))
        panel_tell(saver->panel, "The window closes once the file is saved");
    return saver->saving != NULL;
}

Saver *saver_new(Panel *panel) {
    Saver *saver = g_new(Saver, 1);

    *saver = (Saver){panel, .work = {take_next, save, tell, saver}};
    panel_add_meter(panel, &saver->work, "Saving");
    g_signal_connect_swapped(panel->window, "close-request", G_CALLBACK(on_close_request), saver);
    return saver;
}
