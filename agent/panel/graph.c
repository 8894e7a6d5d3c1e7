/* SPDX-License-Identifier: MIT */
#include "agent/panel/graph.h"

#include <math.h>

#include "agent/panel/chart.h"
#include "daemon/common/clock.h"

#define LEFT GRAPH_LEFT
#define RIGHT GRAPH_RIGHT
#define TOP (GRAPH_AXIS_HEIGHT - CHART_BOTTOM)

/* The scale ends at this many typical frame times, but is never cut below CLIP_MIN_MS. */
#define TYPICAL_FRAMES_MAX 12
#define CLIP_MIN_MS 120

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

static void shade(const Graph *graph, const Chart *chart, int64_t start_ns, int64_t end_ns,
                  double least) {
    double left = graph_x_of(graph, MAX(start_ns, graph->from_ns));
    double right = graph_x_of(graph, MIN(end_ns, graph->to_ns));
    double more = fmax(least - (right - left), 0);

    if (right >= left)
        chart_fill(chart, left - more / 2, TOP, right - left + more, chart->height);
}

/* Shades gaps, pauses and the selected frame, and puts a dot above each stutter. */
static void draw_highlights(const Graph *graph, const Chart *chart, bool bars) {
    double dot_x = 0;

    chart_use(chart, chart->ink, 0.12F);
    FOREACH_ARRAY (gap, graph->capture->gaps, graph->capture->gap_count)
        shade(graph, chart, gap->start_ns, gap->end_ns, 1);

    for (size_t i = 0; graph->hitches && i < graph->hitches->count; i++) {
        const Hitch *hitch = &graph->hitches->items[i];
        double x = graph_x_of(graph, hitch->span.end_ns) -
                   (bars ? hitch->duration_ms * NS_PER_MS / graph_pixel_ns(graph) / 2 : 0);

        if (!hitch_is_stutter(hitch)) {
            chart_use(chart, chart->ink, 0.12F);
            shade(graph, chart, hitch->span.start_ns, hitch->span.end_ns, 1);
        } else if (x >= fmax(dot_x + 2, LEFT) && x <= LEFT + chart->width) {
            chart_use(chart, chart->alarm, 0.8F);
            cairo_arc(chart->cairo, dot_x = x, TOP / 2.0 - 1, 2.5, 0, 2 * G_PI);
            cairo_fill(chart->cairo);
        }
    }

    chart_use(chart, chart->alarm, 0.25F);
    if (graph->selected != NO_FRAME)
        shade(graph, chart, graph->series->presents[graph->selected].start_ns,
              graph->series->presents[graph->selected].time_ns, 7);
}

/* Where frames are wider than a pixel, each is drawn as a bar over the time that it took. */
static void draw_frames(const Graph *graph, const Chart *chart, size_t first, size_t end) {
    const Series *series = graph->series;

    for (size_t i = first; i < end; i++) {
        double time_ms = frame_time_ms(&series->presents[i]);

        if (isnan(time_ms) || series->presents[i].start_ns > graph->to_ns)
            continue;

        double left = fmax(graph_x_of(graph, series->presents[i].start_ns), LEFT);
        double width =
            fmin(graph_x_of(graph, series->presents[i].time_ns), LEFT + chart->width) - left;
        double y = chart_y_of(chart, time_ms);
        GdkRGBA colour = time_ms > chart->top_value ? chart->alarm : chart->accent;

        chart_use(chart, colour, 0.3F);
        chart_fill(chart, left, y, width - (width > 5), TOP + chart->height - y);
        chart_use(chart, colour, 1);
        chart_fill(chart, left, y - 1, fmax(width - (width > 5), 1), 2);
    }
}

static void draw_steps(const Chart *chart, const CurveStep *steps) {
    double bottom_before = 0;

    for (int i = 0; i < chart->width; i++) {
        const CurveStep *step = &steps[i];
        double top = chart_y_of(chart, step->max_ms), mean = chart_y_of(chart, step->mean_ms);

        /* A long frame is alone in its pixel and would be a mere dot, so its line reaches down to
         * the previous step. */
        double bottom = fmax(chart_y_of(chart, step->min_ms), bottom_before);

        if (!step->count)
            continue;
        chart_use(chart, chart->accent, 0.2F);
        chart_fill(chart, LEFT + i, mean, 1, TOP + chart->height - mean);
        chart_use(chart, step->max_ms > chart->top_value ? chart->alarm : chart->accent, 1);
        chart_fill(chart, LEFT + i, top - 0.5, 1, bottom - top + 1.5);
        bottom_before = chart_y_of(chart, step->min_ms);
    }
}

static void draw(GtkDrawingArea *area, cairo_t *cairo, int width, int height, void *data) {
    const Graph *graph = data;
    int top = height > GRAPH_MARKED_AXIS_HEIGHT ? TOP : height - CHART_BOTTOM;
    Chart chart = {graph->area, cairo, LEFT, top, plot_width(graph), height - top - CHART_BOTTOM};
    g_autofree CurveStep *steps = g_new(CurveStep, chart.width);
    const Series *series = graph->series;

    if (!graph->capture)
        return;
    chart_begin(&chart);

    /* The first frame that ends after the view began within it, so it is drawn too. */
    size_t first = curve_find(series, graph->from_ns);
    size_t end = MIN(curve_find(series, graph->to_ns) + 1, series->count);
    bool bars = end - first <= (size_t)chart.width;
    double worst_ms = bars && end > first ? fmax(frame_time_ms(&series->presents[end - 1]), 0) : 0;

    curve_thin(series, NULL, graph->from_ns, graph->to_ns + 1, steps, chart.width);
    FOREACH_ARRAY (step, steps, chart.width)
        worst_ms = fmax(worst_ms, step->max_ms);

    draw_axes(graph, &chart, worst_ms);
    draw_highlights(graph, &chart, bars);
    draw_marks(graph, &chart);
    if (bars)
        draw_frames(graph, &chart, first, end);
    else
        draw_steps(&chart, steps);
}

void graph_init(Graph *graph, int height) {
    *graph = (Graph){.series = &no_series, .pointer_x = -1, .to_ns = 1, .selected = NO_FRAME};
    graph->area = named(styled(canvas_new(height, draw, graph), "graph"), "Graph of frame times");
}

void graph_clear(Graph *graph) {
    graph->series = &no_series;
    graph->capture = NULL;
    graph->hitches = NULL;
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
