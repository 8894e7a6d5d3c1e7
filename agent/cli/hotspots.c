/* SPDX-License-Identifier: MIT */
/* The command hotspots shows where the time of a capture went. It first selects samples, and with
 * --wall also waits, by time, frame, thread and counter. Then it shows them in one of several
 * views. Each view prints a table, or adds to the JSON. */
#include <math.h>
#include <string.h>

#include "agent/analysis/call-tree.h"
#include "agent/cli/command.h"
#include "agent/cli/report.h"
#include "agent/client/finder.h"
#include "agent/report/annotations.h"
#include "agent/report/causes.h"
#include "agent/report/facts.h"
#include "agent/report/json-causes.h"
#include "agent/report/json.h"
#include "agent/report/table.h"
#include "agent/report/unnamed.h"
#include "agent/report/wall.h"
#include "daemon/common/clock.h"
#include "daemon/common/text.h"

#define ROWS_SHOWN 25

typedef struct View {
    const Invocation *invocation;
    const Summary *summary;
    Selection selection;
    Crew crew;
    Profile profile;
    Grouping by;
    cJSON *json; /* NULL for text output */
} View;

static size_t rows_of(const View *view, size_t count) {
    return MIN(count, view->invocation->count ? (size_t)view->invocation->count
                      : view->json            ? count
                                              : ROWS_SHOWN);
}

/* A tree omits the nodes with less than this share of all samples. */
#define TREE_PART_MIN 0.005

static void view_clear(View *view) {
    profile_clear(&view->profile);
    crew_clear(&view->crew);
    cJSON_Delete(view->json);
}

static const char *unit_of(const View *view) {
    return view->selection.counter == COUNTER_CLOCK ? "ms" : counter_names[view->selection.counter];
}

static void add_name(TextTable *table, const View *view, const Hotspot *spot) {
    char words[SENTENCE_SIZE];

    words_for_function(words, spot->name, spot->module);
    if (view->by == BY_THREAD)
        table_add(table, "%s (%u)", words, spot->id);
    else
        table_add(table, "%s", words);
}

/* Adds a hot spot to the JSON and returns it. A wall-clock profile adds three cells to @table. */
static cJSON *add_spot(cJSON *array, TextTable *table, const View *view, const Hotspot *spot) {
    double weight = view->profile.weight, running = spot->kinds[TIME_RUNNING];
    double waiting_percent = 100 * fmax(spot->self - running, 0) / weight;
    cJSON *object = json_add_hotspot(array, spot, view->by, weight);
    char words[SENTENCE_SIZE];

    if (!view->profile.is_wall)
        return object;
    json_add_time_kinds(object, spot, weight);
    table_add(table, "%.1f%%", 100 * running / weight);
    table_add(table, "%.1f%%", waiting_percent);
    table_add(table, "%s", waiting_percent >= 0.05 ? words_for_waits(words, spot) : "-");
    return object;
}

static int show_list(View *view) {
    _cleanup_(table_clear) TextTable table = {view->profile.is_wall ? "rrrrll" : "rrl"};
    cJSON *array = cJSON_AddArrayToObject(view->json, "hotspots");
    double weight = view->profile.weight;
    size_t count;

    _cleanup_(freep) Hotspot *spots = hotspots_rank(&view->profile, view->by, &count);
    if (!spots)
        return -ENOMEM;

    table_add_heading(&table, view->profile.is_wall ? "SELF TOTAL RUNNING WAITING FOR NAME"
                                                    : "SELF TOTAL NAME");
    FOREACH_ARRAY (spot, spots, rows_of(view, count)) {
        table_add(&table, "%.1f%%", 100 * spot->self / weight);
        table_add(&table, "%.1f%%", 100 * spot->total / weight);
        add_spot(array, &table, view, spot);
        add_name(&table, view, spot);
    }
    if (!view->json)
        table_write(&table, stdout);
    return 0;
}

