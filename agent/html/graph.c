/* SPDX-License-Identifier: MIT */
/* Writes the numbers from which the script draws the graphs of frame times. Times are microseconds
 * from the capture's start, and records are separated by spaces.
 *
 * The attribute data-frames has LENGTH,PAUSE,SKIPPED,KIND for each frame that is drawn by itself,
 * without trailing zeros. PAUSE and SKIPPED are the time and the number of frames since the
 * previous record.
 *
 * If not all frames fit, data-frames has only the hitches and the longest frame of each step of
 * time. The attribute data-steps then has COUNT,LEAST,MEAN,MOST for each step, over the frames
 * other than those hitches.
 *
 * If the graph has layers, data-frames-layers and data-steps-layers have a record for each record
 * of those two. It has the value of each layer in the list .layers, or "-" for none. Those at its
 * end are left out. */
#include <inttypes.h>
#include <math.h>

#include "agent/html/sections.h"
#include "agent/report/dips.h"

/* Every graph gets at least this many bytes, however few its frames are beside the others'. */
#define GRAPH_BYTES_MIN 30000

/* These are first guesses at the bytes that a frame, a step and a hitch take. */
#define FRAME_BYTES_MIN 2
#define STEP_BYTES 44
#define HITCH_BYTES 22

/* Each layer adds about this many bytes to a record. */
#define LAYER_BYTES 5

#define NOTICES_SHOWN 200
#define NOTICES_BYTES 60000

/* assets/graph.js has the same numbers. */
typedef enum FrameKind {
    KIND_ORDINARY,
    KIND_PAUSE,
    KIND_STUTTER,
    KIND_FIRST_CAUSE, /* a stutter of the first of the listed causes, and so on */
} FrameKind;

typedef struct Graph {
    const Summary *summary;
    const SurfaceSummary *surface;
    const Series *series;
    Span extent;
    size_t budget;
    const Layer *layers[LAYERS]; /* those that the surface has */
    size_t layer_count;
} Graph;

/* A cursor remembers where the previous record of data-frames ended. */
typedef struct Cursor {
    int64_t end_us;
    size_t next_number;
} Cursor;

bool has_graph(const Summary *summary, const SurfaceSummary *surface) {
    size_t index = surface - summary->surfaces,
           first = surface->series->domain ? summary->surface_count - summary->domain_count : 0;

    return surface->stats.timed && index - first < GRAPHS_EACH;
}

bool explain_no_graph(Page *page, const Summary *summary) {
    FOREACH_ARRAY (surface, summary->surfaces, summary->surface_count)
        if (has_graph(summary, surface))
            return false;
    if (!summary->surface_count && summary->capture->computed.function_count)
        page_element(page, "p class=\"empty\"", "The program computed, and presented no frame.");
    else if (capture_is_only_profile(summary->capture))
        page_element(page, "p class=\"empty\"",
                     "This profile has no frames. The flame graph shows where its time went.");
    else if (summary->surface_count && summary->surfaces->series->folded.measured)
        page_emptiness(page, REASON_DETAIL_FOLDED);
    else
        page_emptiness(page, summary->surface_count ? REASON_NO_FRAME_TIMES : REASON_NO_FRAMES);
    return true;
}

static int64_t micros_at(const Summary *summary, int64_t time_ns) {
    return (time_ns - summary->capture->head.info.start_ns) / NS_PER_US;
}

void link_frame(Page *page, const Summary *summary, const Series *series, size_t frame) {
    const Present *present = &series->presents[frame];

    FOREACH_ARRAY (surface, summary->surfaces, summary->surface_count)
        if (surface->series == series && has_graph(summary, surface)) {
            fprintf(page->out,
                    "<a href=\"#graph%td\" data-number=\"%zu\" data-from=\"%" PRId64
                    "\" data-to=\"%" PRId64 "\">Frame %zu</a>",
                    surface - summary->surfaces, series->skipped + frame,
                    micros_at(summary, present->start_ns), micros_at(summary, present->time_ns),
                    series->skipped + frame);
            return;
        }
    fprintf(page->out, "Frame %zu", series->skipped + frame);
}

