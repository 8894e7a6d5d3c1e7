/* SPDX-License-Identifier: MIT */
#include "agent/panel/tracks.h"

#include "daemon/common/sorted.h"

#define HEIGHT 46
#define MARGIN 7 /* above and below the plot, for half of a label */

static void draw_line(const Graph *graph, const Chart *chart, const TrackLine *line) {
    size_t first = SORTED_FIND(line->points, line->count, graph->from_ns);

    /* The first pass shades the range of merged readings, and the second draws their mean. */
    for (int pass = 0; pass < 2; pass++) {
        chart_use_pen(chart, line->pen, pass ? 1 : 0.25F);
        for (size_t i = first; i < line->count;) {
            TrackStep step = track_line_step(line, &i, (int64_t)(2 * graph_pixel_ns(graph)));
            double left = graph_x_of(graph, MAX(step.span.start_ns, graph->from_ns));
            double right = fmax(graph_x_of(graph, MIN(step.span.end_ns, graph->to_ns)), left + 1);
            double top = chart_y_of(chart, step.most);

            if (step.span.start_ns > graph->to_ns)
                break;
            if (pass)
                chart_add_level(chart, left, right, step.mean);
            else
                chart_fill(chart, left, top, right - left, chart_y_of(chart, step.least) - top);
        }
    }
    cairo_set_line_width(chart->cairo, 1.5);
    cairo_stroke(chart->cairo);
}

static void draw(GtkDrawingArea *area, cairo_t *cairo, int width, int height, void *data) {
    const TrackRow *row = data;
    const Graph *graph = row->graph;
    int64_t time_ns = graph_time_of_interest(graph);
    Chart chart = {row->area,          cairo, GRAPH_LEFT, MARGIN, width - GRAPH_LEFT - GRAPH_RIGHT,
                   height - 2 * MARGIN};
    g_autofree char *top = g_strdup_printf("%g", row->track->top);

    chart_begin(&chart);
    chart.top_value = row->track->top;
    chart_draw_rule(&chart, 0, "0");
    chart_draw_rule(&chart, chart.top_value, top);
    chart_use(&chart, chart.ink, 0.3F);
    if (time_ns >= 0)
        chart_fill(&chart, floor(graph_x_of(graph, time_ns)), MARGIN, 1, chart.height);
    FOREACH_ARRAY (line, row->track->lines, row->track->line_count)
        draw_line(graph, &chart, line);
}

static void follow_row(const TrackRow *row) {
    const Track *track = row->track;
    int64_t time_ns = graph_time_of_interest(row->graph);

    for (size_t i = 0; i < track->line_count; i++) {
        g_autofree char *name = g_utf8_make_valid(track->lines[i].name, -1);
        double value = track_line_value_at(&track->lines[i], time_ns);

        if (time_ns < 0 || isnan(value))
            label_format(row->labels[i], "%s%s", name, time_ns < 0 ? "" : ": –");
        else
            label_format(row->labels[i], "%s: %.*f%s", name, track->decimals, value, track->unit);
    }
    gtk_widget_queue_draw(row->area);
}

void track_view_follow(const TrackView *view) {
    FOREACH_ARRAY (row, view->rows, TRACKS)
        if (row->track)
            follow_row(row);
}

static GtkWidget *row_new(TrackRow *row) {
    const Track *track = row->track;
    GtkWidget *legend = row_of(14, styled(gtk_label_new(track->title), "caption-heading"));

    for (size_t i = 0; i < track->line_count; i++)
        row->labels[i] = legend_add(legend, track->lines[i].pen, LAYER_LINE, "");
    row->area = named(canvas_new(HEIGHT, draw, row), "Track: %s", track->name);
    return column_of(0, legend, row->area);
}

static void follow_choices(void *data) {
    TrackView *view = data;

    box_empty(view->box);
    for (size_t i = 0; i < TRACKS; i++) {
        const Track *track = view->tracks ? &view->tracks->items[i] : NULL;
        TrackRow *row = &view->rows[i];

        row->track = track && track->line_count && (view->choices.bits & 1U << i) ? track : NULL;
        if (row->track)
            box_add(view->box, row_new(row));
    }
    gtk_widget_set_visible(view->box, gtk_widget_get_first_child(view->box) != NULL);
    track_view_follow(view);
}

void track_view_show(TrackView *view, const Tracks *tracks) {
    view->tracks = tracks;
    box_empty(view->choices.box);
    if (tracks && tracks->absence)
        show_choices_add(&view->choices, 0, TRACKS_TITLE, tracks->absence);
    FOREACH_ARRAY (track, tracks && !tracks->absence ? tracks->items : NULL, TRACKS)
        show_choices_add(&view->choices, 1U << (track - tracks->items), track->name,
                         track->line_count ? NULL : track->absence);
    follow_choices(view);
}

void track_view_init(TrackView *view, Graph *graph) {
    *view = (TrackView){
        .box = column_of(6, NULL),
        .choices = {column_of(4, NULL), (1U << DEFAULT_TRACKS) - 1, follow_choices, view},
    };
    FOREACH_ARRAY (row, view->rows, TRACKS)
        row->graph = graph;

    /* The tracks can fill most of the window, so over them the wheel still scrolls the report. */
    graph_follow_pointer(graph, view->box);
}
