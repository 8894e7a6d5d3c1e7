/* SPDX-License-Identifier: MIT */
/* Captures: the list, and in its place the one that is open. */
#include "agent/panel/list.h"
#include "agent/panel/report.h"
#include "agent/panel/work.h"

#include "agent/client/catalog.h"
#include "agent/history/history.h"
#include "daemon/common/text.h"

/* What to do before the list is read again. */
typedef struct Changes {
    GPtrArray *doomed; /* paths */
    char import[PATH_MAX];
} Changes;

struct CapturesPage {
    Panel *panel;
    GtkWidget *stack, *explainer, *clear;
    Report *report;
    List list;
    GPtrArray *in_question; /* the paths that a dialog asks about */
    Changes wanted;

    Work work;
    Changes changing;
    Catalog catalog;
    CaptureHead imported;
    Reason failure;
};

static void begin_work(void *data) {
    CapturesPage *page = data;

    page->changing = TAKE_AS(page->wanted, (Changes){g_ptr_array_new_with_free_func(g_free)});
    page->failure = (Reason){};
}

static void change_and_load(void *data) {
    CapturesPage *page = data;
    g_autoptr(GPtrArray) doomed = page->changing.doomed;
    Places places;
    Reason why;

    FOREACH_ARRAY (path, doomed->pdata, doomed->len)
        if (history_remove_capture(*path, true, &why) < 0)
            page->failure = why;
    if (page->changing.import[0] &&
        catalog_import(page->changing.import, &page->imported, &why) < 0)
        page->failure = why;

    places_find(&places);
    if (catalog_load(&page->catalog, &places, stderr, &why) < 0 || page->catalog.incomplete)
        page->failure = why;
}

static void show_catalog(void *data) {
    CapturesPage *page = data;
    _cleanup_(catalog_clear) Catalog catalog = TAKE_AS(page->catalog, (Catalog){});
    g_autoptr(GPtrArray) heads = g_ptr_array_new();

    for (size_t i = catalog.count; i-- > 0;)
        g_ptr_array_add(heads, g_memdup2(&catalog.heads[i], sizeof(CaptureHead)));
    list_insert(&page->list, heads, true);
    gtk_widget_set_sensitive(page->clear, catalog.count > 0);
    if (catalog.count)
        explainer_show_content(page->explainer);
    else
        explainer_show(page->explainer, "view-list-symbolic", "No captures",
                       "Each program that is recorded leaves one here. The MonitorLog says why a "
                       "program has none.");

    if (page->failure.code)
        panel_fail(page->panel, &page->failure);
    else if (page->changing.import[0])
        captures_open(page->panel, page->imported.path);
}

static void refresh(CapturesPage *page) {
    work_start(&page->work);
}

static void on_remote(void *data, const char *name, const cJSON *value) {
    CapturesPage *page = data;

    if (name && g_str_has_prefix(name, "Capture") && gtk_widget_get_mapped(page->explainer))
        refresh(page);
}

static void delete_confirmed(CapturesPage *page) {
    g_ptr_array_extend(page->wanted.doomed, page->in_question, (GCopyFunc)(GCallback)g_strdup,
                       NULL);
    refresh(page);
}

static void ask_to_delete(CapturesPage *page, GtkWidget *button) {
    const CaptureHead *head = g_object_get_data(G_OBJECT(button), "head");
    g_autofree char *question = g_strdup_printf("Delete this capture of %s?", head->info.name);

    g_ptr_array_set_size(page->in_question, 0);
    g_ptr_array_add(page->in_question, g_strdup(head->path));
    confirm(button, question, "It cannot be brought back.", "_Delete", delete_confirmed, page);
}

static void ask_to_clear(CapturesPage *page) {
    const CaptureHead *head;

    g_ptr_array_set_size(page->in_question, 0);
    for (unsigned i = 0; (head = list_item(&page->list, i)); i++)
        if (!head->recording)
            g_ptr_array_add(page->in_question, g_strdup(head->path));
    confirm(page->clear, "Delete all captures?",
            "They cannot be brought back. Those that are still being recorded stay.", "_Delete all",
            delete_confirmed, page);
}

static void import(void *data, const char *path) {
    CapturesPage *page = data;

    COPY_STRING(page->wanted.import, path);
    refresh(page);
}

static void ask_to_import(CapturesPage *page) {
    choose_path(page->stack, "Import a capture", GTK_FILE_CHOOSER_ACTION_OPEN, import, page);
}

static GtkWidget *make_row(void *page, void *item) {
    const CaptureHead *head = item;
    char time[TEXT_TIME_SIZE], apis[API_LIST_SIZE];
    GtkWidget *delete = icon_button_new("user-trash-symbolic", "Delete", ask_to_delete, page);

    text_from_time(time, head->info.start_unix_ns);
    api_list(apis, head->apis);
    g_object_set_data(G_OBJECT(named(delete, "Delete %s", head->info.name)), "head", item);
    gtk_widget_set_sensitive(delete, !head->recording);
    return row_of(
        8,
        column_of(2, line_new("", "%s", head->info.name),
                  line_new("caption dim-label", "%.10s %.5s, %s%s%s", time, time + 11,
                           WORK_WORDS(head->frames, head->launches), apis[0] ? ", " : "", apis)),
        styled(gtk_label_new(head->recording ? "Recording" : ""), "caption accent"), delete);
}

static void activate(void *data, void *item) {
    const CapturesPage *page = data;

    captures_open(page->panel, ((const CaptureHead *)item)->path);
}

void captures_open(Panel *panel, const char *capture) {
    report_open(panel->captures->report, capture);
    gtk_stack_set_visible_child_name(GTK_STACK(panel->captures->stack), "report");
    panel_show(panel, "captures");
}

static void go_back(CapturesPage *page) {
    gtk_stack_set_visible_child_name(GTK_STACK(page->stack), "list");
    report_close(page->report);
}

GtkWidget *captures_page_new(Panel *panel) {
    CapturesPage *page = panel->captures = g_new(CapturesPage, 1);
    GtkWidget *back = icon_button_new("go-previous-symbolic", "All captures", go_back, page);

    *page = (CapturesPage){
        panel,
        gtk_stack_new(),
        .clear = button_new("C_lear…", ask_to_clear, page),
        .list = {make_row, NULL, activate, page},
        .in_question = g_ptr_array_new_with_free_func(g_free),
        .wanted = {g_ptr_array_new_with_free_func(g_free)},
        .work = {begin_work, change_and_load, show_catalog, page},
    };
    page->explainer = explainer_new(list_build(&page->list, "Captures"));
    gtk_stack_add_named(
        GTK_STACK(page->stack),
        clamped(column_of(18, row_of(8, button_new("_Import…", ask_to_import, page), page->clear),
                          page->explainer)),
        "list");
    gtk_stack_add_named(GTK_STACK(page->stack), report_new(&page->report, panel, back), "report");
    bind_key(back, "Escape|<Alt>Left");

    g_signal_connect_swapped(page->explainer, "map", G_CALLBACK(refresh), page);
    remote_listen(&panel->remote, on_remote, page);
    return page->stack;
}
