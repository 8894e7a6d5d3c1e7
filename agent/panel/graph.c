/* SPDX-License-Identifier: MIT */
#include "agent/panel/graph.h"

#include <math.h>

#include "daemon/common/clock.h"

#define LEFT GRAPH_LEFT
#define RIGHT GRAPH_RIGHT
#define TOP 8
#define BOTTOM (GRAPH_AXIS_HEIGHT - TOP)

/* The scale ends at this many typical frames, but never below the second. */
#define TYPICAL_FRAMES_MAX 12
#define CLIP_MIN_MS 120

typedef struct Canvas {
    const Graph *graph;
    cairo_t *cairo;
    GdkRGBA ink, accent, alarm;
    int width, height; /* of the plot */
    double top_ms;
} Canvas;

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

static double x_of(const Canvas *canvas, int64_t time_ns) {
    return graph_x_of(canvas->graph, time_ns);
}

static double y_of(const Canvas *canvas, double time_ms) {
    return TOP + canvas->height * (1 - MIN(time_ms / canvas->top_ms, 1));
}

static void use(const Canvas *canvas, GdkRGBA colour, float opacity) {
    colour.alpha *= opacity;
    gdk_cairo_set_source_rgba(canvas->cairo, &colour);
}

/* The next of 1, 2, 5, 10 and so on. */
static double round_step(double least) {
    double power = pow(10, floor(log10(least)));

    return power * (least <= power ? 1 : least <= 2 * power ? 2 : least <= 5 * power ? 5 : 10);
}

/* @align is the part of the text's width that lies left of @x. */
static void draw_number(const Canvas *canvas, double x, double y, double align, double number,
                        double step, const char *unit) {
    g_autofree char *text = g_strdup_printf("<small>%.*f %s</small>",
                                            (int)MAX(-floor(log10(step) + 1e-9), 0), number, unit);
    g_autoptr(PangoLayout) layout = gtk_widget_create_pango_layout(canvas->graph->area, NULL);
    int width, height;

    pango_layout_set_markup(layout, text, -1);
    pango_layout_get_pixel_size(layout, &width, &height);
    use(canvas, canvas->ink, 0.7F);
    cairo_move_to(canvas->cairo, CLAMP(x - align * width, 0, LEFT + canvas->width + RIGHT - width),
                  y - height / 2.0);
    pango_cairo_show_layout(canvas->cairo, layout);
    cairo_new_path(canvas->cairo);
}

static void fill(const Canvas *canvas, double x, double y, double width, double height) {
    cairo_rectangle(canvas->cairo, x, y, width, height);
    cairo_fill(canvas->cairo);
}

static void draw_axes(Canvas *canvas, double worst_ms) {
    const Graph *graph = canvas->graph;
    double limit_ms = fmax(graph->typical_ms * TYPICAL_FRAMES_MAX, CLIP_MIN_MS);
    double shown_ms = worst_ms > 0 ? fmin(worst_ms, limit_ms) : 20;
    double step_ms = round_step(shown_ms / MAX(canvas->height / 36, 2));
    int lines = (int)ceil(shown_ms / step_ms);

    canvas->top_ms = lines * step_ms;
    for (int i = 0; i <= lines && canvas->height > 0; i++) {
        use(canvas, canvas->ink, i ? 0.1F : 0.35F);
        fill(canvas, LEFT, floor(y_of(canvas, i * step_ms)), canvas->width, 1);
        draw_number(canvas, LEFT - 6, y_of(canvas, i * step_ms), 1, i * step_ms, step_ms, "ms");
    }

    int64_t start_ns = graph->capture->head.info.start_ns;
    int64_t step_ns = (int64_t)round_step(fmax(graph_pixel_ns(graph) * 90, 1));
    for (int64_t time_ns = roundup(MAX(graph->from_ns - start_ns, 0), step_ns);
         start_ns + time_ns <= graph->to_ns; time_ns += step_ns) {
        double x = x_of(canvas, start_ns + time_ns);

        use(canvas, canvas->ink, 0.35F);
        fill(canvas, floor(x), TOP + canvas->height, 1, 4);
        draw_number(canvas, x, TOP + canvas->height + 13, 0.5, (double)time_ns / NS_PER_S,
                    (double)step_ns / NS_PER_S, "s");
    }
}

static void shade(const Canvas *canvas, int64_t start_ns, int64_t end_ns, double least) {
    double left = x_of(canvas, MAX(start_ns, canvas->graph->from_ns));
    double right = x_of(canvas, MIN(end_ns, canvas->graph->to_ns));
    double more = fmax(least - (right - left), 0);

    if (right >= left)
        fill(canvas, left - more / 2, TOP, right - left + more, canvas->height);
}

