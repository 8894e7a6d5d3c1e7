/* SPDX-License-Identifier: MIT */
/* The report view shows one capture: its figures, its graph, and the causes of what is selected
 * there. A capture with compute calls gets further views. */
#include <math.h>

#include "agent/client/finder.h"
#include "agent/panel/flame.h"
#include "agent/panel/lanes.h"
#include "agent/panel/symbolizer.h"
#include "agent/panel/tracks.h"
#include "agent/panel/views.h"
#include "agent/report/compute.h"
#include "agent/report/figures.h"
#include "agent/report/locks.h"
#include "daemon/common/clock.h"

#define GRAPH_HEIGHT 240

typedef struct Loaded {
    char word[PATH_MAX];
    Capture capture;
    Summary summary;
    Opening opening;
    Timeline timeline;
    Tracks tracks;
    Reason why;
} Loaded;

struct Report {
    GtkWidget *title, *subtitle, *explainer, *surfaces, *notes, *figures, *plot, *causes, *details;
    GtkWidget *views, *switcher, *summary, *no_calls, *export, *opening, *statistics;
    Exports *exports;
    Symbolizer *symbolizer;
    TracePage *trace;
    CodePage *code;
    Graph graph;
    TrackView tracks;
    Lanes lanes;
    Flame flame;
    size_t explained; /* the frame that `causes` is about, or NO_FRAME for all */
    const SurfaceSummary *explained_surface; /* or NULL if `causes` is empty */
    char wanted[PATH_MAX];
    Loaded *loading, *shown;
    Work work;
};

static void loaded_free(Loaded *loaded) {
    if (!loaded)
        return;
    tracks_clear(&loaded->tracks);
    timeline_clear(&loaded->timeline);
    summary_clear(&loaded->summary);
    capture_clear(&loaded->capture);
    g_free(loaded);
}

static void begin_loading(void *data) {
    Report *report = data;

    report->loading = g_new0(Loaded, 1);
    COPY_STRING(report->loading->word, report->wanted);
}

static void load(void *data) {
    Report *report = data;
    Loaded *loaded = report->loading;
    char path[PATH_MAX];
    Reason why = {};

    if (finder_resolve(loaded->word, path, &why) < 0 ||
        capture_read_part(&loaded->capture, path, NULL, &report->work.progress, &why) < 0)
        loaded->why = why;
    else if (summary_compute(&loaded->summary, &loaded->capture) < 0 ||
             tracks_build(&loaded->tracks, &loaded->capture) < 0 ||
             timeline_build(&loaded->timeline, &loaded->capture) < 0)
        reason_out_of_memory(&loaded->why);
    else
        opening_compose(&loaded->opening, &loaded->summary);
}

static const SurfaceSummary *chosen_surface(const Report *report) {
    unsigned index = gtk_drop_down_get_selected(GTK_DROP_DOWN(report->surfaces));

    return report->shown && index < report->shown->summary.surface_count
               ? &report->shown->summary.surfaces[index]
               : NULL;
}

static void show_cost(Report *report, GtkWidget *button) {
    const Dip *dip = g_object_get_data(G_OBJECT(button), "dip");
    const Hitch *hitch = g_object_get_data(G_OBJECT(button), "hitch");
    const Summary *summary = &report->shown->summary;

    gtk_widget_grab_focus(report->graph.area);
    if (dip) {
        gtk_drop_down_set_selected(GTK_DROP_DOWN(report->surfaces), 0);
        graph_show_span(&report->graph, dip->span);
        return;
    }
    FOREACH_ARRAY (surface, summary->surfaces, summary->surface_count)
        if (surface->series == hitch->series)
            gtk_drop_down_set_selected(GTK_DROP_DOWN(report->surfaces),
                                       surface - summary->surfaces);
    graph_select(&report->graph, hitch->frame);
}

static void select_none(Report *report) {
    gtk_widget_grab_focus(report->graph.area);
    graph_select(&report->graph, NO_FRAME);
}

