/* SPDX-License-Identifier: MIT */
/* The `folded` format has a line for each stack with its number of samples. */
#include <math.h>

#include "agent/analysis/call-tree.h"
#include "agent/export/writers.h"
#include "agent/report/json.h"
#include "daemon/common/clock.h"

/* Semicolons separate the names. Rust's array types contain one too, which becomes a colon. */
static void write_line(const char *const *names, size_t count, long samples, FILE *out) {
    for (size_t i = 0; i < count; i++) {
        for (const char *at = names[i]; *at; at++)
            fputc(*at == ';' ? ':' : *at, out);
        fputc(i + 1 < count ? ';' : ' ', out);
    }
    fprintf(out, "%ld\n", samples);
}

static int write_object(const char *const *names, size_t count, long samples, FILE *out) {
    cJSON *object = cJSON_CreateObject();

    cJSON_AddStringToObject(object, "thread", names[0]);
    cJSON_AddItemToObject(object, "callers_first",
                          cJSON_CreateStringArray(names + 1, (int)count - 1));
    cJSON_AddNumberToObject(object, "samples", (double)samples);
    return json_write(object, out, &(Reason){});
}

int export_folded(const Capture *capture, bool json, FILE *out, Reason *why) {
    _cleanup_(profile_clear) Profile profile = {};
    _cleanup_(call_tree_clear) CallTree tree = {};
    const char *names[STACK_DEPTH_MAX + 1] = {};

    if (profile_select(&profile, capture, &(Selection){}) < 0 ||
        call_tree_build(&tree, &profile, false, 0) < 0)
        return reason_out_of_memory(why);

    FOREACH_ARRAY (node, tree.nodes, tree.count) {
        long samples = lround(node->self * NS_PER_MS / SAMPLE_NS);

        names[node->depth] = node->name;
        if (samples && !json)
            write_line(names, node->depth + 1, samples, out);
        else if (samples && write_object(names, node->depth + 1, samples, out) < 0)
            return reason_out_of_memory(why);
    }
    return 0;
}
