/* SPDX-License-Identifier: MIT */
/* Lets the user zoom, pan and select frames in a graph, with the pointer, keys and buttons. */
#include <math.h>

#include "agent/panel/graph.h"
#include "daemon/common/clock.h"

#define SPAN_MIN_NS NS_PER_MS
#define CALLS_SPAN_MIN_NS (10 * NS_PER_US)
#define ZOOM_STEP 1.5

/* The pointer selects the longest frame within this many pixels. */
#define REACH 4

static double seconds(const Graph *graph, int64_t time_ns) {
    return graph->capture ? seconds_into(graph->capture, time_ns) : 0;
}

static bool has_calls(const Graph *graph) {
    return graph->capture && graph->capture->computed.call_count;
}

/* A graph with calls and no frames is only a time axis for the calls. */
static bool has_only_calls(const Graph *graph) {
    return has_calls(graph) && !graph->series->count;
}

static int64_t span_of(const Graph *graph) {
    return graph->to_ns - graph->from_ns;
}

/* Returns the index of the frame at the pointer, or the number of frames if there is none. */
static size_t frame_at_pointer(const Graph *graph) {
    const Series *series = graph->series;
    CurveStep step;

    curve_thin(series, NULL, graph_time_at(graph, graph->pointer_x - REACH),
               graph_time_at(graph, graph->pointer_x + REACH), &step, 1);

    size_t under = curve_find(series, graph_time_at(graph, graph->pointer_x));
    if (under < series->count && frame_time_ms(&series->presents[under]) > step.max_ms &&
        series->presents[under].start_ns <= graph_time_at(graph, graph->pointer_x + REACH))
        return under;
    return step.count ? step.worst : series->count;
}

static bool is_in_view(const Graph *graph, int64_t time_ns) {
    return time_ns >= graph->from_ns && time_ns <= graph->to_ns;
}

int64_t graph_time_of_interest(const Graph *graph) {
    int64_t time_ns = graph->pointer_x >= 0 ? graph_time_at(graph, graph->pointer_x)
                      : graph->selected != NO_FRAME
                          ? graph->series->presents[graph->selected].time_ns
                          : -1;

    return is_in_view(graph, time_ns) ? time_ns : -1;
}

/* Lists the figures of @frame in the corner that is further from it, if it has more than its time.
 */
static void show_tip(const Graph *graph, size_t frame) {
    const Series *series = graph->series;
    int64_t time_ns = graph_time_of_interest(graph);
    g_autoptr(GString) text = g_string_new(NULL);

    if (frame < series->count && time_ns >= 0) {
        FOREACH_FRAME_FIGURE (figure) {
            const FrameFigureInfo *info = &frame_figure_infos[figure];
            double value = series_figure(series, figure, frame);

            if (figure != FRAME_FIGURE_FRAME_TIME && !isnan(value))
                g_string_append_printf(text, "\n%s: %.*f %s", info->title, value < 1 ? 3 : 2, value,
                                       info->unit);
        }
        g_string_append(text, series->presents[frame].is_dropped ? "\n" DROPPED_TITLE : "");
    }
    gtk_widget_set_visible(graph->tip, text->len > 0);
    if (!text->len)
        return;
    label_format(graph->tip, "Frame %zu: %.2f ms%s", series->skipped + frame,
                 frame_time_ms(&series->presents[frame]), text->str);
    gtk_widget_set_halign(graph->tip, time_ns - graph->from_ns > span_of(graph) / 2
                                          ? GTK_ALIGN_START
                                          : GTK_ALIGN_END);
}

/* Only frames that count in the figures are candidates, so that the caption agrees with those. */
static char *describe_longest(const Graph *graph) {
    const Series *series = graph->series;
    size_t first = curve_find(series, graph->from_ns), end = curve_find(series, graph->to_ns + 1);
    const Present *longest = NULL;

    FOREACH_ARRAY (frame, end > first ? series->presents + first : NULL, end - first)
        if (frame->fate == FRAME_COUNTS &&
            (!longest || frame_duration_ns(frame) > frame_duration_ns(longest)))
            longest = frame;
    if (!longest)
        return g_strdup(end > first ? "no frame here counts in the figures" : "no frame ends here");
    return g_strdup_printf("the longest is frame %zu, with %.2f ms",
                           series->skipped + (longest - series->presents), frame_time_ms(longest));
}

static void describe(const Graph *graph) {
    const Series *series = graph->series;
    size_t frame = graph->pointer_x < 0 ? series->count : frame_at_pointer(graph);

    show_tip(graph, graph->pointer_x < 0 ? graph->selected : frame);
    graph->pointed(graph->data);
    if (has_only_calls(graph)) {
        label_format(graph->caption, "From %.6f s to %.6f s", seconds(graph, graph->from_ns),
                     seconds(graph, graph->to_ns));
        return;
    }
    if (frame < series->count) {
        label_format(graph->caption, "Frame %zu took %.2f ms, at %.3f s", series->skipped + frame,
                     frame_time_ms(&series->presents[frame]),
                     seconds(graph, series->presents[frame].time_ns));
        return;
    }

    g_autofree char *worst = describe_longest(graph);
    label_format(graph->caption, "From %.2f s to %.2f s: %s", seconds(graph, graph->from_ns),
                 seconds(graph, graph->to_ns), worst);
}