static void follow_graph(void *data) {
    Report *report = data;
    const SurfaceSummary *surface = chosen_surface(report);
    const Graph *graph = &report->graph;
    size_t frame = graph->selected;
    Selection selection = {{graph->from_ns, graph->to_ns}, .surface = surface};
    char title[64] = "Flame graph";

    if (!report->shown)
        return;
    if (surface && frame != NO_FRAME) {
        FORMAT(title, "Flame graph of frame %zu", surface->series->skipped + frame);
        selection.frame = &surface->series->presents[frame];
    } else if (surface && surface->stats.timed) {
        COPY_STRING(title, "Flame graph of the frames in view");
        selection.frames = FRAMES_EVERY;
    }
    flame_show(&report->flame, &report->shown->capture, &selection, title);
    lanes_follow(&report->lanes);

    if (!surface || (report->explained == frame && report->explained_surface == surface))
        return;
    report->explained = frame;
    report->explained_surface = surface;
    box_empty(report->causes);
    box_add(report->causes,
            frame != NO_FRAME
                ? frame_card_new(&report->shown->capture, surface, frame, select_none, report)
                : causes_new(&report->shown->summary, &report->shown->opening, show_cost, report));
}

static void follow_pointer(void *data) {
    Report *report = data;

    track_view_follow(&report->tracks);
}

static AdwPreferencesGroup *add_group(GtkWidget *box, const char *title) {
    AdwPreferencesGroup *group = group_new(title);

    box_add(box, GTK_WIDGET(group));
    return group;
}

static GtkWidget *tiles_new(const FigureList *figures, const char *title_end) {
    GtkWidget *row =
        g_object_new(GTK_TYPE_BOX, "spacing", 10, "homogeneous", true, "vexpand", false, NULL);

    FOREACH_ARRAY (tile, figures->items, figures->count) {
        GtkWidget *title = line_new("caption dim-label", "%s%s", tile->info.title, title_end);
        GtkWidget *value = tile->number[0] ? paragraph_new("title-3 numeric", "%s", tile->value)
                                           : paragraph_new("caption", "%s", tile->remark);

        gtk_widget_set_vexpand(value, true);
        box_add(row, card_of(2, title, value));
    }
    return row;
}

static void add_figures(GtkWidget *box, const Summary *summary, const SurfaceSummary *surface) {
    char title[FIGURE_TEXT_SIZE];
    FigureList figures;

    figures_list(&figures, summary, surface, SHOWN_EVERYWHERE);
    box_add(box, tiles_new(&figures, ""));
    if (figures_list_without_freezes(&figures, title, surface)) {
        box_add(box, line_new("caption dim-label", "%s:", title));
        box_add(box, tiles_new(&figures, " without freezes"));
    }
}

/* Returns the time that the graph spans: that of the frames, the timeline and the marks, or else
 * the whole capture. */
static Span find_extent(const Loaded *loaded, const Series *series) {
    const Span *bars = &loaded->timeline.extent;
    int64_t start_ns = loaded->capture.head.info.start_ns;
    Span span = {INT64_MAX};

    for (size_t i = 0; series && i < series->count; i++) {
        const Present *frame = &series->presents[i];

        span = (Span){MIN(span.start_ns, frame->start_ns < 0 ? frame->time_ns : frame->start_ns),
                      frame->time_ns};
    }
    span = (Span){MIN(span.start_ns, bars->start_ns), MAX(span.end_ns, bars->end_ns)};
    FOREACH_ARRAY (mark, loaded->capture.marks, span.end_ns ? loaded->capture.mark_count : 0)
        span = (Span){MIN(span.start_ns, mark->time_ns), MAX(span.end_ns, mark->time_ns)};
    return span.end_ns
               ? span
               : (Span){start_ns, start_ns + (int64_t)(loaded->summary.duration_s * NS_PER_S)};
}

/* The tracks come last, so that they never stand between a timeline and its time axis. */
static void place_tracks(const Report *report) {
    g_autoptr(GtkWidget) tracks = g_object_ref(report->tracks.box);

    gtk_box_remove(GTK_BOX(gtk_widget_get_parent(tracks)), tracks);
    box_add(report->shown->timeline.count ? report->lanes.card : report->plot, tracks);
}

