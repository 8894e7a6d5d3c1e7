/* SPDX-License-Identifier: MIT */
#include "agent/panel/graph.h"

#include <math.h>

#include "daemon/common/clock.h"

#define LEFT GRAPH_LEFT
#define RIGHT GRAPH_RIGHT
#define TOP (GRAPH_AXIS_HEIGHT - CHART_BOTTOM)

/* The scale ends at this many typical frame times, but is never cut below CLIP_MIN_MS. */
#define TYPICAL_FRAMES_MAX 12
#define CLIP_MIN_MS 120

/* Among this many frames, one stutter does not dominate the average. */
#define CROWDED_FRAMES 10

static const Series no_series;

static int plot_width(const Graph *graph) {
    return MAX(gtk_widget_get_width(graph->area) - LEFT - RIGHT, 1);
}

double graph_pixel_ns(const Graph *graph) {
    return (double)(graph->to_ns - graph->from_ns) / plot_width(graph);
}

int64_t graph_time_at(const Graph *graph, double x) {
    return graph->from_ns + (int64_t)((x - LEFT) * graph_pixel_ns(graph));
}

double graph_x_of(const Graph *graph, int64_t time_ns) {
    return LEFT + (double)(time_ns - graph->from_ns) / graph_pixel_ns(graph);
}

static void draw_axes(const Graph *graph, Chart *chart, double worst_ms) {
    double limit_ms = fmax(graph->typical_ms * TYPICAL_FRAMES_MAX, CLIP_MIN_MS);
    int64_t start_ns = graph->capture->head.info.start_ns;
    int64_t step_ns = (int64_t)chart_round_step(fmax(graph_pixel_ns(graph) * 90, 1));

    chart_draw_scale(chart, worst_ms > 0 ? fmin(worst_ms, limit_ms) : 20, "ms");
    for (int64_t time_ns = roundup(MAX(graph->from_ns - start_ns, 0), step_ns);
         start_ns + time_ns <= graph->to_ns; time_ns += step_ns) {
        g_autofree char *text = g_strdup_printf(
            "%.*f s", chart_decimals((double)step_ns / NS_PER_S), (double)time_ns / NS_PER_S);

        chart_draw_tick(chart, graph_x_of(graph, start_ns + time_ns), text);
    }
}

static void draw_marks(const Graph *graph, Chart *chart) {
    const Mark *marks = graph->capture->marks;
    size_t count = graph->capture->mark_count;

    for (size_t i = 0; i < count; i++)
        if (marks[i].time_ns >= graph->from_ns && marks[i].time_ns <= graph->to_ns)
            chart_draw_flag(chart, graph_x_of(graph, marks[i].time_ns),
                            i + 1 < count ? graph_x_of(graph, marks[i + 1].time_ns) : INFINITY,
                            chart->height ? TOP : 0, marks[i].text);
}

/* Adds a rectangle over @span to the path, which is at least @least pixels wide. */
static void add_span(const Graph *graph, const Chart *chart, Span span, double least) {
    double left = graph_x_of(graph, MAX(span.start_ns, graph->from_ns));
    double right = graph_x_of(graph, MIN(span.end_ns, graph->to_ns));
    double more = fmax(least - (right - left), 0);

    if (right >= left)
        cairo_rectangle(chart->cairo, left - more / 2, TOP, right - left + more, chart->height);
}

static void shade(const Graph *graph, const Chart *chart, Span span) {
    chart_use(chart, chart->ink, 0.12F);
    add_span(graph, chart, span, 1);
    cairo_fill(chart->cairo);
}

/* Shades dips, gaps and pauses, and puts a dot above each stutter. */
static void draw_highlights(const Graph *graph, const Chart *chart, bool bars) {
    double dot_x = 0;

    chart_use(chart, chart->warning, 0.2F);
    for (size_t i = 0; graph->dips && i < graph->dips->count; i++)
        add_span(graph, chart, graph->dips->items[i].span, 1);
    cairo_fill(chart->cairo);

    FOREACH_ARRAY (gap, graph->capture->gaps, graph->capture->gap_count)
        shade(graph, chart, (Span){gap->start_ns, gap->end_ns});

    for (size_t i = 0; graph->hitches && i < graph->hitches->count; i++) {
        const Hitch *hitch = &graph->hitches->items[i];
        double x = graph_x_of(graph, hitch->span.end_ns) -
                   (bars ? hitch->duration_ms * NS_PER_MS / graph_pixel_ns(graph) / 2 : 0);

        if (!hitch_is_stutter(hitch)) {
            shade(graph, chart, hitch->span);
        } else if (x >= fmax(dot_x + 2, LEFT) && x <= LEFT + chart->width) {
            chart_use(chart, chart->alarm, 0.8F);
            cairo_arc(chart->cairo, dot_x = x, TOP / 2.0 - 1, 2.5, 0, 2 * G_PI);
            cairo_fill(chart->cairo);
        }
    }
}