static int64_t limit_span(const Graph *graph, int64_t span_ns) {
    return MIN(MAX(span_ns, has_calls(graph) ? CALLS_SPAN_MIN_NS : SPAN_MIN_NS),
               graph->last_ns - graph->first_ns);
}

void graph_set_view(Graph *graph, int64_t from_ns, int64_t span_ns) {
    span_ns = limit_span(graph, span_ns);
    graph->from_ns = CLAMP(from_ns, graph->first_ns, graph->last_ns - span_ns);
    graph->to_ns = graph->from_ns + span_ns;
    describe(graph);
    gtk_widget_set_visible(graph->stutter_buttons, !has_only_calls(graph));
    gtk_widget_queue_draw(graph->area);
    graph->changed(graph->data);
}

void graph_show_span(Graph *graph, Span span) {
    int64_t length_ns = span.end_ns - span.start_ns;

    graph_set_view(graph, span.start_ns - length_ns / 2, 2 * length_ns);
}

void graph_select(Graph *graph, size_t frame) {
    int64_t time_ns = frame != NO_FRAME ? graph->series->presents[frame].time_ns : graph->from_ns;
    bool in_view = is_in_view(graph, time_ns);

    graph->selected = frame;
    graph_set_view(graph, in_view ? graph->from_ns : time_ns - span_of(graph) / 2, span_of(graph));
}

/* Selects the next stutter or pause in @direction, starting from the selection or else from the
 * edge of the view. */
static void select_hitch(Graph *graph, int direction) {
    const Hitches *hitches = graph->hitches;
    int64_t time_ns = graph->selected != NO_FRAME
                          ? graph->series->presents[graph->selected].start_ns + (direction > 0)
                      : direction > 0 ? graph->from_ns
                                      : graph->to_ns;
    size_t next =
        hitches ? SORTED_FIND(hitches->items, hitches->count, time_ns) - (direction < 0) : 0;

    if (hitches && next < hitches->count)
        graph_select(graph, hitches->items[next].frame);
}

/* Selects the next frame that has a time, likewise. */
static void select_neighbour(Graph *graph, int direction) {
    const Series *series = graph->series;
    size_t frame = graph->selected != NO_FRAME ? graph->selected + direction
                   : direction > 0             ? curve_find(series, graph->from_ns)
                                               : curve_find(series, graph->to_ns + 1) - 1;

    while (frame < series->count && series->presents[frame].fate == FRAME_UNTIMED)
        frame += direction;
    if (frame < series->count)
        graph_select(graph, frame);
}

static void select_next(Graph *graph) {
    select_hitch(graph, 1);
}

static void select_previous(Graph *graph) {
    select_hitch(graph, -1);
}

/* Zooms so that @fixed_ns stays at the same place on the screen. */
static void zoom(Graph *graph, double factor, int64_t fixed_ns) {
    int64_t span_ns = limit_span(graph, (int64_t)((double)span_of(graph) / factor));
    double part = (double)(fixed_ns - graph->from_ns) / (double)MAX(span_of(graph), 1);

    graph_set_view(graph, fixed_ns - (int64_t)(part * (double)span_ns), span_ns);
}

static void zoom_in(Graph *graph) {
    zoom(graph, 2, graph->from_ns + span_of(graph) / 2);
}

static void zoom_out(Graph *graph) {
    zoom(graph, 0.5, graph->from_ns + span_of(graph) / 2);
}

static void show_all(Graph *graph) {
    graph_set_view(graph, graph->first_ns, INT64_MAX);
}

static void pan(Graph *graph, double part) {
    graph_set_view(graph, graph->from_ns + (int64_t)(part * (double)span_of(graph)),
                   span_of(graph));
}

static int on_scroll(Graph *graph, double dx, double dy) {
    pan(graph, dx / 10);
    zoom(graph, pow(ZOOM_STEP, -dy), graph_time_at(graph, graph->pointer_x));
    return true;
}

static void on_motion(Graph *graph, double x) {
    graph->pointer_x = x;
    describe(graph);
}

static void on_leave(Graph *graph) {
    on_motion(graph, -1);
}

static void on_drag_begin(Graph *graph) {
    graph->drag_from_ns = graph->from_ns;
    gtk_widget_grab_focus(graph->area);
}

static void on_drag(Graph *graph, double dx) {
    graph_set_view(graph, graph->drag_from_ns - (int64_t)(dx * graph_pixel_ns(graph)),
                   span_of(graph));
}

