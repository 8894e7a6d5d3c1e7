/* SPDX-License-Identifier: MIT */
#include "agent/capture/trace.h"

#include <regex.h>
#include <string.h>

#include "agent/capture/reader.h"
#include "daemon/common/text.h"

#define PART_SIZE 1024

#define QUERY                                                                                      \
    "SELECT calls.id, queue, calls.start_ns, calls.end_ns, tid, failed, name, arguments, result, " \
    "kernels, direction, launches, bytes + 1, timing, max(timings.end_ns - timings.start_ns, 0) "  \
    "FROM calls JOIN api_functions ON api_functions.id = function "                                \
    "LEFT JOIN (SELECT call, group_concat(DISTINCT name) AS kernels, direction, "                  \
    "  total(count) FILTER (WHERE kernel) AS launches, "                                           \
    "  max(bytes) FILTER (WHERE kernel IS NULL) AS bytes "                                         \
    "  FROM commands LEFT JOIN kernels ON id = kernel GROUP BY call) AS work "                     \
    "  ON work.call = calls.id "                                                                   \
    "LEFT JOIN timings ON timings.call = work.call ORDER BY calls.id"

typedef struct Search {
    const TraceFilter *filter;
    regex_t expression;
    TraceHandler *handler;
    void *data;
} Search;

static void describe_work(char out[2 * PART_SIZE], const TraceLine *line) {
    char bytes[UNIT_TEXT_SIZE], time[UNIT_TEXT_SIZE];
    const size_t size = 2 * PART_SIZE;

    out[0] = '\0';
    if (line->launches > 1)
        text_list_add(out, size, "%lld launches of %s", (long long)line->launches, line->kernels);
    else if (line->kernels[0])
        text_list_add(out, size, "%s", line->kernels);
    if (line->direction[0])
        text_list_add(out, size, "%s %s",
                      line->bytes < 0 ? "an unknown size"
                                      : units_of_bytes(bytes, (double)line->bytes),
                      line->direction);
    if (line->timing != TIMING_NONE)
        text_list_add(out, size, line->timing == TIMING_DEVICE ? "%s on the device" : "at most %s",
                      units_of_time(time, (double)line->device_ns));
}

static void on_row(Reader *reader) {
    const Search *search = reader->data;
    const TraceFilter *filter = search->filter;
    char parts[5][PART_SIZE], work[2 * PART_SIZE], text[6 * PART_SIZE];
    TraceLine line = {reader_number(reader, 0),
                      reader_number(reader, 1),
                      {reader_number(reader, 2), reader_number(reader, 3)},
                      reader_number(reader, 4),
                      reader_number(reader, 5),
                      parts[0],
                      parts[1],
                      parts[2],
                      parts[3],
                      parts[4],
                      reader_number(reader, 11),
                      reader_number(reader, 12) - 1,
                      name_find(timing_names, TIMINGS, reader_raw_text(reader, 13), TIMING_NONE),
                      reader_number(reader, 14),
                      text};

    if ((filter->kernels || filter->transfers || filter->failures) &&
        !(filter->kernels && line.launches) &&
        !(filter->transfers && reader_raw_text(reader, 10)[0]) &&
        !(filter->failures && line.failed))
        return;

    for (int i = 0; i < 5; i++)
        READER_TEXT(parts[i], reader, 6 + i);
    describe_work(work, &line);

    /* The handle that a function returned is stored after its arguments, behind an arrow. */
    const char *arrow = strrchr(line.arguments, '>');
    bool gives = arrow && arrow >= line.arguments + 2 && arrow[-1] == '-' && !strchr(arrow, '"');
    int length = (int)(gives ? arrow - 2 - line.arguments : (ptrdiff_t)strlen(line.arguments));
    FORMAT(text, "%s(%.*s)%s%s%s%s%s", line.function, length, line.arguments,
           line.arguments + length, line.result[0] ? " = " : "", line.result, work[0] ? ": " : "",
           work);
    if (!filter->pattern || regexec(&search->expression, text, 0, NULL, 0) == 0)
        reader->is_done = !search->handler(search->data, &line);
}

int trace_read(const char *path, const TraceFilter *filter, TraceHandler *handler, void *data,
               Reason *why) {
    Search search = {filter, .handler = handler, data};
    int r = regcomp(&search.expression, filter->pattern ?: "",
                    REG_EXTENDED | REG_NOSUB | (filter->ignores_case ? REG_ICASE : 0));
    char problem[128];

    if (r != 0) {
        regerror(r, &search.expression, problem, sizeof(problem));
        return reason_set(why, REASON_BAD_PATTERN, "\"%s\" (%s)", filter->pattern, problem);
    }
    r = capture_query(path, QUERY, on_row, &search, why);
    regfree(&search.expression);
    return r;
}
