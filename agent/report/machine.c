/* SPDX-License-Identifier: MIT */
#include "agent/report/machine.h"

#include <inttypes.h>
#include <math.h>

#include "daemon/common/json.h"

/* The words name only this many of each, and the JSON has them all. */
#define THREADS_SHOWN 5
#define RIVALS_SHOWN 3

#define LINE_SIZE (REASON_MESSAGE_SIZE + 64)

/* These kinds have no subject. Each has its key in JSON, and the code of the note that says why it
 * is missing. */
static const struct {
    const char *key;
    ReadingKind kind;
    ReasonCode code;
} plain_kinds[] = {
    {"program_cpu_percent", READING_PROGRAM_CPU},
    {"others_cpu_percent", READING_OTHERS_CPU},
    {"cpu_pressure_percent", READING_CPU_PRESSURE, REASON_NO_PRESSURE},
    {"memory_pressure_percent", READING_MEMORY_PRESSURE, REASON_NO_PRESSURE},
    {"io_pressure_percent", READING_IO_PRESSURE, REASON_NO_PRESSURE},
    {"cpu_clock_mhz", READING_CPU_CLOCK, REASON_NO_CPU_CLOCK},
    {"cpu_temperature_c", READING_CPU_TEMPERATURE, REASON_NO_CPU_TEMPERATURE},
    {"cpu_power_w", READING_CPU_POWER, REASON_NO_CPU_POWER},
};

/* Every round has the program's own CPU use. */
static int64_t count_seconds(const Readings *readings) {
    const ReadingSeries *series = readings_find(readings, READING_PROGRAM_CPU);

    return series ? series->seconds : 0;
}

static const Reason *find_note(const Capture *capture, ReadingKind kind) {
    if (kind == READING_THREAD_RUNNING || kind == READING_THREAD_RUNNABLE)
        return capture_figure_note(capture, REASON_NO_THREAD_TIMES);
    FOREACH_ARRAY (plain, plain_kinds, COUNT_OF(plain_kinds))
        if (plain->kind == kind && plain->code)
            return capture_figure_note(capture, plain->code);
    return NULL;
}

static const Reason *explain(Reason *why, const Capture *capture, ReadingKind kind) {
    reason_write(why, REASON_NO_READINGS, 0, "%s",
                 count_seconds(&capture->readings) ? "Linux gave no value"
                 : capture_predates_figures(capture)
                     ? PREDATES_FIGURES
                     : "it takes two seconds of drawing, recorded live");
    return find_note(capture, kind) ?: why;
}

const char *words_for_missing_reading(char out[REASON_MESSAGE_SIZE], const Capture *capture,
                                      ReadingKind kind) {
    Reason why;
    const char *details = reason_details(explain(&why, capture, kind));

    snprintf(out, REASON_MESSAGE_SIZE, "%.*s", (int)strlen(details) - text_ends_with(details, "."),
             details);
    return out;
}

/* A Teller passes on lines, or only counts them if it has no handler. */
typedef struct Teller {
    const Capture *capture;
    FactHandler *handler;
    void *data;
    size_t count;
} Teller;

static void tell(Teller *teller, const char *label, const char *text) {
    teller->count++;
    if (teller->handler)
        teller->handler(teller->data, label, text);
}

static void tell_missing(Teller *teller, const char *label, ReadingKind kind) {
    char why[REASON_MESSAGE_SIZE], text[LINE_SIZE];

    FORMAT(text, "not known (%s)", words_for_missing_reading(why, teller->capture, kind));
    tell(teller, label, text);
}

/* A thread or a rival has values only for the seconds in which it was among the busiest. */
static void add_seconds(char text[LINE_SIZE], const Readings *readings,
                        const ReadingSeries *series) {
    if (series->seconds < count_seconds(readings))
        text_list_add(text, LINE_SIZE, "during %" PRId64 " s", series->seconds);
}

static void tell_threads(Teller *teller) {
    const Readings *readings = &teller->capture->readings;
    char label[LINE_SIZE], text[LINE_SIZE];
    size_t count = 0;

    FOREACH_READING_SERIES (running, readings, READING_THREAD_RUNNING) {
        const ReadingSeries *runnable =
            readings_find_beside(readings, READING_THREAD_RUNNABLE, running);

        if (count++ == THREADS_SHOWN)
            break;
        FORMAT(label, "Thread %s (%" PRId64 ")", running->subject, running->tid);
        FORMAT(text, "%.0f%% running", reading_average(running));
        if (runnable)
            text_list_add(text, sizeof(text), "%.0f%% waiting for a CPU",
                          reading_average(runnable));
        add_seconds(text, readings, running);
        tell(teller, label, text);
    }
    if (find_note(teller->capture, READING_THREAD_RUNNING))
        tell_missing(teller, count ? "Other threads" : "Threads", READING_THREAD_RUNNING);
    else if (!count)
        tell(teller, "Threads", "none was busy");
}

static void tell_others(Teller *teller) {
    const Readings *readings = &teller->capture->readings;
    const ReadingSeries *others = readings_find(readings, READING_OTHERS_CPU);
    char label[LINE_SIZE], text[LINE_SIZE];
    size_t count = 0;

    if (!others) {
        tell_missing(teller, "Everything else", READING_OTHERS_CPU);
        return;
    }
    FORMAT(text, "%.0f%% of one core on average, %.0f%% at most", reading_average(others),
           others->most);
    tell(teller, "Everything else", text);

    FOREACH_READING_SERIES (rival, readings, READING_RIVAL_CPU) {
        if (count++ == RIVALS_SHOWN)
            break;
        FORMAT(label, "Of that, %s", rival->subject);
        FORMAT(text, "%.0f%%", reading_average(rival));
        add_seconds(text, readings, rival);
        tell(teller, label, text);
    }
}

