/* SPDX-License-Identifier: MIT */
#include "agent/analysis/profile.h"

#include <math.h>
#include <string.h>

#include "agent/analysis/stack.h"
#include "daemon/common/clock.h"
#include "daemon/common/text.h"

const char *const grouping_names[GROUPINGS] = {"function", "module", "thread", "domain", "frame"};

static bool has_stutter(const SurfaceSummary *surface) {
    FOREACH_ARRAY (hitch, surface->hitches.items, surface->hitches.count)
        if (hitch_is_stutter(hitch))
            return true;
    return false;
}

/* Returns the spans of the frames that @selection means, sorted by their starts, and counts those
 * frames in @profile. Consecutive frames share one span. */
static Span *choose_frames(Profile *profile, const Selection *selection, Span span, size_t *count) {
    const SurfaceSummary *surface = selection->surface;
    const Series *series = surface->series;
    Span *chosen = calloc(series->count + 1, sizeof(Span));
    bool by_stutters = has_stutter(surface);

    *count = 0;
    for (size_t i = 0; chosen && i < series->count; i++) {
        Span frame = frame_span(&series->presents[i]);
        double time_ms = frame_time_ms(&series->presents[i]);

        if (isnan(time_ms) || frame.end_ns <= span.start_ns || frame.start_ns >= span.end_ns)
            continue;

        const Hitch *hitch = hitches_of_frame(&surface->hitches, i);
        bool slow = by_stutters ? hitch != NULL : time_ms > surface->stats.p95_ms;
        if ((hitch && !hitch_is_stutter(hitch)) ||
            (selection->frames != FRAMES_EVERY && slow != (selection->frames == FRAMES_SLOW)))
            continue;

        profile->frames++;
        if (!*count || chosen[*count - 1].end_ns != frame.start_ns)
            chosen[(*count)++].start_ns = MAX(frame.start_ns, span.start_ns);
        chosen[*count - 1].end_ns = MIN(frame.end_ns, span.end_ns);
    }
    if (chosen && series->domain)
        SORTED_SORT(chosen, *count);
    return chosen;
}

static bool is_thread(const CaptureEvidence *evidence, uint32_t tid, const char *word) {
    char id[16];

    FORMAT(id, "%u", tid);
    return !word || strcmp(word, id) == 0 ||
           text_matches(word, evidence_thread_name(evidence, tid));
}

static int compare_buckets(const void *left, const void *right) {
    const Bucket *a = left, *b = right;

    return COMPARE(a->tid, b->tid) ?: COMPARE(a->stack, b->stack);
}

/* Merges the buckets that have the same thread and stack, and drops those that are not of
 * @thread. */
static void merge_buckets(Profile *profile, const char *thread) {
    size_t count = TAKE_AS(profile->count, 0);

    qsort(profile->buckets, count, sizeof(Bucket), compare_buckets);
    for (size_t i = 0; i < count;) {
        Bucket bucket = profile->buckets[i];

        for (i++; i < count && compare_buckets(&bucket, &profile->buckets[i]) == 0; i++) {
            bucket.samples++;
            bucket.weight += profile->buckets[i].weight;
        }
        if (!is_thread(profile->evidence, bucket.tid, thread))
            continue;
        profile->buckets[profile->count++] = bucket;
        profile->samples += bucket.samples;
        profile->whole_samples +=
            stack_is_whole(profile->evidence, bucket.stack) ? bucket.samples : 0;
        profile->weight += bucket.weight;
    }
}

int profile_select(Profile *profile, const Capture *capture, const Selection *selection) {
    const CaptureEvidence *evidence = &capture->evidence;
    Span all = {selection->span.start_ns, selection->span.end_ns ?: INT64_MAX};
    size_t next = 0, span_count = 1;

    *profile = (Profile){evidence};

    _cleanup_(freep) Span *frames =
        selection->frames ? choose_frames(profile, selection, all, &span_count) : NULL;
    if (selection->frames && !frames)
        return -ENOMEM;

    FOREACH_ARRAY (span, frames ?: &all, span_count)
        for (next =
                 MAX(next, SORTED_FIND(evidence->samples, evidence->sample_count, span->start_ns));
             next < evidence->sample_count && evidence->samples[next].time_ns < span->end_ns;
             next++) {
            const Sample *sample = &evidence->samples[next];
            Bucket *bucket;

            if (sample->counter != selection->counter || !sample->stack)
                continue;
            if (!(bucket = ARRAY_APPEND(profile->buckets, profile->count)))
                return -ENOMEM;
            *bucket =
                (Bucket){sample->tid, sample->stack, 1,
                         sample->counter == COUNTER_CLOCK ? SAMPLE_NS / NS_PER_MS : sample->count};
        }
    if (profile->count)
        merge_buckets(profile, selection->thread);
    return 0;
}

void profile_clear(Profile *profile) {
    free(profile->buckets);
    *profile = (Profile){};
}