static int show_tree(View *view) {
    _cleanup_(call_tree_clear) CallTree tree = {};
    cJSON *levels[TREE_DEPTH_MAX + 1] = {cJSON_AddArrayToObject(view->json, "tree")};
    double weight = view->profile.weight;
    bool is_wall = view->profile.is_wall;

    if (call_tree_build(&tree, &view->profile, view->invocation->bottom_up,
                        weight * TREE_PART_MIN) < 0)
        return -ENOMEM;

    if (!view->json)
        puts(is_wall ? " TOTAL    SELF  WAITING  NAME" : " TOTAL    SELF  NAME");
    FOREACH_ARRAY (node, tree.nodes, tree.count) {
        char words[SENTENCE_SIZE];

        if (!view->json) {
            printf("%5.1f%%  %5.1f%%  ", 100 * node->total / weight, 100 * node->self / weight);
            if (is_wall)
                printf("%6.1f%%  ", 100 * node->waiting / weight);
            printf("%*s%s\n", (int)node->depth, "", words_for_node(words, node));
            continue;
        }

        cJSON *object = json_add_object(levels[node->depth]);
        if (node->wait)
            json_add_text(object, "wait", time_kind_infos[node->wait].name);
        else
            json_add_text(object, node->module ? "function" : "thread", node->name);
        json_add_text(object, "module", node->module ?: "");
        json_add_figure(object, "self_percent", 100 * node->self / weight);
        json_add_figure(object, "total_percent", 100 * node->total / weight);
        if (is_wall)
            json_add_figure(object, "waiting_percent", 100 * node->waiting / weight);
        levels[node->depth + 1] = cJSON_AddArrayToObject(object, "children");
    }
    return 0;
}

static int show_slow_frames(View *view) {
    const Capture *capture = view->summary->capture;
    _cleanup_(profile_clear) Profile normal = {};
    _cleanup_(table_clear) TextTable table = {view->profile.is_wall ? "rrrrrll" : "rrrl"};
    cJSON *array = cJSON_AddArrayToObject(view->json, "hotspots");
    Selection selection = view->selection;
    size_t count;

    selection.frames = FRAMES_NORMAL;
    if (profile_select(&normal, capture, &selection) < 0)
        return -ENOMEM;
    if (!capture_is_profile(capture))
        normal.frames = 0;

    _cleanup_(freep) Contrast *rows = hotspots_contrast(&view->profile, &normal, view->by, &count);
    if (!rows)
        return -ENOMEM;

    json_add_figure(view->json, "slow_frames", (double)view->profile.frames);
    json_add_unless_zero(view->json, "normal_frames", (int64_t)normal.frames);
    table_add_heading(&table, view->profile.is_wall ? "SLOW NORMAL TOTAL RUNNING WAITING FOR NAME"
                                                    : "SLOW NORMAL TOTAL NAME");
    FOREACH_ARRAY (row, rows, rows_of(view, count)) {
        table_add(&table, "%.2f", row->slow);
        table_add(&table, isnan(row->normal) ? "-" : "%.2f", row->normal);
        table_add(&table, "%.1f%%", 100 * row->spot.total / view->profile.weight);

        cJSON *object = add_spot(array, &table, view, &row->spot);
        json_add_figure(object, "per_slow_frame", row->slow);
        json_add_figure(object, "per_normal_frame", row->normal);
        add_name(&table, view, &row->spot);
    }
    if (!view->json) {
        printf("Self %s per frame, in %zu slow frames and %zu sampled normal frames\n",
               unit_of(view), view->profile.frames, normal.frames);
        table_write(&table, stdout);
    }
    return 0;
}

static void add_hottest(TextTable *table, const Ranking *ranking) {
    char words[SENTENCE_SIZE], time[SENTENCE_SIZE];

    table_add(table, "%zu", ranking->samples);
    if (!ranking->count) {
        table_add(table, "-");
        return;
    }
    words_for_function(words, ranking->spots->name, ranking->spots->module);
    table_add(table, "%s (%.0f%%%s%s)", words, 100 * ranking->spots->self / ranking->weight,
              ranking->is_wall ? ": " : "",
              ranking->is_wall ? words_for_time(time, ranking->spots) : "");
}

/* Makes @selection count only the threads that worked for the frames of its surface, unless the
 * user has chosen the threads. */
static int choose_crew(View *view, Selection *selection) {
    if (selection->with_idle)
        return 0;
    crew_clear(&view->crew);
    selection->crew = &view->crew;
    return crew_find(&view->crew, &view->summary->threads, selection->surface->series);
}

