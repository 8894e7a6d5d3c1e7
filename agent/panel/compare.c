/* SPDX-License-Identifier: MIT */
/* The comparison shows verdicts, a plot of frame times and tables for several captures. */
#include <math.h>

#include "agent/html/html.h"
#include "agent/panel/plot.h"
#include "agent/panel/saver.h"
#include "agent/panel/views.h"
#include "agent/report/comparison.h"

/* The 100th percentile is the longest frame, which would flatten the rest. */
#define PERCENTILES_PLOTTED 99

struct Compare {
    Panel *panel;
    GtkWidget *title, *subtitle, *tools, *metric, *explainer, *sides, *verdicts, *tables;
    Plot plot;
    char **wanted;
    Comparison *shown; /* reference-counted, because saving it can outlast its view */

    Work work;
    char **paths;
    Comparison *loading;
    Reason failure;
};

typedef struct Page {
    Comparison *comparison;
    Metric metric;
} Page;

static const char *const classes[] = {[STYLE_PLAIN] = "",
                                      [STYLE_WARNING] = "warning",
                                      [STYLE_BAD] = "error",
                                      [STYLE_GOOD] = "success"};

static void release(Comparison *comparison) {
    if (comparison)
        g_rc_box_release_full(comparison, (GDestroyNotify)comparison_clear);
}

static void begin_loading(void *data) {
    Compare *compare = data;

    g_strfreev(TAKE_AS(compare->paths, g_strdupv(compare->wanted)));
    compare->loading = g_rc_box_new0(Comparison);
}

static void load(void *data) {
    Compare *compare = data;
    size_t sizes[SIDES_MAX];

    FOREACH_ARRAY (size, sizes, SIDES_MAX)
        *size = 1;
    if (comparison_read(compare->loading, (const char *const *)compare->paths, sizes,
                        g_strv_length(compare->paths), NULL, &compare->work.progress,
                        &compare->failure) >= 0)
        compare->failure = (Reason){};
}

static Metric chosen_metric(const Compare *compare) {
    return gtk_drop_down_get_selected(GTK_DROP_DOWN(compare->metric));
}

static void show_remark(void *verdicts, const char *text, Style style) {
    box_add(verdicts, paragraph_new(classes[style], "%s", text));
}

static void show_verdicts(Compare *compare) {

    const Comparison *comparison = compare->shown;
    Metric metric = chosen_metric(compare);
    char words[SIDE_WORDS_SIZE];

    if (!comparison)
        return;
    box_empty(compare->verdicts);
    FOREACH_ARRAY (side, comparison->sides + 1, comparison->count - 1)
        box_add(compare->verdicts,
                styled(paragraph_new("heading", "%s",
                                     comparison_verdict(words, comparison, side, metric)),
                       classes[finding_styles[side->differences[metric].finding]]));
    comparison_list_remarks(comparison, show_remark, compare->verdicts);
}

static double percentile_ms(void *data, size_t point, size_t line) {
    return ((const Compare *)data)->shown->sides[line].percentiles_ms[point];
}

static char *percentile_title(void *data, size_t point) {
    return g_strdup_printf("%zu%% of the frames take at most", point + 1);
}

static char *percentile_tick(void *data, size_t point) {
    return (point + 1) % 10 == 0 || point + 1 == PERCENTILES_PLOTTED
               ? g_strdup_printf("%zu%%", point + 1)
               : NULL;
}

static void show_sides(Compare *compare) {
    const Comparison *comparison = compare->shown;
    char words[SIDE_WORDS_SIZE];
    bool draws = false;

    box_empty(compare->sides);
    plot_reset(&compare->plot, PERCENTILES_PLOTTED);
    FOREACH_ARRAY (side, comparison->sides, comparison->count) {
        box_add(compare->sides, paragraph_new("", "%s", side_title(words, side)));
        plot_add_line(&compare->plot, (char[]){side->letter, '\0'}, "ms", 2);
        draws |= !isnan(side->percentiles_ms[0]);
    }
    gtk_widget_set_visible(compare->plot.card, draws);
}

