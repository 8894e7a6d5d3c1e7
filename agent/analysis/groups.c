/* SPDX-License-Identifier: MIT */
#include "agent/analysis/groups.h"

#include <string.h>

#include "agent/analysis/stack.h"
#include "agent/capture/rivals.h"

/* A program has a few windows at once, but may have thousands one after another. */
#define SURFACES_COMPARED 8

/* A part of a cause gets a group of its own if it has this share of all the lost time, and is among
 * this many largest of its cause. */
#define OWN_GROUP_SHARE_MIN 0.05
#define OWN_GROUPS_MAX 4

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

/* Where a thread happened to lose the CPU says nothing, so that cause goes by its rival alone. */
StutterKind stutter_kind(const CaptureEvidence *evidence, Cause cause, FunctionId function,
                         StackId stack, const char *rival) {
    if (cause != CAUSE_SCHEDULING)
        return (StutterKind){cause, function_has_name(evidence, function) ? function : 0,
                             .is_in_driver =
                                 cause == CAUSE_CPU && stack_in_graphics(evidence, stack)};
    return rival && rival_is_own_thread(evidence, rival)
               ? (StutterKind){cause, .has_own_rivals = true}
               : (StutterKind){cause, .rival = rival};
}

StutterGroup group_of_one(const CaptureEvidence *evidence, const Hitch *hitch) {
    const ChainLink *culprit = hitch_culprit(hitch);
    const Blame *blame = &hitch->blame;
    StutterKind kind =
        stutter_kind(evidence, culprit->cause, blame->function, culprit->stack, blame->rival);
    StutterGroup group = {
        kind,
        blame->function,
        false,
        1,
        hitch->lost_ms,
        hitch,
        .seen_ms = culprit->stack ? hitch->lost_ms : 0,
        .at_server_ms = stack_calls(evidence, culprit->stack, CODE_DISPLAY) ? hitch->lost_ms : 0};

    for (Cause cause = 0; cause < CAUSE_COUNT; cause++)
        group.shares_ms[cause] = blame->shares[cause] * hitch->lost_ms;
    return group;
}

static int compare_kinds(const void *left, const void *right) {
    const StutterKind *a = left, *b = right;

    return COMPARE(a->cause, b->cause) ?: COMPARE(a->named, b->named) ?: COMPARE(a->is_in_driver, b->is_in_driver) ?: COMPARE(a->has_own_rivals, b->has_own_rivals) ?: COMPARE(!a->rival, !b->rival) ?: strcmp(a->rival ?: "", b->rival ?: "");
}

static int compare_losses(const void *left, const void *right) {
    return COMPARE(((const StutterGroup *)right)->lost_ms, ((const StutterGroup *)left)->lost_ms)
               ?: compare_kinds(left, right);
}

bool stutter_kinds_are_equal(const StutterKind *a, const StutterKind *b) {
    return compare_kinds(a, b) == 0;
}

/* Adds the stutters of @part to @group, which keeps only what the two have in common. */
static void absorb(StutterGroup *group, const StutterGroup *part) {
    if (!group->count) {
        *group = *part;
        return;
    }
    if (compare_kinds(group, part) != 0)
        group->kind = (StutterKind){group->kind.cause, .is_in_driver = group->kind.is_in_driver &&
                                                                       part->kind.is_in_driver};
    if (group->function != part->function)
        group->function = 0;
    if (part->worst->duration_ms > group->worst->duration_ms)
        group->worst = part->worst;
    group->count += part->count;
    group->lost_ms += part->lost_ms;
    for (Cause cause = 0; cause < CAUSE_COUNT; cause++)
        group->shares_ms[cause] += part->shares_ms[cause];
    group->seen_ms += part->seen_ms;
    group->at_server_ms += part->at_server_ms;
}

/* Turns the groups of one stutter each into a group for each kind. */
static void merge_alike(Groups *groups) {
    qsort(groups->items, groups->stutter_count, sizeof(StutterGroup), compare_kinds);
    FOREACH_ARRAY (one, groups->items, groups->stutter_count) {
        groups->lost_ms += one->lost_ms;
        if (groups->count && compare_kinds(&groups->items[groups->count - 1], one) == 0)
            absorb(&groups->items[groups->count - 1], one);
        else
            groups->items[groups->count++] = *one;
    }
    qsort(groups->items, groups->count, sizeof(StutterGroup), compare_losses);
}

static void fold_small(Groups *groups) {
    StutterGroup rests[CAUSE_COUNT] = {};
    size_t kept[CAUSE_COUNT] = {}, count = TAKE_AS(groups->count, 0);

    FOREACH_ARRAY (group, groups->items, count) {
        Cause cause = group->kind.cause;

        if (stutter_kinds_are_equal(&group->kind, &(StutterKind){cause}) ||
            kept[cause] == OWN_GROUPS_MAX ||
            group->lost_ms < OWN_GROUP_SHARE_MIN * groups->lost_ms) {
            absorb(&rests[cause], group);
        } else {
            kept[cause]++;
            groups->items[groups->count++] = *group;
        }
    }
    FOREACH_ARRAY (rest, rests, CAUSE_COUNT)
        if (rest->count) {
            rest->is_rest = kept[rest->kind.cause] > 0;
            groups->items[groups->count++] = *rest;
        }
    qsort(groups->items, groups->count, sizeof(StutterGroup), compare_losses);
}

int groups_compute(Groups *groups, const CaptureEvidence *evidence, const SurfaceSummary *surfaces,
                   size_t count) {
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
                groups->items[groups->stutter_count++] = group_of_one(evidence, hitch);
        }
    qsort(groups->hitches, groups->hitch_count, sizeof(Hitch *), compare_hitches);
    merge_alike(groups);
    fold_small(groups);
    return 0;
}

void groups_clear(Groups *groups) {
    free(groups->hitches);
    free(groups->items);
    *groups = (Groups){};
}

const StutterGroup *groups_find(const Groups *groups, const CaptureEvidence *evidence,
                                const Hitch *hitch) {
    StutterGroup one = group_of_one(evidence, hitch);
    const StutterGroup *rest = NULL;

    FOREACH_ARRAY (group, groups->items, groups->count)
        if (compare_kinds(group, &one) == 0)
            return group;
        else if (group->kind.cause == one.kind.cause && (!rest || group->is_rest))
            rest = group;
    return rest;
}
