/* SPDX-License-Identifier: MIT */
/* The Captures page lists the captures, and lets the user name, pin, import and delete them. A
 * report or a comparison opens in the list's place. */
#include "agent/analysis/comparison.h"
#include "agent/capture/labels.h"
#include "agent/client/finder.h"
#include "agent/client/removal.h"
#include "agent/import/import.h"
#include "agent/panel/list.h"
#include "agent/panel/views.h"
#include "agent/report/facts.h"

/* An edit is something that the user asked to be done to a capture. Another thread carries it out.
 */
typedef enum EditKind {
    EDIT_DELETE,
    EDIT_DELETE_PINNED, /* the user was told that the capture is pinned */
    EDIT_IMPORT,
    EDIT_NAME,
    EDIT_PIN,
    EDIT_UNPIN,
} EditKind;

typedef struct Edit {
    EditKind kind;
    char path[PATH_MAX], label[CAPTURE_LABEL_SIZE];
} Edit;

static GArray *edits_new(void) {
    return g_array_new(false, false, sizeof(Edit));
}

static void edits_add(GArray *edits, EditKind kind, const char *path, const char *label) {
    Edit edit = {kind};

    COPY_STRING(edit.path, path);
    COPY_STRING(edit.label, label ?: "");
    g_array_append_val(edits, edit);
}

static int apply(const Edit *edit, Imported *imported, Progress *progress, Reason *why) {
    CaptureRemoval removal;

    if (edit->kind == EDIT_DELETE || edit->kind == EDIT_DELETE_PINNED)
        return removal_prepare(&removal, edit->path, edit->kind == EDIT_DELETE ? 0 : REMOVE_PINNED,
                               why)
                   ?: removal_finish(&removal, why);
    if (edit->kind == EDIT_IMPORT) {
        imported_clear(imported);
        return import_file(imported, edit->path, progress, why);
    }

    /* The capture may have been deleted since it was listed. */
    if (capture_read_head(&(CaptureHead){}, edit->path, why) < 0)
        return -ECANCELED;
    return edit->kind == EDIT_NAME ? labels_set_name(edit->path, edit->label, why)
                                   : labels_set_pinned(edit->path, edit->kind == EDIT_PIN, why);
}

/* Carries on after a failure. @failure gets the last failure, and @imported the last import. */
static void edits_apply(const GArray *edits, Imported *imported, Progress *progress,
                        Reason *failure) {
    for (unsigned i = 0; i < edits->len; i++) {
        Reason why;

        progress_step(progress, i, edits->len);
        if (apply(&g_array_index(edits, Edit, i), imported, progress, &why) < 0)
            *failure = why;
    }
}

struct CapturesPage {
    Panel *panel;
    GtkWidget *stack, *explainer, *clear, *back, *compare_button, *hint;
    Report *report;
    Compare *compare;
    GtkWindow *name_dialog;
    GtkWidget *name_entry, *name_problem;
    char naming[PATH_MAX]; /* the capture that the dialog asks about */
    List list;
    bool is_from_history; /* the open report was reached from the history */
    GHashTable *chosen;   /* the paths that are ticked */
    GArray *in_question;  /* the edits that a dialog asks about */
    GArray *wanted;       /* the edits to make before the list is read again */

    Work work;
    GArray *editing;
    Catalog catalog;
    Imported imported;
    Reason failure;
};

static void begin_work(void *data) {
    CapturesPage *page = data;

    page->editing = TAKE_AS(page->wanted, edits_new());
    page->failure = (Reason){};
}

static void edit_and_load(void *data) {
    CapturesPage *page = data;
    g_autoptr(GArray) edits = TAKE(page->editing);
    Places places;
    Reason why;

    edits_apply(edits, &page->imported, &page->work.progress, &page->failure);
    places_find(&places);
    if (catalog_load(&page->catalog, &places, stderr, &why) < 0 || page->catalog.incomplete)
        page->failure = why;
}

