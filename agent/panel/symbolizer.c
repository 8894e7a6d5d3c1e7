/* SPDX-License-Identifier: MIT */
#include "agent/panel/symbolizer.h"

#include "agent/desktop/sibling.h"
#include "agent/report/unnamed.h"
#include "agent/symbolize/protocol.h"
#include "daemon/common/text.h"

#define USE_SERVERS "Also ask debuginfod servers"

struct Symbolizer {
    Panel *panel;
    PathHandler *changed;
    void *data;
    GtkWindow *dialog;
    GtkWidget *folder_row, *use_servers;
    GtkWidget *start; /* is insensitive during a run, and each card follows that */
    char offered[PATH_MAX], running[PATH_MAX], folder[PATH_MAX];
};

/* Returns the reason that matters most: that of the program's own code, or else any other than a
 * missing file, which is usual for a library. Nobody can act on a library's lack of an id. */
static const cJSON *find_reason(const cJSON *modules, bool only_own) {
    const cJSON *found = NULL;

    FOREACH_JSON (module, modules) {
        const cJSON *reason = cJSON_GetObjectItem(module, "reason");

        if (!cJSON_IsObject(reason) ||
            json_number(module, "named") == json_number(module, "functions"))
            continue;
        if (cJSON_IsTrue(cJSON_GetObjectItem(module, "own")))
            return reason;
        if (json_is(reason, "code", reason_info(REASON_NO_BUILD_ID)->name))
            continue;
        if (!found || json_is(found, "code", reason_info(REASON_NO_DEBUG_FILE)->name))
            found = reason;
    }
    return only_own ? NULL : found;
}

static void on_answer(void *data, const cJSON *result, const Reason *failure) {
    Symbolizer *symbolizer = data;
    bool has_changed = cJSON_IsTrue(cJSON_GetObjectItem(result, "changed"));
    const cJSON *reason = json_string(result, "code")[0]
                              ? result
                              : find_reason(cJSON_GetObjectItem(result, "modules"), has_changed);
    Reason why = failure ? *failure : (Reason){};

    gtk_widget_set_sensitive(symbolizer->start, true);
    if (reason)
        reason_from_value(&why, reason);
    if (has_changed)
        symbolizer->changed(symbolizer->data, symbolizer->running);
    if (why.code)
        panel_explain(symbolizer->panel, "Some functions still have no names", &why);
    else
        panel_tell(symbolizer->panel, has_changed ? "Added the names" : "Found no more names");
}

static void start(Symbolizer *symbolizer) {
    const char *words[6] = {SYMBOLIZE_PROGRAM, symbolizer->running}, **word = words + 2;

    gtk_window_close(symbolizer->dialog);
    if (!gtk_widget_get_sensitive(symbolizer->start))
        return;
    if (symbolizer->folder[0]) {
        *word++ = SYMBOLIZE_FOLDER;
        *word++ = symbolizer->folder;
    }
    if (gtk_check_button_get_active(GTK_CHECK_BUTTON(symbolizer->use_servers)))
        *word = SYMBOLIZE_SERVERS;
    COPY_STRING(symbolizer->running, symbolizer->offered);
    gtk_widget_set_sensitive(symbolizer->start, false);
    sibling_ask(words, on_answer, symbolizer);
}

static void on_folder(void *data, const char *path) {
    Symbolizer *symbolizer = data;
    g_autofree char *name = g_filename_display_name(path);

    COPY_STRING(symbolizer->folder, path);
    adw_action_row_set_subtitle(ADW_ACTION_ROW(symbolizer->folder_row), name);
    gtk_widget_grab_focus(symbolizer->start);
}

static void choose_folder(Symbolizer *symbolizer, GtkWidget *button) {
    choose_path(button, "Folder with debug files", GTK_FILE_CHOOSER_ACTION_SELECT_FOLDER, on_folder,
                symbolizer);
}

/* The servers are asked only if the user says so each time. */
static void show_dialog(Symbolizer *symbolizer) {
    gtk_check_button_set_active(GTK_CHECK_BUTTON(symbolizer->use_servers), false);
    gtk_window_present(symbolizer->dialog);
}

GtkWidget *symbolizer_card_new(Symbolizer *symbolizer, const Capture *capture, bool *is_own) {
    const char *module = unnamed_find_module(&capture->evidence, is_own);

    if (!module)
        return NULL;

    GtkWidget *text = paragraph_new(
        "", "The functions of %s have only addresses. Its debug files can give them names.",
        module);
    GtkWidget *button = button_new("A_dd names…", show_dialog, symbolizer);
    GtkWidget *spinner =
        named(g_object_new(GTK_TYPE_SPINNER, "spinning", true, NULL), "Looking for names");

    COPY_STRING(symbolizer->offered, capture->head.path);
    g_object_set(text, "hexpand", true, "valign", GTK_ALIGN_CENTER, NULL);
    gtk_widget_set_valign(button, GTK_ALIGN_CENTER);
    g_object_bind_property(symbolizer->start, "sensitive", button, "sensitive",
                           G_BINDING_SYNC_CREATE);
    g_object_bind_property(symbolizer->start, "sensitive", spinner, "visible",
                           G_BINDING_SYNC_CREATE | G_BINDING_INVERT_BOOLEAN);
    return card_of(0, row_of(12, text, spinner, button));
}

Symbolizer *symbolizer_new(Panel *panel, PathHandler *changed, void *data) {
    Symbolizer *symbolizer = g_new(Symbolizer, 1);
    _cleanup_(freep) char *urls = text_escape_copy(getenv("DEBUGINFOD_URLS") ?: "");
    bool has_servers = urls && urls[strspn(urls, " ")];
    AdwPreferencesGroup *group = group_new("");

    *symbolizer = (Symbolizer){
        panel,
        changed,
        data,
        .folder_row = fact_row_new("Folder with debug files or PDBs", "Only the system's",
                                   button_new("_Choose…", choose_folder, symbolizer)),
        .use_servers = named(gtk_check_button_new(), USE_SERVERS),
        .start = button_new("_Add names", start, symbolizer),
    };
    gtk_widget_set_sensitive(symbolizer->use_servers, has_servers);
    adw_preferences_group_add(group, symbolizer->folder_row);
    adw_preferences_group_add(group, fact_row_new(USE_SERVERS,
                                                  has_servers ? urls : "DEBUGINFOD_URLS names none",
                                                  symbolizer->use_servers));
    adw_preferences_group_set_description(
        group, "The names are stored in the capture. Only files of the build that was recorded are "
               "used. A server is told the build ids that are looked for.");
    symbolizer->dialog =
        dialog_new(panel->window, "Add names", symbolizer->start, GTK_WIDGET(group));
    return symbolizer;
}