/* The selected frame gets an outline, because a shade would change the colours of its parts. */
static void draw_selection(const Graph *graph, const Chart *chart) {
    if (graph->selected == NO_FRAME)
        return;
    chart_use(chart, chart->alarm, 0.9F);
    add_span(graph, chart, frame_span(&graph->series->presents[graph->selected]), 7);
    cairo_set_dash(chart->cairo, NULL, 0, 0);
    cairo_set_line_width(chart->cairo, 1.5);
    cairo_stroke(chart->cairo);
}

/* Returns the column of a single frame, which covers the time that it took. */
static Column column_of_frame(const Graph *graph, size_t frame) {
    const Present *present = &graph->series->presents[frame];
    double time_ms = frame_time_ms(present);

    return (Column){
        round(graph_x_of(graph, MAX(present->start_ns, graph->from_ns))),
        round(graph_x_of(graph, MIN(present->time_ns, graph->to_ns))),
        {frame, frame + 1, !isnan(time_ms) && present->start_ns <= graph->to_ns, frame, time_ms,
         time_ms, time_ms},
    };
}

/* Where frames are wider than a pixel, each has a column. Returns the number of columns. */
static size_t list_frames(const Graph *graph, size_t first, size_t end, Column *columns) {
    size_t count = 0;

    for (size_t i = first; i < end; i++) {
        Column *column = &columns[count];

        *column = column_of_frame(graph, i);
        column->right = fmax(column->right, column->left + 1);
        count += column->step.count;
    }
    return count;
}

/* Otherwise each pixel has one, with the frames that end in it, or else the one that spans it. */
static size_t list_pixels(const Graph *graph, int width, Column *columns) {
    g_autofree CurveStep *steps = g_new(CurveStep, width);
    size_t count = 0;

    curve_thin(graph->series, NULL, graph->from_ns, graph->to_ns + 1, steps, width);
    for (int i = 0; i < width; i++) {
        Column column = {LEFT + i, LEFT + i + 1, steps[i]};

        if (!column.step.count && column.step.end < graph->series->count) {
            Column spanning = column_of_frame(graph, column.step.end);

            if (spanning.left <= column.left)
                column.step = spanning.step;
        }
        if (column.step.count)
            columns[count++] = column;
    }
    return count;
}

/* Takes out the columns of pauses, which are only shaded, so that a slow start-up does not set the
 * scale. They stay if nothing else is in view. Returns how many columns are left. */
static size_t drop_pauses(const Graph *graph, Column *columns, size_t count) {
    size_t kept = 0;

    FOREACH_ARRAY (column, columns, graph->hitches ? count : 0)
        if (!frame_fate_is_pause(graph->series->presents[column->step.worst].fate))
            columns[kept++] = *column;
    return kept ?: count;
}

static void draw_bars(const Chart *chart, const Column *columns, size_t count) {
    FOREACH_ARRAY (column, columns, count) {
        double width = column->right - column->left, y = chart_y_of(chart, column->step.max_ms);
        GdkRGBA colour = column->step.max_ms > chart->top_value ? chart->alarm : chart->accent;

        chart_use(chart, colour, 0.3F);
        chart_fill(chart, column->left, y, width - (width > 5), TOP + chart->height - y);
        chart_use(chart, colour, 1);
        chart_fill(chart, column->left, y - 1, width - (width > 5), 2);
    }
}

static void draw_band(const Chart *chart, const Column *columns, size_t count) {
    double bottom_before = 0;

    FOREACH_ARRAY (column, columns, count) {
        const CurveStep *step = &column->step;
        double top = chart_y_of(chart, step->max_ms), mean = chart_y_of(chart, step->mean_ms);

        /* A long frame is alone in its pixel and would be a mere dot, so its line reaches down to
         * the previous step. */
        double bottom = fmax(chart_y_of(chart, step->min_ms), bottom_before);

        chart_use(chart, chart->accent, 0.2F);
        chart_fill(chart, column->left, mean, 1, TOP + chart->height - mean);
        chart_use(chart, step->max_ms > chart->top_value ? chart->alarm : chart->accent, 1);
        chart_fill(chart, column->left, top - 0.5, 1, bottom - top + 1.5);
        bottom_before = chart_y_of(chart, step->min_ms);
    }
}