static size_t kind_of(const Graph *graph, size_t frame) {
    const Hitch *hitch = hitches_of_frame(&graph->surface->hitches, frame);
    const Groups *groups = &graph->summary->groups;

    if (!hitch || !hitch_is_stutter(hitch))
        return hitch ? KIND_PAUSE : KIND_ORDINARY;

    const StutterGroup *group = groups_find(groups, &graph->summary->capture->evidence, hitch);
    return group && group - groups->items < CAUSES_SHOWN
               ? KIND_FIRST_CAUSE + (group - groups->items)
               : KIND_STUTTER;
}

static void write_frame(FILE *out, const Graph *graph, Cursor *cursor, size_t frame) {
    const Present *present = &graph->series->presents[frame];
    size_t number = graph->series->skipped + frame;
    int64_t start_us = micros_at(graph->summary, present->start_ns),
            end_us = micros_at(graph->summary, present->time_ns);
    int64_t fields[] = {end_us - start_us, start_us - cursor->end_us,
                        (int64_t)(number - cursor->next_number), (int64_t)kind_of(graph, frame)};
    size_t count = COUNT_OF(fields);

    while (count > 1 && !fields[count - 1])
        count--;
    for (size_t i = 0; i < count; i++)
        fprintf(out, "%c%" PRId64, i ? ',' : ' ', fields[i]);
    *cursor = (Cursor){end_us, number + 1};
}

static void write_layer_values(FILE *out, const Graph *graph, const bool *omitted, size_t first,
                               size_t end) {
    double values[LAYERS] = {};
    size_t count = 1;

    for (size_t i = 0; i < graph->layer_count; i++) {
        const Layer *layer = graph->layers[i];

        values[i] = layer_value(layer, graph->series, omitted, first, end) *
                    (layer->style == LAYER_MARKER ? 1 : 1000);
        count = isnan(values[i]) ? count : i + 1;
    }
    for (size_t i = 0; i < count; i++)
        fprintf(out, isnan(values[i]) ? "%c-" : "%c%lld", i ? ',' : ' ', llround(values[i]));
}

/* If @chosen is NULL, all timed frames are drawn by themselves. */
static bool is_drawn(const Graph *graph, const bool *chosen, size_t frame) {
    return chosen ? chosen[frame] : !isnan(frame_time_ms(&graph->series->presents[frame]));
}

static void write_frames(FILE *out, const Graph *graph, const bool *chosen) {
    Cursor cursor = {};

    fputs(" data-frames=\"", out);
    for (size_t i = 0; i < graph->series->count; i++)
        if (is_drawn(graph, chosen, i))
            write_frame(out, graph, &cursor, i);
    fputs("\" data-frames-layers=\"", out);
    for (size_t i = 0; i < graph->series->count && graph->layer_count; i++)
        if (is_drawn(graph, chosen, i))
            write_layer_values(out, graph, NULL, i, i + 1);
    fputc('"', out);
}

static void write_steps(FILE *out, const Graph *graph, const bool *omitted, const CurveStep *steps,
                        size_t count) {
    fputs(" data-steps=\"", out);
    FOREACH_ARRAY (step, steps, count)
        fprintf(out, step->count ? " %zu,%.0f,%.0f,%.0f" : " 0", step->count, step->min_ms * 1000,
                step->mean_ms * 1000, step->max_ms * 1000);
    fputs("\" data-steps-layers=\"", out);
    FOREACH_ARRAY (step, steps, graph->layer_count ? count : 0)
        write_layer_values(out, graph, omitted, step->first, step->end);
    fputc('"', out);
}

/* Chooses the @room longest frames of hitches. Returns how many were left out, or -1 if memory runs
 * out. */
static ssize_t choose_hitches(const Graph *graph, bool *chosen, size_t room) {
    const Hitches *hitches = &graph->surface->hitches;
    _cleanup_(freep) TimedFrame *frames = NULL;
    size_t count = 0;

    FOREACH_ARRAY (hitch, hitches->items, hitches->count)
        for (size_t i = hitch->frame; i < hitch->frame + hitch->frame_count; i++) {
            TimedFrame *frame = ARRAY_APPEND(frames, count);

            if (!frame)
                return -1;
            *frame = (TimedFrame){frame_time_ms(&graph->series->presents[i]), i};
        }
    if (count > room)
        timed_frames_sort(frames, count);
    FOREACH_ARRAY (frame, frames, MIN(count, room))
        chosen[frame->frame] = true;
    return (ssize_t)(count - MIN(count, room));
}

