/* SPDX-License-Identifier: MIT */
#include "agent/import/convert.h"

#include <inttypes.h>
#include <math.h>

#include "agent/import/heading.h"
#include "daemon/common/capture/file.h"
#include "daemon/common/clock.h"
#include "daemon/common/hash.h"

/* Any moment would do but 0, which to readers is none. */
#define START_NS NS_PER_S
#define FRAMES_PER_PROGRESS 65536

#define FOREACH_CHAIN(chain, log, process)                                         \
    FOREACH_ARRAY (chain, process, (log)->chains + (log)->chain_count - (process)) \
        if (chains_share_process(chain, process))

typedef struct Converter {
    CaptureFile file;
    const FrameLog *log;
    const LoggedChain *process;
    int64_t origin_ns; /* START_NS on the log's clock */
    sqlite3_stmt *add_frame, *add_gap;
    bool has_failed;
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

/* Gives where in @text a local time stands, or NULL. */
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

/* The format is sqlite3_mprintf()'s. */
static void execute(Converter *converter, const char *format, ...) {
    va_list arguments;

    va_start(arguments, format);
    char *sql = sqlite3_vmprintf(format, arguments);
    va_end(arguments);
    converter->has_failed = converter->has_failed || !sql ||
                            sqlite3_exec(converter->file.db, sql, NULL, NULL, NULL) != SQLITE_OK;
    sqlite3_free(sql);
}

static void insert(Converter *converter, sqlite3_stmt *statement, int64_t first, int64_t second,
                   int64_t third) {
    const int64_t values[] = {first, second, third};

    for (int i = 0; i < (int)COUNT_OF(values) && i < sqlite3_bind_parameter_count(statement); i++)
        sqlite3_bind_int64(statement, i + 1, values[i]);
    converter->has_failed = converter->has_failed || sqlite3_step(statement) != SQLITE_DONE;
    sqlite3_reset(statement);
}

/* A frame is the time between two presents, so the first of each stretch takes one more. */
static void write_chain(Converter *converter, const LoggedChain *chain, Progress *progress) {
    int surface = (int)(chain - converter->process) + 1;
    int64_t last_ns = 0;

    execute(converter, "INSERT INTO surfaces (id, api) VALUES (%d, %Q)", surface, chain->api);
    if (chain->mode)
        execute(converter,
                "INSERT INTO surface_states (surface, time_ns, present_mode) VALUES (%d, %lld, %Q)",
                surface, (long long)START_NS, chain->mode);

    for (size_t i = 0; i < chain->count && !converter->has_failed; i++) {
        int64_t end_ns = START_NS + (int64_t)chain->frames[i].end_ns - converter->origin_ns;
        int64_t start_ns = end_ns - (int64_t)chain->frames[i].length_ns;

        if (!chain->is_sampled && start_ns > last_ns) {
            insert(converter, converter->add_frame, surface, start_ns, 0);
            if (last_ns)
                insert(converter, converter->add_gap, last_ns, start_ns, 0);
        }
        insert(converter, converter->add_frame, surface, end_ns, chain->is_sampled ? start_ns : 0);
        last_ns = end_ns;
        if (i % FRAMES_PER_PROGRESS == 0)
            progress_within(progress, i, chain->count);
    }
}

static void write_note(Converter *converter, ReasonCode code, const char *particulars) {
    Reason note;

    reason_set(&note, code, "%s", particulars);
    if (particulars[0])
        execute(converter, "INSERT INTO notes VALUES (%Q, %Q)", reason_info(code)->name,
                note.message);
}

static void write_notes(Converter *converter, const char *omission) {
    const FrameLog *log = converter->log;
    char text[REASON_MESSAGE_SIZE], sampled[128] = "";
    size_t holes = 0;
    uint32_t hole_line = 0;

    FORMAT(text, "%s's %.200s%s", log->is_mangohud ? "MangoHud" : "PresentMon", basename(log->path),
           find_start(log, &(int64_t){0}) ? "" : ", dated by the file's last change");
    write_note(converter, REASON_IMPORTED, text);

    FOREACH_CHAIN (chain, log, converter->process) {
        holes += chain->holes;
        hole_line = hole_line ?: chain->first_hole_line;
        if (chain->is_sampled && !sampled[0])
            FORMAT(sampled, "it has one in every %.0f ms",
                   (chain->frames[chain->count - 1].end_ns - chain->frames->end_ns) /
                       (double)(chain->count - 1) / NS_PER_MS);
    }
    write_note(converter, REASON_IMPORT_SAMPLED, sampled);

    text[0] = '\0';
    if (log->cut_line)
        text_list_add(text, sizeof(text), "line %u is cut off", log->cut_line);
    if (log->untimed)
        text_list_add(text, sizeof(text), "%zu row%s no frame time", log->untimed,
                      log->untimed == 1 ? " has" : "s have");
    if (log->early)
        text_list_add(text, sizeof(text), "%zu row%s a frame that began long before the log",
                      log->early, log->early == 1 ? " has" : "s have");
    if (holes)
        text_list_add(text, sizeof(text), "frames are missing above line %u%s", hole_line,
                      holes > 1 ? " and elsewhere" : "");
    if (omission)
        text_list_add(text, sizeof(text), "%s", omission);
    write_note(converter, REASON_IMPORT_INCOMPLETE, text);
}

static void converter_clear(Converter *converter) {
    sqlite3_finalize(converter->add_frame);
    sqlite3_finalize(converter->add_gap);
    capture_file_close(&converter->file);
}

int convert_write(const char *path, const CaptureInfo *info, const FrameLog *log,
                  const LoggedChain *process, const char *omission, Progress *progress,
                  Reason *why) {
    Span span = span_of(log, process);
    _cleanup_(converter_clear)
        Converter converter = {CAPTURE_FILE_INIT, log, process, span.start_ns};

    if (capture_file_draft(&converter.file, path, info, why) < 0)
        return -ECANCELED;
    if (sqlite3_prepare_v2(converter.file.db,
                           "INSERT INTO frames (surface, time_ns, start_ns, tid) "
                           "VALUES (?, ?, nullif(?, 0), 0)",
                           -1, &converter.add_frame, NULL) != SQLITE_OK ||
        sqlite3_prepare_v2(converter.file.db,
                           "INSERT INTO gaps VALUES (?, ?, '" GAP_UNLOGGED "', NULL)", -1,
                           &converter.add_gap, NULL) != SQLITE_OK)
        return capture_file_error(&converter.file, why);

    FOREACH_CHAIN (chain, log, process)
        write_chain(&converter, chain, progress);
    write_notes(&converter, omission);
    if (log->driver[0])
        execute(&converter, "INSERT INTO builds VALUES ('', %Q, %Q, NULL)", BUILD_DRIVER,
                log->driver);
    execute(&converter,
            "REPLACE INTO info VALUES ('end_ns', %lld), ('end_code', %Q), ('evidence_dropped', 0); "
            "UPDATE info SET value = NULL WHERE value = 0 AND "
            "key IN ('pid', 'machine.cpus', 'machine.memory_mb'); COMMIT",
            (long long)(START_NS + span.end_ns - span.start_ns),
            reason_info(REASON_IMPORTED)->name);
    return converter.has_failed ? capture_file_error(&converter.file, why) : 0;
}
