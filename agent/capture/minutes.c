/* SPDX-License-Identifier: MIT */
/* Reads the totals of folded rows, each into the Folded of its subject. */
#include <string.h>

#include "agent/capture/reader.h"

/* No recorder writes a sum near this limit, and a report can still round any sum below it. */
#define SUM_MAX 1e30

static double sum_at(Reader *reader, int column) {
    double sum = sqlite3_column_double(reader->row, column);

    if (sum >= 0 && sum < SUM_MAX)
        return sum;
    reader->problem = "it holds a number that is out of range";
    return 0;
}

static Folded *place_of_commands(Computed *computed, bool launches, int64_t id, const char *scope) {
    ComputeContext *context = SORTED_FIND_EXACTLY(computed->contexts, computed->context_count, id);

    if (id)
        return !context ? NULL : launches ? &context->folded_launches : &context->folded_transfers;
    return launches ? &computed->folded_launches
                    : &computed->folded_transfers[name_find(direction_names, DIRECTIONS, scope,
                                                            DIRECTION_UNKNOWN)];
}

static Folded *place_of(Capture *capture, const char *kind, int64_t id, const char *scope) {
    Computed *computed = &capture->computed;
    Series *series = SORTED_FIND_EXACTLY(capture->series, capture->series_count, id);
    ComputeKernel *kernel = SORTED_FIND_EXACTLY(computed->kernels, computed->kernel_count, id);
    ApiFunction *function = SORTED_FIND_EXACTLY(computed->functions, computed->function_count, id);
    const struct {
        const char *kind;
        Folded *place;
    } places[] = {
        {MINUTES_FRAMES, series ? &series->folded : NULL},
        {MINUTES_FREEZES, series ? &series->folded_freezes : NULL},
        {MINUTES_SHOWN, series ? &series->folded_shown : NULL},
        {MINUTES_DROPPED, series ? &series->folded_dropped : NULL},
        {MINUTES_IDLE, series ? &series->folded_pauses : NULL},
        {MINUTES_GAPS, &capture->folded_gaps},
        {MINUTES_USAGE, &capture->folded_usage},
        {MINUTES_KERNEL, kernel ? &kernel->folded : NULL},
        {MINUTES_LAUNCHES, place_of_commands(computed, true, id, scope)},
        {MINUTES_TRANSFERS, place_of_commands(computed, false, id, scope)},
        {MINUTES_CALLS, function ? &function->folded : NULL},
    };

    FOREACH_FRAME_FIGURE (figure)
        if (series && strcmp(kind, MINUTES_FIGURE) == 0 &&
            strcmp(scope, frame_figure_infos[figure].key) == 0)
            return &series->folded_values[figure];
    FOREACH_ARRAY (each, places, COUNT_OF(places))
        if (strcmp(each->kind, kind) == 0)
            return each->place;
    return NULL;
}

static void on_total(Reader *reader) {
    Folded *place = place_of(reader->capture, reader_raw_text(reader, 0), reader_number(reader, 1),
                             reader_raw_text(reader, 2));

    if (place)
        *place =
            (Folded){reader_number(reader, 3), reader_number(reader, 4), reader_number(reader, 5),
                     sum_at(reader, 6),        sum_at(reader, 7),        sum_at(reader, 8),
                     sum_at(reader, 9),        reader_number(reader, 10)};
}

void minutes_read(Reader *reader) {
    reader_query(reader,
                 "SELECT iif(kind = '" MINUTES_STARTUP "', '" MINUTES_IDLE "', kind), "
                 "subject, scope, total(count), total(measured), max(last), "
                 "total(total), max(most), total(bytes), total(measured_bytes), max(bounded) "
                 "FROM minutes WHERE kind != '" MINUTES_GPU "' GROUP BY 1, 2, 3",
                 on_total);
}