static bool write_thinned(Page *page, const Graph *graph, size_t budget) {
    size_t hitch_bytes = HITCH_BYTES + graph->layer_count * LAYER_BYTES;
    size_t step_bytes = STEP_BYTES + 2 * graph->layer_count * LAYER_BYTES;
    size_t room = budget / 2 / hitch_bytes;
    size_t count =
        (budget - MIN(graph->surface->hitches.count, room) * hitch_bytes) / step_bytes + 1;
    _cleanup_(freep) bool *chosen = calloc(graph->series->count, sizeof(*chosen));
    _cleanup_(freep) CurveStep *steps = calloc(count, sizeof(*steps));
    ssize_t merged = chosen && steps ? choose_hitches(graph, chosen, room) : -1;

    if (merged < 0)
        return false;

    curve_thin(graph->series, chosen, graph->extent.start_ns, graph->extent.end_ns, steps, count);
    write_steps(page->out, graph, chosen, steps, count);
    FOREACH_ARRAY (step, steps, count)
        chosen[step->worst] |= step->count > 0;

    write_frames(page->out, graph, chosen);
    fprintf(page->out,
            "></div>\n<p class=\"aside\">To keep this file small, the frames are merged into %zu "
            "steps of %.3g s, each with its shortest, average and longest frame. ",
            count,
            (double)(graph->extent.end_ns - graph->extent.start_ns) / NS_PER_S / (double)count);
    if (merged)
        fprintf(page->out,
                "The %zu longest stutters and pauses are drawn by themselves, and %zd "
                "shorter ones within their steps.",
                room, merged);
    else
        fputs("Every stutter is drawn by itself.", page->out);
    fputs(" A report with --from and --to shows each frame of a part.</p>\n", page->out);
    return true;
}

static bool write_data(Page *page, unsigned coarseness, const void *data) {
    const Graph *graph = data;

    fputs("<div class=\"data\" hidden", page->out);
    if (coarseness)
        return write_thinned(page, graph, graph->budget >> (coarseness - 1));
    if (graph->series->count > graph->budget / (FRAME_BYTES_MIN * (1 + graph->layer_count)))
        return false;
    write_frames(page->out, graph, NULL);
    fputs("></div>\n", page->out);
    return true;
}

void write_pen(Page *page, const Pen *pen) {
    fprintf(page->out, " style=\"--light:%s;--dark:%s;--dashes:%g %g\"", pen->light, pen->dark,
            pen->dashes[0], pen->dashes[1]);
}

void write_absence(Page *page, const char *title, const char *absence) {
    page_prose(page, "p class=\"aside\"", ABSENCE_FORMAT, title, absence);
}

static void write_choice(void *data, const Layer *layer, const char *title, const char *absence) {
    Page *page = data;

    if (absence)
        write_absence(page, title, absence);
    else
        fprintf(page->out, "<b data-layer=\"%td\">%s</b>\n", layer - layers, title);
}

/* Lists the layers that the surface has, and the choices among them. */
static void write_layers(Page *page, Graph *graph) {
    /* assets/layers.js has the same words. */
    static const char *const styles[] = {
        [LAYER_PART] = "part", [LAYER_LINE] = "line", [LAYER_MARKER] = "marker"};

    fprintf(page->out, "<div class=\"layers\" hidden%s>\n<i",
            layers_start_stacked(graph->surface) ? " data-stacked" : "");
    write_pen(page, &pens[UNDIVIDED_PEN]);
    fputs(">" UNDIVIDED_TITLE "</i>\n", page->out);
    FOREACH_LAYER (layer)
        if (layer_is_present(layer, graph->surface)) {
            graph->layers[graph->layer_count++] = layer;
            fprintf(page->out, "<span data-style=\"%s\" data-layer=\"%td\"", styles[layer->style],
                    layer - layers);
            write_pen(page, &pens[layer->pen]);
            fprintf(page->out, ">%s</span>\n", layer_title(layer));
        }
    layers_list_choices(graph->surface, write_choice, page);
    fputs("</div>\n", page->out);
}