/* Returns the paths of the ticked captures, the oldest first. */
static char **list_chosen(const CapturesPage *page) {
    g_autoptr(GStrvBuilder) paths = g_strv_builder_new();

    for (unsigned i = g_list_model_get_n_items(page->list.shown); i-- > 0;) {
        const CaptureHead *head = list_item(&page->list, i);

        if (g_hash_table_contains(page->chosen, head->path))
            g_strv_builder_add(paths, head->path);
    }
    return g_strv_builder_end(paths);
}

static void count_chosen(const CapturesPage *page) {
    g_auto(GStrv) paths = list_chosen(page);
    unsigned count = g_strv_length(paths);
    bool fits = count >= 2 && count <= SIDES_MAX;

    gtk_widget_set_sensitive(page->compare_button, fits);
    if (fits)
        label_format(page->hint, "%u captures are ticked", count);
    else
        label_format(page->hint, "Tick from 2 to %d captures", SIDES_MAX);
}

static void compare_chosen(CapturesPage *page) {
    g_auto(GStrv) paths = list_chosen(page);

    /* A key activates its button a moment after it is pressed, and the ticks may have changed by
     * then. */
    if (!gtk_widget_get_sensitive(page->compare_button))
        return;
    gtk_stack_set_visible_child_name(GTK_STACK(page->stack), "comparison");
    compare_open(page->compare, TAKE(paths));
}

static void show_catalog(void *data) {
    CapturesPage *page = data;
    _cleanup_(catalog_clear) Catalog catalog = TAKE_AS(page->catalog, (Catalog){});
    _cleanup_(imported_clear) Imported imported = TAKE_AS(page->imported, (Imported){});
    g_autoptr(GPtrArray) heads = g_ptr_array_new();

    for (size_t i = catalog.count; i-- > 0;)
        g_ptr_array_add(heads, g_memdup2(&catalog.heads[i], sizeof(CaptureHead)));
    list_update(&page->list, heads, sizeof(CaptureHead));
    count_chosen(page);
    gtk_widget_set_sensitive(page->clear, catalog.count > 0);
    if (catalog.count)
        explainer_show_content(page->explainer);
    else
        explainer_show(page->explainer, "view-list-symbolic", "No captures",
                       "Each program that is recorded leaves one here. The MonitorLog says why a "
                       "program has none.");

    if (page->failure.code)
        panel_fail(page->panel, &page->failure);
    else if (imported.count > 1)
        panel_tell(page->panel, "The log has %zu programs, and each was imported as a capture",
                   imported.count);
    else if (imported.count)
        captures_open(page->panel, imported.captures->head.path);
}

static void refresh(CapturesPage *page) {
    work_start(&page->work);
}

static void on_remote(void *data, const char *name, const cJSON *value) {
    CapturesPage *page = data;

    if (name && g_str_has_prefix(name, "Capture") && gtk_widget_get_mapped(page->explainer))
        refresh(page);
}

static void edit(CapturesPage *page, EditKind kind, const char *path, const char *label) {
    edits_add(page->wanted, kind, path, label);
    refresh(page);
}

static CaptureHead *head_of(void *control) {
    return g_object_get_data(control, "head");
}

static void delete_confirmed(CapturesPage *page) {
    g_array_append_vals(page->wanted, page->in_question->data, page->in_question->len);
    refresh(page);
}

static void ask_to_delete(CapturesPage *page, GtkWidget *button) {
    const CaptureHead *head = head_of(button);
    g_autofree char *question = g_strdup_printf("Delete this %scapture of %s?",
                                                head->pinned ? "pinned " : "", head->info.title);

    g_array_set_size(page->in_question, 0);
    edits_add(page->in_question, head->pinned ? EDIT_DELETE_PINNED : EDIT_DELETE, head->path, NULL);
    confirm(button, question, "This cannot be undone. Its figures stay in the history.", "_Delete",
            delete_confirmed, page);
}

