/* SPDX-License-Identifier: MIT */
#include "agent/report/wall.h"

#include "daemon/common/clock.h"
#include "daemon/common/text.h"

/* Words leave out a kind of time with less than this share of what they describe. */
#define KIND_SHARE_MIN 0.1

/* They do not mention what was left out if it is less than this share of what was kept. */
#define LEFT_OUT_SHARE_MIN 0.01

#define KIND(name, phrase) \
    { name, phrase, "[" phrase "]" }
const TimeKindInfo time_kind_infos[TIME_KINDS] = {
    [TIME_RUNNING] = KIND("running", "running"),
    [TIME_CPU] = KIND("cpu", "waiting for a CPU"),
    [TIME_LOCK] = KIND("lock", "waiting for a lock"),
    [TIME_THREAD] = KIND("thread", "waiting for another thread"),
    [TIME_SLEEP] = KIND("sleep", "sleeping"),
    [TIME_POLL] = KIND("poll", "waiting in poll or select"),
    [TIME_IO] = KIND("io", "waiting to read or write"),
    [TIME_DISK] = KIND("disk", "waiting for a disk"),
    [TIME_DRIVER] = KIND("driver", "waiting for the driver or the display"),
    [TIME_RUNTIME] = KIND("runtime", "stopped by its runtime"),
    [TIME_OTHER] = KIND("other", "waiting in the kernel"),
};

/* Lists the kinds from @first on that have more than @least of @spot's time, the largest first. */
static size_t rank_kinds(const Hotspot *spot, TimeKind first, double least,
                         TimeKind ranked[TIME_KINDS]) {
    size_t count = 0;

    for (TimeKind kind = first; kind < TIME_KINDS; kind++) {
        size_t place = count;

        if (!(spot->kinds[kind] > least))
            continue;
        for (count++; place && spot->kinds[ranked[place - 1]] < spot->kinds[kind]; place--)
            ranked[place] = ranked[place - 1];
        ranked[place] = kind;
    }
    return count;
}

static double waiting_of(const Hotspot *spot) {
    double sum = 0;

    FOREACH_ARRAY (weight, spot->kinds + TIME_CPU, TIME_KINDS - TIME_CPU)
        sum += *weight;
    return sum;
}

const char *words_for_time(char out[SENTENCE_SIZE], const Hotspot *spot) {
    TimeKind ranked[TIME_KINDS];
    size_t count = rank_kinds(spot, TIME_RUNNING, KIND_SHARE_MIN * spot->self, ranked);

    out[0] = '\0';
    if (count == 1)
        say(out, "%s", time_kind_infos[ranked[0]].phrase);
    FOREACH_ARRAY (kind, ranked, count > 1 ? count : 0)
        text_list_add(out, SENTENCE_SIZE, "%.0f%% %s", 100 * spot->kinds[*kind] / spot->self,
                      time_kind_infos[*kind].phrase);
    return out;
}

const char *words_for_waits(char out[SENTENCE_SIZE], const Hotspot *spot) {
    TimeKind ranked[TIME_KINDS];
    size_t count = rank_kinds(spot, TIME_CPU, KIND_SHARE_MIN * waiting_of(spot), ranked);

    out[0] = '\0';
    FOREACH_ARRAY (kind, ranked, count)
        text_list_add(out, SENTENCE_SIZE, "%s", time_kind_infos[*kind].name);
    return out;
}

const char *words_for_node(char out[SENTENCE_SIZE], const TreeNode *node) {
    if (node->module)
        words_for_function(out, node->name, node->module);
    else
        snprintf(out, SENTENCE_SIZE, "%s%s", node->wait ? "" : "thread ", tree_node_name(node));
    return out;
}

bool words_for_left_out(char out[SENTENCE_SIZE], const CaptureEvidence *evidence,
                        const LeftOut left_out[OMISSIONS], Omission omission, double weight) {
    const LeftOut *left = &left_out[omission];
    char time[UNIT_TEXT_SIZE];

    if (!(left->weight > LEFT_OUT_SHARE_MIN * weight))
        return false;

    const char *function =
        evidence->functions[evidence->stacks[left->heaviest.owner].function].name;
    units_of_time(time, left->weight * NS_PER_MS);
    if (omission == OMIT_DELEGATED) {
        snprintf(out, SENTENCE_SIZE,
                 "%s of waiting for other threads, for example in %s. The time of those threads "
                 "counts in its place",
                 time, function);
        return true;
    }

    const char *thread = evidence_thread_name(evidence, left->heaviest.tid);
    snprintf(out, SENTENCE_SIZE, "%s in which %zu thread%s %s, for example in %s", time,
             left->threads, PLURAL(left->threads),
             omission == OMIT_IDLE ? "waited for work" : "ran for something else", function);
    if (thread[0])
        say(out, " (thread %s)", thread);
    return true;
}

void json_add_time_kinds(cJSON *object, const Hotspot *spot, double weight) {
    TimeKind ranked[TIME_KINDS];
    size_t count = rank_kinds(spot, TIME_CPU, 0, ranked);

    json_add_figure(object, "running_percent", 100 * spot->kinds[TIME_RUNNING] / weight);
    json_add_figure(object, "waiting_percent", 100 * waiting_of(spot) / weight);

    cJSON *list = cJSON_AddArrayToObject(object, "waits");
    FOREACH_ARRAY (kind, ranked, count) {
        cJSON *wait = json_add_object(list);

        cJSON_AddStringToObject(wait, "kind", time_kind_infos[*kind].name);
        json_add_figure(wait, "percent", 100 * spot->kinds[*kind] / weight);
    }
}

void json_add_left_out(cJSON *object, const LeftOut left_out[OMISSIONS]) {
    static const char *const reasons[OMISSIONS] = {
        [OMIT_IDLE] = "idle", [OMIT_UNRELATED] = "unrelated", [OMIT_DELEGATED] = "delegated"};
    cJSON *list = cJSON_AddArrayToObject(object, "left_out");

    for (Omission omission = OMIT_IDLE; omission < OMISSIONS; omission++) {
        cJSON *entry = left_out[omission].threads ? json_add_object(list) : NULL;

        cJSON_AddStringToObject(entry, "reason", reasons[omission]);
        cJSON_AddNumberToObject(entry, "threads", (double)left_out[omission].threads);
        json_add_figure(entry, "total", left_out[omission].weight);
    }
}

bool explain_missing_waits(const Capture *capture, Reason *why) {
    Via via = capture->head.info.via;

    if (capture_has_waits(capture))
        return false;
    reason_set(why, REASON_NO_WAITS, "%s",
               via == VIA_IMPORT ? "it was made from a log"
               : via == VIA_AUTO ? "auto-detect records only the waits of late frames"
                                 : "the gfxmon that made it did not record them");
    return true;
}
