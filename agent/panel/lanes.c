/* SPDX-License-Identifier: MIT */
#include "agent/panel/lanes.h"

#include <inttypes.h>
#include <math.h>

#include "agent/report/facts.h"
#include "daemon/common/clock.h"
#include "daemon/common/text.h"

#define ROW 18
#define PADDING 3
#define TEXT_WIDTH_MIN 30

/* The pointer selects a bar within this many pixels. */
#define REACH 2

#define LANE_NAME_SIZE (THREAD_TEXT_SIZE + COMPUTE_WORD_SIZE + 32)
#define BAR_WORDS_SIZE (ANNOTATION_WORDS_SIZE + 2 * LANE_NAME_SIZE)

typedef struct BarLook {
    const char *label; /* borrowed from the capture */
    int64_t colour;    /* the same for all bars of one kind */
    bool is_failure, is_upper_bound;
} BarLook;

typedef struct SubjectInfo {
    const char *noun, *lanes, *absence;
    BarLook (*look)(const Capture *capture, const void *item);
    void (*describe)(char out[BAR_WORDS_SIZE], const Capture *capture, const void *item);
} SubjectInfo;

static void name_thread(char out[LANE_NAME_SIZE], const Capture *capture, uint32_t tid) {
    const char *name = evidence_thread_name(&capture->evidence, tid);

    snprintf(out, LANE_NAME_SIZE, "%s%s(%u)", name, name[0] ? " " : "", tid);
}

static void lane_name(char out[LANE_NAME_SIZE], const Capture *capture, const Lane *lane) {
    const ComputeQueue *queue = lane->queue;
    char thread[LANE_NAME_SIZE];

    if (queue) {
        snprintf(out, LANE_NAME_SIZE, "Queue %" PRId64 "%s%s", queue->id,
                 queue->device[0] ? " on " : "", queue->device);
    } else if (lane->is_queue) {
        snprintf(out, LANE_NAME_SIZE, "No known queue");
    } else {
        name_thread(thread, capture, lane->tid);
        snprintf(out, LANE_NAME_SIZE, "%s%s", capture->computed.call_count ? "Thread " : "",
                 thread);
    }
}

static BarLook look_of_task(const Capture *capture, const void *item) {
    const Task *task = item;

    return (BarLook){capture->annotations.kinds[task->kind].name, task->kind};
}

static void describe_task(char out[BAR_WORDS_SIZE], const Capture *capture, const void *item) {
    const Task *task = item;
    const TaskKind *kind = &capture->annotations.kinds[task->kind];
    char name[ANNOTATION_WORDS_SIZE], thread[LANE_NAME_SIZE];

    annotations_name(name, kind->domain, kind->name);
    name_thread(thread, capture, task->tid);
    snprintf(out, BAR_WORDS_SIZE, "%s took %.2f ms on thread %s", name,
             (double)(task->span.end_ns - task->span.start_ns) / NS_PER_MS, thread);
}

static BarLook look_of_call(const Capture *capture, const void *item) {
    const TracedCall *call = item;

    return (BarLook){call->function->name, call->function->kind, call->failed};
}

static void describe_call(char out[BAR_WORDS_SIZE], const Capture *capture, const void *item) {
    const TracedCall *call = item;
    char thread[LANE_NAME_SIZE], time[UNIT_TEXT_SIZE];

    name_thread(thread, capture, call->tid);
    snprintf(out, BAR_WORDS_SIZE, "%s %s%s on thread %s", call->function->name,
             !call->span.end_ns ? "was not seen to return"
             : call->failed     ? "failed after "
                                : "took ",
             call->span.end_ns ? units_of_time(time, span_ns(call->span)) : "", thread);
}

static BarLook look_of_command(const Capture *capture, const void *item) {
    const DeviceCommand *command = item;
    const ComputeKernel *kernel = command->kernel;

    return (BarLook){kernel ? kernel->name : direction_names[command->direction],
                     kernel ? DIRECTIONS + (kernel - capture->computed.kernels)
                            : command->direction,
                     .is_upper_bound = command->timing == TIMING_UPPER_BOUND};
}

static void describe_command(char out[BAR_WORDS_SIZE], const Capture *capture, const void *item) {
    const DeviceCommand *command = item;
    char name[ANNOTATION_WORDS_SIZE], figure[UNIT_TEXT_SIZE], queue[64] = "";

    if (!command->kernel)
        FORMAT(name, "%s %s",
               command->bytes < 0 ? "an unknown size"
                                  : units_of_bytes(figure, (double)command->bytes),
               direction_names[command->direction]);
    else if (command->count > 1)
        FORMAT(name, "%" PRId64 " launches of %s", command->count, command->kernel->name);
    else
        COPY_STRING(name, command->kernel->name);
    if (command->call->queue)
        FORMAT(queue, ", in queue %" PRId64, command->call->queue->id);

    units_of_time(figure, span_ns(command->span));
    if (command->timing == TIMING_DEVICE)
        snprintf(out, BAR_WORDS_SIZE, "%s took %s on the device%s", name, figure, queue);
    else if (command->timing == TIMING_UPPER_BOUND)
        snprintf(out, BAR_WORDS_SIZE, "%s took at most %s (an upper bound)%s", name, figure, queue);
    else
        snprintf(out, BAR_WORDS_SIZE, "%s was not timed%s", name, queue);
}