static int show_domains(View *view) {
    const Summary *summary = view->summary;
    _cleanup_(table_clear) TextTable table = {"lrrrl"};
    cJSON *array = cJSON_AddArrayToObject(view->json, "frame_domains");
    Selection selection = view->selection;
    Ranking ranking;

    selection.frames = FRAMES_EVERY;
    table_add_heading(&table, "DOMAIN FRAMES TOTAL SAMPLES HOTTEST");
    FOREACH_ARRAY (domain, summary->domains, rows_of(view, summary->domain_count)) {
        cJSON *object = json_add_object(array);

        selection.surface = domain->surface;
        if (choose_crew(view, &selection) < 0 ||
            ranking_compute(&ranking, summary->capture, &selection) < 0)
            return -ENOMEM;

        double percent = ranking.weight ? 100 * ranking.weight / view->profile.weight : 0;
        json_add_text(object, "name", domain->surface->series->domain);
        json_add_figure(object, "frames", (double)ranking.frames);
        json_add_figure(object, "total_percent", percent);
        json_add_ranking(object, &ranking);
        table_add(&table, "%s", domain->surface->series->domain);
        table_add(&table, "%zu", ranking.frames);
        table_add(&table, "%.1f%%", percent);
        add_hottest(&table, &ranking);
    }
    if (!view->json)
        table_write(&table, stdout);
    return 0;
}

static int show_frames(View *view) {
    const Capture *capture = view->summary->capture;
    const Series *series = view->selection.surface->series;
    _cleanup_(table_clear) TextTable table = {"rrrl"};
    cJSON *array = cJSON_AddArrayToObject(view->json, "frames");
    Selection selection = view->selection;
    Span span = selection.span;
    size_t count, shown = 0;
    Ranking ranking;

    _cleanup_(freep) TimedFrame *frames = frames_by_duration(capture, series, &count);
    if (!frames)
        return -ENOMEM;

    table_add_heading(&table, "FRAME MS SAMPLES HOTTEST");
    FOREACH_ARRAY (timed, frames, count) {
        selection.frame = &series->presents[timed->frame];
        if (selection.frame->time_ns <= span.start_ns ||
            (span.end_ns && selection.frame->start_ns >= span.end_ns))
            continue;
        if (shown++ == rows_of(view, count))
            break;
        if (ranking_compute(&ranking, capture, &selection) < 0)
            return -ENOMEM;

        cJSON *object = json_add_object(array);
        json_add_figure(object, "frame", (double)(series->skipped + timed->frame));
        json_add_figure(object, "duration_ms", timed->duration_ms);
        json_add_ranking(object, &ranking);
        table_add(&table, "%zu", series->skipped + timed->frame);
        table_add(&table, "%.2f", timed->duration_ms);
        add_hottest(&table, &ranking);
    }
    if (!view->json)
        table_write(&table, stdout);
    return 0;
}

/* Finds a domain by its exact name, or else by a pattern that matches only one domain. */
static int find_domain(const Summary *summary, const char *word, const SurfaceSummary **surface,
                       Reason *why) {
    char name[SERIES_WORDS_SIZE];
    size_t matches = 0;

    text_escape(name, sizeof(name), word);
    FOREACH_ARRAY (domain, summary->domains, summary->domain_count) {
        bool is_exact = strcmp(domain->surface->series->domain, name) == 0;

        if (is_exact || text_matches(name, domain->surface->series->domain)) {
            *surface = domain->surface;
            matches++;
        }
        if (is_exact)
            return 0;
    }
    if (matches > 1)
        return reason_set(why, REASON_NO_SUCH_DOMAIN, "\"%s\" matches %zu domains", word, matches);
    return matches ? 0 : reason_set(why, REASON_NO_SUCH_DOMAIN, "%s", word);
}

/* Fails with @code, unless a note in the capture explains better why it has no frames. */
static int refuse(const Summary *summary, ReasonCode code, Reason *why) {
    FOREACH_ARRAY (note, summary->notes, summary->note_count)
        if (strncmp(reason_info(note->code)->name, "ITT_", strlen("ITT_")) == 0 &&
            note->code != REASON_ITT_THINNED && note->code != REASON_ITT_TASK_NOT_ENDED) {
            *why = *note;
            return -ECANCELED;
        }
    return reason_set(why, code, "%s", code == REASON_NO_SUCH_DOMAIN ? "it has none" : "");
}

