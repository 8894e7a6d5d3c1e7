/* SPDX-License-Identifier: MIT */
/* The export dialog offers each format of `gfxmon export`. */
#include <math.h>

#include "agent/export/formats.h"
#include "agent/panel/saver.h"
#include "agent/panel/views.h"
#include "daemon/common/text.h"

#define WITH_NAMES "Keep user names, home folders, other programs and -D values"

struct Exports {
    Panel *panel;
    GtkWindow *dialog;
    GtkWidget *formats, *only_view, *with_names;
    CaptureHead head;
    Part view;
};

typedef struct Export {
    const ExportFormat *format;
    Part part;
    char capture[PATH_MAX];
} Export;

static int write_export(const void *data, const char *path, Progress *progress, Reason *why) {
    _cleanup_(capture_clear) Capture capture = {};
    const Export *export = data;

    if (capture_read_part(&capture, export->capture, &export->part, progress, why) < 0 ||
        export_write(export->format, &capture, false, path, why) < 0)
        return -ECANCELED;

    ReasonCode emptiness = export->format->find_emptiness(&capture);
    if (emptiness)
        reason_set_plain(why, emptiness);
    return emptiness != REASON_NONE;
}

static void ask_where(Exports *exports, GtkWidget *button, bool opens) {
    const ExportFormat *format = g_object_get_data(G_OBJECT(button), "format");
    const CaptureHead *head = &exports->head;
    bool is_named_by_suffix = strcmp(format->suffix + 1, format->name) == 0;
    Export *export = g_memdup2(&(Export){format}, sizeof(Export));
    char time[TEXT_TIME_SIZE];

    COPY_STRING(export->capture, head->path);
    if (gtk_check_button_get_active(GTK_CHECK_BUTTON(exports->only_view)))
        export->part = exports->view;
    export->part.without_names =
        !gtk_check_button_get_active(GTK_CHECK_BUTTON(exports->with_names));
    text_from_time(time, head->info.start_unix_ns);

    g_autofree char *stem =
        g_strdup_printf("%s-%.10s-%.2s%.2s%s%s", capture_title(head), time, time + 11, time + 14,
                        is_named_by_suffix ? "" : "-", is_named_by_suffix ? "" : format->name);
    gtk_window_close(exports->dialog);
    saver_ask(exports->panel->saver,
              &(SaveOrder){stem, format->suffix, opens, write_export, export, g_free});
}

static void save(Exports *exports, GtkWidget *button) {
    ask_where(exports, button, false);
}

static void save_and_open(Exports *exports, GtkWidget *button) {
    ask_where(exports, button, true);
}

static GtkWidget *format_button_new(Exports *exports, const ExportFormat *format, const char *label,
                                    void *action) {
    GtkWidget *button = button_new(label, action, exports);

    g_object_set_data(G_OBJECT(button), "format", (void *)format);
    return button;
}

static GtkWidget *format_row_new(Exports *exports, const ExportFormat *format,
                                 ReasonCode emptiness) {
    const char *viewer = saver_viewer(format->suffix);

    if (emptiness) {
        g_autofree char *text = g_strdup_printf(
            "It would be empty. %s. %s", reason_info(emptiness)->text, reason_info(emptiness)->fix);

        return fact_row_new(format->title, text, NULL);
    }

    GtkWidget *buttons = row_of(
        6, named(format_button_new(exports, format, "Save…", save), "Save %s", format->title));
    if (viewer) {
        g_autofree char *label = g_strdup_printf("Open in %s…", viewer);

        gtk_box_prepend(GTK_BOX(buttons),
                        named(format_button_new(exports, format, label, save_and_open),
                              "Open %s in a %s", format->title, viewer));
    }
    return fact_row_new(format->title, "", buttons);
}

void exports_show(Exports *exports, const Capture *capture, const Part *view) {
    AdwPreferencesGroup *group = group_new("");

    exports->head = capture->head;
    for (const ExportFormat *format = export_formats; format->name; format++)
        adw_preferences_group_add(group,
                                  format_row_new(exports, format, format->find_emptiness(capture)));
    box_empty(exports->formats);
    box_add(exports->formats, GTK_WIDGET(group));

    /* The times are rounded to the digits that are shown, so that --from and --to give the same
     * file. */
    exports->view =
        view ? (Part){fmax(floor(view->from_s * 1000), 0) / 1000, ceil(view->to_s * 1000) / 1000}
             : (Part){};
    g_autofree char *label = g_strdup_printf("Only the time in view, from %.3f s to %.3f s",
                                             exports->view.from_s, exports->view.to_s);
    g_object_set(exports->only_view, "label", label, "active", false, "visible", view != NULL,
                 NULL);
    named(exports->only_view, "%s", label);
    gtk_check_button_set_active(GTK_CHECK_BUTTON(exports->with_names), false);
    gtk_window_present(exports->dialog);
    gtk_widget_child_focus(GTK_WIDGET(group), GTK_DIR_TAB_FORWARD);
}

Exports *exports_new(Panel *panel) {
    Exports *exports = g_new(Exports, 1);

    *exports =
        (Exports){panel, .formats = column_of(0, NULL), .only_view = gtk_check_button_new(),
                  .with_names = named(gtk_check_button_new_with_label(WITH_NAMES), WITH_NAMES)};
    exports->dialog =
        dialog_new(panel->window, "Export", NULL,
                   column_of(12, exports->only_view, exports->with_names, exports->formats));
    return exports;
}