/* A drag that went nowhere is a click. */
static void on_drag_end(Graph *graph, double dx, double dy, GtkGestureDrag *drag) {
    if (hypot(dx, dy) > REACH || !gtk_gesture_drag_get_start_point(drag, &graph->pointer_x, NULL))
        return;

    size_t frame = frame_at_pointer(graph);
    graph_select(graph,
                 frame < graph->series->count && frame != graph->selected ? frame : NO_FRAME);
}

static int on_key(Graph *graph, unsigned key, unsigned code, GdkModifierType modifiers) {
    if (modifiers & GDK_ALT_MASK)
        return false;
    if (key == GDK_KEY_plus || key == GDK_KEY_equal || key == GDK_KEY_KP_Add)
        zoom_in(graph);
    else if (key == GDK_KEY_minus || key == GDK_KEY_KP_Subtract)
        zoom_out(graph);
    else if (key == GDK_KEY_Left || key == GDK_KEY_Right)
        pan(graph, key == GDK_KEY_Left ? -0.25 : 0.25);
    else if (key == GDK_KEY_n || key == GDK_KEY_p)
        select_hitch(graph, key == GDK_KEY_n ? 1 : -1);
    else if (key == GDK_KEY_period || key == GDK_KEY_comma)
        select_neighbour(graph, key == GDK_KEY_period ? 1 : -1);
    else if (key == GDK_KEY_0 || key == GDK_KEY_Home)
        show_all(graph);
    else
        return false;
    return true;
}

void graph_follow_wheel(Graph *graph, GtkWidget *widget) {
    control(widget, gtk_event_controller_scroll_new(GTK_EVENT_CONTROLLER_SCROLL_BOTH_AXES),
            "scroll", on_scroll, graph);
}

void graph_follow_pointer(Graph *graph, GtkWidget *widget) {
    track_pointer(widget, on_motion, on_leave, graph);

    void *drag = control(widget, gtk_gesture_drag_new(), "drag-update", on_drag, graph);
    g_signal_connect_swapped(drag, "drag-begin", G_CALLBACK(on_drag_begin), graph);
    g_signal_connect_swapped(drag, "drag-end", G_CALLBACK(on_drag_end), graph);
}

static GtkWidget *menu_new(const Graph *graph, GtkWidget *more_choices) {
    GtkWidget *choices = styled(row_of(18, graph->layers.choices.box, more_choices), "choices");
    GtkWidget *scroller = g_object_new(
        GTK_TYPE_SCROLLED_WINDOW, "hscrollbar-policy", GTK_POLICY_NEVER, "propagate-natural-width",
        true, "propagate-natural-height", true, "child",
        g_object_new(GTK_TYPE_VIEWPORT, "scroll-to-focus", true, "child", choices, NULL), NULL);
    GtkWidget *menu = g_object_new(GTK_TYPE_MENU_BUTTON, "label", "Show", "has-frame", false,
                                   "tooltip-text", "Choose what to show", "popover",
                                   g_object_new(GTK_TYPE_POPOVER, "child", scroller, NULL), NULL);

    /* The focus goes to the button inside, so that needs the name too. */
    bind_key(named(gtk_widget_get_first_child(menu), "Choose what to show"), "<Alt>w");
    return named(menu, "Choose what to show");
}

GtkWidget *graph_add_controls(Graph *graph, GtkWidget *more_choices) {
    GtkWidget *overlay = g_object_new(GTK_TYPE_OVERLAY, "child", graph->area, NULL);

    graph->tip = g_object_new(GTK_TYPE_LABEL, "valign", GTK_ALIGN_START, "can-target", false,
                              "visible", false, NULL);
    gtk_overlay_add_overlay(GTK_OVERLAY(overlay), styled(graph->tip, "osd caption numeric tip"));
    layer_view_init(&graph->layers, graph->area);
    graph_follow_wheel(graph, graph->area);
    graph_follow_pointer(graph, graph->area);
    control(graph->area, gtk_event_controller_key_new(), "key-pressed", on_key, graph);
    gtk_widget_set_focusable(graph->area, true);
    gtk_accessible_update_property(
        GTK_ACCESSIBLE(graph->area), GTK_ACCESSIBLE_PROPERTY_DESCRIPTION,
        "Plus and minus zoom, the arrow keys pan, N and P go to stutters, and comma and full stop "
        "go from frame to frame",
        -1);
    graph->caption = line_new("dim-label numeric", "%s", "");
    graph->stutter_buttons = row_of(
        0, icon_button_new("go-previous-symbolic", "Previous stutter", select_previous, graph),
        icon_button_new("go-next-symbolic", "Next stutter", select_next, graph));
    return card_of(6,
                   row_of(0, graph->caption, menu_new(graph, more_choices), graph->stutter_buttons,
                          icon_button_new("zoom-out-symbolic", "Zoom out", zoom_out, graph),
                          icon_button_new("zoom-in-symbolic", "Zoom in", zoom_in, graph),
                          icon_button_new("zoom-fit-best-symbolic", "Show all", show_all, graph)),
                   overlay, graph->layers.legend);
}
