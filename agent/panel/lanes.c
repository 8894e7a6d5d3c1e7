/* SPDX-License-Identifier: MIT */
#include "agent/panel/lanes.h"

#include <math.h>

#include "agent/export/marks.h"
#include "daemon/common/clock.h"

#define ROW 18
#define NESTED_ROWS_MAX 6
#define PADDING 3
#define TEXT_WIDTH_MIN 30

/* The pointer means a task within so many pixels. */
#define REACH 2

static const Marked *marked_of(const Lanes *lanes) {
    static const Marked none;

    return lanes->graph->capture ? &lanes->graph->capture->marked : &none;
}

static size_t find_lane(const Lanes *lanes, uint32_t tid) {
    size_t i = 0;

    while (i < lanes->count && lanes->lanes[i].tid != tid)
        i++;
    return i;
}

/* Or -1. A lane's first row has its thread's name. */
static int row_of_task(const Lanes *lanes, const Task *task) {
    size_t i = find_lane(lanes, task->tid);

    if (i == lanes->count || task->depth >= NESTED_ROWS_MAX)
        return -1;
    return lanes->lanes[i].first_row + 1 +
           (task->depth < 0 ? lanes->lanes[i].nested_rows : task->depth);
}

/* The tasks that have begun by the end of the view. */
static size_t count_begun(const Lanes *lanes) {
    const Marked *marked = marked_of(lanes);

    return SORTED_FIND(marked->tasks, marked->task_count, lanes->graph->to_ns + 1);
}

static void draw_text(cairo_t *cairo, PangoLayout *layout, const char *text, double x, int row,
                      double width) {
    int height;

    pango_layout_set_text(layout, text, -1);
    pango_layout_set_width(layout, (int)width * PANGO_SCALE);
    pango_layout_get_pixel_size(layout, NULL, &height);
    cairo_move_to(cairo, x, row * ROW + (ROW - 1 - height) / 2.0);
    pango_cairo_show_layout(cairo, layout);
    cairo_new_path(cairo);
}

static void name_thread(char out[THREAD_TEXT_SIZE + 32], const Lanes *lanes, uint32_t tid) {
    const char *name = evidence_thread_name(&lanes->graph->capture->evidence, tid);

    snprintf(out, THREAD_TEXT_SIZE + 32, "%s%s(%u)", name, name[0] ? " " : "", tid);
}

static void draw(GtkDrawingArea *area, cairo_t *cairo, int width, int height, void *data) {
    const Lanes *lanes = data;
    const Marked *marked = marked_of(lanes);
    g_autoptr(PangoLayout) layout = gtk_widget_create_pango_layout(GTK_WIDGET(area), NULL);
    g_autofree double *drawn_to = g_new0(double, lanes->rows + 1);
    size_t begun = count_begun(lanes);
    char thread[THREAD_TEXT_SIZE + 32];
    GdkRGBA colour;

    pango_layout_set_ellipsize(layout, PANGO_ELLIPSIZE_END);
    gtk_style_context_get_color(gtk_widget_get_style_context(GTK_WIDGET(area)), &colour);
    gdk_cairo_set_source_rgba(cairo, &colour);
    FOREACH_ARRAY (lane, lanes->lanes, marked->task_count ? lanes->count : 0) {
        name_thread(thread, lanes, lane->tid);
        draw_text(cairo, layout, thread, 0, lane->first_row, width);
    }

    /* Of the many that may share a pixel, the first is drawn. */
    FOREACH_ARRAY (task, marked->tasks, begun) {
        int row = task->span.end_ns < lanes->graph->from_ns ? -1 : row_of_task(lanes, task);
        double left = fmax(graph_x_of(lanes->graph, task->span.start_ns), GRAPH_LEFT);
        double right = fmin(graph_x_of(lanes->graph, task->span.end_ns), width - GRAPH_RIGHT);

        if (row < 0 || right < drawn_to[row])
            continue;
        drawn_to[row] = right = fmax(right, left + 1);
        gtk_hsv_to_rgb((float)fmod(0.58 + task->kind * 0.382, 1), 0.4F, 0.95F, &colour.red,
                       &colour.green, &colour.blue);
        cairo_set_source_rgb(cairo, colour.red, colour.green, colour.blue);
        cairo_rectangle(cairo, left, row * ROW, right - left - (right - left > 3), ROW - 1);
        cairo_fill(cairo);
        cairo_set_source_rgb(cairo, 0.1, 0.1, 0.1);
        if (right - left >= TEXT_WIDTH_MIN)
            draw_text(cairo, layout, marked->kinds[task->kind].name, left + PADDING, row,
                      right - left - 2 * PADDING);
    }
}

