/* SPDX-License-Identifier: MIT */
/* Frames as totals per minute. The rule for frames says which of them count. */
#include "daemon/helpers/record/fold/totals.h"

/* Gaps are folded with the frames, so any more than these are later than the frames. */
static size_t read_gaps(Writer *writer, Gap gaps[STEP_ROWS_MAX]) {
    sqlite3_stmt *rows = writer_prepare(
        writer,
        "SELECT * FROM (SELECT start_ns, end_ns FROM gaps ORDER BY rowid LIMIT ?) ORDER BY 1");
    size_t count = 0;

    if (rows)
        sqlite3_bind_int64(rows, 1, STEP_ROWS_MAX);
    while (writer_step(writer, rows))
        gaps[count++] = (Gap){sqlite3_column_int64(rows, 0), sqlite3_column_int64(rows, 1)};
    return count;
}

static void add_to(Totals *totals, const char *kind, int64_t surface, const Present *frame,
                   bool is_counted, bool is_measured) {
    Total *total = totals_get(totals, kind, surface, "", frame->time_ns);

    if (!total)
        return;
    total->count += is_counted;
    total->last_ns = MAX(total->last_ns, frame->time_ns);
    if (is_measured) {
        total->measured++;
        total->total_ns += (double)frame_duration_ns(frame);
        total->most_ns = MAX(total->most_ns, (double)frame_duration_ns(frame));
    }
}

/* A gap may be written long after the judge saw the frames in it, so @is_timed is found here. */
static void add_frame(Totals *totals, int64_t surface, const Present *frame, bool is_timed) {
    Judge *judge = totals->compactor->judge;
    const Pause *pause =
        judge && is_timed ? judge_find_pause(judge, surface, frame->time_ns) : NULL;

    add_to(totals, MINUTES_FRAMES, surface, frame, true, is_timed && !pause);
    if (pause)
        add_to(totals, pause_kind(pause->fate), surface, frame, pause->first_ns == frame->time_ns,
               true);
    else if (is_timed && frame_duration_ns(frame) >= FREEZE_NS)
        add_to(totals, MINUTES_FREEZES, surface, frame, true, true);
}

void frames_add_up(const Compactor *compactor, int64_t last_row) {
    _cleanup_(totals_finish) Totals totals = {compactor};
    Writer *writer = compactor->writer;
    Gap gaps[STEP_ROWS_MAX];
    const GapCursor all_gaps = {gaps, read_gaps(writer, gaps),
                                totals_read_last(compactor, MINUTES_GAPS, 0, "")};
    sqlite3_stmt *rows = writer_prepare(
        writer, "SELECT surface, time_ns, start_ns FROM frames WHERE rowid <= ? ORDER BY 1, 2");
    int64_t surface = -1, before_ns = -1;
    GapCursor cursor = all_gaps;

    if (rows)
        sqlite3_bind_int64(rows, 1, last_row);
    while (writer_step(writer, rows)) {
        if (TAKE_AS(surface, sqlite3_column_int64(rows, 0)) != sqlite3_column_int64(rows, 0)) {
            before_ns = totals_read_last(compactor, MINUTES_FRAMES, surface, "") ?: -1;
            cursor = all_gaps;
        }

        Present frame = {sqlite3_column_int64(rows, 1), sqlite3_column_int64(rows, 2)};

        frame_link(&frame, &before_ns);
        add_frame(&totals, surface, &frame, frame_is_timed(&frame, &cursor));
    }
}