static void ask_to_clear(CapturesPage *page) {
    const CaptureHead *head;

    g_array_set_size(page->in_question, 0);
    for (unsigned i = 0; (head = list_item(&page->list, i)); i++)
        if (!head->recording && !head->pinned)
            edits_add(page->in_question, EDIT_DELETE, head->path, NULL);
    confirm(page->clear, "Delete all captures?",
            "This cannot be undone. Captures that are pinned or still being recorded are kept.",
            "_Delete all", delete_confirmed, page);
}

static void import(void *page, const char *path) {
    edit(page, EDIT_IMPORT, path, NULL);
}

static void ask_to_import(CapturesPage *page) {
    choose_path(page->stack, "Import a capture or a log", GTK_FILE_CHOOSER_ACTION_OPEN, import,
                page);
}

static void set_name(CapturesPage *page) {
    g_autofree char *label =
        g_strstrip(g_strdup(gtk_editable_get_text(GTK_EDITABLE(page->name_entry))));
    const char *problem = labels_find_problem(label);

    gtk_widget_set_visible(page->name_problem, problem != NULL);
    if (problem) {
        label_format(page->name_problem, "This name cannot be used: %s.", problem);
        return;
    }
    gtk_window_close(page->name_dialog);
    edit(page, EDIT_NAME, page->naming, label);
}

static void ask_for_name(CapturesPage *page, GtkWidget *button) {
    COPY_STRING(page->naming, head_of(button)->path);
    gtk_editable_set_text(GTK_EDITABLE(page->name_entry), head_of(button)->label);
    gtk_widget_hide(page->name_problem);
    gtk_window_present(page->name_dialog);
    gtk_widget_grab_focus(page->name_entry);
}

static GtkWindow *name_dialog_new(CapturesPage *page) {
    GtkWidget *hint =
        paragraph_new("caption dim-label",
                      "You can also use the name on the command line. Leave it empty for none.");

    page->name_entry = named(g_object_new(GTK_TYPE_ENTRY, "activates-default", true, NULL), "Name");
    page->name_problem = paragraph_new("error", "%s", "");
    return dialog_new(page->panel->window, "Name the capture",
                      button_new("_Rename", set_name, page),
                      column_of(8, page->name_entry, page->name_problem, hint));
}

/* The row's item changes at once, so that the row is not rebuilt unless the edit fails. */
static void on_pin(CapturesPage *page, GtkToggleButton *button) {
    CaptureHead *head = head_of(button);

    head->pinned = gtk_toggle_button_get_active(button);
    edit(page, head->pinned ? EDIT_PIN : EDIT_UNPIN, head->path, NULL);
}

static void on_tick(CapturesPage *page, GtkCheckButton *tick) {
    if (gtk_check_button_get_active(tick))
        g_hash_table_add(page->chosen, g_strdup(head_of(tick)->path));
    else
        g_hash_table_remove(page->chosen, head_of(tick)->path);
    count_chosen(page);
}

static GtkWidget *for_head(GtkWidget *control, const char *verb, CaptureHead *head) {
    g_object_set_data(G_OBJECT(control), "head", head);
    gtk_widget_set_valign(control, GTK_ALIGN_CENTER);
    return named(control, "%s %s", verb, capture_title(head));
}

