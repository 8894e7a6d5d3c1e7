/* SPDX-License-Identifier: MIT */
/* The trace lists a capture's compute calls, which are read when it first comes into view. */
#include "agent/capture/trace.h"
#include "agent/analysis/compute.h"
#include "agent/panel/list.h"
#include "agent/panel/views.h"
#include "daemon/common/clock.h"
#include "daemon/common/text.h"

#define MATCHES_MAX 5000

enum {
    MATCH_CASE,
    ONLY_KERNELS,
    ONLY_TRANSFERS,
    ONLY_FAILURES,
    TOGGLES
};

typedef struct Match {
    Span span;
    uint32_t tid;
    bool failed;
    char text[];
} Match;

typedef struct Search {
    char path[PATH_MAX], *pattern;
    TraceFilter filter;
    GPtrArray *matches;
    bool has_more;
    Reason why;
} Search;

struct TracePage {
    GtkWidget *widget, *entry, *toggles[TOGGLES], *count, *explainer;
    List list;
    char path[PATH_MAX]; /* the capture's, or empty */
    int64_t start_ns;
    bool is_stale;

    Work work;
    Search search;
};

static bool is_on(const TracePage *page, int toggle) {
    return gtk_toggle_button_get_active(GTK_TOGGLE_BUTTON(page->toggles[toggle]));
}

static void begin_search(void *data) {
    TracePage *page = data;
    const char *text = gtk_editable_get_text(GTK_EDITABLE(page->entry));
    char *pattern = text[0] ? g_strdup(text) : NULL;

    page->search = (Search){
        .pattern = pattern,
        .filter = {pattern, !is_on(page, MATCH_CASE), is_on(page, ONLY_KERNELS),
                   is_on(page, ONLY_TRANSFERS), is_on(page, ONLY_FAILURES)},
        .matches = g_ptr_array_new_with_free_func(g_free),
    };
    COPY_STRING(page->search.path, page->path);
    page->is_stale = false;
}

static bool on_line(void *data, const TraceLine *line) {
    Search *search = data;

    search->has_more = search->matches->len == MATCHES_MAX;
    if (search->has_more)
        return false;

    g_autofree char *text = g_utf8_make_valid(line->text, -1);
    size_t size = strlen(text) + 1;
    Match *match = g_malloc(sizeof(*match) + size);
    *match = (Match){line->span, line->tid, line->failed};
    memcpy(match->text, text, size);
    g_ptr_array_add(search->matches, match);
    return true;
}

static void read_matches(void *data) {
    Search *search = &((TracePage *)data)->search;
    Reason why;

    if (search->path[0] && trace_read(search->path, &search->filter, on_line, search, &why) < 0)
        search->why = why;
    else if (!search->matches->len)
        reason_set_plain(&search->why, REASON_NO_CALLS);
}

static void show_matches(void *data) {
    TracePage *page = data;
    Search *search = &page->search;
    g_autoptr(GPtrArray) matches = TAKE(search->matches);

    g_free(TAKE(search->pattern));
    if (page->work.again || page->is_stale)
        return;

    if (search->why.code)
        g_ptr_array_set_size(matches, 0);
    g_ptr_array_set_free_func(matches, NULL);
    gtk_adjustment_set_value(gtk_scrollable_get_vadjustment(GTK_SCROLLABLE(page->list.view)), 0);
    list_insert(&page->list, matches, true);
    if (search->has_more)
        label_format(page->count, "The first %u calls. There are more, so narrow the search.",
                     matches->len);
    else
        label_format(page->count, "%u call%s", matches->len, PLURAL(matches->len));

    if (search->why.code)
        explainer_show_reason(page->explainer,
                              search->why.code == REASON_NO_CALLS ? "No calls"
                                                                  : "The calls cannot be searched",
                              &search->why);
    else
        explainer_show_content(page->explainer);
}