static void write_graph(Page *page, const Summary *summary, const SurfaceSummary *surface,
                        size_t budget) {
    const Series *series = surface->series;
    Graph graph = {
        summary, surface, series, .budget = budget,
        .extent = {series->presents[0].time_ns, series->presents[series->count - 1].time_ns + 1}};
    char title[SERIES_WORDS_SIZE];

    if (series->domain)
        FOREACH_ARRAY (present, series->presents, series->count)
            graph.extent.start_ns = MIN(graph.extent.start_ns, present->start_ns);

    words_for_series(title, series);
    fprintf(page->out,
            "<figure class=\"card graph\" id=\"graph%td\" data-from=\"%" PRId64
            "\" data-to=\"%" PRId64 "\" data-median=\"%.3f\">\n",
            surface - summary->surfaces, micros_at(summary, graph.extent.start_ns),
            micros_at(summary, graph.extent.end_ns) + 1, surface->stats.p50_ms * 1000);
    page_element(page, "figcaption", "%s", title);
    fputs("<noscript><p class=\"aside\">This graph needs JavaScript.</p></noscript>\n", page->out);
    write_layers(page, &graph);
    page_fit(page, budget, write_data, &graph);
    fputs("</figure>\n", page->out);
}

static void write_notice(Page *page, const Summary *summary, const char *kind, Span span,
                         const char *text) {
    fprintf(page->out, "<li class=\"%s\" data-from=\"%" PRId64 "\" data-to=\"%" PRId64 "\">", kind,
            micros_at(summary, span.start_ns), micros_at(summary, span.end_ns));
    page_name(page, "", text, "</li>\n");
}

/* Writes the marks, the gaps and the dips once, for all graphs to show. */
static bool write_notices(Page *page, unsigned coarseness, const void *data) {
    const Summary *summary = data;
    const Capture *capture = summary->capture;
    size_t room = NOTICES_SHOWN >> coarseness;

    fputs("<ul id=\"notices\" hidden>\n", page->out);
    FOREACH_ARRAY (mark, capture->marks, MIN(capture->mark_count, room))
        write_notice(page, summary, "mark", (Span){mark->time_ns, mark->time_ns}, mark->text);
    FOREACH_ARRAY (gap, capture->gaps, MIN(capture->gap_count, room))
        write_notice(page, summary, "gap", (Span){gap->start_ns, gap->end_ns}, words_for_gap(gap));
    FOREACH_ARRAY (dip, summary->dips.items, MIN(summary->dips.count, room)) {
        char title[SENTENCE_SIZE];

        words_for_dip_cause(title, capture, dip);
        write_notice(page, summary, "dip", dip->span, title);
    }
    fputs("</ul>\n", page->out);
    if (summary->dips.count > room)
        page_element(page, "p class=\"aside\"", "Only the first %zu dips are drawn, of %zu.", room,
                     summary->dips.count);
    if (capture->mark_count > room || capture->gap_count > room)
        page_element(page, "p class=\"aside\"",
                     "Only the first %zu marks and the first %zu gaps are drawn, of %zu and %zu.",
                     MIN(capture->mark_count, room), MIN(capture->gap_count, room),
                     capture->mark_count, capture->gap_count);
    return true;
}

void section_graphs(Page *page, const Summary *summary) {
    size_t graphs = 0, frames = 0;

    FOREACH_ARRAY (surface, summary->surfaces, summary->surface_count)
        if (has_graph(summary, surface)) {
            graphs++;
            frames += surface->series->count;
        }

    FOREACH_ARRAY (surface, summary->surfaces, summary->surface_count)
        if (has_graph(summary, surface))
            write_graph(page, summary, surface,
                        GRAPH_BYTES_MIN + (GRAPHS_BYTES - graphs * GRAPH_BYTES_MIN) *
                                              surface->series->count / MAX(frames, 1));
    if (!explain_no_graph(page, summary)) {
        if (summary->surface_count > graphs)
            page_element(page, "p class=\"aside\"",
                         "Left out: the graphs of %zu more surfaces and domains, with fewer "
                         "frames or less time.",
                         summary->surface_count - graphs);
        page_fit(page, NOTICES_BYTES, write_notices, summary);
        write_tracks(page, summary->capture);
    }
    page_fact_list(page, summary, LIST_MARKS);
    page_fact_list(page, summary, LIST_PAUSES);
}