static const SubjectInfo subjects[SUBJECTS] = {
    {"task", "threads", "No task runs in this time", look_of_task, describe_task},
    {"call", "threads", "No call is made in this time", look_of_call, describe_call},
    {"command", "queues", "No command runs in this time", look_of_command, describe_command},
};

typedef struct Canvas {
    const Graph *graph;
    cairo_t *cairo;
    PangoLayout *layout;
    GdkRGBA ink, alarm;
    int width;
} Canvas;

/* An upper bound is drawn hollow, because the command ran somewhere within it. */
static void draw_bar(const Canvas *canvas, const BarLook *look, double left, double width,
                     int place) {
    double filled = width - (width > 3);
    GdkRGBA colour = {.alpha = 1};

    gtk_hsv_to_rgb((float)fmod(0.58 + (double)look->colour * 0.382, 1),
                   look->is_upper_bound ? 0.7F : 0.4F, look->is_upper_bound ? 0.8F : 0.95F,
                   &colour.red, &colour.green, &colour.blue);
    gdk_cairo_set_source_rgba(canvas->cairo, look->is_failure ? &canvas->alarm : &colour);
    cairo_rectangle(canvas->cairo, left, place * ROW, filled, ROW - 1);
    if (look->is_upper_bound)
        cairo_rectangle(canvas->cairo, left + (filled > 3), place * ROW + 1,
                        filled - 2 * (filled > 3), ROW - 3);
    cairo_fill(canvas->cairo);
    if (width < TEXT_WIDTH_MIN)
        return;

    g_autofree char *label = g_strconcat(look->is_upper_bound ? "≤ " : "", look->label, NULL);
    gdk_cairo_set_source_rgba(
        canvas->cairo, look->is_upper_bound ? &canvas->ink : &(GdkRGBA){0.1F, 0.1F, 0.1F, 1});
    canvas_draw_text(canvas->cairo, canvas->layout, label, left + PADDING, place * ROW,
                     width - 2 * PADDING, ROW - 1);
}

/* Of the many bars that may share a pixel, only the first is drawn and the rest are skipped. A bar
 * that begins under another shows only its remainder. */
static void draw_row(const Canvas *canvas, const Row *row) {
    const Graph *graph = canvas->graph;
    double drawn_to = GRAPH_LEFT, edge = canvas->width - GRAPH_RIGHT;

    for (const Bar *bar = row_find(row, graph->from_ns);
         bar && bar->span.start_ns <= graph->to_ns && drawn_to <= edge;
         bar = row_find(row, MAX(graph_time_at(graph, drawn_to), bar->span.end_ns + 1))) {
        BarLook look = subjects[row->subject].look(graph->capture, bar->item);
        double left = fmax(graph_x_of(graph, bar->span.start_ns), drawn_to);

        drawn_to =
            fmax(fmin(graph_x_of(graph, bar->span.end_ns), edge), left + (look.is_failure ? 3 : 1));
        draw_bar(canvas, &look, left, drawn_to - left, row->place);
    }
}

static void draw(GtkDrawingArea *area, cairo_t *cairo, int width, int height, void *data) {
    GtkStyleContext *style = gtk_widget_get_style_context(GTK_WIDGET(area));
    g_autoptr(PangoLayout) layout = gtk_widget_create_pango_layout(GTK_WIDGET(area), NULL);
    const Lanes *lanes = data;
    Canvas canvas = {lanes->graph, cairo, layout, .width = width};

    if (!lanes->timeline)
        return;

    cairo_set_fill_rule(cairo, CAIRO_FILL_RULE_EVEN_ODD);
    gtk_style_context_get_color(style, &canvas.ink);
    gtk_style_context_lookup_color(style, "error_bg_color", &canvas.alarm);

    FOREACH_ARRAY (lane, lanes->timeline->lanes, lanes->timeline->count) {
        char name[LANE_NAME_SIZE];

        lane_name(name, lanes->graph->capture, lane);
        gdk_cairo_set_source_rgba(cairo, &canvas.ink);
        canvas_draw_text(cairo, layout, name, 0, lane->place * ROW, width, ROW - 1);
        FOREACH_ARRAY (row, lane->rows, ROW_KINDS)
            draw_row(&canvas, row);
    }
}

