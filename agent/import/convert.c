/* SPDX-License-Identifier: MIT */
#include "agent/import/convert.h"

#include <inttypes.h>
#include <math.h>

#include "agent/import/heading.h"
#include "daemon/common/capture/writer.h"
#include "daemon/common/clock.h"
#include "daemon/common/hash.h"

/* An imported capture's clock starts here. Any time would do but 0, which readers take for none. */
#define START_NS NS_PER_S
#define FRAMES_PER_PROGRESS 65536

/* A time that outlasts its frame and the next by this much cannot be true. A spreadsheet that has
 * taken a cell for a date leaves such a number. */
#define EXCESS_MAX_NS (10 * NS_PER_S)

#define FOREACH_CHAIN(chain, log, process)                                         \
    FOREACH_ARRAY (chain, process, (log)->chains + (log)->chain_count - (process)) \
        if (chains_share_process(chain, process))

typedef struct Converter {
    Writer writer;
    const FrameLog *log;
    const LoggedChain *process;
    int64_t origin_ns; /* START_NS on the log's clock */
    size_t impossible_values;
} Converter;

static void make_id(CaptureInfo *info, const FrameLog *log, const LoggedChain *process) {
    const char *const texts[] = {process->program, log->machine.linux_release, log->machine.gpus,
                                 log->driver};
    uint64_t hash = hash_add(HASH_START, &process->pid, sizeof(process->pid));

    FOREACH_ARRAY (text, texts, COUNT_OF(texts))
        hash = hash_add(hash, *text, strlen(*text) + 1);
    FOREACH_CHAIN (chain, log, process)
        FOREACH_ARRAY (frame, chain->frames, chain->count)
            hash = hash_add(hash, &frame->length_ns, sizeof(frame->length_ns));
    FORMAT(info->id, "%08" PRIx32, (uint32_t)(hash ^ hash >> 32));
}

/* Finds a local date and time in @text, and returns where it begins, or NULL. */
static const char *find_time(const char *text, int64_t *unix_ns) {
    static const char *const formats[] = {
        "%Y-%m-%d_%H-%M-%S", /* MangoHud */
        "%Y-%m-%dT%H%M%S",   /* PresentMon, OCAT */
        "%Y_%m_%dT%H%M%S",   /* FrameView */
        "%Y-%m-%d %H:%M:%S", /* CapFrameX */
    };

    for (; (text = strstr(text, "20")); text++)
        FOREACH_ARRAY (format, formats, COUNT_OF(formats)) {
            struct tm time = {.tm_isdst = -1};

            if (strptime(text, *format, &time) && time.tm_year >= 100) {
                *unix_ns = mktime(&time) * NS_PER_S;
                return text;
            }
        }
    return NULL;
}

static bool find_start(const FrameLog *log, int64_t *unix_ns) {
    char text[2 * CAPTURE_WORD_SIZE];

    FORMAT(text, "%s %s", log->date, log->time);
    return find_time(text, unix_ns) || find_time(basename(log->path), unix_ns);
}

/* MangoHud names a log PROGRAM_TIME.csv. */
static void name_after_file(CaptureInfo *info, const char *file) {
    const char *time = find_time(file, &(int64_t){0}), *dot = strrchr(file, '.');
    const char *end = time && time > file + 1 ? time - 1 : dot && dot > file ? dot : NULL;
    char name[PROCESS_NAME_SIZE];

    FORMAT(name, "%.*s", end ? (int)(end - file) : -1, file);
    text_escape(info->name, sizeof(info->name), name);
}

static Span span_of(const FrameLog *log, const LoggedChain *process) {
    Span span = {INT64_MAX, INT64_MIN};

    FOREACH_CHAIN (chain, log, process)
        FOREACH_ARRAY (frame, chain->frames, chain->count)
            span = (Span){MIN(span.start_ns, (int64_t)frame->end_ns - (int64_t)frame->length_ns),
                          MAX(span.end_ns, (int64_t)frame->end_ns)};
    return span;
}

void convert_describe(CaptureInfo *info, const FrameLog *log, const LoggedChain *process) {
    Span span = span_of(log, process);

    *info = (CaptureInfo){
        .via = VIA_IMPORT, .pid = process->pid, .start_ns = START_NS, .machine = log->machine};
    make_id(info, log, process);
    if (process->program[0])
        cell_copy(info->name, sizeof(info->name), process->program);
    else
        name_after_file(info, basename(log->path));
    if (!find_start(log, &info->start_unix_ns))
        info->start_unix_ns = MAX(log->modified_ns - (span.end_ns - span.start_ns), 0);
}

/* A log names no threads, so every frame has the thread 0. */
static void write_present(Writer *writer, int64_t surface, int64_t time_ns, int64_t start_ns) {
    writer_add(writer, ROW(frames, .surface = surface, .time_ns = time_ns, .tid = optional(0),
                           .start_ns = start_ns));
}

