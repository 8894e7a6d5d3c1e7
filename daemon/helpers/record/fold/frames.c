/* SPDX-License-Identifier: MIT */
/* Folds frames and their figures into totals per minute. The rule for frames says which of them
 * count. */
#include "daemon/helpers/record/fold/totals.h"

#define OLD_FRAMES                                                                         \
    "SELECT surface, time_ns, start_ns, cpu_us, runnable_us, cpu_us NOTNULL AND "          \
    "(SELECT value FROM info WHERE key = 'exact_cpu_times'), %s "                          \
    "FROM frames LEFT JOIN frame_values USING (time_ns, surface) WHERE frames.rowid <= ? " \
    "ORDER BY 1, 2"
#define DROPPED_COLUMN 6

/* Gaps are folded along with the frames, so any beyond the first STEP_ROWS_MAX are later than the
 * frames of this step. */
static size_t read_gaps(Writer *writer, Gap gaps[STEP_ROWS_MAX]) {
    sqlite3_stmt *rows = writer_prepare(
        writer,
        "SELECT * FROM (SELECT start_ns, end_ns FROM gaps ORDER BY rowid LIMIT ?) ORDER BY 1",
        STEP_ROWS_MAX);
    size_t count = 0;

    while (writer_step(writer, rows))
        gaps[count++] = (Gap){sqlite3_column_int64(rows, 0), sqlite3_column_int64(rows, 1)};
    return count;
}

static void add_to(Totals *totals, const char *kind, int64_t surface, const char *scope,
                   const Present *frame, bool is_counted, int64_t measure) {
    Total *total = totals_get(totals, kind, surface, scope, frame->time_ns);

    if (!total)
        return;
    total->count += is_counted;
    total->last_ns = MAX(total->last_ns, frame->time_ns);
    if (measure >= 0) {
        total->measured++;
        total->total_ns += (double)measure;
        total->most_ns = MAX(total->most_ns, (double)measure);
    }
}

/* Returns -1 if the frame lacks the figure. */
static int64_t figure_of(const Present *frame, sqlite3_stmt *row, FrameFigure figure) {
    int column = DROPPED_COLUMN + 1 + (int)figure;

    if (frame_figure_infos[figure].derive)
        return frame_figure_infos[figure].derive(frame);
    return sqlite3_column_type(row, column) == SQLITE_NULL ? -1 : sqlite3_column_int64(row, column);
}

/* The frame time is left out, because the totals of the kind "frames" have it. */
static void add_figures(Totals *totals, int64_t surface, const Present *frame, sqlite3_stmt *row) {
    FOREACH_FRAME_FIGURE (figure) {
        int64_t value = figure == FRAME_FIGURE_FRAME_TIME ? -1 : figure_of(frame, row, figure);

        if (value >= 0)
            add_to(totals, MINUTES_FIGURE, surface, frame_figure_infos[figure].key, frame, true,
                   value);
    }
}

static void add_frame(Totals *totals, int64_t surface, const Present *frame, sqlite3_stmt *row) {
    Judge *judge = totals->compactor->judge;
    int64_t time_ns = frame_time_ns(frame);
    const Pause *pause =
        judge && time_ns >= 0 ? judge_find_pause(judge, surface, frame->time_ns) : NULL;

    add_to(totals, MINUTES_FRAMES, surface, "", frame, true, pause ? -1 : time_ns);
    if (frame->is_dropped || figure_of(frame, row, FRAME_FIGURE_DISPLAYED) >= 0)
        add_to(totals, frame->is_dropped ? MINUTES_DROPPED : MINUTES_SHOWN, surface, "", frame,
               true, pause ? -1 : time_ns);
    if (pause)
        add_to(totals, pause_kind(pause->fate), surface, "", frame,
               pause->first_ns == frame->time_ns, time_ns);
    else if (time_ns >= 0)
        add_figures(totals, surface, frame, row);
    if (!pause && time_ns >= FREEZE_NS)
        add_to(totals, MINUTES_FREEZES, surface, "", frame, true, time_ns);
}

void frames_add_up(const Compactor *compactor, int64_t last_row) {
    _cleanup_(totals_finish) Totals totals = {compactor};
    Writer *writer = compactor->writer;
    Gap gaps[STEP_ROWS_MAX];
    const GapCursor all_gaps = {gaps, read_gaps(writer, gaps),
                                totals_read_last(compactor, MINUTES_GAPS, 0, "")};
    int64_t surface = -1, before_ns = -1;
    GapCursor cursor = all_gaps;
    static char sql[1024]; /* The writer knows a prepared statement by the address of its text. */

    FORMAT(sql, OLD_FRAMES, frame_values_columns((char[FRAME_COLUMNS_SIZE]){}));
    sqlite3_stmt *rows = writer_prepare(writer, sql, last_row);
    while (writer_step(writer, rows)) {
        if (TAKE_AS(surface, sqlite3_column_int64(rows, 0)) != sqlite3_column_int64(rows, 0)) {
            before_ns = totals_read_last(compactor, MINUTES_FRAMES, surface, "") ?: -1;
            cursor = all_gaps;
        }

        Present frame = {sqlite3_column_int64(rows, 1),
                         sqlite3_column_int64(rows, 2),
                         .cpu_us = sqlite3_column_int64(rows, 3),
                         .runnable_us = sqlite3_column_int64(rows, 4),
                         .has_exact_times = sqlite3_column_int(rows, 5),
                         .is_dropped = sqlite3_column_int(rows, DROPPED_COLUMN)};

        /* A gap may be written long after the judge saw the frames in it, so it is looked for anew.
         */
        frame_link(&frame, &before_ns);
        frame.fate = frame_is_timed(&frame, &cursor) ? FRAME_COUNTS : FRAME_UNTIMED;
        add_frame(&totals, surface, &frame, rows);
    }
}