static void show_surface(Report *report) {
    const Loaded *shown = report->shown;
    const SurfaceSummary *surface = chosen_surface(report);
    const Series *series = surface ? surface->series : NULL;
    bool timed = surface && surface->stats.timed;

    if (!shown)
        return;
    box_empty(report->figures);
    box_empty(report->statistics);
    gtk_widget_set_visible(report->figures, surface != NULL);
    gtk_widget_set_visible(report->plot, timed || shown->timeline.count);
    named(report->graph.area, "%s", timed ? "Graph of frame times" : "Time axis");
    gtk_drawing_area_set_content_height(GTK_DRAWING_AREA(report->graph.area),
                                        timed                       ? GRAPH_HEIGHT
                                        : shown->capture.mark_count ? GRAPH_MARKED_AXIS_HEIGHT
                                                                    : GRAPH_AXIS_HEIGHT);
    gtk_widget_set_visible(report->causes, timed);
    gtk_widget_set_visible(report->flame.card, timed || shown->summary.profile.samples);
    if (surface) {
        add_figures(report->figures, &shown->summary, surface);
        figures_tell_statistics(surface, group_add_fact,
                                add_group(report->statistics, "Per frame"));
    }

    Span extent = find_extent(shown, series);
    graph_show(&report->graph, &shown->capture, series, surface ? surface->stats.p50_ms : NAN,
               extent.start_ns, extent.end_ns);
    report->graph.hitches = surface ? &surface->hitches : NULL;
    report->graph.dips = surface == shown->summary.surfaces ? &shown->summary.dips : NULL;
    layer_view_show(&report->graph.layers, timed ? surface : NULL);
    track_view_show(&report->tracks, &shown->tracks);
    place_tracks(report);
    lanes_show(&report->lanes, &shown->timeline);
    graph_set_view(&report->graph, 0, INT64_MAX);
}

static void list_surfaces(Report *report, const Summary *summary) {
    g_autoptr(GtkStringList) names = gtk_string_list_new(NULL);

    FOREACH_ARRAY (surface, summary->surfaces, summary->surface_count) {
        char title[SERIES_WORDS_SIZE];

        words_for_series(title, surface->series);
        gtk_string_list_append(names, title);
    }
    gtk_drop_down_set_model(GTK_DROP_DOWN(report->surfaces), G_LIST_MODEL(names));
    gtk_widget_set_visible(report->surfaces, summary->surface_count > 1 || summary->domain_count);
}

static void add_list(GtkWidget *box, const Summary *summary, FactListKind kind) {
    FactList list = fact_list(summary, kind);
    char more[64];

    if (!list.count)
        return;

    AdwPreferencesGroup *group = add_group(box, list.title);
    list.tell(summary, list.shown, group_add_fact, group);
    FORMAT(more, "And %zu more", list.count - list.shown);
    if (list.count > list.shown)
        group_add_fact(group, more, "`gfxmon report --json` lists them all.");
    if (kind == LIST_PAUSES)
        adw_preferences_group_set_description(group, "They are grey in the graph.");
}

static void add_details(GtkWidget *box, const Summary *summary) {
    locks_list_table(summary, box_add_table, box);
    add_list(box, summary, LIST_MARKS);
    add_list(box, summary, LIST_TASKS);
    add_list(box, summary, LIST_COUNTERS);
    add_list(box, summary, LIST_MACHINE);
    facts_list(summary, group_add_fact, add_group(box, "Details"));
    add_list(box, summary, LIST_PAUSES);
}

static void add_advice(GtkWidget *box, const AdviceList *list) {
    AdwPreferencesGroup *group = list->count ? add_group(box, "Advice") : NULL;

    FOREACH_ARRAY (advice, list->items, list->count) {
        g_autofree char *message = g_utf8_make_valid(advice->message, -1);

        group_add_fact(group, message, advice->rule);
    }
}

static void add_notes(GtkWidget *box, const Summary *summary) {
    FOREACH_ARRAY (note, summary->notes, summary->note_count)
        box_add(box, reason_card_new(note));
}