/* Gaps and pauses are grey, and a stutter has a mark above its bar or its spike. */
static void draw_marks(const Canvas *canvas, bool bars) {
    const Graph *graph = canvas->graph;
    double marked_x = 0;

    use(canvas, canvas->ink, 0.12F);
    FOREACH_ARRAY (gap, graph->capture->gaps, graph->capture->gap_count)
        shade(canvas, gap->start_ns, gap->end_ns, 1);

    for (size_t i = 0; graph->hitches && i < graph->hitches->count; i++) {
        const Hitch *hitch = &graph->hitches->items[i];
        double x = x_of(canvas, hitch->span.end_ns) -
                   (bars ? hitch->duration_ms * NS_PER_MS / graph_pixel_ns(graph) / 2 : 0);

        if (hitch->kind != HITCH_STUTTER) {
            use(canvas, canvas->ink, 0.12F);
            shade(canvas, hitch->span.start_ns, hitch->span.end_ns, 1);
        } else if (x >= fmax(marked_x + 2, LEFT) && x <= LEFT + canvas->width) {
            use(canvas, canvas->alarm, 0.8F);
            cairo_arc(canvas->cairo, marked_x = x, TOP / 2.0 - 1, 2.5, 0, 2 * G_PI);
            cairo_fill(canvas->cairo);
        }
    }

    use(canvas, canvas->alarm, 0.25F);
    if (graph->selected != NO_FRAME)
        shade(canvas, graph->curve.presents[graph->selected].start_ns,
              graph->curve.presents[graph->selected].time_ns, 7);
}

/* Where frames are wider than a pixel, each is a bar over the time that it took. */
static void draw_frames(const Canvas *canvas, size_t first, size_t end) {
    const Curve *curve = &canvas->graph->curve;

    for (size_t i = first; i < end; i++) {
        if (isnan(curve->frame_ms[i]) || curve->presents[i].start_ns > canvas->graph->to_ns)
            continue;

        double left = fmax(x_of(canvas, curve->presents[i].start_ns), LEFT);
        double width = fmin(x_of(canvas, curve->presents[i].time_ns), LEFT + canvas->width) - left;
        double y = y_of(canvas, curve->frame_ms[i]);
        GdkRGBA colour = curve->frame_ms[i] > canvas->top_ms ? canvas->alarm : canvas->accent;

        use(canvas, colour, 0.3F);
        fill(canvas, left, y, width - (width > 5), TOP + canvas->height - y);
        use(canvas, colour, 1);
        fill(canvas, left, y - 1, fmax(width - (width > 5), 1), 2);
    }
}

static void draw_steps(const Canvas *canvas, const CurveStep *steps) {
    double bottom_before = 0;

    for (int i = 0; i < canvas->width; i++) {
        const CurveStep *step = &steps[i];
        double top = y_of(canvas, step->max_ms), mean = y_of(canvas, step->mean_ms);

        /* A long frame is alone in its pixel, and would be a mere dot. */
        double bottom = fmax(y_of(canvas, step->min_ms), bottom_before);

        if (!step->count)
            continue;
        use(canvas, canvas->accent, 0.2F);
        fill(canvas, LEFT + i, mean, 1, TOP + canvas->height - mean);
        use(canvas, step->max_ms > canvas->top_ms ? canvas->alarm : canvas->accent, 1);
        fill(canvas, LEFT + i, top - 0.5, 1, bottom - top + 1.5);
        bottom_before = y_of(canvas, step->min_ms);
    }
}

static void draw(GtkDrawingArea *area, cairo_t *cairo, int width, int height, void *data) {
    GtkStyleContext *style = gtk_widget_get_style_context(GTK_WIDGET(area));
    const Graph *graph = data;
    Canvas canvas = {graph, cairo, .width = plot_width(graph), .height = height - TOP - BOTTOM};
    g_autofree CurveStep *steps = g_new(CurveStep, canvas.width);
    const Curve *curve = &graph->curve;

    if (!graph->capture)
        return;
    gtk_style_context_get_color(style, &canvas.ink);
    gtk_style_context_lookup_color(style, "accent_color", &canvas.accent);
    gtk_style_context_lookup_color(style, "error_color", &canvas.alarm);

    /* The frame that ends after the view has begun in it. */
    size_t first = curve_find(curve, graph->from_ns);
    size_t end = MIN(curve_find(curve, graph->to_ns) + 1, curve->count);
    bool bars = end - first <= (size_t)canvas.width;
    double worst_ms = bars && end > first ? fmax(curve->frame_ms[end - 1], 0) : 0;

    curve_thin(curve, graph->from_ns, graph->to_ns + 1, steps, canvas.width);
    FOREACH_ARRAY (step, steps, canvas.width)
        worst_ms = fmax(worst_ms, step->max_ms);

    draw_axes(&canvas, worst_ms);
    draw_marks(&canvas, bars);
    if (bars)
        draw_frames(&canvas, first, end);
    else
        draw_steps(&canvas, steps);
}

void graph_init(Graph *graph, int height) {
    *graph = (Graph){.pointer_x = -1, .to_ns = 1, .selected = NO_FRAME};
    graph->area = g_object_new(GTK_TYPE_DRAWING_AREA, "content-height", height, "hexpand", true,
                               "accessible-role", GTK_ACCESSIBLE_ROLE_IMG, NULL);
    named(styled(graph->area, "graph"), "Graph of frame times");
    gtk_drawing_area_set_draw_func(GTK_DRAWING_AREA(graph->area), draw, graph, NULL);
}

void graph_clear(Graph *graph) {
    curve_clear(&graph->curve);
    graph->capture = NULL;
    graph->hitches = NULL;
    graph->selected = NO_FRAME;
}

void graph_show(Graph *graph, const Capture *capture, const Series *series, double typical_ms,
                int64_t first_ns, int64_t last_ns) {
    graph_clear(graph);
    if (series)
        curve_init(&graph->curve, capture, series);
    graph->capture = capture;
    graph->typical_ms = typical_ms;
    graph->from_ns = graph->first_ns = first_ns;
    graph->to_ns = graph->last_ns = MAX(last_ns, first_ns + NS_PER_MS);
    gtk_widget_queue_draw(graph->area);
}