static int choose_frames(View *view, Reason *why) {
    const Invocation *invocation = view->invocation;
    const Summary *summary = view->summary;
    Selection *selection = &view->selection;

    selection->surface = summary->surface_count ? summary->surfaces : NULL;
    if ((invocation->domain || view->by == BY_DOMAIN) && !summary->domain_count)
        return refuse(summary, REASON_NO_SUCH_DOMAIN, why);
    if (invocation->domain &&
        find_domain(summary, invocation->domain, &selection->surface, why) < 0)
        return -ECANCELED;

    const Series *series = selection->surface ? selection->surface->series : &(Series){};
    if (invocation->frame >= 0) {
        size_t index = (size_t)invocation->frame - series->skipped;

        if ((size_t)invocation->frame < series->skipped)
            return reason_set(why, REASON_NO_SUCH_FRAME,
                              "frame %d was folded into totals, like all frames before %zu",
                              invocation->frame, series->skipped);
        if (index >= series->count || series->presents[index].start_ns < 0)
            return reason_set(why, REASON_NO_SUCH_FRAME, "frame %d, of %zu frames",
                              invocation->frame, series_frames(series));
        selection->frame = &series->presents[index];
    } else if (invocation->slow || invocation->fast) {
        selection->frames = invocation->slow ? FRAMES_SLOW : FRAMES_NORMAL;
    } else if (invocation->domain || view->by == BY_FRAME) {
        selection->frames = FRAMES_EVERY;
    }
    return selection->frames && !selection->surface ? refuse(summary, REASON_NO_FRAMES, why) : 0;
}

static int choose(View *view, Reason *why) {
    const Invocation *invocation = view->invocation;
    const Capture *capture = view->summary->capture;
    const CaptureEvidence *evidence = &capture->evidence;
    int64_t start_ns = capture->head.info.start_ns;
    Selection *selection = &view->selection;

    *selection = (Selection){
        {start_ns + (int64_t)(invocation->part.from_s * NS_PER_S),
         invocation->part.to_s ? start_ns + (int64_t)(invocation->part.to_s * NS_PER_S) : 0},
        invocation->thread,
        invocation->counter,
        .waits = invocation->wall ? &view->summary->threads : NULL,
        .with_idle = invocation->all_threads || invocation->thread};
    if ((invocation->wall && explain_missing_waits(capture, why)) || choose_frames(view, why) < 0)
        return -ECANCELED;
    if ((selection->frames || selection->frame) && choose_crew(view, selection) < 0)
        return reason_out_of_memory(why);

    if ((evidence->counters & ~evidence->counters_available) >> selection->counter & 1)
        return reason_set(why, REASON_COUNTER_UNAVAILABLE, "%s", counter_names[selection->counter]);
    if (selection->counter && !(evidence->counters >> selection->counter & 1))
        return reason_set(why, REASON_NO_SAMPLES, "it was recorded without --counters %s",
                          counter_names[selection->counter]);
    return profile_select(&view->profile, capture, selection) < 0 ? reason_out_of_memory(why) : 0;
}

static void write_heading(const View *view) {
    const Summary *summary = view->summary;
    const SurfaceSummary *surface = view->selection.surface;
    const Hitch *hitch = surface && view->invocation->frame >= 0
                             ? hitches_of_frame(&surface->hitches,
                                                view->invocation->frame - surface->series->skipped)
                             : NULL;
    char sentence[SENTENCE_SIZE];

    if (hitch) {
        words_for_hitch(sentence, summary->capture, hitch);
        printf("%s.\n", sentence);
    }
    if (view->profile.is_wall && view->profile.count)
        printf("%.0f ms of threads' time: %.0f ms running, by %zu sample%s, and %.0f ms waiting\n",
               view->profile.weight, fmax(view->profile.weight - view->profile.waiting, 0),
               view->profile.samples, PLURAL(view->profile.samples), view->profile.waiting);
    else if (view->profile.samples)
        printf("%zu sample%s%s, representing %.0f %s\n", view->profile.samples,
               PLURAL(view->profile.samples),
               capture_is_profile(summary->capture) ? "" : " of late frames", view->profile.weight,
               unit_of(view));
}