static void write_values(Converter *converter, Row *row, const LoggedChain *chain, size_t i) {
    double next_ns = i + 1 < chain->count ? chain->frames[i + 1].length_ns : 0;
    int64_t limit_ns = (int64_t)(chain->frames[i].length_ns + next_ns) + EXCESS_MAX_NS;
    bool has_any = chain->values[i].is_dropped && chain->has_displayed;

    row->frame_values.dropped = has_any;
    FOREACH_FRAME_FIGURE (figure) {
        int64_t value = frame_figure_infos[figure].column ? chain->values[i].figures[figure] : -1;

        if (value > limit_ns) {
            converter->impossible_values++;
        } else if (value >= 0) {
            row_set_figure(row, figure, value);
            has_any = true;
        }
    }
    if (has_any)
        writer_add(&converter->writer, row);
}

/* A frame is the time between two presents, so the first frame after each hole needs two. */
static void write_chain(Converter *converter, const LoggedChain *chain, Progress *progress) {
    Writer *writer = &converter->writer;
    int64_t surface = chain - converter->process + 1, last_ns = 0;

    writer_add(writer, ROW(surfaces, .id = surface, .api = chain->api));
    if (chain->mode)
        writer_add(writer, ROW(surface_states, .surface = surface, .time_ns = START_NS,
                               .present_mode = chain->mode));

    for (size_t i = 0; i < chain->count && !writer->failure.code; i++) {
        int64_t end_ns = START_NS + (int64_t)chain->frames[i].end_ns - converter->origin_ns;
        int64_t start_ns = end_ns - (int64_t)chain->frames[i].length_ns;

        if (!chain->is_sampled && start_ns > last_ns) {
            write_present(writer, surface, start_ns, 0);
            if (last_ns)
                writer_add(writer, ROW(gaps, .start_ns = last_ns, .end_ns = start_ns,
                                       .kind = GAP_UNLOGGED));
        }
        write_present(writer, surface, end_ns, chain->is_sampled ? start_ns : 0);
        if (chain->values)
            write_values(converter, ROW(frame_values, .surface = surface, .time_ns = end_ns), chain,
                         i);
        last_ns = end_ns;
        if (i % FRAMES_PER_PROGRESS == 0)
            progress_within(progress, i, chain->count);
    }
}

static void write_notes(Converter *converter, const char *omission) {
    Writer *writer = &converter->writer;
    const FrameLog *log = converter->log;
    const LoggedChain *sampled = NULL;
    char text[REASON_MESSAGE_SIZE] = "";
    size_t holes = 0;
    uint32_t hole_line = 0;

    WRITER_NOTE(writer, REASON_IMPORTED, "%s's %.200s%s",
                log->is_mangohud ? "MangoHud" : "PresentMon", basename(log->path),
                find_start(log, &(int64_t){0}) ? "" : ", dated by the file's last change");

    FOREACH_CHAIN (chain, log, converter->process) {
        holes += chain->holes;
        hole_line = hole_line ?: chain->first_hole_line;
        sampled = sampled ?: chain->is_sampled ? chain : NULL;
    }
    if (sampled)
        WRITER_NOTE(writer, REASON_IMPORT_SAMPLED, "it has one frame in every %.0f ms",
                    (sampled->frames[sampled->count - 1].end_ns - sampled->frames->end_ns) /
                        (double)(sampled->count - 1) / NS_PER_MS);

    if (log->cut_line)
        text_list_add(text, sizeof(text), "line %u is cut off", log->cut_line);
    if (log->untimed)
        text_list_add(text, sizeof(text), "%zu row%s no frame time", log->untimed,
                      log->untimed == 1 ? " has" : "s have");
    if (log->early)
        text_list_add(text, sizeof(text), "%zu row%s a frame that began long before the log",
                      log->early, log->early == 1 ? " has" : "s have");
    if (converter->impossible_values)
        text_list_add(text, sizeof(text), "%zu time%s impossibly long or no number",
                      converter->impossible_values,
                      converter->impossible_values == 1 ? " is" : "s are");
    if (holes)
        text_list_add(text, sizeof(text), "frames are missing above line %u%s", hole_line,
                      holes > 1 ? " and elsewhere" : "");
    if (omission)
        text_list_add(text, sizeof(text), "%s", omission);
    if (text[0])
        WRITER_NOTE(writer, REASON_IMPORT_INCOMPLETE, "%s", text);
}

int convert_write(const char *path, const CaptureInfo *info, const FrameLog *log,
                  const LoggedChain *process, const char *omission, Progress *progress,
                  Reason *why) {
    Span span = span_of(log, process);
    Converter converter = {.log = log, .process = process, .origin_ns = span.start_ns};
    Writer *writer = &converter.writer;

    writer_open_draft(writer, path, info);
    FOREACH_CHAIN (chain, log, process)
        write_chain(&converter, chain, progress);
    write_notes(&converter, omission);
    if (log->driver[0])
        writer_add(writer, ROW(builds, .role = BUILD_DRIVER, .version = log->driver));
    writer_add(writer, ROW(evidence_end, .dropped = 0));
    writer_set_number(writer, "exact_cpu_times", 1);
    writer_set_number(writer, "end_ns", START_NS + span.end_ns - span.start_ns);
    writer_set_text(writer, "end_code", reason_info(REASON_IMPORTED)->name);

    int r = writer_commit(writer);
    if (r < 0)
        *why = writer->failure;
    writer_close(writer);
    return r;
}
