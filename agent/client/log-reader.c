/* SPDX-License-Identifier: MIT */
#include "agent/client/log-reader.h"

#include <string.h>
#include <sys/stat.h>
#include <time.h>

#include "daemon/common/text.h"

typedef struct Line {
    int64_t time_ms;
    size_t order;
    char *text;
} Line;

typedef struct Lines {
    Line *items;
    size_t count;
} Lines;

static void lines_clear(Lines *lines) {
    FOREACH_ARRAY (line, lines->items, lines->count)
        free(line->text);
    free(lines->items);
}

void log_reader_init(LogReader *reader, const Places *places) {
    *reader = (LogReader){};
    for (int place = 0; place < PLACE_COUNT; place++)
        if (place == 0 || strcmp(places->logs[place], places->logs[0]) != 0)
            reader->sources[place].path = places->logs[place];
}

void log_reader_close(LogReader *reader) {
    FOREACH_ARRAY (source, reader->sources, PLACE_COUNT)
        fclosep(&source->file);
}

static bool parse_time(const char *text, int64_t *time_ms) {
    struct tm time = {};
    char *rest = strptime(text, "%Y-%m-%dT%H:%M:%S.", &time);
    long milliseconds = rest ? strtol(rest, &rest, 10) % 1000 : 0;

    if (!rest || !strptime(rest, "%z", &time))
        return false;

    long offset = time.tm_gmtoff;
    *time_ms = (timegm(&time) - offset) * 1000 + milliseconds;
    return true;
}

/* A line that is still being written is left for the next call. */
static int read_lines(FILE *file, Lines *lines) {
    for (;;) {
        _cleanup_(freep) char *text = NULL;
        ssize_t length = getline(&text, &(size_t){0}, file);
        int64_t time_ms;

        if (length <= 0 || text[length - 1] != '\n')
            return ferror(file) || fseek(file, -MAX(length, 0), SEEK_CUR) < 0 ? -errno : 0;
        if (!parse_time(text, &time_ms))
            continue;

        Line *line = ARRAY_APPEND(lines->items, lines->count);
        if (!line)
            return -ENOMEM;
        *line = (Line){time_ms, lines->count, TAKE(text)};
    }
}

static bool was_rotated(const LogSource *source) {
    struct stat held, named;

    return fstat(fileno(source->file), &held) == 0 && stat(source->path, &named) == 0 &&
           held.st_ino != named.st_ino;
}

static int read_source(LogSource *source, Lines *lines) {
    char path[PATH_MAX];
    int r;

    if (!TAKE_AS(source->begun, true)) {
        FORMAT(path, "%s" LOG_ROTATED_SUFFIX, source->path);
        source->file = fopen(path, "re");
    }

    if (source->file && was_rotated(source)) {
        _cleanup_(fclosep) FILE *old = TAKE(source->file);

        if ((r = read_lines(old, lines)) < 0)
            return r;
    }
    if (!source->file && !(source->file = fopen(source->path, "re")))
        return errno == ENOENT || errno == ENOTDIR ? 0 : -errno;
    return read_lines(source->file, lines);
}

static int compare_lines(const void *left, const void *right) {
    const Line *a = left, *b = right;

    return COMPARE(a->time_ms, b->time_ms) ?: COMPARE(a->order, b->order);
}

int log_reader_read(LogReader *reader, LogLineHandler *handler, void *data, Reason *why) {
    _cleanup_(lines_clear) Lines lines = {};
    int result = 0;

    FOREACH_ARRAY (source, reader->sources, PLACE_COUNT) {
        int r = source->path ? read_source(source, &lines) : 0;

        if (r < 0)
            result = reason_set_errno(why, REASON_LOG_UNREADABLE, r, "%s", source->path);
    }
    if (lines.count)
        qsort(lines.items, lines.count, sizeof(Line), compare_lines);

    FOREACH_ARRAY (line, lines.items, lines.count) {
        char *fields[LOG_FIELD_COUNT], escaped[LOG_FIELD_COUNT][LOG_LINE_SIZE];

        if (!log_line_split(line->text, fields))
            continue;
        for (LogField field = 0; field < LOG_FIELD_COUNT; field++) {
            text_escape(escaped[field], LOG_LINE_SIZE, fields[field]);
            fields[field] = escaped[field];
        }
        handler(data, fields);
    }
    return result;
}
