/* SPDX-License-Identifier: MIT */
/* Folds launches and transfers into totals per minute. Where upper bounds overlap, a total counts
 * the shared time once. No total is therefore the sum of others, and each one that a report shows
 * is kept separately. */
#include "daemon/helpers/record/fold/totals.h"

#define QUERY                                                                                    \
    "SELECT calls.start_ns, kernel, context, count, bytes, timings.start_ns, timings.end_ns, "   \
    "timing NOT NULL, timing = 'upper-bound', direction FROM calls CROSS JOIN commands ON "      \
    "commands.call = calls.id LEFT JOIN timings ON timings.call = calls.id LEFT JOIN queues ON " \
    "queues.id = queue WHERE calls.id <= ? ORDER BY calls.id"

typedef struct Command {
    int64_t call_ns, kernel, context, count, bytes, start_ns, end_ns;
    bool is_timed, is_bound;
} Command;

static void add(Totals *totals, const char *kind, int64_t subject, const char *scope,
                const Command *command) {
    Total *total = totals_get(totals, kind, subject, scope, command->call_ns);
    double bytes = command->kernel ? 0 : (double)command->bytes;
    int64_t start_ns = command->start_ns, end_ns = MAX(command->end_ns, start_ns);

    if (!total)
        return;
    total->count += command->count;
    total->bytes += bytes;
    if (!command->is_timed)
        return;

    total->most_ns = MAX(total->most_ns, (double)(end_ns - start_ns));
    if (command->is_bound) {
        start_ns = MAX(start_ns, total->last_ns);
        end_ns = total->last_ns = MAX(end_ns, total->last_ns);
        total->bounded = true;
    }
    total->total_ns += (double)(end_ns - start_ns);
    total->measured += command->count;
    total->measured_bytes += bytes;
}

void commands_add_up(const Compactor *compactor, int64_t last_row) {
    _cleanup_(totals_finish) Totals totals = {compactor};
    sqlite3_stmt *rows = writer_prepare(compactor->writer, QUERY, last_row);

    while (writer_step(compactor->writer, rows)) {
#define NUMBER(column) sqlite3_column_int64(rows, column)
        Command command = {NUMBER(0), NUMBER(1), NUMBER(2), NUMBER(3), NUMBER(4),
                           NUMBER(5), NUMBER(6), NUMBER(7), NUMBER(8)};
        const char *direction = (const char *)sqlite3_column_text(rows, 9) ?: "";

        if (command.kernel) {
            add(&totals, MINUTES_KERNEL, command.kernel, "", &command);
            add(&totals, MINUTES_LAUNCHES, 0, "", &command);
        } else {
            add(&totals, MINUTES_TRANSFERS, 0,
                direction_names[name_find(direction_names, DIRECTIONS, direction,
                                          DIRECTION_UNKNOWN)],
                &command);
        }
        if (command.context)
            add(&totals, command.kernel ? MINUTES_LAUNCHES : MINUTES_TRANSFERS, command.context, "",
                &command);
    }
}