static void show_loaded(void *data) {
    Compare *compare = data;
    Comparison *loaded = TAKE(compare->loading);

    if (compare->work.again || compare->failure.code) {
        if (!compare->work.again)
            explainer_show_reason(compare->explainer, "These cannot be compared",
                                  &compare->failure);
        release(loaded);
        return;
    }

    release(TAKE_AS(compare->shown, loaded));
    if (!loaded->sides->pools[chosen_metric(compare)].runs)
        gtk_drop_down_set_selected(GTK_DROP_DOWN(compare->metric), loaded->metric);
    show_sides(compare);
    show_verdicts(compare);
    box_empty(compare->tables);
    comparison_list_tables(loaded, box_add_table, compare->tables);
    gtk_widget_set_sensitive(compare->tools, true);
    explainer_show_content(compare->explainer);
    if (gtk_widget_get_mapped(compare->explainer))
        gtk_widget_grab_focus(gtk_widget_get_visible(compare->plot.card) ? compare->plot.area
                                                                         : compare->metric);
}

static void reload(Compare *compare) {
    label_format(compare->subtitle, "Of %u captures", g_strv_length(compare->wanted));
    gtk_widget_set_sensitive(compare->tools, false);
    explainer_show_busy(compare->explainer, "Reading the captures");
    work_start(&compare->work);
}

void compare_open(Compare *compare, char **paths) {
    g_strfreev(TAKE_AS(compare->wanted, paths));
    reload(compare);
}

static void rotate(Compare *compare) {
    for (char **path = compare->wanted; path[1]; path++)
        path[0] = TAKE_AS(path[1], path[0]);
    reload(compare);
}

static int write_page(const void *data, const char *path, Progress *progress, Reason *why) {
    const Page *page = data;

    return html_save_comparison(page->comparison, 1U << page->metric,
                                &(Part){.without_names = true}, path, progress, why);
}

static void page_free(void *page) {
    release(((Page *)page)->comparison);
    g_free(page);
}

static void ask_where(Compare *compare, bool opens) {
    Page page = {g_rc_box_acquire(compare->shown), chosen_metric(compare)};
    g_autoptr(GString) stem = g_string_new(NULL);

    FOREACH_ARRAY (side, page.comparison->sides, page.comparison->count)
        g_string_append_printf(stem, "%s%s", stem->len ? "-vs-" : "",
                               capture_title(&side->runs->head));
    saver_ask(compare->panel->saver, &(SaveOrder){stem->str, ".html", opens, write_page,
                                                  g_memdup2(&page, sizeof(page)), page_free});
}

static void save(Compare *compare) {
    ask_where(compare, false);
}

static void save_and_open(Compare *compare) {
    ask_where(compare, true);
}

GtkWidget *compare_new(Compare **out, Panel *panel, GtkWidget *buttons) {
    static const PlotSource percentiles = {percentile_ms, percentile_title, percentile_tick};
    GtkStringList *metrics = gtk_string_list_new(NULL);
    Compare *compare = *out = g_new(Compare, 1);
    GtkWidget *save_button = button_new("Save as HTML…", save, compare);

    FOREACH_ARRAY (info, metric_infos, METRICS)
        gtk_string_list_append(metrics, info->title);
    *compare = (Compare){
        panel,
        .metric = choice_new("Metric", metrics),
        .sides = column_of(2, NULL),
        .verdicts = card_of(6, NULL),
        .tables = column_of(18, NULL),
        .work = {begin_loading, load, show_loaded, compare},
    };
    plot_init(&compare->plot, "Plot of frame times by percentile",
              "Frame time by percentile: lower is faster, and flatter is steadier", &percentiles,
              compare);
    compare->tools = row_of(
        8, icon_button_new("media-playlist-repeat-symbolic", "Take B as A", rotate, compare),
        compare->metric, button_new("_Open in browser…", save_and_open, compare), save_button);
    bind_key(save_button, "<Control>s");
    compare->explainer = explainer_new(scrolled(
        column_of(14, compare->sides, compare->verdicts, compare->plot.card, compare->tables)));
    gtk_widget_set_valign(compare->metric, GTK_ALIGN_CENTER);
    g_signal_connect_swapped(compare->metric, "notify::selected", G_CALLBACK(show_verdicts),
                             compare);
    panel_add_meter(panel, &compare->work, "Reading the captures");

    GtkWidget *head = title_bar_new(buttons, &compare->title, &compare->subtitle, compare->tools);
    label_format(compare->title, "Comparison");
    return column_of(0, head, compare->explainer);
}
