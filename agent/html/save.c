/* SPDX-License-Identifier: MIT */
/* A comparison's page as a file, for the command line and the window alike. */
#include "agent/base/destination.h"
#include "agent/html/html.h"

static int read_again(Comparison *again, const Comparison *comparison, const Part *part,
                      Progress *progress, Reason *why) {
    const char *paths[COMPARED_RUNS_MAX];
    size_t sizes[SIDES_MAX];

    for (size_t i = 0; i < comparison->run_count; i++)
        paths[i] = comparison->runs[i].head.path;
    for (size_t i = 0; i < comparison->count; i++)
        sizes[i] = comparison->sides[i].count;
    return comparison_read(again, paths, sizes, comparison->count, part, progress, why);
}

int html_save_comparison(const Comparison *comparison, MetricSet chosen, const Part *part,
                         const char *name, Progress *progress, Reason *why) {
    _cleanup_(destination_clear) Destination destination = {};
    _cleanup_(comparison_clear) Comparison again = {};

    if (part->without_names && !comparison->runs->head.without_names) {
        if (read_again(&again, comparison, part, progress, why) < 0)
            return -ECANCELED;
        comparison = &again;
    }
    return destination_create(&destination, name, HTML_BEGINNING, why)
               ?: html_write_comparison(comparison, chosen, destination.out, why)
               ?: destination_finish(&destination, why);
}
