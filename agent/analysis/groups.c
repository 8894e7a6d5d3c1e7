/* SPDX-License-Identifier: MIT */
#include "agent/analysis/groups.h"

/* A program has a few windows at once, but may have thousands one after another. */
#define SURFACES_COMPARED 8

static uint32_t thread_of(const Hitch *hitch) {
    return hitch->blame.chain.links[0].tid;
}

/* Tells whether one of @surfaces has the same hitch. A domain on another thread does not count,
 * because it may be late for a reason of its own. */
static bool is_shown_by(const SurfaceSummary *surfaces, size_t count, const Hitch *hitch) {
    FOREACH_ARRAY (surface, surfaces, MIN(count, SURFACES_COMPARED)) {
        const Hitch *other =
            hitches_at(&surface->hitches,
                       hitch->span.start_ns + (hitch->span.end_ns - hitch->span.start_ns) / 2);

        if (other && hitch_is_stutter(other) == hitch_is_stutter(hitch) &&
            (other->fate == FRAME_STARTUP) == (hitch->fate == FRAME_STARTUP) &&
            (!hitch->series->domain || thread_of(other) == thread_of(hitch)))
            return true;
    }
    return false;
}

static int compare_hitches(const void *a, const void *b) {
    return COMPARE((*(const Hitch **)a)->span.start_ns, (*(const Hitch **)b)->span.start_ns);
}

static int compare_kinds(const void *left, const void *right) {
    const StutterGroup *a = left, *b = right;

    return COMPARE(a->cause, b->cause) ?: COMPARE(a->function, b->function);
}

static int compare_losses(const void *left, const void *right) {
    return COMPARE(((const StutterGroup *)right)->lost_ms, ((const StutterGroup *)left)->lost_ms)
               ?: compare_kinds(left, right);
}

static void merge(Groups *groups) {
    qsort(groups->items, groups->stutter_count, sizeof(StutterGroup), compare_kinds);
    for (size_t i = 0; i < groups->stutter_count;) {
        StutterGroup group = groups->items[i];

        for (i++; i < groups->stutter_count && compare_kinds(&group, &groups->items[i]) == 0; i++) {
            group.count++;
            group.lost_ms += groups->items[i].lost_ms;
            if (groups->items[i].worst->duration_ms > group.worst->duration_ms)
                group.worst = groups->items[i].worst;
        }
        groups->items[groups->count++] = group;
        groups->lost_ms += group.lost_ms;
    }
    qsort(groups->items, groups->count, sizeof(StutterGroup), compare_losses);
}

int groups_compute(Groups *groups, const SurfaceSummary *surfaces, size_t count) {
    size_t room = 1;

    FOREACH_ARRAY (surface, surfaces, count)
        room += surface->hitches.count;
    *groups = (Groups){calloc(room, sizeof(Hitch *)), .items = calloc(room, sizeof(StutterGroup))};
    if (!groups->hitches || !groups->items)
        return -ENOMEM;

    FOREACH_ARRAY (surface, surfaces, count)
        FOREACH_ARRAY (hitch, surface->hitches.items, surface->hitches.count) {
            if (is_shown_by(surfaces, surface - surfaces, hitch))
                continue;
            groups->hitches[groups->hitch_count++] = hitch;
            if (hitch_is_stutter(hitch))
                groups->items[groups->stutter_count++] = (StutterGroup){
                    hitch_culprit(hitch)->cause, hitch->blame.function, 1, hitch->lost_ms, hitch};
        }
    qsort(groups->hitches, groups->hitch_count, sizeof(Hitch *), compare_hitches);
    merge(groups);
    return 0;
}

void groups_clear(Groups *groups) {
    free(groups->hitches);
    free(groups->items);
    *groups = (Groups){};
}
