/* SPDX-License-Identifier: MIT */
/* Reads a capture's surfaces with their frames and the frames' figures, and then applies the rule
 * for frames, so that every later step finds each frame's fate in its Present. */
#include <inttypes.h>
#include <math.h>

#include "agent/capture/reader.h"
#include "daemon/common/capture/frame-rule.h"

#define FRAMES_PER_PROGRESS 65536

#define ALL_FRAMES                                                                        \
    "SELECT surface, time_ns, start_ns, "                                                 \
    "ifnull(tid, (SELECT value FROM info WHERE key = 'frame_tid')), cpu_us, runnable_us " \
    "FROM frames"
#define RECENT_FRAMES ALL_FRAMES " ORDER BY rowid DESC LIMIT 20000"
#define BEFORE_PART                                                \
    "FROM main.frames WHERE time_ns < (SELECT from_ns FROM part) " \
    "AND surface IN (SELECT id FROM surfaces)"

static void on_surface(Reader *reader) {
    Capture *capture = reader->capture;
    Series *series = READER_APPEND(reader, capture->series, capture->series_count);

    if (series) {
        series->id = reader_number(reader, 0);
        READER_TEXT(series->api, reader, 1);
        series->domain = reader_raw_text(reader, 2)[0] ? reader_copy_text(reader, 2) : NULL;
    }
}

/* Returns the series whose id is in the row's first column. */
static Series *series_of_row(Reader *reader) {
    const Capture *capture = reader->capture;
    Series *series =
        SORTED_FIND_EXACTLY(capture->series, capture->series_count, reader_number(reader, 0));

    if (!series)
        reader->problem = "it refers to a surface that it does not list";
    return series;
}

static void on_surface_state(Reader *reader) {
    Series *series = series_of_row(reader);

    if (series) {
        series->width = reader_number(reader, 1);
        series->height = reader_number(reader, 2);
        READER_TEXT(series->mode, reader, 3);
        COPY_STRING(series->requested_mode, series->mode);
    }
}

static void on_frame(Reader *reader) {
    Series *series = series_of_row(reader);
    int64_t time_ns = reader_number(reader, 1);

    if (series)
        READER_ADD(reader, series->presents, series->count, time_ns,
                   MIN(reader_number(reader, 2), time_ns), reader_number(reader, 3),
                   reader_number(reader, 4), reader_number(reader, 5),
                   .has_exact_times = reader->capture->head.has_exact_cpu_times &&
                                      sqlite3_column_type(reader->row, 4) != SQLITE_NULL);
    if (++reader->frame_count % FRAMES_PER_PROGRESS == 0)
        progress_within(reader->progress, reader->frame_count, reader->capture->head.frames);
}

static void on_skipped(Reader *reader) {
    Series *series = series_of_row(reader);

    if (series)
        series->skipped += reader_number(reader, 1);
}

static bool may_begin_in_startup(const Series *series) {
    return series->skipped && series->skipped <= STARTUP_FRAMES_MAX && !series->domain;
}

static void on_earlier_frame(Reader *reader) {
    Series *series = series_of_row(reader);

    if (series && may_begin_in_startup(series))
        READER_ADD(reader, series->earlier, series->earlier_count, reader_number(reader, 1));
}

static void read_before_part(Reader *reader) {
    bool needs_times = false;

    reader_query(reader, "SELECT surface, count(*) " BEFORE_PART " GROUP BY 1", on_skipped);
    FOREACH_ARRAY (series, reader->capture->series, reader->capture->series_count)
        needs_times |= may_begin_in_startup(series);
    if (needs_times)
        reader_query(reader, "SELECT surface, time_ns " BEFORE_PART, on_earlier_frame);
}

static void on_gap(Reader *reader) {
    Capture *capture = reader->capture;
    Gap *gap = READER_APPEND(reader, capture->gaps, capture->gap_count);

    if (gap) {
        *gap = (Gap){reader_number(reader, 0), reader_number(reader, 1), reader_number(reader, 2)};
        READER_TEXT(gap->kind, reader, 3);
    }
}

/* Returns the series' array for @figure, which is made for its first value; or NULL. */
static double *get_values(Reader *reader, Series *series, FrameFigure figure) {
    double **values = &series->values[figure];

    if (!*values && (*values = reader_check_memory(reader, malloc(series->count * sizeof(double)))))
        FOREACH_ARRAY (value, *values, series->count)
            *value = NAN;
    return *values;
}

/* A row may outlast its frame, if it arrived after the frame was folded. */
static void on_values(Reader *reader) {
    const Capture *capture = reader->capture;
    Series *series =
        SORTED_FIND_EXACTLY(capture->series, capture->series_count, reader_number(reader, 0));
    Present *present =
        series ? SORTED_FIND_EXACTLY(series->presents, series->count, reader_number(reader, 1))
               : NULL;
    double *values;

    if (!present)
        return;
    present->is_dropped = reader_number(reader, 2);
    series->has_dropped |= present->is_dropped;
    FOREACH_FRAME_FIGURE (figure) {
        int place = 3 + (int)figure;

        if (sqlite3_column_type(reader->row, place) != SQLITE_NULL &&
            (values = get_values(reader, series, figure)))
            values[present - series->presents] =
                (double)reader_number(reader, place) / FRAME_FIGURE_SCALE;
    }
    series->hides_keys = capture->head.without_names && series->values[FRAME_FIGURE_LATENCY];
}

