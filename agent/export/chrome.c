/* SPDX-License-Identifier: MIT */
/* The `chrome` format puts everything in a capture that has a time on the tracks of a trace. */
#include <math.h>

#include "agent/capture/reader.h"
#include "agent/export/trace-events.h"
#include "agent/export/writers.h"
#include "agent/report/causes.h"
#include "agent/report/facts.h"
#include "agent/report/json.h"

#define TEXT_SIZE 1024

/* Every query of slices begins with these columns. Any further ones become the slice's
 * arguments. */
enum {
    KEY,
    TITLE,
    START,
    END,
    CATEGORY,
    NAME,
    FIRST_ARGUMENT
};
#define IN_ORDER " ORDER BY 1, 3, 4 DESC, 5 DESC"

#define NAME_OF(column) "(SELECT names.name FROM names WHERE id = annotation." column ")"
#define TASK "start_ns, end_ns, 'task', ifnull(" NAME_OF("name") ", 'Task'), " NAME_OF("domain")

/* Rows with the same key go on one track. If a row has no title, its key is a thread's id. */
static const char *const slice_queries[] = {
    "SELECT 0, 'Marks', time_ns, NULL, 'mark', text FROM moments" IN_ORDER,
    "SELECT 0, 'Gaps', start_ns, end_ns, 'gap', 'Gap: ' || kind, lost AS lost_events FROM gaps" IN_ORDER,

    "SELECT tid, NULL, " TASK " AS domain, NULL AS call, NULL AS arguments, NULL AS result "
    "FROM tasks AS annotation WHERE depth NOT NULL UNION ALL "
    "SELECT tid, NULL, start_ns, end_ns, 'call', name, NULL, calls.id, arguments, result "
    "FROM calls JOIN api_functions ON api_functions.id = function" IN_ORDER,

    "SELECT 0, 'Overlapped tasks', " TASK " AS domain, tid FROM tasks AS annotation "
    "WHERE depth IS NULL" IN_ORDER,

    /* The commands of one call are timed together. Untimed ones are placed at the time of their
     * call. */
    "SELECT ifnull(queue, 0), 'Queue' || ifnull(' ' || queue, '') || ifnull(': ' || device, ''), "
    "ifnull(timings.start_ns, calls.start_ns), timings.end_ns, "
    "iif(count(kernel), 'kernel', 'transfer'), "
    "ifnull(group_concat(DISTINCT name), 'Transfer' || ifnull(' ' || direction, '')), "
    "call, ifnull(timing, 'none') AS timing, "
    "nullif(total(count) FILTER (WHERE kernel), 0) AS launches, "
    "max(bytes) FILTER (WHERE kernel IS NULL) AS bytes, "
    "iif(count(*) = 1, global_size, NULL) AS global_size, "
    "iif(count(*) = 1, local_size, NULL) AS local_size, "
    "iif(count(*) = 1, groups, NULL) AS groups "
    "FROM commands JOIN calls ON calls.id = call LEFT JOIN timings USING (call) "
    "LEFT JOIN kernels ON kernels.id = kernel LEFT JOIN queues ON queues.id = queue "
    "GROUP BY call" IN_ORDER,
};

#define COUNTER_QUERY                                                                      \
    "SELECT time_ns, value, ifnull(" NAME_OF("domain") " || ': ', '') || ifnull(" NAME_OF( \
        "name") ", 'Counter') FROM gauges AS annotation"

typedef struct Sink {
    const Capture *capture;
    TraceWriter *writer;
    Track track;
    int64_t key;
} Sink;

static cJSON *arguments_of_row(Reader *reader) {
    cJSON *arguments = cJSON_CreateObject();
    char text[TEXT_SIZE];

    for (int i = FIRST_ARGUMENT; i < sqlite3_column_count(reader->row); i++) {
        const char *key = sqlite3_column_name(reader->row, i);

        if (sqlite3_column_type(reader->row, i) == SQLITE_TEXT) {
            READER_TEXT(text, reader, i);
            cJSON_AddStringToObject(arguments, key, text);
        } else if (sqlite3_column_type(reader->row, i) != SQLITE_NULL) {
            cJSON_AddNumberToObject(arguments, key, sqlite3_column_double(reader->row, i));
        }
    }
    return arguments;
}