static GtkWidget *make_row(void *data, void *item) {
    CapturesPage *page = data;
    CaptureHead *head = item;
    char time[TEXT_TIME_SIZE], apis[API_LIST_SIZE];
    GtkWidget *delete = icon_button_new("user-trash-symbolic", "Delete", ask_to_delete, page);
    GtkWidget *tick = g_object_new(GTK_TYPE_CHECK_BUTTON, "tooltip-text", "Tick to compare",
                                   "active", g_hash_table_contains(page->chosen, head->path), NULL);
    GtkWidget *pin = g_object_new(GTK_TYPE_TOGGLE_BUTTON, "icon-name", "view-pin-symbolic",
                                  "active", head->pinned, "tooltip-text",
                                  "Pin, so that it is never deleted to make room", NULL);

    g_signal_connect_swapped(tick, "toggled", G_CALLBACK(on_tick), page);
    g_signal_connect_swapped(pin, "toggled", G_CALLBACK(on_pin), page);
    words_for_start(time, head->info.start_unix_ns);
    api_list(apis, head->apis);
    gtk_widget_set_sensitive(delete, !head->recording);
    return row_of(
        8, for_head(tick, "Tick", head),
        column_of(2, line_new("", "%s", capture_title(head)),
                  line_new("caption dim-label", "%s%s%s, %s%s%s",
                           head->label[0] ? head->info.title : "", head->label[0] ? ", " : "", time,
                           WORK_WORDS(head->frames, head->launches), apis[0] ? ", " : "", apis)),
        styled(gtk_label_new(head->recording ? "Recording" : ""), "caption accent"),
        for_head(icon_button_new("document-edit-symbolic", "Name", ask_for_name, page), "Name",
                 head),
        for_head(styled(pin, "flat pin"), "Pin", head), for_head(delete, "Delete", head));
}

static void activate(void *data, void *item) {
    const CapturesPage *page = data;

    captures_open(page->panel, ((const CaptureHead *)item)->path);
}

static void open_report(CapturesPage *page, const char *capture, bool is_from_history) {
    const char *way_back = is_from_history ? "Back to the history" : "All captures";

    page->is_from_history = is_from_history;
    gtk_widget_set_tooltip_text(named(page->back, "%s", way_back), way_back);
    report_open(page->report, capture);
    gtk_stack_set_visible_child_name(GTK_STACK(page->stack), "report");
    panel_show(page->panel, "captures");
}

void captures_open(Panel *panel, const char *capture) {
    open_report(panel->captures, capture, false);
}

void captures_open_from_history(Panel *panel, const char *capture) {
    open_report(panel->captures, capture, true);
}

static void go_back(CapturesPage *page) {
    if (TAKE_AS(page->is_from_history, false))
        panel_show(page->panel, "history");
    gtk_stack_set_visible_child_name(GTK_STACK(page->stack), "list");
    report_close(page->report);
}

static GtkWidget *back_button_new(CapturesPage *page, const char *name) {
    GtkWidget *button = icon_button_new("go-previous-symbolic", name, go_back, page);

    bind_key(button, "Escape|<Alt>Left");
    return button;
}

GtkWidget *captures_page_new(Panel *panel) {
    CapturesPage *page = panel->captures = g_new(CapturesPage, 1);
    GtkStack *stack = GTK_STACK(gtk_stack_new());

    *page = (CapturesPage){
        panel,
        GTK_WIDGET(stack),
        .clear = button_new("C_lear…", ask_to_clear, page),
        .back = back_button_new(page, "All captures"),
        .compare_button = button_new("Com_pare", compare_chosen, page),
        .hint = line_new("dim-label", "%s", ""),

        .list = {make_row, NULL, activate, page},
        .chosen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .in_question = edits_new(),
        .wanted = edits_new(),
        .work = {begin_work, edit_and_load, show_catalog, page},
    };
    page->name_dialog = name_dialog_new(page);
    page->explainer = explainer_new(list_build(&page->list, "Captures"));

    GtkWidget *tools = row_of(8, page->compare_button, page->hint,
                              button_new("_Import…", ask_to_import, page), page->clear);
    gtk_stack_add_named(stack, clamped(column_of(18, tools, page->explainer)), "list");
    gtk_stack_add_named(stack, report_new(&page->report, panel, page->back), "report");
    gtk_stack_add_named(
        stack, compare_new(&page->compare, panel, back_button_new(page, "Back to the captures")),
        "comparison");

    count_chosen(page);
    g_signal_connect_swapped(page->explainer, "map", G_CALLBACK(refresh), page);
    remote_listen(&panel->remote, on_remote, page);
    panel_add_meter(panel, &page->work, "Updating the captures");
    return page->stack;
}