static void tell_pressure(Teller *teller) {
    static const char *const resources[] = {"a CPU", "memory", "I/O"};
    char shares[LINE_SIZE] = "", text[LINE_SIZE];

    for (size_t i = 0; i < COUNT_OF(resources); i++) {
        const ReadingSeries *series =
            readings_find(&teller->capture->readings, READING_CPU_PRESSURE + i);

        if (series)
            text_list_add(shares, sizeof(shares), "for %s %.0f%%%s", resources[i],
                          reading_average(series), shares[0] ? "" : " of the time");
    }
    FORMAT(text, "some task waited %s", shares);
    if (shares[0])
        tell(teller, "Pressure", text);
    else
        tell_missing(teller, "Pressure", READING_CPU_PRESSURE);
}

static void tell_sensor(Teller *teller, ReadingKind kind) {
    const Readings *readings = &teller->capture->readings;
    const ReadingSeries *series = readings_find(readings, kind);
    const ReadingInfo *info = reading_info(kind);
    char text[LINE_SIZE];

    if (!series) {
        tell_missing(teller, info->title, kind);
        return;
    }
    FORMAT(text, "%.0f %s on average, from %.0f to %.0f", reading_average(series), info->unit,
           series->least, series->most);
    if (kind == READING_CPU_CLOCK)
        FOREACH_READING_SERIES (governor, readings, READING_CPU_GOVERNOR) {
            text_list_add(text, sizeof(text), "governor %s", governor->subject);
            add_seconds(text, readings, governor);
        }
    tell(teller, info->title, text);
}

static size_t tell_all(Teller teller) {
    const Capture *capture = teller.capture;

    if (!capture->head.frames || !capture->head.info.pid)
        return 0;
    if (!count_seconds(&capture->readings)) {
        tell_missing(&teller, "Threads, load and sensors", READING_PROGRAM_CPU);
        return teller.count;
    }
    tell_threads(&teller);
    tell_others(&teller);
    tell_pressure(&teller);
    tell_sensor(&teller, READING_CPU_CLOCK);
    tell_sensor(&teller, READING_CPU_TEMPERATURE);
    tell_sensor(&teller, READING_CPU_POWER);
    return teller.count;
}

static void tell_list(const Summary *summary, size_t shown, FactHandler *handler, void *data) {
    tell_all((Teller){summary->capture, handler, data});
}

FactList machine_fact_list(const Summary *summary) {
    size_t count = tell_all((Teller){summary->capture});
    const char *title = summary->domain_count && summary->domain_count == summary->surface_count
                            ? "Threads and machine, while it had frames"
                            : "Threads and machine, while it drew";

    return (FactList){title, "readings", count, count, tell_list};
}

static void add_range(cJSON *object, const char *key, const ReadingSeries *series) {
    if (!series) {
        cJSON_AddNullToObject(object, key);
        return;
    }
    object = cJSON_AddObjectToObject(object, key);
    json_add_figure(object, "average", reading_average(series));
    json_add_figure(object, "least", series->least);
    json_add_figure(object, "peak", series->most);
}

static cJSON *add_subject(cJSON *array, const ReadingSeries *series) {
    cJSON *object = json_add_object(array);

    cJSON_AddStringToObject(object, "name", series->subject);
    cJSON_AddNumberToObject(object, "seconds", (double)series->seconds);
    return object;
}

static void add_subjects(cJSON *object, const Readings *readings) {
    cJSON *array = cJSON_AddArrayToObject(object, "threads");
    FOREACH_READING_SERIES (running, readings, READING_THREAD_RUNNING) {
        cJSON *thread = add_subject(array, running);

        cJSON_AddNumberToObject(thread, "tid", (double)running->tid);
        add_range(thread, "running_percent", running);
        add_range(thread, "runnable_percent",
                  readings_find_beside(readings, READING_THREAD_RUNNABLE, running));
    }

    array = cJSON_AddArrayToObject(object, "rivals");
    FOREACH_READING_SERIES (rival, readings, READING_RIVAL_CPU)
        add_range(add_subject(array, rival), "cpu_percent", rival);

    array = cJSON_AddArrayToObject(object, "cpu_governors");
    FOREACH_READING_SERIES (governor, readings, READING_CPU_GOVERNOR)
        add_subject(array, governor);
}

static void add_unknown(cJSON *unknown, const char *key, const Capture *capture, ReadingKind kind) {
    Reason why;

    json_add_reason(cJSON_AddObjectToObject(unknown, key), explain(&why, capture, kind));
}

void json_add_readings(cJSON *report, const Capture *capture) {
    const Readings *readings = &capture->readings;
    cJSON *object = cJSON_AddObjectToObject(report, "readings");
    cJSON *unknown = cJSON_CreateObject();

    cJSON_AddNumberToObject(object, "seconds", (double)count_seconds(readings));
    add_subjects(object, readings);
    if (!count_seconds(readings) || find_note(capture, READING_THREAD_RUNNING))
        add_unknown(unknown, "threads", capture, READING_THREAD_RUNNING);
    FOREACH_ARRAY (plain, plain_kinds, COUNT_OF(plain_kinds)) {
        const ReadingSeries *series = readings_find(readings, plain->kind);

        add_range(object, plain->key, series);
        if (!series)
            add_unknown(unknown, plain->key, capture, plain->kind);
    }
    cJSON_AddItemToObject(object, "unknown", unknown);
}
