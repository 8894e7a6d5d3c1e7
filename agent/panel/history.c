/* SPDX-License-Identifier: MIT */
/* The History page shows one program's runs over time, as a plot and as a table. */
#include "agent/report/history.h"
#include "agent/client/finder.h"
#include "agent/panel/list.h"
#include "agent/panel/panel.h"
#include "agent/panel/plot.h"
#include "agent/report/facts.h"

#define NAME_CHARACTERS 48
#define TIME_CHARACTERS 17
#define FIGURE_CHARACTERS 10

/* An item holds everything that can change in a run's row, so that list_update() can tell when to
 * rebuild the row. */
typedef struct Item {
    size_t point;
    HistoryColumns columns;
    char id[CAPTURE_ID_SIZE], label[CAPTURE_LABEL_SIZE];
    unsigned changes;
    size_t capture_count;
    bool has_capture;
} Item;

typedef struct HistoryPage {
    Panel *panel;
    GtkWidget *explainer, *program, *count, *regression, *headings;
    GtkStringList *names;
    Plot plot;
    List list;
    History shown;
    GPtrArray *latest; /* each program's last run, the latest first */
    GPtrArray *runs;   /* the chosen program's runs, the oldest first */
    HistoryColumns columns;
    RunFigure lines[PLOT_LINES_MAX]; /* the figure that each line of the plot shows */

    Work work;
    History loading;
    Reason failure;
} HistoryPage;

static const PastRun *run_at(const HistoryPage *page, size_t point) {
    return page->runs->pdata[point];
}

static double figure_at(void *data, size_t point, size_t line) {
    const HistoryPage *page = data;

    return run_at(page, point)->record.figures[page->lines[line]];
}

static char *time_at(void *page, size_t point) {
    char time[TEXT_TIME_SIZE];

    return g_strdup(words_for_start(time, run_at(page, point)->record.start_unix_ns));
}

static char *changes_at(void *page, size_t point) {
    const PastRun *run = run_at(page, point);
    char words[HISTORY_WORDS_SIZE];

    return run->changes ? g_utf8_make_valid(history_changes(words, run), -1) : NULL;
}

static void open_at(void *data, size_t point) {
    const HistoryPage *page = data;
    const PastRun *run = run_at(page, point);

    if (run->has_capture)
        captures_open_from_history(page->panel, run->record.id);
    else
        panel_tell(page->panel,
                   "This run's capture has been deleted, so only its figures are left");
}

static void activate(void *page, void *item) {
    open_at(page, ((const Item *)item)->point);
}

static GtkWidget *cell_new(const char *classes, const char *text, int characters, bool is_figure) {
    return styled(g_object_new(GTK_TYPE_LABEL, "label", text, "width-chars", characters, "xalign",
                               is_figure ? 1.0 : 0.0, NULL),
                  classes);
}

/* The per-frame figures are too many for the window's width, so they go into a line below a row. */
static bool has_column(RunFigure figure) {
    return figure < RUN_MORE_STATISTICS;
}

static GtkWidget *make_row(void *data, void *item) {
    const HistoryPage *page = data;
    size_t point = ((const Item *)item)->point;
    const PastRun *run = run_at(page, point);
    g_autofree char *time = time_at(data, point), *changes = changes_at(data, point);
    char words[HISTORY_WORDS_SIZE], averages[FRAME_FIGURE_COUNT * 64] = "";
    GtkWidget *cells = row_of(
        8, cell_new("numeric", time, TIME_CHARACTERS, false),
        line_new(run->has_capture && run->label[0] ? "" : "dim-label", "%s", history_capture(run)));

    FOREACH_ARRAY (figure, page->columns.figures, page->columns.count) {
        RunFigureInfo info = run_figure_info(*figure);

        history_figure(words, run, *figure);
        if (has_column(*figure))
            box_add(cells, cell_new("numeric", words, FIGURE_CHARACTERS, true));
        else if (!isnan(run->record.figures[*figure]))
            text_list_add(averages, sizeof(averages), "%s %s %s", info.title, words, info.unit);
    }

    GtkWidget *row = column_of(2, cells);
    if (averages[0])
        box_add(row, paragraph_new("caption dim-label numeric", "On average: %s", averages));
    if (changes)
        box_add(row, paragraph_new("caption warning", "Changed: %s", changes));
    if (history_caveats(words, run)[0])
        box_add(row, paragraph_new("caption dim-label", "%s", words));
    return row;
}

static void show_columns(HistoryPage *page) {
    box_empty(page->headings);
    box_add(page->headings, cell_new("dim-label", "Started", TIME_CHARACTERS, false));
    box_add(page->headings, line_new("dim-label", "Capture"));
    plot_reset(&page->plot, page->runs->len);
    FOREACH_ARRAY (figure, page->columns.figures, page->columns.count) {
        RunFigureInfo info = run_figure_info(*figure);

        if (has_column(*figure))
            box_add(page->headings, cell_new("dim-label", info.heading, FIGURE_CHARACTERS, true));
        if (info.subject == OF_RATE || *figure == RUN_KERNEL_MS) {
            page->lines[page->plot.line_count] = *figure;
            plot_add_line(&page->plot, info.title, info.unit, info.decimals);
        }
    }
}

static void show_rows(HistoryPage *page) {
    g_autoptr(GPtrArray) items = g_ptr_array_new();

    for (size_t point = page->runs->len; point-- > 0;) {
        const PastRun *run = run_at(page, point);
        Item *item = g_new0(Item, 1);

        item->point = point;
        item->columns = page->columns;
        item->changes = run->changes;
        item->capture_count = run->capture_count;
        item->has_capture = run->has_capture;
        COPY_STRING(item->id, run->record.id);
        COPY_STRING(item->label, run->label);
        g_ptr_array_add(items, item);
    }
    list_update(&page->list, items, sizeof(Item));
}