static void on_slice(Reader *reader) {
    Sink *sink = reader->data;
    Span span = {reader_number(reader, START), reader_number(reader, END)};
    const char *category = reader_raw_text(reader, CATEGORY);
    int64_t key = reader_number(reader, KEY);
    char text[TEXT_SIZE];

    if (!sink->track.writer || key != sink->key) {
        sink->key = key;
        READER_TEXT(text, reader, TITLE);
        if (text[0])
            track_of_its_own(&sink->track, sink->writer, text);
        else
            track_of_thread(&sink->track, sink->writer, key,
                            evidence_thread_name(&sink->capture->evidence, key));
    }

    READER_TEXT(text, reader, NAME);
    if (span.end_ns)
        track_add_slice(&sink->track, category, text, span, arguments_of_row(reader));
    else
        track_add_instant(&sink->track, category, text, span.start_ns, arguments_of_row(reader));
}

static void on_counter(Reader *reader) {
    double value = sqlite3_column_double(reader->row, 1);
    char name[TEXT_SIZE];

    READER_TEXT(name, reader, 2);
    if (isfinite(value))
        trace_writer_add_counter(reader->data, name, reader_number(reader, 0), value);
}

static cJSON *arguments_of_frame(size_t number) {
    cJSON *arguments = cJSON_CreateObject();

    cJSON_AddNumberToObject(arguments, "frame", (double)number);
    return arguments;
}

/* A present that ends no timed frame becomes an instant event. */
static void write_frames(TraceWriter *writer, const Series *series) {

    char title[SERIES_WORDS_SIZE];
    Track track;

    words_for_series(title, series);
    track_of_its_own(&track, writer, title);
    for (size_t i = 0; i < series->count; i++) {
        const Present *present = &series->presents[i];
        cJSON *arguments = arguments_of_frame(series->skipped + i);

        if (present->fate == FRAME_UNTIMED)
            track_add_instant(&track, "present", "Present", present->time_ns, arguments);
        else
            track_add_slice(&track, "frame", series->domain ?: "Frame", frame_span(present),
                            arguments);
    }
}

static void write_hitch(Track *track, const Capture *capture, const Hitch *hitch) {
    FunctionId function = hitch->blame.function;
    cJSON *arguments = arguments_of_frame(hitch_number(hitch));
    bool stutters = hitch_is_stutter(hitch);
    char words[SENTENCE_SIZE], name[SENTENCE_SIZE];

    cJSON_AddNumberToObject(arguments, "surface", (double)hitch->series->id);
    cJSON_AddStringToObject(arguments, "cause", cause_names[hitch_culprit(hitch)->cause]);
    if (function)
        cJSON_AddStringToObject(arguments, "function", capture->evidence.functions[function].name);
    if (stutters)
        json_add_figure(arguments, "lost_ms", hitch->lost_ms);
    words_for_hitch(words, capture, hitch);
    cJSON_AddStringToObject(arguments, "message", words);

    (stutters ? words_for_cause : words_for_pause)(words, capture, hitch);
    FORMAT(name, "%s: %s", stutters ? "Stutter" : "Pause", words);
    track_add_slice(track, stutters ? "stutter" : "pause", name, hitch->span, arguments);
}

static int write_series(TraceWriter *writer, const Capture *capture) {
    _cleanup_(summary_clear) Summary summary = {};
    Track track;

    if (summary_compute(&summary, capture) < 0)
        return -ENOMEM;
    FOREACH_ARRAY (surface, summary.surfaces, summary.surface_count)
        write_frames(writer, surface->series);

    if (summary.groups.hitch_count)
        track_of_its_own(&track, writer, "Stutters and pauses");
    FOREACH_ARRAY (hitch, summary.groups.hitches, summary.groups.hitch_count)
        write_hitch(&track, capture, *hitch);
    return 0;
}

int export_chrome(const Capture *capture, bool json, FILE *out, Reason *why) {
    TraceWriter writer;

    trace_writer_begin(&writer, &capture->head.info, out);
    if (write_series(&writer, capture) < 0)
        return reason_out_of_memory(why);
    FOREACH_ARRAY (query, slice_queries, COUNT_OF(slice_queries))
        if (capture_query_part(&capture->head, *query, on_slice, &(Sink){capture, &writer}, why) <
            0)
            return -ECANCELED;
    return capture_query_part(&capture->head, COUNTER_QUERY, on_counter, &writer, why)
               ?: trace_writer_end(&writer, why);
}
