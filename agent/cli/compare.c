/* SPDX-License-Identifier: MIT */
/* compare: runs side by side, and a gate for CI. */
#include <math.h>
#include <string.h>

#include "agent/cli/bar.h"
#include "agent/cli/command.h"
#include "agent/cli/page.h"
#include "agent/export/comparison.h"
#include "agent/export/destination.h"
#include "agent/html/html.h"

#define SEPARATOR "vs"

typedef struct Choice {
    const char *captures[COMPARED_RUNS_MAX];
    size_t sizes[COMPARED_RUNS_MAX], sides;
} Choice;

/* Without a separator, each capture is a side. Gives what is wrong, or NULL. */
static const char *choose(Choice *choice, const Invocation *invocation) {
    size_t count = 0;
    bool is_parted = false, begins_side = true;

    FOREACH_ARRAY (word, invocation->words, invocation->word_count)
        is_parted |= strcmp(*word, SEPARATOR) == 0;
    FOREACH_ARRAY (word, invocation->words, invocation->word_count) {
        if (strcmp(*word, SEPARATOR) == 0) {
            if (TAKE_AS(begins_side, true))
                break;
            continue;
        }
        if (count == COMPARED_RUNS_MAX)
            return "compare takes at most 256 captures";
        choice->sides += TAKE_AS(begins_side, false) || !is_parted;
        choice->sizes[choice->sides - 1]++;
        choice->captures[count++] = *word;
    }
    if (begins_side)
        return "\"" SEPARATOR "\" stands between captures";
    return choice->sides > SIDES_MAX ? "compare takes at most 8 sides; put \"" SEPARATOR
                                       "\" between groups of like runs"
                                     : NULL;
}

static void explain_gate(const Comparison *comparison, Metric metric, double limit) {
    FOREACH_ARRAY (side, comparison->sides + 1, comparison->count - 1) {
        const Difference *difference = &side->differences[metric];
        char letter = side_letter(comparison, side);

        if (difference->change_percent > limit && difference->finding == FINDING_WORSE)
            fprintf(stderr, "%c fails: it is worse than A by more than %g%%.\n", letter, limit);
        else if (difference->change_percent > limit ||
                 difference->noise_percent > 2 * fmax(limit, 2))
            fprintf(stderr,
                    "%c passes, but these runs are too noisy to show a change of %g%%. Give %s on "
                    "each side.\n",
                    letter, limit,
                    MIN(side->count, comparison->sides->count) < 3 ? "three or more" : "more");
    }
}

static int show(const Comparison *comparison, Metric metric, const Invocation *invocation,
                Reason *why) {
    _cleanup_(destination_clear) Destination page = {};

    if (invocation->html && (destination_open(&page, invocation->html, why) < 0 ||
                             html_write_comparison(comparison, metric, page.out, why) < 0 ||
                             destination_finish(&page, why) < 0))
        return -ECANCELED;
    if (invocation->json)
        return json_write(json_of_comparison(comparison, metric), stdout, why);
    if (!invocation->html)
        comparison_write(comparison, metric, stdout);
    return 0;
}

int command_compare(const Invocation *invocation, Reason *why) {
    _cleanup_(comparison_clear) Comparison comparison = {};
    Choice choice = {};
    const char *problem = choose(&choice, invocation) ?: page_find_problem(invocation);
    Bar bar;

    if (problem)
        return usage_error("compare", "%s", problem);

    bar_begin(&bar, "Reading");
    int r = comparison_read(&comparison, choice.captures, choice.sizes, choice.sides,
                            &invocation->part, &bar.progress, why);
    bar_end(&bar);
    if (r < 0)
        return r;

    Metric metric = invocation->metric ? metric_find(invocation->metric) : comparison.metric;
    if (show(&comparison, metric, invocation, why) < 0)
        return -ECANCELED;
    if (!invocation->is_gate)
        return EXIT_SUCCESS;

    fflush(stdout);
    r = comparison_judge(&comparison, metric, invocation->slower_percent, why);
    if (r >= 0)
        explain_gate(&comparison, metric, invocation->slower_percent);
    return r > 0 ? EXIT_REGRESSION : r;
}
