/* SPDX-License-Identifier: MIT */
#include "agent/report/annotations.h"

#include "agent/report/json-causes.h"
#include "agent/report/wall.h"
#include "daemon/common/clock.h"
#include "daemon/common/text.h"

/* The text shows only this many, and the JSON has more. */
#define HOTSPOTS_SHOWN 5
#define FRAMES_SHOWN 3
#define SHARE_SHOWN_MIN 0.005

static void write_ranking(const char *title, const Ranking *ranking, FILE *out) {
    char words[SENTENCE_SIZE];

    if (ranking->frames && ranking->is_wall)
        fprintf(out, "  %s: %zu frame%s, running and waiting\n", title, ranking->frames,
                PLURAL(ranking->frames));
    else if (ranking->frames)
        fprintf(out, "  %s: %zu frame%s, %zu sample%s\n", title, ranking->frames,
                PLURAL(ranking->frames), ranking->samples, PLURAL(ranking->samples));
    FOREACH_ARRAY (spot, ranking->spots, MIN(ranking->count, HOTSPOTS_SHOWN)) {
        if (spot->self < SHARE_SHOWN_MIN * ranking->weight && spot != ranking->spots)
            break;
        words_for_function(words, spot->name, spot->module);
        fprintf(out, "    %5.1f%%  %8.3f ms a frame  %s", 100 * spot->self / ranking->weight,
                spot->self / (double)ranking->frames, words);
        fprintf(out, ranking->is_wall ? ", %s\n" : "\n", words_for_time(words, spot));
    }
}

/* The cause of a stutter is preferred, because it rests on every wait and not on a sample. */
void annotations_explain_frame(char out[SENTENCE_SIZE], const Capture *capture,
                               const SurfaceSummary *surface, size_t frame,
                               const Rankings *rankings) {
    const Hitch *hitch = hitches_of_frame(&surface->hitches, frame);
    const Ranking *ranking = rankings_best(rankings);
    double percent = 100 * ranking->spots->self / ranking->weight;
    char words[SENTENCE_SIZE];

    out[0] = '\0';
    if (hitch && hitch_culprit(hitch)->cause)
        words_for_cause(out, capture, hitch);
    else if (ranking->count && ranking->is_wall)
        say(out, "%.0f%% in %s, %s", percent, ranking->spots->name,
            words_for_time(words, ranking->spots));
    else if (ranking->count)
        say(out, "%.0f%% of %zu sample%s in %s", percent, ranking->samples,
            PLURAL(ranking->samples), ranking->spots->name);
    else
        say(out, "no sample");
}

const char *annotations_why_no_hotspots(const Capture *capture, const DomainSummary *domain) {
    if (!capture_is_profile(capture))
        return "only `gfxmon run` and `gfxmon attach` sample every frame";
    if (!domain->surface->series->count && domain->surface->series->folded.count)
        return "its frames are folded into totals";
    return rankings_best(&domain->all)->count ? NULL
                                              : "no sample found a thread running in these frames";
}

void annotations_write_hotspots(const Capture *capture, const DomainSummary *domain, FILE *out) {
    const char *why_none = annotations_why_no_hotspots(capture, domain);

    if (why_none) {
        fprintf(out, "  Hot spots   none: %s\n", why_none);
        return;
    }

    const Ranking *all = rankings_best(&domain->all);
    char words[SENTENCE_SIZE];

    write_ranking("Hot spots", all, out);
    for (Omission omission = OMIT_IDLE; omission < OMISSIONS; omission++)
        if (words_for_left_out(words, &capture->evidence, all->left_out, omission, all->weight))
            fprintf(out, "    Left out: %s.\n", words);
    if (all->is_wall && domain->all.cpu.count)
        write_ranking("CPU time alone", &domain->all.cpu, out);
    write_ranking("Slow", rankings_best(&domain->slow), out);
    if (domain->slow.cpu.frames)
        write_ranking("Fast", rankings_best(&domain->fast), out);

    FOREACH_ARRAY (longest, domain->longest, MIN(domain->longest_count, FRAMES_SHOWN)) {
        annotations_explain_frame(words, capture, domain->surface, longest->timed.frame,
                                  &longest->rankings);
        fprintf(out, "  %-11s frame %zu, %.2f ms: %s\n",
                longest == domain->longest ? "Longest" : "",
                domain->surface->series->skipped + longest->timed.frame, longest->timed.duration_ms,
                words);
    }
}

