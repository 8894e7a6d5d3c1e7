/* SPDX-License-Identifier: MIT */
#include "agent/report/json-causes.h"

#include <math.h>

#include "agent/analysis/stack.h"
#include "agent/report/causes.h"
#include "agent/report/dips.h"

/* A report lists this many hot spots, and `gfxmon hotspots` lists them all. */
#define HOTSPOTS_MAX 50

/* A smaller share of a stutter's lost time is within the noise of ordinary frames. */
#define SHARE_LISTED_MIN 0.005

static void add_function(cJSON *object, const CaptureEvidence *evidence, FunctionId id) {
    json_add_text(object, "function", id ? evidence->functions[id].name : "");
    json_add_text(object, "module", id ? evidence->functions[id].module : "");
}

static void add_chain(cJSON *object, const CaptureEvidence *evidence, const Chain *chain) {
    FOREACH_ARRAY (link, chain->links, chain->length) {
        const StackCall *named = stack_named_call(evidence, link->stack);

        json_add_text(object, "thread", evidence_thread_name(evidence, link->tid));
        cJSON_AddNumberToObject(object, "tid", link->tid);
        cJSON_AddStringToObject(object, "cause", cause_names[link->cause]);
        add_function(object, evidence, named->function);
        json_add_text(object, "file", named->file ?: "");
        json_add_unless_zero(object, "line", named->line);

        cJSON *stack = cJSON_AddArrayToObject(object, "stack");
        FOREACH_CALL (call, evidence, stack ? link->stack : 0)
            cJSON_AddItemToArray(
                stack, cJSON_CreateStringReference(evidence->functions[call->function].name));

        object = link == chain_end(chain) ? cJSON_AddNullToObject(object, "waker")
                                          : cJSON_AddObjectToObject(object, "waker");
    }
}

static void add_shares(cJSON *object, const char *key, const double shares[CAUSE_COUNT]) {
    Cause causes[CAUSE_COUNT];
    size_t count = shares_rank(shares, SHARE_LISTED_MIN, causes);
    cJSON *list = cJSON_AddArrayToObject(object, key);

    FOREACH_ARRAY (cause, causes, count) {
        cJSON *share = json_add_object(list);

        cJSON_AddStringToObject(share, "cause", cause_names[*cause]);
        json_add_figure(share, "percent", 100 * shares[*cause]);
    }
}

static void fill_hitch(cJSON *object, const Summary *summary, const Hitch *hitch) {
    const Capture *capture = summary->capture;
    char sentence[SENTENCE_SIZE];

    cJSON_AddNumberToObject(object, "surface", (double)hitch->series->id);
    cJSON_AddNumberToObject(object, "frame", (double)hitch_number(hitch));
    json_add_figure(object, "start_s", seconds_into(capture, hitch->span.start_ns));
    json_add_figure(object, "duration_ms", hitch->duration_ms);
    if (hitch_is_stutter(hitch)) {
        json_add_figure(object, "lost_ms", hitch->lost_ms);
    } else {
        cJSON_AddStringToObject(object, "kind", pause_kind(hitch->fate));
        cJSON_AddNumberToObject(object, "frames", (double)hitch->frame_count);
    }
    json_add_figure(object, "share_percent", 100 * hitch_share(hitch));
    add_shares(object, "shares", hitch->blame.own_shares);
    add_shares(object, "root_shares", hitch->blame.shares);
    json_add_figure(object, "seen_ms", hitch->blame.seen_ms);
    json_add_text(object, "rival", hitch->blame.rival ?: "");
    (hitch == summary->hang ? words_for_hang : words_for_hitch)(sentence, capture, hitch);
    cJSON_AddStringToObject(object, "message", sentence);
    add_chain(object, &capture->evidence, &hitch->blame.chain);
}

cJSON *json_add_hotspot(cJSON *array, const Hotspot *spot, Grouping by, double weight) {
    cJSON *object = json_add_object(array);

    json_add_text(object, grouping_names[by], spot->name);
    if (by == BY_FUNCTION)
        json_add_text(object, "module", spot->module);
    if (by == BY_THREAD)
        cJSON_AddNumberToObject(object, "tid", spot->id);
    json_add_figure(object, "self_percent", 100 * spot->self / weight);
    json_add_figure(object, "total_percent", 100 * spot->total / weight);
    return object;
}

void json_add_sample_counts(cJSON *object, const Profile *profile) {
    cJSON_AddNumberToObject(object, "samples", (double)profile->samples);
    json_add_figure(
        object, "whole_stacks_percent",
        profile->samples ? 100 * (double)profile->whole_samples / (double)profile->samples : NAN);
}

void json_add_causes(cJSON *report, const Summary *summary) {
    const Capture *capture = summary->capture;
    const Groups *groups = &summary->groups;

    json_add_pace(report, summary);

    cJSON *list = cJSON_AddArrayToObject(report, "stutters");
    cJSON *pauses = cJSON_AddArrayToObject(report, "pauses");
    FOREACH_ARRAY (hitch, groups->hitches, groups->hitch_count)
        fill_hitch(json_add_object(hitch_is_stutter(*hitch) ? list : pauses), summary, *hitch);
    if (summary->hang)
        fill_hitch(cJSON_AddObjectToObject(report, "hang"), summary, summary->hang);
    else
        cJSON_AddNullToObject(report, "hang");

    cJSON_AddStringToObject(report, "depth", capture_depth_name(capture));
    json_add_sample_counts(report, &summary->profile);
    list = cJSON_AddArrayToObject(report, "hotspots");
    FOREACH_ARRAY (spot, summary->hotspots, MIN(summary->hotspot_count, HOTSPOTS_MAX))
        if (spot->self > 0)
            json_add_hotspot(list, spot, BY_FUNCTION, summary->profile.weight);
}