static const PastRun *last_of_chosen(const HistoryPage *page) {
    unsigned chosen = gtk_drop_down_get_selected(GTK_DROP_DOWN(page->program));

    return chosen < page->latest->len ? page->latest->pdata[chosen] : NULL;
}

static void show_program(HistoryPage *page) {
    const PastRun *last = last_of_chosen(page);
    char words[HISTORY_WORDS_SIZE];
    unsigned count = 0;

    for (const PastRun *run = last; run; run = run->previous)
        count++;
    g_ptr_array_set_size(page->runs, (int)count);
    label_format(page->count, "%u run%s", count, PLURAL(count));
    page->columns = history_columns(last);
    for (const PastRun *run = last; run; run = run->previous)
        page->runs->pdata[--count] = (void *)run;

    g_autofree char *regression =
        g_utf8_make_valid(last ? history_regression(words, last) : "", -1);
    label_format(page->regression, "%s", regression);
    gtk_widget_set_visible(gtk_widget_get_parent(page->regression), regression[0]);
    show_columns(page);
    show_rows(page);
}

/* The drop-down is as wide as its longest name. Programs with the same name differ at the end, so
 * the middle is cut. */
static char *shorten(const char *name) {
    long length = g_utf8_strlen(name, -1);

    if (length <= NAME_CHARACTERS)
        return g_strdup(name);

    g_autofree char *start = g_utf8_substring(name, 0, NAME_CHARACTERS / 3);
    return g_strconcat(start, "…", g_utf8_offset_to_pointer(name, length - 2 * NAME_CHARACTERS / 3),
                       NULL);
}

/* Tells whether the run that began with the capture @id is @last, or an earlier run of its
 * program. */
static bool has_run(const PastRun *last, const char *id) {
    while (last && strcmp(last->captures[0], id) != 0)
        last = last->previous;
    return last;
}

/* Refills the drop-down of programs, and keeps the same program chosen. */
static void list_programs(HistoryPage *page) {
    GtkDropDown *program = GTK_DROP_DOWN(page->program);
    const PastRun *chosen = last_of_chosen(page);
    char title[HISTORY_WORDS_SIZE];
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    unsigned position = 0;

    g_ptr_array_set_size(page->latest, 0);
    for (size_t i = page->shown.count; i-- > 0;) {
        PastRun *run = &page->shown.runs[i];

        if (run->next)
            continue;
        if (chosen && has_run(run, chosen->captures[0]))
            position = names->len;
        g_ptr_array_add(page->latest, run);
        g_ptr_array_add(names, shorten(history_program_title(title, run)));
    }
    g_ptr_array_add(names, NULL);

    g_signal_handlers_block_by_func(program, show_program, page);
    gtk_string_list_splice(page->names, 0, g_list_model_get_n_items(G_LIST_MODEL(page->names)),
                           (const char *const *)names->pdata);
    gtk_drop_down_set_selected(program, position);
    g_signal_handlers_unblock_by_func(program, show_program, page);
}

static void load(void *data) {
    HistoryPage *page = data;
    Places places;

    places_find(&places);
    if (history_load(&page->loading, &places, NULL, &page->work.progress, &page->failure) < 0)
        history_clear(&page->loading);
    else
        page->failure = (Reason){};
}

static void show_loaded(void *data) {
    HistoryPage *page = data;
    History old = TAKE_AS(page->shown, page->loading);

    page->loading = (History){};
    list_programs(page);
    show_program(page);
    history_clear(&old);
    if (page->failure.code)
        explainer_show_reason(page->explainer, "The history cannot be shown", &page->failure);
    else if (!page->shown.count)
        explainer_show(
            page->explainer, "document-open-recent-symbolic", "No runs yet",
            "A run is added when its capture is finished. It stays after the capture is deleted.");
    else
        explainer_show_content(page->explainer);
}

static void on_remote(void *data, const char *name, const cJSON *value) {
    HistoryPage *page = data;

    if (g_strcmp0(name, "CaptureFinished") == 0 && gtk_widget_get_mapped(page->explainer))
        work_start(&page->work);
}

GtkWidget *history_page_new(Panel *panel) {
    static const PlotSource runs = {figure_at, time_at, time_at, changes_at, open_at};
    GtkStringList *names = gtk_string_list_new(NULL);
    HistoryPage *page = g_new(HistoryPage, 1);

    *page = (HistoryPage){
        panel,
        .program = choice_new("Program's history", names),
        .count = line_new("dim-label", "%s", ""),
        .regression = paragraph_new("heading error", "%s", ""),
        .headings = styled(row_of(8, NULL), "over-list"),
        .names = names,
        .list = {make_row, NULL, activate, page},
        .latest = g_ptr_array_new(),
        .runs = g_ptr_array_new(),
        .work = {NULL, load, show_loaded, page},
    };
    plot_init(&page->plot, "Plot of runs", "Each point is a run, and a vertical line is a change",
              &runs, page);
    page->explainer = explainer_new(clamped(column_of(
        14, row_of(12, page->program, page->count), card_of(0, page->regression), page->plot.card,
        column_of(6, page->headings, styled(list_build(&page->list, "Runs"), "dense")))));
    explainer_show_busy(page->explainer, "Reading the history");
    g_signal_connect_swapped(page->program, "notify::selected", G_CALLBACK(show_program), page);
    g_signal_connect_swapped(page->explainer, "map", G_CALLBACK(work_start), &page->work);
    remote_listen(&panel->remote, on_remote, page);
    panel_add_meter(panel, &page->work, "Adding captures to the history");
    return page->explainer;
}
