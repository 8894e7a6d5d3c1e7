/* SPDX-License-Identifier: MIT */
/* hotspots --by domain and --by frame: a row for each, with its hottest function. */
#include "agent/cli/hotspots.h"
#include "agent/report/annotations.h"
#include "agent/report/causes.h"
#include "agent/report/table.h"

static void add_hottest(TextTable *table, const Ranking *ranking) {
    char words[SENTENCE_SIZE];

    table_add(table, "%zu", ranking->samples);
    if (!ranking->count) {
        table_add(table, "-");
        return;
    }
    words_for_function(words, ranking->spots->name, ranking->spots->module);
    table_add(table, "%s (%.0f%%)", words, 100 * ranking->spots->self / ranking->weight);
}

int show_domains(View *view) {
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
        if (ranking_compute(&ranking, summary->capture, &selection) < 0)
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

int show_frames(View *view) {
    const Capture *capture = view->summary->capture;
    const Series *series = view->selection.surface->series;
    _cleanup_(table_clear) TextTable table = {"rrrl"};
    cJSON *array = cJSON_AddArrayToObject(view->json, "frames");
    Span span = view->selection.span;
    size_t count, shown = 0;
    Ranking ranking;

    _cleanup_(freep) TimedFrame *frames = frames_by_duration(capture, series, &count);
    if (!frames)
        return -ENOMEM;

    table_add_heading(&table, "FRAME MS SAMPLES HOTTEST");
    FOREACH_ARRAY (timed, frames, count) {
        Selection selection = {frame_span(&series->presents[timed->frame]), view->selection.thread,
                               view->selection.counter};

        if (selection.span.end_ns <= span.start_ns ||
            (span.end_ns && selection.span.start_ns >= span.end_ns))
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
