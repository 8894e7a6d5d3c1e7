/* SPDX-License-Identifier: MIT */
#include "agent/panel/lanes.h"

#include <math.h>

#include "agent/panel/bars.h"
#include "daemon/common/text.h"

#define ROW 18
#define PADDING 3
#define TEXT_WIDTH_MIN 30

/* The pointer means a bar within so many pixels. */
#define REACH 2

typedef struct Canvas {
    const Graph *graph;
    cairo_t *cairo;
    PangoLayout *layout;
    GdkRGBA ink, alarm;
    int width;
} Canvas;

/* An upper bound is hollow, as the command ran somewhere within it. */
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

/* Of the many that may share a pixel, the first is drawn and the rest are never looked at. A bar
 * that begins under another shows what is left of it. */
static void draw_row(const Canvas *canvas, const Row *row) {
    const Graph *graph = canvas->graph;
    double drawn_to = GRAPH_LEFT, edge = canvas->width - GRAPH_RIGHT;

    for (const Bar *bar = row_find(row, graph->from_ns);
         bar && bar->span.start_ns <= graph->to_ns && drawn_to <= edge;
         bar = row_find(row, MAX(graph_time_at(graph, drawn_to), bar->span.end_ns + 1))) {
        BarLook look = subject_info(row->subject)->look(graph->capture, bar->item);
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

    subject_info(subject)->describe(words, lanes->graph->capture, bar->item);

    g_autofree char *whole = g_utf8_make_valid(words, -1);
    label_format(lanes->captions[subject], "%s%s", lead, whole);
}

static void describe_view(Lanes *lanes) {
    for (Subject subject = 0; subject < SUBJECTS && lanes->timeline; subject++) {
        const SubjectInfo *info = subject_info(subject);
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

/* It speaks only of what there is. */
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
        .card = styled(column_of(6, NULL), "card padded"),
        .area = canvas_new(0, draw, lanes),
        .legend = paragraph_new("caption dim-label", "%s", ""),
        .graph = graph,
    };
    FOREACH_ARRAY (caption, lanes->captions, SUBJECTS)
        gtk_box_append(GTK_BOX(lanes->card), *caption = line_new("dim-label numeric", "%s", ""));
    gtk_box_append(GTK_BOX(lanes->card), styled(lanes->area, "caption"));
    gtk_box_append(GTK_BOX(lanes->card), lanes->legend);

    track_pointer(lanes->area, on_motion, describe_view, lanes);
    graph_follow_pointer(graph, lanes->area);
}
