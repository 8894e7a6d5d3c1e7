/* SPDX-License-Identifier: MIT */
#include "agent/panel/namer.h"

#include "agent/capture/labels.h"

struct Namer {
    NameHandler *handler;
    void *data;
    GtkWindow *dialog;
    GtkWidget *entry, *problem;
    char path[PATH_MAX];
};

static void on_done(Namer *namer) {
    g_autofree char *label =
        g_strstrip(g_strdup(gtk_editable_get_text(GTK_EDITABLE(namer->entry))));
    const char *problem = labels_find_problem(label);

    gtk_widget_set_visible(namer->problem, problem != NULL);
    if (problem) {
        label_format(namer->problem, "That will not do: %s.", problem);
        return;
    }
    gtk_window_close(namer->dialog);
    namer->handler(namer->data, namer->path, label);
}

void namer_ask(Namer *namer, const CaptureHead *head) {
    COPY_STRING(namer->path, head->path);
    gtk_editable_set_text(GTK_EDITABLE(namer->entry), head->label);
    gtk_widget_hide(namer->problem);
    gtk_window_present(namer->dialog);
    gtk_widget_grab_focus(namer->entry);
}

Namer *namer_new(GtkWidget *window, NameHandler *handler, void *data) {
    Namer *namer = g_new(Namer, 1);

    *namer = (Namer){
        handler, data,
        .entry = named(g_object_new(GTK_TYPE_ENTRY, "activates-default", true, NULL), "Name"),
        .problem = paragraph_new("error", "%s", "")};
    namer->dialog = dialog_new(
        window, "Name the capture", button_new("_Rename", on_done, namer),
        styled(
            column_of(
                8, namer->entry, namer->problem,
                paragraph_new(
                    "caption dim-label",
                    "The name also stands for the capture on the command line. Leave it empty for none.")),
            "column"));
    return namer;
}