static int compare_modules(const void *left, const void *right) {
    const Hotspot *a = left, *b = right;

    return strcmp(a->module, b->module) ?: COMPARE(a->id, b->id);
}

static int compare_hotspots(const void *left, const void *right) {
    const Hotspot *a = left, *b = right;

    return COMPARE(b->self, a->self) ?: COMPARE(b->total, a->total) ?: COMPARE(a->id, b->id);
}

/* Fills @spots with a hot spot for each function, and @places with the index of the hot spot that
 * each function counts towards. */
static void list_functions(const CaptureEvidence *evidence, Grouping by, Hotspot *spots,
                           uint32_t *places) {
    for (FunctionId id = 0; id < evidence->function_count; id++)
        spots[id] = (Hotspot){evidence->functions[id].name, evidence->functions[id].module, id};
    if (by == BY_MODULE)
        qsort(spots, evidence->function_count, sizeof(*spots), compare_modules);

    for (uint32_t i = 0; i < evidence->function_count; i++)
        places[spots[i].id] =
            by == BY_MODULE && i && strcmp(spots[i - 1].module, spots[i].module) == 0
                ? places[spots[i - 1].id]
                : i;
    if (by != BY_MODULE)
        return;
    FOREACH_ARRAY (spot, spots, evidence->function_count)
        *spot = (Hotspot){spot->module[0] ? spot->module : "[generated code]", NULL, spot->id};
}

/* A recursive function counts only once per stack. */
static int weigh_functions(const Profile *profile, Grouping by, Hotspot *spots) {
    const CaptureEvidence *evidence = profile->evidence;
    _cleanup_(freep) uint32_t *places = calloc(evidence->function_count + 1, sizeof(*places));
    _cleanup_(freep) const Bucket **counted =
        calloc(evidence->function_count + 1, sizeof(*counted));

    if (!places || !counted)
        return -ENOMEM;
    list_functions(evidence, by, spots, places);
    FOREACH_ARRAY (bucket, profile->buckets, profile->count) {
        spots[places[evidence->stacks[bucket->stack].function]].self += bucket->weight;
        FOREACH_CALL (call, evidence, bucket->stack)
            if (evidence->functions[call->function].role != CODE_CUT &&
                TAKE_AS(counted[places[call->function]], bucket) != bucket)
                spots[places[call->function]].total += bucket->weight;
    }
    return 0;
}

static void weigh_threads(const Profile *profile, Hotspot *spot) {
    FOREACH_ARRAY (bucket, profile->buckets, profile->count) {
        spot += spot->name && spot->id != bucket->tid;
        *spot = (Hotspot){evidence_thread_name(profile->evidence, bucket->tid), NULL, bucket->tid,
                          spot->self + bucket->weight, spot->self + bucket->weight};
    }
}

Hotspot *hotspots_rank(const Profile *profile, Grouping by, size_t *count) {
    size_t room = by == BY_THREAD ? profile->count : profile->evidence->function_count;
    _cleanup_(freep) Hotspot *spots = calloc(room + 1, sizeof(*spots));

    if (!spots || (by != BY_THREAD && weigh_functions(profile, by, spots) < 0))
        return NULL;
    if (by == BY_THREAD)
        weigh_threads(profile, spots);

    *count = 0;
    FOREACH_ARRAY (spot, spots, room)
        if (spot->total > 0)
            spots[(*count)++] = *spot;
    qsort(spots, *count, sizeof(*spots), compare_hotspots);
    return TAKE(spots);
}

static int compare_ids(const void *a, const void *b) {
    return COMPARE(((const Hotspot *)a)->id, ((const Hotspot *)b)->id);
}

static int compare_contrasts(const void *left, const void *right) {
    const Contrast *a = left, *b = right;

    return COMPARE(b->slow - fmax(b->normal, 0), a->slow - fmax(a->normal, 0))
               ?: compare_hotspots(left, right);
}

Contrast *hotspots_contrast(const Profile *slow, const Profile *normal, Grouping by,
                            size_t *count) {
    size_t usual_count = 0;
    _cleanup_(freep) Hotspot *spots = hotspots_rank(slow, by, count);
    _cleanup_(freep) Hotspot *usual = hotspots_rank(normal, by, &usual_count);
    Contrast *rows = spots && usual ? calloc(*count + 1, sizeof(*rows)) : NULL;

    if (!rows)
        return NULL;
    qsort(usual, usual_count, sizeof(*usual), compare_ids);
    for (size_t i = 0; i < *count; i++) {
        const Hotspot *same = bsearch(&spots[i], usual, usual_count, sizeof(*usual), compare_ids);

        rows[i] =
            (Contrast){spots[i], spots[i].self / (double)slow->frames,
                       normal->frames ? (same ? same->self : 0) / (double)normal->frames : NAN};
    }
    qsort(rows, *count, sizeof(*rows), compare_contrasts);
    return rows;
}