/* A bar that goes past the scale gets a red cap. */
static void draw_stack(const Chart *chart, const Column *column) {
    layers_draw_stack(chart, column);
    chart_use(chart, chart->alarm, 1);
    if (column->step.max_ms > chart->top_value)
        chart_fill(chart, column->left, TOP, column->right - column->left, 3);
}

/* If a pixel's longest frame is a stutter, that frame gets a stack of its own, two pixels wide. The
 * average of a crowded pixel goes on top of that, so that many stutters cannot hide the rest. */
static void draw_stacks(const Graph *graph, const Chart *chart, const Column *columns,
                        size_t count) {
    FOREACH_ARRAY (column, columns, count)
        draw_stack(chart, column);

    FOREACH_ARRAY (column, columns, count) {
        const Hitch *hitch = hitches_of_frame(graph->hitches, column->step.worst);
        Column spike = {fmax(column->left - 1, LEFT), column->right,
                        column_of_frame(graph, column->step.worst).step};

        if (hitch && hitch_is_stutter(hitch) && column->right - column->left < 2) {
            layer_view_measure(&graph->layers, graph->series, &spike);
            draw_stack(chart, &spike);
        }
    }

    FOREACH_ARRAY (column, columns, count) {
        Column average = *column;

        average.step.max_ms = average.step.mean_ms;
        if (average.step.count >= CROWDED_FRAMES)
            draw_stack(chart, &average);
    }
}

static void draw(GtkDrawingArea *area, cairo_t *cairo, int width, int height, void *data) {
    const Graph *graph = data;
    int top = height > GRAPH_MARKED_AXIS_HEIGHT ? TOP : height - CHART_BOTTOM;
    Chart chart = {graph->area, cairo, LEFT, top, plot_width(graph), height - top - CHART_BOTTOM};
    g_autofree Column *columns = g_new(Column, chart.width);
    const Series *series = graph->series;
    double worst_ms = 0;

    if (!graph->capture)
        return;
    chart_begin(&chart);

    /* The first frame that ends after the view began within it, so it is drawn too. */
    size_t first = curve_find(series, graph->from_ns);
    size_t end = MIN(curve_find(series, graph->to_ns) + 1, series->count);
    bool bars = end - first <= (size_t)chart.width;
    size_t count =
        bars ? list_frames(graph, first, end, columns) : list_pixels(graph, chart.width, columns);

    count = drop_pauses(graph, columns, count);
    FOREACH_ARRAY (column, columns, count)
        worst_ms = fmax(fmax(worst_ms, column->step.max_ms),
                        layer_view_measure(&graph->layers, series, column));

    draw_axes(graph, &chart, worst_ms);
    draw_highlights(graph, &chart, bars);
    if (layer_view_is_stacked(&graph->layers))
        draw_stacks(graph, &chart, columns, count);
    else if (bars)
        draw_bars(&chart, columns, count);
    else
        draw_band(&chart, columns, count);
    draw_marks(graph, &chart);
    draw_selection(graph, &chart);
    layers_draw_overlays(&chart, columns, count);
}

void graph_init(Graph *graph, int height) {
    *graph = (Graph){.series = &no_series, .pointer_x = -1, .to_ns = 1, .selected = NO_FRAME};
    graph->area = named(styled(canvas_new(height, draw, graph), "graph"), "Graph of frame times");
}

void graph_clear(Graph *graph) {
    graph->series = &no_series;
    graph->capture = NULL;
    graph->hitches = NULL;
    graph->dips = NULL;
    graph->selected = NO_FRAME;
}

void graph_show(Graph *graph, const Capture *capture, const Series *series, double typical_ms,
                int64_t first_ns, int64_t last_ns) {
    graph_clear(graph);
    graph->series = series ?: &no_series;
    graph->capture = capture;
    graph->typical_ms = typical_ms;
    graph->from_ns = graph->first_ns = first_ns;
    graph->to_ns = graph->last_ns = MAX(last_ns, first_ns + NS_PER_MS);
    gtk_widget_queue_draw(graph->area);
}