static void write_left_out(const View *view) {
    const Profile *profile = &view->profile;
    char words[SENTENCE_SIZE];
    bool has_any = false;

    for (Omission omission = OMIT_IDLE; omission < OMISSIONS; omission++) {
        if (!words_for_left_out(words, profile->evidence, profile->left_out, omission,
                                profile->weight))
            continue;
        if (view->selection.counter)
            printf("Left out: the threads that ran for something else.\n");
        else
            printf("Left out: %s.\n", words);
        has_any = true;
    }
    if (has_any)
        puts("--all-threads leaves nothing out.");
}

static void explain_missing_samples(const View *view) {
    const SurfaceSummary *surface = view->selection.surface;
    bool of_frames = view->selection.frames || view->invocation->frame >= 0;
    Reason why = {};

    if (of_frames && domain_is_too_fast(surface) && capture_is_profile(view->summary->capture) &&
        (!view->profile.count || view->by == BY_FRAME))
        reason_set(&why, REASON_FRAMES_TOO_SHORT, "%.3f ms in %s", surface->stats.p50_ms,
                   surface->series->domain);
    else if (!view->profile.count)
        reason_set_plain(&why, REASON_NO_SAMPLES);
    if (why.code)
        reason_print(&why, stderr);
}

static int show(View *view) {
    if (view->invocation->top_down || view->invocation->bottom_up)
        return show_tree(view);
    if (view->by >= BY_DOMAIN)
        return view->by == BY_DOMAIN ? show_domains(view) : show_frames(view);
    return view->invocation->slow ? show_slow_frames(view) : show_list(view);
}

static const char *find_conflict(const Invocation *invocation) {
    bool tree = invocation->top_down || invocation->bottom_up;
    bool by_speed = invocation->slow || invocation->fast;

    if (invocation->top_down + invocation->bottom_up > 1 ||
        (tree && (invocation->by || invocation->count)))
        return "--top-down and --bottom-up cannot be combined with each other, --by or -n";
    if (invocation->wall && invocation->counter)
        return "--wall cannot be combined with --counter, because a thread that waits counts no events";
    if (invocation->slow && invocation->fast)
        return "--slow cannot be combined with --fast";
    if (invocation->frame >= 0 && (by_speed || invocation->part.from_s || invocation->part.to_s))
        return "--frame cannot be combined with --slow, --fast, --from or --to";
    if (invocation->by >= BY_DOMAIN && (by_speed || invocation->frame >= 0))
        return "--by domain and --by frame cannot be combined with --slow, --fast or --frame";
    if (invocation->by == BY_DOMAIN && invocation->domain)
        return "--by domain cannot be combined with --domain";
    return NULL;
}

int command_hotspots(const Invocation *invocation, Reason *why) {
    _cleanup_(loaded_clear) LoadedCapture loaded = {};
    _cleanup_(view_clear) View view = {invocation, &loaded.summary, .by = invocation->by};
    char path[PATH_MAX];

    if (find_conflict(invocation))
        return usage_error("hotspots", "%s", find_conflict(invocation));
    if (finder_resolve(invocation->operands[0], path, why) < 0 ||
        load_capture(&loaded, path, NULL, why) < 0)
        return -ECANCELED;
    if (invocation->json && !(view.json = cJSON_CreateObject()))
        return reason_out_of_memory(why);
    if (choose(&view, why) < 0)
        return -ECANCELED;

    json_add_sample_counts(view.json, &view.profile);
    json_add_text(view.json, "unit", unit_of(&view));
    json_add_figure(view.json, "total", view.profile.weight);
    if (view.profile.is_wall)
        json_add_figure(view.json, "waiting", view.profile.waiting);
    json_add_left_out(view.json, view.profile.left_out);
    if (!view.json) {
        write_heading(&view);
        write_left_out(&view);
    }
    explain_missing_samples(&view);
    if (summary_note_folding(&loaded.capture.head, why))
        reason_print(why, stderr);
    if ((view.json || view.profile.count || view.by >= BY_DOMAIN) && show(&view) < 0)
        return reason_out_of_memory(why);
    if (view.json)
        return json_write(TAKE(view.json), stdout, why);
    unnamed_write_hint(&loaded.capture, stdout);
    return 0;
}