/* A capture opens on its frames if it has any, and otherwise on the compute summary. Its notes and
 * details go into that view. */
static void show_views(Report *report, const Summary *summary) {
    const Capture *capture = summary->capture;
    bool computes = capture->computed.function_count > 0;
    bool only_computes = computes && !summary->surface_count;
    GtkWidget *top = only_computes ? report->summary : report->opening;
    GtkWidget *bottom = only_computes ? report->summary : report->details;
    GtkWidget *hang = hang_card_new(summary);
    bool lacks_own_names;
    GtkWidget *offer = symbolizer_card_new(report->symbolizer, capture, &lacks_own_names);

    box_add(top, opening_card_new(&report->shown->opening));
    if (hang)
        box_add(top, hang);
    if (lacks_own_names)
        box_add(top, offer);
    gtk_widget_set_visible(report->opening, !only_computes);
    if (computes) {
        add_advice(report->summary, &summary->advice);
        if (only_computes)
            add_notes(report->summary, summary);
        compute_list_tables(summary, box_add_table, report->summary);
        trace_page_show(report->trace, &capture->head);
        code_page_show(report->code, summary);
    }
    if (!only_computes)
        add_notes(report->notes, summary);
    if (offer && !lacks_own_names)
        box_add(bottom, offer);
    add_details(bottom, summary);

    gtk_widget_set_visible(report->notes, !only_computes && summary->note_count > 0);
    gtk_widget_set_visible(report->no_calls, only_computes && !capture->computed.call_count);
    gtk_widget_set_visible(report->switcher, computes);
    gtk_stack_set_visible_child_name(GTK_STACK(report->views),
                                     only_computes ? "Summary" : "Timeline");
    explainer_show_content(report->explainer);
    gtk_widget_grab_focus(only_computes ? gtk_widget_get_first_child(report->switcher)
                                        : report->graph.area);
}

void report_close(Report *report) {
    report->wanted[0] = '\0';
    graph_clear(&report->graph);
    track_view_show(&report->tracks, NULL);
    lanes_show(&report->lanes, NULL);
    flame_clear(&report->flame);
    trace_page_show(report->trace, NULL);
    code_page_show(report->code, NULL);
    box_empty(report->causes);
    report->explained_surface = NULL;
    loaded_free(TAKE(report->shown));
    box_empty(report->opening);
    box_empty(report->notes);
    box_empty(report->details);
    box_empty(report->summary);
    gtk_widget_hide(report->surfaces);
    gtk_widget_hide(report->switcher);
    gtk_widget_hide(report->export);
    label_format(report->title, "%s", "");
    label_format(report->subtitle, "%s", "");
}

static void show_loaded(void *data) {
    Report *report = data;
    Loaded *loaded = TAKE(report->loading);
    const CaptureHead *head = &loaded->capture.head;

    if (report->work.again || !report->wanted[0] || loaded->why.code) {
        if (loaded->why.code && !report->work.again)
            explainer_show_reason(report->explainer, "This capture cannot be shown", &loaded->why);
        loaded_free(loaded);
        return;
    }

    report->shown = loaded;
    label_format(report->title, "%s%s%s", head->label, head->label[0] ? ", " : "",
                 head->info.title);
    gtk_widget_show(report->export);
    label_format(report->subtitle, "%s in %.1f s%s, capture %s",
                 WORK_WORDS(head->frames, head->launches), loaded->summary.duration_s,
                 head->recording ? " so far" : "", head->info.id);
    list_surfaces(report, &loaded->summary);
    show_surface(report);
    show_views(report, &loaded->summary);
}

void report_open(Report *report, const char *capture) {
    report_close(report);
    COPY_STRING(report->wanted, capture);
    explainer_show_busy(report->explainer, "Reading the capture");
    work_start(&report->work);
}

static void reload(void *data, const char *path) {
    Report *report = data;

    if (report->shown && strcmp(report->shown->capture.head.path, path) == 0)
        report_open(report, path);
}

