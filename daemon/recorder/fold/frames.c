/* SPDX-License-Identifier: MIT */
/* Frame times, as a reader takes them: none across a gap, and a pause apart from the rest. */
#include "daemon/common/clock.h"
#include "daemon/recorder/fold/totals.h"

#define UNTIMED (-1)

typedef struct Frame {
    int64_t surface, time_ns, duration_ns;
    bool of_domain;
} Frame;

/* Passes through the gaps, in the order of their starts, along with one surface's frames. */
typedef struct GapCursor {
    Writer *writer;
    sqlite3_stmt *next;
    bool has_next;
    int64_t end_ns; /* the latest of those that it has passed */
} GapCursor;

static bool overlaps_gap(GapCursor *gaps, int64_t start_ns, int64_t end_ns) {
    for (; gaps->has_next && sqlite3_column_int64(gaps->next, 0) < end_ns;
         gaps->has_next = writer_step(gaps->writer, gaps->next))
        gaps->end_ns = MAX(gaps->end_ns, sqlite3_column_int64(gaps->next, 1));
    return gaps->end_ns > start_ns;
}

static size_t read_frames(const Folder *folder, int64_t last_row, Frame frames[STEP_ROWS_MAX]) {
    Writer *writer = folder->writer;
    sqlite3_stmt *rows = writer_prepare(
        writer, "SELECT surface, time_ns, start_ns FROM frames WHERE rowid <= ? ORDER BY 1, 2");
    GapCursor gaps = {writer, writer_prepare(writer, "SELECT * FROM (SELECT start_ns, end_ns FROM "
                                                     "gaps ORDER BY rowid LIMIT ?) ORDER BY 1")};
    int64_t folded_gap_ns = totals_read_last(folder, MINUTES_GAPS, 0, ""), before_ns = 0;
    size_t count = 0;

    if (!rows || !gaps.next)
        return 0;
    sqlite3_bind_int64(rows, 1, last_row);

    /* Gaps are folded with the frames, so any more are later than these. */
    sqlite3_bind_int64(gaps.next, 1, STEP_ROWS_MAX);
    for (; count < STEP_ROWS_MAX && writer_step(writer, rows); count++) {
        int64_t surface = sqlite3_column_int64(rows, 0), time_ns = sqlite3_column_int64(rows, 1),
                own_start_ns = sqlite3_column_int64(rows, 2);

        if (!count || frames[count - 1].surface != surface) {
            before_ns = totals_read_last(folder, MINUTES_FRAMES, surface, "");
            sqlite3_reset(gaps.next);
            gaps.has_next = writer_step(writer, gaps.next);
            gaps.end_ns = folded_gap_ns;
        }

        int64_t start_ns = MIN(own_start_ns ?: before_ns, time_ns);
        bool is_timed = start_ns && !overlaps_gap(&gaps, start_ns, time_ns);
        frames[count] =
            (Frame){surface, time_ns, is_timed ? time_ns - start_ns : UNTIMED, own_start_ns};
        before_ns = MAX(before_ns, time_ns);
    }
    sqlite3_reset(rows);
    sqlite3_reset(gaps.next);
    return count;
}

/* Only the kind that frame times alone give away: one frame, far longer than those around it. */
static bool is_pause(const Frame *frames, size_t count, size_t index) {
    const Frame *frame = &frames[index];
    size_t timed = 0, shorter = 0;

    if (frame->of_domain || frame->duration_ns < PAUSE_MS * NS_PER_MS)
        return false;
    for (size_t i = index - MIN(index, NEIGHBOURS_EACH_SIDE);
         i < MIN(index + 1 + NEIGHBOURS_EACH_SIDE, count); i++)
        if (i != index && frames[i].surface == frame->surface && frames[i].duration_ns != UNTIMED) {
            timed++;
            shorter += frames[i].duration_ns * PAUSE_FACTOR <= frame->duration_ns;
        }
    return timed && shorter * 100 >= timed * USUAL_PERCENT;
}

void frames_add_up(const Folder *folder, int64_t last_row) {
    _cleanup_(totals_finish) Totals totals = {folder};
    Frame frames[STEP_ROWS_MAX];
    size_t count = read_frames(folder, last_row, frames);

    FOREACH_ARRAY (frame, frames, count) {
        Total *total = totals_get(&totals, MINUTES_FRAMES, frame->surface, "", frame->time_ns);

        if (!total)
            return;
        total->count++;
        total->last_ns = MAX(total->last_ns, frame->time_ns);
        if (is_pause(frames, count, frame - frames)) {
            if (!(total = totals_get(&totals, MINUTES_PAUSES, frame->surface, "", frame->time_ns)))
                return;
            total->count++;
        }
        if (frame->duration_ns != UNTIMED) {
            total->measured++;
            total->total_ns += (double)frame->duration_ns;
            total->most_ns = MAX(total->most_ns, (double)frame->duration_ns);
        }
    }
}