static void refresh(TracePage *page) {
    if (page->is_stale && page->path[0] && gtk_widget_get_mapped(page->widget)) {
        label_format(page->count, "Searching…");
        work_start(&page->work);
    }
}

static void on_changed(TracePage *page) {
    page->is_stale = true;
    refresh(page);
}

void trace_page_show(TracePage *page, const CaptureHead *head) {
    g_autoptr(GPtrArray) none = g_ptr_array_new();

    page->path[0] = '\0';
    gtk_editable_set_text(GTK_EDITABLE(page->entry), "");
    FOREACH_ARRAY (toggle, page->toggles, TOGGLES)
        gtk_toggle_button_set_active(GTK_TOGGLE_BUTTON(*toggle), false);
    list_insert(&page->list, none, true);
    explainer_show_busy(page->explainer, "Reading the calls");

    COPY_STRING(page->path, head ? head->path : "");
    page->start_ns = head ? head->info.start_ns : 0;
    on_changed(page);
}

/* The heading has the same columns as each row. */
static GtkWidget *columns_new(const char *classes, const char *const figures[3], GtkWidget *call) {
    static const int widths[] = {92, 60, 64};
    GtkWidget *row = row_of(12, NULL);

    for (size_t i = 0; i < COUNT_OF(widths); i++)
        box_add(row, styled(g_object_new(GTK_TYPE_LABEL, "label", figures[i], "xalign", 1.0,
                                         "yalign", 0.0, "width-request", widths[i], NULL),
                            classes));
    box_add(row, call);
    return row;
}

static GtkWidget *make_row(void *data, void *item) {
    const TracePage *page = data;
    const Match *match = item;
    char at[32], thread[16], took[UNIT_TEXT_SIZE];

    FORMAT(at, "%.6f s", (double)(match->span.start_ns - page->start_ns) / NS_PER_S);
    FORMAT(thread, "%u", match->tid);
    units_of_time(took, span_ns(match->span));
    return columns_new("code dim-label", (const char *[]){at, thread, took},
                       paragraph_new(match->failed ? "code error" : "code", "%s", match->text));
}

GtkWidget *trace_page_new(TracePage **out) {
    static const char *const labels[TOGGLES] = {"Match case", "Kernels", "Transfers", "Failures"};
    TracePage *page = *out = g_new(TracePage, 1);

    *page = (TracePage){
        .entry = named(g_object_new(GTK_TYPE_SEARCH_ENTRY, "placeholder-text",
                                    "Search with a regular expression", "hexpand", true, NULL),
                       "Search the calls"),
        .count = line_new("caption dim-label", "%s", ""),
        .list = {make_row, .data = page},
        .work = {begin_search, read_matches, show_matches, page},
    };
    for (int i = 0; i < TOGGLES; i++) {
        page->toggles[i] = gtk_toggle_button_new_with_label(labels[i]);
        g_signal_connect_swapped(page->toggles[i], "toggled", G_CALLBACK(on_changed), page);
    }
    g_signal_connect_swapped(page->entry, "search-changed", G_CALLBACK(on_changed), page);
    bind_key(page->entry, "<Control>f");

    GtkWidget *heading =
        columns_new("caption-heading dim-label", (const char *[]){"At", "Thread", "Took"},
                    line_new("caption-heading dim-label", "Call"));
    GtkWidget *filters = row_of(0, page->toggles[ONLY_KERNELS], page->toggles[ONLY_TRANSFERS],
                                page->toggles[ONLY_FAILURES]);
    page->explainer =
        explainer_new(column_of(6, styled(heading, "over-list"),
                                styled(list_build(&page->list, "Calls"), "dense"), page->count));
    page->widget = clamped(
        column_of(12, row_of(8, page->entry, page->toggles[MATCH_CASE], styled(filters, "linked")),
                  page->explainer));
    g_signal_connect_data(page->widget, "map", G_CALLBACK(refresh), page, NULL,
                          G_CONNECT_SWAPPED | G_CONNECT_AFTER);
    return page->widget;
}