static void ask_to_export(Report *report) {
    const Graph *graph = &report->graph;

    /* A key activates its button a moment after it is pressed, and the report may be closed by
     * then. */
    if (!report->shown)
        return;

    const Capture *capture = &report->shown->capture;
    bool is_zoomed = graph->from_ns > graph->first_ns || graph->to_ns < graph->last_ns;
    Part view = {seconds_into(capture, graph->from_ns), seconds_into(capture, graph->to_ns)};

    exports_show(report->exports, capture, is_zoomed ? &view : NULL);
}

/* The graph takes the focus, so that the keys zoom at once. */
static void on_view_chosen(Report *report) {
    if (gtk_widget_get_mapped(report->graph.area))
        gtk_widget_grab_focus(report->graph.area);
}

static void add_views(Report *report, Panel *panel) {
    const struct {
        const char *title, *keys;
        GtkWidget *widget;
    } views[] = {
        {"Summary", "<Alt>1", scrolled(report->summary)},
        {"Timeline", "<Alt>2",
         scrolled(column_of(14, report->opening, report->figures, report->no_calls, report->plot,
                            report->lanes.card, report->notes, report->causes, report->flame.card,
                            report->statistics, report->details))},
        {"Trace", "<Alt>3", trace_page_new(&report->trace)},
        {"Code", "<Alt>4", code_page_new(&report->code, panel)},
    };

    report->views =
        g_object_new(GTK_TYPE_STACK, "hhomogeneous", false, "vhomogeneous", false, NULL);
    FOREACH_ARRAY (view, views, COUNT_OF(views))
        gtk_stack_add_titled(GTK_STACK(report->views), view->widget, view->title, view->title);
    g_signal_connect_swapped(report->views, "notify::visible-child", G_CALLBACK(on_view_chosen),
                             report);

    /* The switcher is made last, because it rebuilds all its buttons whenever a view is added. */
    report->switcher = g_object_new(GTK_TYPE_STACK_SWITCHER, "stack", report->views, "valign",
                                    GTK_ALIGN_CENTER, "visible", false, NULL);
    GtkWidget *button = gtk_widget_get_first_child(styled(report->switcher, "compact"));
    FOREACH_ARRAY (view, views, COUNT_OF(views)) {
        bind_key(named(button, "%s", view->title), view->keys);
        button = gtk_widget_get_next_sibling(button);
    }
}

GtkWidget *report_new(Report **out, Panel *panel, GtkWidget *buttons) {
    Report *report = *out = g_new(Report, 1);
    Reason no_calls;

    reason_set_plain(&no_calls, REASON_NO_CALLS);
    *report = (Report){
        .export = button_new("_Export…", ask_to_export, report),
        .exports = exports_new(panel),
        .symbolizer = symbolizer_new(panel, reload, report),
        .surfaces = choice_new("Surface", NULL),
        .notes = column_of(12, NULL),
        .figures = column_of(6, NULL),
        .opening = column_of(14, NULL),
        .statistics = column_of(0, NULL),
        .causes = column_of(0, NULL),
        .details = column_of(18, NULL),
        .summary = column_of(18, NULL),
        .no_calls = reason_card_new(&no_calls),
        .work = {begin_loading, load, show_loaded, report},
    };
    flame_init(&report->flame);
    graph_init(&report->graph, GRAPH_HEIGHT);
    track_view_init(&report->tracks, &report->graph);
    lanes_init(&report->lanes, &report->graph);
    report->graph.changed = follow_graph;
    report->graph.pointed = follow_pointer;
    report->graph.data = report;
    report->plot = graph_add_controls(&report->graph, report->tracks.choices.box);
    box_add(report->plot, report->tracks.box);
    add_views(report, panel);
    report->explainer = explainer_new(report->views);
    g_signal_connect_swapped(report->surfaces, "notify::selected", G_CALLBACK(show_surface),
                             report);

    bind_key(report->export, "<Control>s");
    panel_add_meter(panel, &report->work, "Reading the capture");
    return column_of(0,
                     title_bar_new(buttons, &report->title, &report->subtitle,
                                   row_of(10, report->surfaces, report->switcher, report->export)),
                     report->explainer);
}