static void read_values(Reader *reader, int64_t from_ns) {
    char sql[1024];

    FORMAT(sql, "SELECT surface, time_ns, %s FROM frame_values WHERE time_ns >= %" PRId64,
           frame_values_columns((char[FRAME_COLUMNS_SIZE]){}), from_ns);
    reader_query(reader, sql, on_values);
}

void frames_read(Reader *reader, bool only_recent) {
    Capture *capture = reader->capture;
    int64_t first_ns = INT64_MAX;

    reader_query(reader, "SELECT id, api, domain FROM surfaces ORDER BY id", on_surface);
    reader_query(reader,
                 "SELECT surface, width, height, present_mode FROM surface_states ORDER BY time_ns",
                 on_surface_state);
    reader_query(reader, only_recent ? RECENT_FRAMES : ALL_FRAMES, on_frame);
    reader_query(reader,
                 "SELECT subject, total(count) FROM main.minutes WHERE kind = '" MINUTES_FRAMES
                 "' AND subject IN (SELECT id FROM surfaces) GROUP BY 1",
                 on_skipped);
    if (capture->head.part.end_ns)
        read_before_part(reader);
    reader_query(reader, "SELECT start_ns, end_ns, lost, kind FROM gaps ORDER BY start_ns", on_gap);

    /* The presents of two threads can be stored slightly out of order. */
    FOREACH_ARRAY (series, capture->series, capture->series_count) {
        SORTED_SORT(series->presents, series->count);
        first_ns = series->count ? MIN(first_ns, series->presents->time_ns) : first_ns;
    }
    read_values(reader, first_ns);
}

/* A part shares the start-up of the whole capture, so the frames before the part are put back in
 * front to find it. Once frames have been folded, the start-up is over. */
static void find_startup(FrameRule *rule, const Series *series, GapCursor gaps) {
    Present frames[3 * STARTUP_FRAMES_MAX];
    size_t count = 0;

    if (series->skipped != series->earlier_count)
        return;
    FOREACH_ARRAY (present, series->earlier, series->earlier_count)
        frames[count++] = *present;
    FOREACH_ARRAY (present, series->presents,
                   MIN(series->count, COUNT_OF(frames) - series->earlier_count))
        frames[count++] = *present;
    for (size_t i = 0; i <= series->earlier_count && i < count; i++)
        frames[i].start_ns = i ? frames[i - 1].time_ns : -1;
    frame_rule_find_startup(rule, frames, count, gaps, true);
}

static void judge_series(const Capture *capture, Series *series) {
    const CaptureHead *head = &capture->head;
    GapCursor gaps = {capture->gaps, capture->gap_count, capture->folded_gaps.last_ns};
    int64_t last_ns = series->folded.last_ns ?: -1;
    FrameRule rule = {};

    if (!series->domain)
        FOREACH_ARRAY (present, series->presents, series->count)
            frame_link(present, &last_ns);

    /* Frames that a program annotates, or that a user chose to log, are all meant to count. */
    if (series->domain || head->info.via == VIA_IMPORT) {
        FOREACH_ARRAY (present, series->presents, series->count)
            present->fate = frame_is_timed(present, &gaps) ? FRAME_COUNTS : FRAME_UNTIMED;
        return;
    }

    if (!startup_was_missed(&head->info, head->started_late))
        find_startup(&rule, series, gaps);
    for (size_t i = 0; i < series->count; i++)
        frame_rule_apply(&rule, &series->presents[i], series->count - i, &gaps,
                         &capture->sightings);
}

void capture_judge_frames(Capture *capture) {
    FOREACH_ARRAY (series, capture->series, capture->series_count)
        judge_series(capture, series);
}

static bool hides(const Series *series, FrameFigure figure) {
    return series->hides_keys && frame_figure_infos[figure].reveals_keys;
}

double series_figure_unhidden(const Series *series, FrameFigure figure, size_t index) {
    const FrameFigureInfo *info = &frame_figure_infos[figure];

    if (series->values[figure])
        return series->values[figure][index];

    int64_t value = info->derive ? info->derive(&series->presents[index]) : -1;
    return value < 0 ? NAN : (double)value / FRAME_FIGURE_SCALE;
}

double series_figure(const Series *series, FrameFigure figure, size_t index) {
    return hides(series, figure) ? NAN : series_figure_unhidden(series, figure, index);
}

bool series_has_figure(const Series *series, FrameFigure figure) {
    if (series->values[figure] || !frame_figure_infos[figure].derive)
        return series->values[figure] && !hides(series, figure);
    for (size_t i = 0; i < series->count; i++)
        if (!isnan(series_figure(series, figure, i)))
            return true;
    return false;
}
