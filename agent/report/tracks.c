/* SPDX-License-Identifier: MIT */
#include "agent/report/tracks.h"

#include <inttypes.h>
#include <string.h>

#include "agent/report/machine.h"
#include "agent/report/screens.h"
#include "daemon/common/sorted.h"

/* Readings that lie further apart than this have a hole between them. */
#define READING_INTERVAL_MAX_NS (3 * NS_PER_S / 2)

/* The process's CPU time grows in steps of 10 ms, so a shorter time gives no usable share. */
#define CPU_INTERVAL_MIN_NS (NS_PER_S / 5)

#define SOURCES_MAX 3

#define TOO_SHORT "it takes a second of recording."
#define NO_GPU "the program used no GPU whose driver reports it."

typedef enum SourceKind {
    SOURCE_NONE,
    SOURCE_CPU,
    SOURCE_RSS,
    SOURCE_GPU,
    SOURCE_READING,
} SourceKind;

/* A source gives a line for each of its subjects. Lines without a name are called after those. */
typedef struct Source {
    SourceKind kind;
    int id; /* a GpuFigure or a ReadingKind */
    const char *name;
} Source;

#define GPU(figure, name) \
    { SOURCE_GPU, FIGURE_##figure, name }
#define SERIES(kind, name) \
    { SOURCE_READING, READING_##kind, name }

typedef struct TrackInfo {
    const char *name, *scale, *unit;
    double least_top;    /* so that a small value does not fill the scale */
    const char *absence; /* or NULL for the reason why its first source is missing */
    Source sources[SOURCES_MAX];
    int decimals;
    int (*check)(const Capture *capture, Reason *why); /* says why it is absent, or is NULL */
} TrackInfo;

/* clang-format off */
static const TrackInfo track_infos[TRACKS] = {
    {"CPU use", "% of one CPU", "%", 100, TOO_SHORT,
     {{SOURCE_CPU, 0, "This program"}, SERIES(OTHERS_CPU, "Everything else")}},
    {"GPU load", "%", "%", 100, NO_GPU,
     {GPU(LOAD, "This program"), GPU(DEVICE_LOAD, "Whole GPU")}},
    {"Memory", "MiB", " MiB", 1, TOO_SHORT, {{SOURCE_RSS, 0, "This program"}}},
    {"Temperature", "°C", " °C", 100, NULL,
     {SERIES(CPU_TEMPERATURE, "CPU"), GPU(TEMPERATURE, "GPU")}},
    {"GPU memory", "MiB", " MiB", 1, NO_GPU,
     {GPU(VIDEO_MEMORY, "Video memory"), GPU(SYSTEM_MEMORY, "System memory"),
      GPU(DEVICE_MEMORY, "Video memory of all programs")}},
    {"Clocks", "MHz", " MHz", 1, NULL,
     {SERIES(CPU_CLOCK, "CPU"), GPU(CLOCK, "GPU"), GPU(MEMORY_CLOCK, "Video memory")}},
    {"Power", "W", " W", 1, NULL,
     {SERIES(CPU_POWER, "CPU"), GPU(POWER, "GPU")}, .decimals = 1},
    {"Pressure", "% of the time that some task waited", "%", 10, NULL,
     {SERIES(CPU_PRESSURE, "CPU"), SERIES(MEMORY_PRESSURE, "Memory"), SERIES(IO_PRESSURE, "I/O")},
     .decimals = 1},
    {"Busiest threads", "% of one CPU", "%", 100, NULL, {SERIES(THREAD_RUNNING, NULL)}},
    {"Threads waiting for a CPU", "% of the time", "%", 10, NULL,
     {SERIES(THREAD_RUNNABLE, NULL)}, .decimals = 1},
    {"Other programs", "% of one CPU", "%", 100, "none of the user's own was seen to be busy.",
     {SERIES(RIVAL_CPU, NULL)}},
    {"Screen updates", "per second", "/s", 1, NULL,
     {SERIES(SCREEN_UPDATES, "Screen")}, .check = screens_check_updates},
};
/* clang-format on */

/* A track is built by offering it lines, of which it keeps as many as there are pens. */
typedef struct Builder {
    Track *track;
    size_t offered;
} Builder;

/* @name and @subject may each be NULL or empty. */
static void add_line(Builder *builder, const char *name, const char *subject,
                     const ReadingPoint *points, size_t count) {
    Track *track = builder->track;

    if (!count || builder->offered++ >= LINE_PENS)
        return;

    TrackLine *line = &track->lines[track->line_count];
    *line = (TrackLine){.pen = &pens[track->line_count++], .points = points, .count = count};
    if (name && subject && subject[0])
        FORMAT(line->name, "%s, %s", name, subject);
    else
        COPY_STRING(line->name, name ?: subject && subject[0] ? subject : "[unnamed]");
    FOREACH_ARRAY (point, points, count)
        track->top = fmax(track->top, point->value);
}

static bool has_namesake(const Readings *readings, const ReadingSeries *series) {
    FOREACH_READING_SERIES (other, readings, series->kind)
        if (other != series && strcmp(other->subject, series->subject) == 0)
            return true;
    return false;
}

static void add_readings(Builder *builder, const Source *source, const Readings *readings) {
    size_t count = 0;

    FOREACH_READING_SERIES (series, readings, (ReadingKind)source->id)
        count++;
    FOREACH_READING_SERIES (series, readings, (ReadingKind)source->id) {
        bool needs_tid =
            series->tid && builder->offered < LINE_PENS && has_namesake(readings, series);
        char subject[sizeof(series->subject) + 24];

        FORMAT(subject, needs_tid ? "%s (%" PRId64 ")" : "%s", series->subject, series->tid);
        add_line(builder, source->name, count > 1 || !source->name ? subject : NULL, series->points,
                 series->count);
    }
}

static void add_gpus(Builder *builder, const Source *source, const GpuUse *gpus) {
    FOREACH_ARRAY (gpu, gpus->list, gpus->count)
        add_line(builder, source->name, gpus->count > 1 ? gpu->name : NULL,
                 gpu->readings[source->id].points, gpu->readings[source->id].count);
}

/* The first sample of the usage only says where the second one's second began. */
static int convert_usage(Tracks *tracks, const Capture *capture) {
    for (size_t i = 1; i < capture->usage_count; i++) {
        const UsageSample *sample = &capture->usage[i], *before = sample - 1;
        int64_t cpu_ns = sample->cpu_ns - before->cpu_ns,
                length_ns = sample->time_ns - before->time_ns;
        ReadingPoint *point;

        if (length_ns >= CPU_INTERVAL_MIN_NS && cpu_ns >= 0) {
            if (!(point = ARRAY_APPEND(tracks->cpu.points, tracks->cpu.count)))
                return -ENOMEM;
            *point = (ReadingPoint){sample->time_ns, 100 * (double)cpu_ns / (double)length_ns};
        }
        if (sample->rss_bytes) {
            if (!(point = ARRAY_APPEND(tracks->rss.points, tracks->rss.count)))
                return -ENOMEM;
            *point = (ReadingPoint){sample->time_ns, (double)sample->rss_bytes / (1 << 20)};
        }
    }
    return 0;
}

/* Rounds up to 1, 1.5, 2 and so on to 9.5, times a power of ten. */
static double round_scale(double most) {
    double step = pow(10, floor(log10(most))) / 2;

    return step * ceil(most / step);
}

static void explain_absence(Track *track, const TrackInfo *info, const Capture *capture) {
    bool has_gpu = info->sources[1].kind == SOURCE_GPU;
    char words[REASON_MESSAGE_SIZE];
    Reason why;

    if (info->check && info->check(capture, &why) < 0)
        COPY_STRING(track->absence, reason_details(&why));
    else if (info->absence)
        COPY_STRING(track->absence, info->absence);
    else
        FORMAT(track->absence, has_gpu ? "no GPU reports it, and for the CPU %s." : "%s.",
               words_for_missing_reading(words, capture, info->sources->id));
}

static void build_track(Track *track, const TrackInfo *info, const Tracks *tracks,
                        const Capture *capture) {
    Builder builder = {track};

    *track = (Track){
        .name = info->name, .unit = info->unit, .decimals = info->decimals, .top = info->least_top};
    FOREACH_ARRAY (source, info->sources, SOURCES_MAX) {
        const ReadingPoints *usage = source->kind == SOURCE_CPU ? &tracks->cpu : &tracks->rss;

        if (source->kind == SOURCE_READING)
            add_readings(&builder, source, &capture->readings);
        else if (source->kind == SOURCE_GPU)
            add_gpus(&builder, source, &capture->gpus);
        else if (source->kind != SOURCE_NONE)
            add_line(&builder, source->name, NULL, usage->points, usage->count);
    }

    FORMAT(track->title, builder.offered > LINE_PENS ? "%s (%s; %d of %zu)" : "%s (%s)", info->name,
           info->scale, LINE_PENS, builder.offered);
    track->top = round_scale(track->top);
    if (!track->line_count)
        explain_absence(track, info, capture);
}

int tracks_build(Tracks *tracks, const Capture *capture) {
    *tracks =
        (Tracks){.absence = capture->head.info.via == VIA_IMPORT
                                ? "only frames are imported from a log."
                                : "they are read once a second, and this time has no reading."};
    if (convert_usage(tracks, capture) < 0)
        return -ENOMEM;
    for (size_t i = 0; i < TRACKS; i++) {
        build_track(&tracks->items[i], &track_infos[i], tracks, capture);
        if (tracks->items[i].line_count)
            tracks->absence = NULL;
    }
    return 0;
}

void tracks_clear(Tracks *tracks) {
    free(tracks->cpu.points);
    free(tracks->rss.points);
    *tracks = (Tracks){};
}

/* A reading covers the time since the one before it, or a second if there is a hole. */
static int64_t start_of(const TrackLine *line, size_t index) {
    int64_t end_ns = line->points[index].time_ns;

    return index && end_ns - line->points[index - 1].time_ns <= READING_INTERVAL_MAX_NS
               ? line->points[index - 1].time_ns
               : end_ns - NS_PER_S;
}

TrackStep track_line_step(const TrackLine *line, size_t *index, int64_t length_ns) {
    TrackStep step = {{start_of(line, *index)}, INFINITY, 0, -INFINITY};
    size_t first = *index;

    do {
        const ReadingPoint *point = &line->points[(*index)++];

        step.span.end_ns = point->time_ns;
        step.least = fmin(step.least, point->value);
        step.most = fmax(step.most, point->value);
        step.mean += point->value;
    } while (*index < line->count &&
             line->points[*index].time_ns - step.span.start_ns <= length_ns);
    step.mean /= (double)(*index - first);
    return step;
}

double track_line_value_at(const TrackLine *line, int64_t time_ns) {
    size_t index = SORTED_FIND(line->points, line->count, time_ns);

    return index < line->count && start_of(line, index) <= time_ns ? line->points[index].value
                                                                   : NAN;
}
