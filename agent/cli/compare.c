/* SPDX-License-Identifier: MIT */
/* The commands compare and history show several runs: side by side, with a pass or fail for CI, or
 * over time. */
#include <math.h>
#include <string.h>

#include "agent/analysis/gate.h"
#include "agent/cli/bar.h"
#include "agent/cli/command.h"
#include "agent/client/finder.h"
#include "agent/html/html.h"
#include "agent/report/comparison.h"
#include "agent/report/history.h"

#define SEPARATOR "vs"

typedef struct Lineup {
    const char *captures[COMPARED_RUNS_MAX];
    size_t count, sizes[COMPARED_RUNS_MAX], sides;
} Lineup;

/* Without a separator, each capture is a side of its own. Returns what is wrong, or NULL. */
static const char *split_sides(Lineup *lineup, const Invocation *invocation) {
    bool has_separator = false, begins_side = true;

    FOREACH_ARRAY (word, invocation->operands, invocation->operand_count)
        has_separator |= strcmp(*word, SEPARATOR) == 0;
    FOREACH_ARRAY (word, invocation->operands, invocation->operand_count) {
        if (strcmp(*word, SEPARATOR) == 0) {
            if (TAKE_AS(begins_side, true))
                break;
            continue;
        }
        if (lineup->count == COMPARED_RUNS_MAX)
            return "compare takes at most 256 captures";
        lineup->sides += TAKE_AS(begins_side, false) || !has_separator;
        lineup->sizes[lineup->sides - 1]++;
        lineup->captures[lineup->count++] = *word;
    }
    if (begins_side)
        return "\"" SEPARATOR "\" needs a capture on each side";
    return lineup->sides > SIDES_MAX ? "compare takes at most 8 sides; put \"" SEPARATOR
                                       "\" between groups of repeated runs"
                                     : NULL;
}

/* Returns whether @side fails in @metric, and says so if it does. */
static bool explain_metric(const Gate *gate, const Side *side, Metric metric) {
    bool fails = gate_fails_difference(gate, &side->differences[metric]);

    if (fails)
        fprintf(stderr, "%c fails: it is worse than A by more than %g%% in %s.\n", side->letter,
                gate->percent, metric_infos[metric].noun);
    return fails;
}

static void explain_side(const Gate *gate, const Comparison *comparison, const Side *side) {
    bool fails = false, is_noisy = false;

    FOREACH_METRIC (metric, comparison_metrics(comparison, gate->metrics)) {
        const Difference *difference = &side->differences[metric];

        fails |= explain_metric(gate, side, metric);
        is_noisy |= difference->change_percent > gate->percent ||
                    difference->noise_percent > 2 * fmax(gate->percent, 2);
    }
    for (RemarkKind kind = 0; kind < REMARK_KINDS; kind++)
        if (gate_fails_remark(gate, side, kind)) {
            fprintf(stderr, "%c fails: %s\n", side->letter, side->remarks[kind].text);
            fails = true;
        }
    if (is_noisy && !fails)
        fprintf(stderr,
                "%c passes, but these runs are too noisy to show a change of %g%%. Record %s runs "
                "for each side.\n",
                side->letter, gate->percent,
                MIN(side->count, comparison->sides->count) < 3 ? "three or more" : "more");
}

static int show(const Comparison *comparison, const Invocation *invocation, Reason *why) {
    const Part part = part_for_sharing(invocation);

    if (invocation->html && html_save_comparison(comparison, invocation->metrics, &part,
                                                 invocation->html, NULL, why) < 0)
        return -ECANCELED;
    if (invocation->json)
        return json_write(json_of_comparison(comparison, invocation->metrics), stdout, why);
    if (!invocation->html)
        comparison_write(comparison, invocation->metrics, stdout);
    return 0;
}

int command_compare(const Invocation *invocation, Reason *why) {
    _cleanup_(comparison_clear) Comparison comparison = {};
    Lineup lineup = {};
    const char *problem = split_sides(&lineup, invocation);
    const Part part =
        invocation->html && !invocation->json ? part_for_sharing(invocation) : invocation->part;
    Bar bar;

    if (problem)
        return usage_error("compare", "%s", problem);

    _cleanup_(freep) char(*paths)[PATH_MAX] = calloc(invocation->operand_count, PATH_MAX);
    if (!paths)
        return reason_out_of_memory(why);
    for (size_t i = 0; i < lineup.count; i++) {
        if (finder_resolve(lineup.captures[i], paths[i], why) < 0)
            return -ECANCELED;
        lineup.captures[i] = paths[i];
    }

    bar_begin(&bar, "Reading");
    int r = comparison_read(&comparison, lineup.captures, lineup.sizes, lineup.sides, &part,
                            &bar.progress, why);
    bar_end(&bar);
    if (r < 0)
        return r;

    if (show(&comparison, invocation, why) < 0)
        return -ECANCELED;
    if (invocation->slower_percent < 0)
        return EXIT_SUCCESS;

    Gate gate = {invocation->metrics, invocation->slower_percent};
    fflush(stdout);
    if ((r = gate_judge(&gate, &comparison, why)) < 0)
        return r;
    FOREACH_ARRAY (side, comparison.sides + 1, comparison.count - 1)
        explain_side(&gate, &comparison, side);
    return r ? EXIT_REGRESSION : EXIT_SUCCESS;
}

static int forget(const History *history, bool json, Reason *why) {
    int count = history_forget(history, why);

    if (count < 0)
        return count;
    if (history->count)
        fprintf(stderr, "Forgot %d of %zu runs. A run is kept while its capture exists.\n", count,
                history->count);
    if (!json)
        return 0;

    cJSON *result = cJSON_CreateObject();
    cJSON_AddNumberToObject(result, "forgotten", count);
    return json_write(result, stdout, why);
}

int command_history(const Invocation *invocation, Reason *why) {
    _cleanup_(history_clear) History history = {};
    const char *name = invocation->operands[0];
    Places places;
    Bar bar;

    places_find(&places);
    bar_begin(&bar, "Reading");
    int r = history_load(&history, &places, name, &bar.progress, why);
    bar_end(&bar);
    if (r < 0)
        return r;

    if (!history.count) {
        reason_set(why, REASON_NO_HISTORY, "%s%s", name ? "none of " : "", name ?: "");
        reason_print(why, stderr);
    }
    if (invocation->forget)
        return forget(&history, invocation->json, why);
    if (invocation->json)
        return json_write(json_of_history(&history), stdout, why);
    if (history.count)
        (name ? history_write_runs : history_write_programs)(&history, stdout);
    return 0;
}
