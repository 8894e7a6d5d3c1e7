/* SPDX-License-Identifier: MIT */
#include "agent/export/trace-events.h"

#include <inttypes.h>

#include "daemon/common/clock.h"

/* Tracks that are not threads get ids from here on, which no Linux thread has. */
#define FIRST_OWN_TID 10000000

/* Times are clamped at 0, because Perfetto drops earlier events. */
static int64_t since_origin(const TraceWriter *writer, int64_t time_ns) {
    return MAX(time_ns - writer->origin_ns, 0);
}

/* Numbers are added as raw text, because cJSON is slow to print its own. */
static void add_integer(cJSON *event, const char *key, uint64_t number) {
    char text[32];

    FORMAT(text, "%" PRIu64, number);
    cJSON_AddRawToObject(event, key, text);
}

static void add_microseconds(cJSON *event, const char *key, int64_t time_ns) {
    char text[32];

    FORMAT(text, "%" PRId64 ".%03" PRId64, time_ns / NS_PER_US, time_ns % NS_PER_US);
    cJSON_AddRawToObject(event, key, text);
}

static cJSON *event_new(const Track *track, const char *phase, const char *category,
                        const char *name, int64_t time_ns) {
    cJSON *event = cJSON_CreateObject();

    cJSON_AddStringToObject(event, "ph", phase);
    cJSON_AddStringToObject(event, "cat", category);
    cJSON_AddStringToObject(event, "name", name);
    add_integer(event, "pid", track->writer->pid);
    add_integer(event, "tid", track->tid);
    add_microseconds(event, "ts", since_origin(track->writer, time_ns));
    return event;
}

static void event_write(TraceWriter *writer, cJSON *event, cJSON *arguments) {
    if (!cJSON_AddItemToObject(event, "args", arguments))
        cJSON_Delete(arguments);

    _cleanup_(freep) char *text = cJSON_PrintUnformatted(event);
    cJSON_Delete(event);
    if (text)
        fprintf(writer->out, "%s\n%s", writer->events++ ? "," : "", text);
    writer->out_of_memory |= !text;
}

static void write_name(const Track *track, const char *kind, const char *name) {
    cJSON *arguments = cJSON_CreateObject();

    cJSON_AddStringToObject(arguments, "name", name);
    event_write(track->writer, event_new(track, "M", "__metadata", kind, 0), arguments);
}

/* An imported log may have no pid. It gets 1, because to Perfetto 0 is the idle task of Linux. */
void trace_writer_begin(TraceWriter *writer, const CaptureInfo *info, FILE *out) {
    *writer = (TraceWriter){out, info->start_ns, info->pid ?: 1};
    fputs("{\"traceEvents\":[", out);
    write_name(&(Track){writer, writer->pid}, "process_name", info->name);
}

int trace_writer_end(TraceWriter *writer, Reason *why) {
    fputs("\n]}\n", writer->out);
    return writer->out_of_memory ? reason_out_of_memory(why) : 0;
}

void track_of_thread(Track *track, TraceWriter *writer, uint32_t tid, const char *name) {
    *track = (Track){writer, tid, .depth_max = TRACK_DEPTH_MAX};
    if (name[0])
        write_name(track, "thread_name", name);
}

void track_of_its_own(Track *track, TraceWriter *writer, const char *name) {
    track_of_thread(track, writer, FIRST_OWN_TID + writer->tracks++, name);
    track->depth_max = 1;
}

static bool track_take(Track *track, Span span) {
    while (track->depth && track->ends_ns[track->depth - 1] <= span.start_ns)
        track->depth--;
    if (track->depth == track->depth_max ||
        (track->depth && track->ends_ns[track->depth - 1] < span.end_ns))
        return false;
    track->ends_ns[track->depth++] = span.end_ns;
    return true;
}

void track_add_slice(Track *track, const char *category, const char *name, Span span,
                     cJSON *arguments) {
    TraceWriter *writer = track->writer;
    int64_t length_ns = since_origin(writer, span.end_ns) - since_origin(writer, span.start_ns);
    char id[32];

    if (length_ns <= 0 || track_take(track, span)) {
        cJSON *event = event_new(track, "X", category, name, span.start_ns);

        add_microseconds(event, "dur", MAX(length_ns, 0));
        event_write(writer, event, arguments);
        return;
    }

    cJSON *begin = event_new(track, "b", category, name, span.start_ns);
    cJSON *end = event_new(track, "e", category, name, span.end_ns);
    FORMAT(id, "0x%" PRIx64, writer->events);
    cJSON_AddStringToObject(cJSON_AddObjectToObject(begin, "id2"), "local", id);
    cJSON_AddStringToObject(cJSON_AddObjectToObject(end, "id2"), "local", id);
    event_write(writer, begin, arguments);
    event_write(writer, end, NULL);
}

void track_add_instant(Track *track, const char *category, const char *name, int64_t time_ns,
                       cJSON *arguments) {
    cJSON *event = event_new(track, "i", category, name, time_ns);

    cJSON_AddStringToObject(event, "s", "t");
    event_write(track->writer, event, arguments);
}

void trace_writer_add_counter(TraceWriter *writer, const char *name, int64_t time_ns,
                              double value) {
    cJSON *arguments = cJSON_CreateObject();

    cJSON_AddNumberToObject(arguments, "value", value);
    event_write(writer, event_new(&(Track){writer, writer->pid}, "C", "counter", name, time_ns),
                arguments);
}