static void describe(const Lanes *lanes, Subject subject, const Bar *bar, const char *lead) {
    char words[BAR_WORDS_SIZE];

    subjects[subject].describe(words, lanes->graph->capture, bar->item);

    g_autofree char *whole = g_utf8_make_valid(words, -1);
    label_format(lanes->captions[subject], "%s%s", lead, whole);
}

static void describe_view(Lanes *lanes) {
    for (Subject subject = 0; subject < SUBJECTS && lanes->timeline; subject++) {
        const SubjectInfo *info = &subjects[subject];
        const Tally *tally = &lanes->in_view[subject];
        char lack[64] = "", lead[128];

        if (lanes->timeline->lacks_lanes[subject])
            FORMAT(lack, ", not all on the %s shown", info->lanes);
        FORMAT(lead, "%zu %s%s in view%s; the longest, ", tally->count, info->noun,
               PLURAL(tally->count), lack);
        if (tally->longest)
            describe(lanes, subject, tally->longest, lead);
        else
            label_format(lanes->captions[subject], "%s", info->absence);
    }
}

void lanes_follow(Lanes *lanes) {
    for (Subject subject = 0; subject < SUBJECTS && lanes->timeline; subject++) {
        lanes->in_view[subject] = (Tally){};
        timeline_tally(lanes->timeline, subject, (Span){lanes->graph->from_ns, lanes->graph->to_ns},
                       &lanes->in_view[subject]);
    }
    describe_view(lanes);
    gtk_widget_queue_draw(lanes->area);
}

static void on_motion(Lanes *lanes, double x, double y) {
    Span span = {graph_time_at(lanes->graph, x - REACH), graph_time_at(lanes->graph, x + REACH)};

    if (!lanes->timeline)
        return;
    describe_view(lanes);
    FOREACH_ARRAY (lane, lanes->timeline->lanes, lanes->timeline->count)
        FOREACH_ARRAY (row, lane->rows, ROW_KINDS) {
            Tally tally = {};

            if (row->place == (int)fmax(y / ROW, 0))
                row_tally(row, span, &tally);
            if (tally.longest)
                describe(lanes, row->subject, tally.longest, "");
        }
}

/* The legend explains only the kinds of bar that the timeline has. */
static void show_legend(const Lanes *lanes) {
    static const char *const sentences[ROW_KINDS] = {
        [ROW_FAILED] = "Red calls failed.",
        [ROW_COMMANDS + TIMING_DEVICE] = "A filled command is a time on the device.",
        [ROW_COMMANDS + TIMING_UPPER_BOUND] =
            "A hollow command (≤) is an upper bound: it ran at some time within its bar.",
        [ROW_COMMANDS + TIMING_NONE] = "A command that was not timed is a line at its call.",
    };
    g_autoptr(GString) text = g_string_new(NULL);

    for (int kind = 0; kind < ROW_KINDS; kind++)
        FOREACH_ARRAY (lane, lanes->timeline->lanes, lanes->timeline->count)
            if (sentences[kind] && lane->rows[kind].count) {
                g_string_append_printf(text, "%s%s", text->len ? " " : "", sentences[kind]);
                break;
            }
    label_format(lanes->legend, "%s", text->str);
    gtk_widget_set_visible(lanes->legend, text->len > 0);
}

void lanes_show(Lanes *lanes, const Timeline *timeline) {
    lanes->timeline = timeline;
    memset(lanes->in_view, 0, sizeof(lanes->in_view));
    gtk_widget_set_visible(lanes->card, timeline && timeline->count);
    if (!timeline)
        return;

    for (Subject subject = 0; subject < SUBJECTS; subject++)
        gtk_widget_set_visible(lanes->captions[subject], timeline->totals[subject] > 0);
    named(lanes->area, "Timeline of %s",
          timeline->totals[SUBJECT_CALLS] ? "threads and queues" : "tasks");
    gtk_drawing_area_set_content_height(GTK_DRAWING_AREA(lanes->area), timeline->places * ROW);
    show_legend(lanes);
}

void lanes_init(Lanes *lanes, Graph *graph) {
    *lanes = (Lanes){
        .card = card_of(6, NULL),
        .area = canvas_new(0, draw, lanes),
        .legend = paragraph_new("caption dim-label", "%s", ""),
        .graph = graph,
    };
    FOREACH_ARRAY (caption, lanes->captions, SUBJECTS)
        box_add(lanes->card, *caption = line_new("dim-label numeric", "%s", ""));
    box_add(lanes->card, styled(lanes->area, "caption"));
    box_add(lanes->card, lanes->legend);

    track_pointer(lanes->area, on_motion, describe_view, lanes);
    graph_follow_wheel(graph, lanes->area);
    graph_follow_pointer(graph, lanes->area);
}