static void describe(const Lanes *lanes, const Task *task, const char *lead) {
    const TaskKind *kind = &marked_of(lanes)->kinds[task->kind];
    char name[MARK_WORDS_SIZE], thread[THREAD_TEXT_SIZE + 32];

    marks_name(name, kind->domain, kind->name);
    name_thread(thread, lanes, task->tid);
    label_format(lanes->caption, "%s%s took %.2f ms on thread %s", lead, name,
                 (double)(task->span.end_ns - task->span.start_ns) / NS_PER_MS, thread);
}

/* The longest between the two times, in @row unless that is negative. It counts them. */
static const Task *find_longest(const Lanes *lanes, Span span, int row, size_t *count) {
    size_t begun = count_begun(lanes);
    const Task *longest = NULL;

    *count = 0;
    FOREACH_ARRAY (task, marked_of(lanes)->tasks, begun) {
        if (task->span.end_ns < span.start_ns || task->span.start_ns > span.end_ns ||
            (row >= 0 && row_of_task(lanes, task) != row))
            continue;
        ++*count;
        if (!longest ||
            task->span.end_ns - task->span.start_ns > longest->span.end_ns - longest->span.start_ns)
            longest = task;
    }
    return longest;
}

void lanes_follow(Lanes *lanes) {
    size_t count;
    const Task *longest =
        find_longest(lanes, (Span){lanes->graph->from_ns, lanes->graph->to_ns}, -1, &count);
    char lead[128];

    FORMAT(lead, "%zu task%s in view%s; the longest, ", count, count == 1 ? "" : "s",
           lanes->has_more_threads ? ", not all on the threads shown" : "");
    if (longest)
        describe(lanes, longest, lead);
    else
        label_format(lanes->caption, "No task runs in this time");
    gtk_widget_queue_draw(lanes->area);
}

static void on_motion(Lanes *lanes, double x, double y) {
    Span span = {graph_time_at(lanes->graph, x - REACH), graph_time_at(lanes->graph, x + REACH)};
    const Task *task = find_longest(lanes, span, (int)fmax(y / ROW, 0), &(size_t){0});

    if (task)
        describe(lanes, task, "");
    else
        lanes_follow(lanes);
}

void lanes_load(Lanes *lanes) {
    const Marked *marked = marked_of(lanes);

    *lanes = (Lanes){lanes->card, lanes->caption, lanes->area, lanes->graph};
    FOREACH_ARRAY (task, marked->tasks, marked->task_count) {
        size_t i = find_lane(lanes, task->tid);

        lanes->has_more_threads |= i == LANES_MAX;
        if (i == LANES_MAX)
            continue;

        Lane *lane = &lanes->lanes[i];
        lanes->count = MAX(lanes->count, i + 1);
        lane->tid = task->tid;
        lane->nested_rows = CLAMP(task->depth + 1, lane->nested_rows, NESTED_ROWS_MAX);
        lane->has_overlapped |= task->depth < 0;
    }
    FOREACH_ARRAY (lane, lanes->lanes, lanes->count) {
        lane->first_row = lanes->rows;
        lanes->rows += 1 + lane->nested_rows + lane->has_overlapped;
    }
    gtk_drawing_area_set_content_height(GTK_DRAWING_AREA(lanes->area), lanes->rows * ROW);
    gtk_widget_set_visible(lanes->card, lanes->rows > 0);
}

void lanes_init(Lanes *lanes, const Graph *graph) {
    GtkEventController *motion = gtk_event_controller_motion_new();

    *lanes = (Lanes){
        .caption = line_new("dim-label numeric", "%s", ""),
        .area = g_object_new(GTK_TYPE_DRAWING_AREA, "hexpand", true, "accessible-role",
                             GTK_ACCESSIBLE_ROLE_IMG, NULL),
        .graph = graph,
    };
    named(styled(lanes->area, "caption"), "Timeline of tasks");
    gtk_drawing_area_set_draw_func(GTK_DRAWING_AREA(lanes->area), draw, lanes, NULL);
    g_signal_connect_swapped(motion, "motion", G_CALLBACK(on_motion), lanes);
    g_signal_connect_swapped(motion, "leave", G_CALLBACK(lanes_follow), lanes);
    gtk_widget_add_controller(lanes->area, motion);
    lanes->card = styled(column_of(6, lanes->caption, lanes->area), "card padded");
}