const DomainSummary *annotations_leading_domain(const Summary *summary) {
    return summary->domain_count && summary->domain_count == summary->surface_count &&
                   summary->domains->all.wall.count
               ? summary->domains
               : NULL;
}

void json_add_ranking(cJSON *object, const Ranking *ranking) {
    cJSON_AddNumberToObject(object, "samples", (double)ranking->samples);

    cJSON *list = cJSON_AddArrayToObject(object, "hotspots");
    FOREACH_ARRAY (spot, ranking->spots, ranking->count) {
        cJSON *entry = json_add_hotspot(list, spot, BY_FUNCTION, ranking->weight);

        if (ranking->is_wall)
            json_add_time_kinds(entry, spot, ranking->weight);
    }
}

static void add_rankings(cJSON *object, const Rankings *rankings) {
    const Ranking *wall = &rankings->wall;

    json_add_ranking(object, &rankings->cpu);

    cJSON *list =
        (wall->is_wall ? cJSON_AddArrayToObject : cJSON_AddNullToObject)(object, "wall_hotspots");
    FOREACH_ARRAY (spot, wall->spots, wall->count) {
        cJSON *entry = json_add_object(list);

        json_add_text(entry, "function", spot->name);
        json_add_text(entry, "module", spot->module);
        json_add_figure(entry, "percent", 100 * spot->self / wall->weight);
        json_add_time_kinds(entry, spot, wall->weight);
    }
}

static void fill_part(cJSON *object, const Rankings *rankings) {
    cJSON_AddNumberToObject(object, "frames", (double)rankings->cpu.frames);
    add_rankings(object, rankings);
}

static void fill_domain(cJSON *object, const DomainSummary *domain) {
    const SurfaceSummary *surface = domain->surface;

    cJSON_AddStringToObject(object, "name", surface->series->domain);
    cJSON_AddNumberToObject(object, "surface", (double)surface->series->id);
    cJSON_AddNumberToObject(object, "frames", (double)series_frames(surface->series));
    cJSON_AddNumberToObject(object, "stutters", (double)surface->hitches.count);
    add_rankings(object, &domain->all);
    json_add_left_out(object, rankings_best(&domain->all)->left_out);
    fill_part(cJSON_AddObjectToObject(object, "slow"), &domain->slow);
    fill_part(cJSON_AddObjectToObject(object, "fast"), &domain->fast);

    cJSON *list = cJSON_AddArrayToObject(object, "longest");
    FOREACH_ARRAY (longest, domain->longest, domain->longest_count) {
        cJSON *frame = json_add_object(list);

        cJSON_AddNumberToObject(frame, "frame",
                                (double)(surface->series->skipped + longest->timed.frame));
        json_add_figure(frame, "duration_ms", longest->timed.duration_ms);
        add_rankings(frame, &longest->rankings);
    }
}

static cJSON *add_named(cJSON *list, const char *domain, const char *name, int64_t count) {
    cJSON *object = json_add_object(list);

    json_add_text(object, "name", name);
    json_add_text(object, "domain", domain);
    cJSON_AddNumberToObject(object, "count", (double)count);
    return object;
}

void json_add_annotations(cJSON *report, const Summary *summary) {
    const CaptureAnnotations *annotations = &summary->capture->annotations;

    cJSON *list = cJSON_AddArrayToObject(report, "frame_domains");
    FOREACH_ARRAY (domain, summary->domains, summary->domain_count)
        fill_domain(json_add_object(list), domain);

    list = cJSON_AddArrayToObject(report, "tasks");
    FOREACH_ARRAY (kind, annotations->ranking, annotations->kind_count) {
        cJSON *object = add_named(list, (*kind)->domain, (*kind)->name, (*kind)->count);

        json_add_figure(object, "total_ms", (double)(*kind)->total_ns / NS_PER_MS);
        json_add_figure(object, "max_ms", (double)(*kind)->max_ns / NS_PER_MS);
    }

    list = cJSON_AddArrayToObject(report, "marked_counters");
    FOREACH_ARRAY (gauge, annotations->gauges, annotations->gauge_count) {
        cJSON *object = add_named(list, gauge->domain, gauge->name, gauge->count);

        cJSON_AddNumberToObject(object, "min", gauge->min);
        cJSON_AddNumberToObject(object, "max", gauge->max);
        cJSON_AddNumberToObject(object, "last", gauge->last);
    }
}
