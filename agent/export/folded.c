/* SPDX-License-Identifier: MIT */
/* The `folded` format has a line for each stack with its number of samples. In `folded-wall` the
 * waits are there too, and the number is the time in microseconds. */
#include <math.h>

#include "agent/export/writers.h"
#include "agent/report/wall.h"
#include "daemon/common/clock.h"

/* Semicolons separate the names. Rust's array types contain one too, which becomes a colon. */
static void write_line(const char *const *names, size_t count, long long number, FILE *out) {
    for (size_t i = 0; i < count; i++) {
        for (const char *at = names[i]; *at; at++)
            fputc(*at == ';' ? ':' : *at, out);
        fputc(i + 1 < count ? ';' : ' ', out);
    }
    fprintf(out, "%lld\n", number);
}

static int write_object(const char *const *names, size_t count, const char *unit, long long number,
                        FILE *out) {
    cJSON *object = cJSON_CreateObject();

    cJSON_AddStringToObject(object, "thread", names[0]);
    cJSON_AddItemToObject(object, "callers_first",
                          cJSON_CreateStringArray(names + 1, (int)count - 1));
    cJSON_AddNumberToObject(object, unit, (double)number);
    return json_write(object, out, &(Reason){});
}

static int write_stacks(const Capture *capture, const Selection *selection, bool json, FILE *out) {
    _cleanup_(profile_clear) Profile profile = {};
    _cleanup_(call_tree_clear) CallTree tree = {};
    const char *names[TREE_DEPTH_MAX] = {};

    if (profile_select(&profile, capture, selection) < 0 ||
        call_tree_build(&tree, &profile, false, 0) < 0)
        return -ENOMEM;

    FOREACH_ARRAY (node, tree.nodes, tree.count) {
        long long number = llround(node->self * (profile.is_wall ? 1000 : NS_PER_MS / SAMPLE_NS));

        names[node->depth] = tree_node_name(node);
        if (number && !json)
            write_line(names, node->depth + 1, number, out);
        else if (number && write_object(names, node->depth + 1,
                                        profile.is_wall ? "time_us" : "samples", number, out) < 0)
            return -ENOMEM;
    }
    return 0;
}

int export_folded(const Capture *capture, bool json, FILE *out, Reason *why) {
    return write_stacks(capture, &(Selection){}, json, out) < 0 ? reason_out_of_memory(why) : 0;
}

/* An export cannot say what it left out, so it has the idle threads too. */
int export_folded_wall(const Capture *capture, bool json, FILE *out, Reason *why) {
    _cleanup_(thread_index_clear) ThreadIndex index = {};

    if (explain_missing_waits(capture, why))
        return -ECANCELED;
    if (thread_index_build(&index, capture) < 0 ||
        write_stacks(capture, &(Selection){.waits = &index, .with_idle = true}, json, out) < 0)
        return reason_out_of_memory(why);
    return 0;
}
