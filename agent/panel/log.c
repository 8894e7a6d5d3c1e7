/* SPDX-License-Identifier: MIT */
/* The MonitorLog page lists the user's log entries, the newest first. */
#include "agent/client/finder.h"
#include "agent/client/log-reader.h"
#include "agent/panel/list.h"
#include "agent/panel/panel.h"

typedef struct Entry {
    Level level;
    const char *fields[LOG_FIELD_COUNT], *program;
    char text[]; /* the storage that the fields point into */
} Entry;

typedef struct LogPage {
    Panel *panel;
    GtkWidget *level, *program, *search, *explainer;
    GtkStringList *programs;
    GHashTable *listed; /* the names that are in `programs` */
    List list;
    bool was_running;

    Work work;
    bool from_start; /* read from the start, because a new daemon may keep its log elsewhere */
    Places places;
    LogReader reader;
    GPtrArray *fresh;
    Reason failure;
} LogPage;

static void on_entry(void *fresh, char *fields[LOG_FIELD_COUNT]) {
    size_t size = 0;

    for (LogField field = 0; field < LOG_FIELD_COUNT; field++)
        size += strlen(fields[field]) + 1;

    Entry *entry = g_malloc0(sizeof(*entry) + size);
    char *end = entry->text;
    for (LogField field = 0; field < LOG_FIELD_COUNT; field++) {
        entry->fields[field] = end;
        end = stpcpy(end, strcmp(fields[field], "-") == 0 ? "" : fields[field]) + 1;
    }
    entry->program = basename(entry->fields[LOG_FIELD_EXECUTABLE]);
    for (Level level = LEVEL_DEBUG; level <= LEVEL_ERROR; level++)
        if (strcmp(fields[LOG_FIELD_LEVEL], level_name(level)) == 0)
            entry->level = level;
    g_ptr_array_add(fresh, entry);
}

static void begin_reading(void *data) {
    LogPage *page = data;
    bool running = page->panel->remote.running;

    page->from_start = (running && !page->was_running) || !page->places.logs[0][0];
    page->was_running = running;
}

static void read_entries(void *data) {
    LogPage *page = data;

    if (page->from_start) {
        log_reader_close(&page->reader);
        places_find(&page->places);
        log_reader_init(&page->reader, &page->places);
    }
    page->fresh = g_ptr_array_new();
    if (log_reader_read(&page->reader, on_entry, page->fresh, &page->failure) >= 0)
        page->failure.code = REASON_NONE;
}

static void explain(LogPage *page) {
    if (g_list_model_get_n_items(page->list.shown))
        explainer_show_content(page->explainer);
    else if (g_list_model_get_n_items(G_LIST_MODEL(page->list.store)))
        explainer_show(page->explainer, "system-search-symbolic", "No entry fits",
                       "Choose another level, program or text.");
    else
        explainer_show(
            page->explainer, "text-x-generic-symbolic", "The MonitorLog is empty",
            "Each attach, skip and failure of your programs will be here, with its fix.");
}

static void filter(LogPage *page) {
    list_filter(&page->list);
    explain(page);
}

static void show_entries(void *data) {
    LogPage *page = data;
    g_autoptr(GPtrArray) fresh = TAKE(page->fresh), newest_first = g_ptr_array_new();

    for (unsigned i = fresh->len; i-- > 0;) {
        const Entry *entry = fresh->pdata[i];

        g_ptr_array_add(newest_first, fresh->pdata[i]);
        if (entry->program[0] && g_hash_table_add(page->listed, g_strdup(entry->program)))
            gtk_string_list_append(page->programs, entry->program);
    }
    if (fresh->len || page->from_start)
        list_insert(&page->list, newest_first, page->from_start);
    if (page->failure.code)
        explainer_show_reason(page->explainer, "The MonitorLog cannot be shown", &page->failure);
    else
        explain(page);
}

static bool passes(void *data, const void *item) {
    const LogPage *page = data;
    const Entry *entry = item;
    const char *query = gtk_editable_get_text(GTK_EDITABLE(page->search));
    unsigned level = gtk_drop_down_get_selected(GTK_DROP_DOWN(page->level));
    unsigned program = gtk_drop_down_get_selected(GTK_DROP_DOWN(page->program));
    bool found = !query[0];

    if ((level && entry->level < LEVEL_INFO + level) ||
        (program &&
         g_strcmp0(gtk_string_list_get_string(page->programs, program), entry->program) != 0))
        return false;
    for (LogField field = 0; field < LOG_FIELD_COUNT && !found; field++)
        found = text_has(entry->fields[field], query);
    return found;
}

static GtkWidget *make_row(void *data, void *item) {
    static const char *const icons[] = {"dialog-information-symbolic",
                                        "dialog-information-symbolic", "dialog-warning-symbolic",
                                        "dialog-error-symbolic"};
    const Entry *entry = item;
    const char *const *fields = entry->fields, *time = fields[LOG_FIELD_TIME];
    GtkWidget *icon = g_object_new(GTK_TYPE_IMAGE, "icon-name", icons[entry->level], "valign",
                                   GTK_ALIGN_START, "margin-top", 2, NULL);
    GtkWidget *texts = column_of(2, paragraph_new("", "%s", fields[LOG_FIELD_MESSAGE]));

    if (!g_str_has_prefix(fields[LOG_FIELD_FIX], "Nothing."))
        box_add(texts, paragraph_new("caption", "Fix: %s", fields[LOG_FIELD_FIX]));
    box_add(texts, line_new("caption dim-label", "%.10s %.8s   %s   %s%s%s", time,
                            time + MIN(strlen(time), 11), fields[LOG_FIELD_CODE], entry->program,
                            fields[LOG_FIELD_PID][0] ? "   pid " : "", fields[LOG_FIELD_PID]));
    styled(icon, entry->level <= LEVEL_INFO ? "dim-label" : level_name(entry->level));
    return row_of(12, named(icon, "%s", level_name(entry->level)), texts);
}

static void refresh(void *work) {
    work_start(work);
}

GtkWidget *log_page_new(Panel *panel) {
    const char *const levels[] = {"All entries", "Warnings and errors", "Errors", NULL};
    GtkStringList *programs = gtk_string_list_new((const char *[]){"All programs", NULL});
    LogPage *page = g_new(LogPage, 1);

    *page = (LogPage){
        panel,
        choice_new("Level", gtk_string_list_new(levels)),
        choice_new("Program", programs),
        named(g_object_new(GTK_TYPE_SEARCH_ENTRY, "placeholder-text", "Search", "hexpand", true,
                           NULL),
              "Search the log"),
        .programs = programs,
        .listed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .list = {make_row, passes, NULL, page},
        .work = {begin_reading, read_entries, show_entries, page},
    };
    page->explainer = explainer_new(list_build(&page->list, "Log entries"));
    g_signal_connect_swapped(page->level, "notify::selected", G_CALLBACK(filter), page);
    g_signal_connect_swapped(page->program, "notify::selected", G_CALLBACK(filter), page);
    g_signal_connect_swapped(page->search, "search-changed", G_CALLBACK(filter), page);
    bind_key(page->search, "<Control>f");

    GtkWidget *widget = clamped(
        column_of(18, row_of(8, page->search, page->level, page->program), page->explainer));
    panel_keep_fresh(widget, refresh, &page->work);
    return widget;
}
