/* SPDX-License-Identifier: MIT */
#include "agent/capture/capture.h"

#include <endian.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "agent/capture/labels.h"
#include "agent/capture/present-mode.h"
#include "agent/capture/reader.h"
#include "daemon/common/capture/file.h"
#include "daemon/common/capture/schema.h"
#include "daemon/common/capture/stored-summary.h"
#include "daemon/common/text.h"

#define BUSY_TIMEOUT_MS 3000
#define VALUE_BYTES_MAX (2 * DATA_PIECES_MAX * DATA_PIECE_BYTES)

/* These keys are written while a capture is recorded, or when it ends. */
#define HEAD_FIELD(key, member) INFO_FIELD(CaptureHead, key, member)
static const InfoField head_fields[] = {
    {HEAD_FIELD("end_ns", end_ns)},
    {HEAD_FIELD("end_code", end_code)},
    {HEAD_FIELD("detail_ns", detail_ns)},
    {HEAD_FIELD("stopped_ns", stopped_ns)},
    {HEAD_FIELD("closed_ns", closed_ns)},
    {HEAD_FIELD("exact_cpu_times", has_exact_cpu_times)},
    {HEAD_FIELD("window_system", window_system)},
    {HEAD_FIELD("exit_ns", exit.time_ns)},
    {HEAD_FIELD("exit_status", exit.status)},
    {HEAD_FIELD("exit_signal", exit.signal)},
    {},
};

static void take_field(Reader *reader, const char *key, const InfoField *field, void *structure) {
    while (field->key && strcmp(field->key, key) != 0)
        field++;

    void *member = (char *)structure + field->offset;
    if (field->text_size)
        reader_text(reader, 1, member, field->text_size);
    else if (field->key)
        *(int64_t *)member = reader_number(reader, 1);
}

static void take_variable(Reader *reader, const char *name) {
    Variable variable = name_find(variable_names, VARIABLE_COUNT, name, VARIABLE_COUNT);
    char value[2 * VARIABLE_VALUE_SIZE];

    READER_TEXT(value, reader, 1);
    if (variable < VARIABLE_COUNT)
        variables_set(&reader->capture->head.info.origin.variables, variable, value);
}

static void on_info(Reader *reader) {
    CaptureHead *head = &reader->capture->head;
    const char *key = reader_raw_text(reader, 0);
    unsigned index;

    take_field(reader, key, capture_info_fields, &head->info);
    take_field(reader, key, head_fields, head);
    if (strcmp(key, "pid") == 0)
        head->info.pid = (pid_t)(reader_number(reader, 1) & INT32_MAX);
    else if (strcmp(key, "started_late") == 0)
        head->started_late = reader_number(reader, 1);
    else if (sscanf(key, "launcher.%u", &index) == 1 && index < LAUNCHERS_MAX)
        READER_TEXT(head->info.origin.launchers[index], reader, 1);
    else if (strncmp(key, INFO_VARIABLE, strlen(INFO_VARIABLE)) == 0)
        take_variable(reader, key + strlen(INFO_VARIABLE));
    else if (strcmp(key, "via") == 0)
        for (Via via = VIA_AUTO; via <= VIA_RUN; via++)
            if (strcmp(reader_raw_text(reader, 1), via_name(via)) == 0)
                head->info.via = via;
}

static void on_api(Reader *reader) {
    for (Api api = 0; api < API_COUNT; api++)
        if (strcmp(reader_raw_text(reader, 0), api_name(api)) == 0)
            reader->capture->head.apis |= 1U << api;
}

static void count_work(Reader *reader) {
    CaptureHead *head = &reader->capture->head;
    int64_t rows = stored_summary_find(reader->db, reader->file_state, SUMMARY_FRAME_ROWS);

    head->frames = rows >= 0 ? rows : reader_query_number(reader, "SELECT count(*) FROM frames");
    head->frames += reader_query_number(
        reader, "SELECT total(count) FROM minutes WHERE kind = '" MINUTES_FRAMES "'");
    head->launches = reader_query_number(reader, "SELECT total(launches) FROM kernels");
}

static void on_mark(Reader *reader) {
    Capture *capture = reader->capture;
    Mark *mark = READER_APPEND(reader, capture->marks, capture->mark_count);

    if (mark) {
        mark->time_ns = reader_number(reader, 0);
        READER_TEXT(mark->text, reader, 1);
    }
}

static void on_build(Reader *reader) {
    Capture *capture = reader->capture;

    if (capture->build_count == BUILDS_MAX)
        return;

    Build *build = &capture->builds[capture->build_count++];
    build->is_dormant = strcmp(reader_raw_text(reader, 0), BUILD_DORMANT) == 0;
    build->is_driver = build->is_dormant || strcmp(reader_raw_text(reader, 0), BUILD_DRIVER) == 0;
    READER_TEXT(build->file, reader, 1);
    READER_TEXT(build->version, reader, 2);
    READER_TEXT(build->id, reader, 3);
}

static void on_usage(Reader *reader) {
    Capture *capture = reader->capture;

    READER_ADD(reader, capture->usage, capture->usage_count, reader_number(reader, 0),
               reader_number(reader, 1), reader_number(reader, 2));
}

/* A note whose code only a later version knows is skipped. */
static void on_note(Reader *reader) {
    Capture *capture = reader->capture;
    Reason note = {reason_from_name(reader_raw_text(reader, 0))};

    READER_TEXT(note.message, reader, 1);
    if (reason_explains_figure(note.code))
        capture->figure_notes[note.code - REASON_NO_CPU_TIMES] = note;
    else if (note.code && capture->note_count < CAPTURE_NOTES_MAX)
        capture->notes[capture->note_count++] = note;
}

static int pragma(sqlite3 *db, const char *sql, int64_t *value) {
    _cleanup_(sqlite3_finalizep) sqlite3_stmt *statement = NULL;
    int r = sqlite3_prepare_v2(db, sql, -1, &statement, NULL);

    if (r == SQLITE_OK && (r = sqlite3_step(statement)) == SQLITE_ROW) {
        *value = sqlite3_column_int(statement, 0);
        return SQLITE_OK;
    }
    return r;
}

/* These are the ways to open a file, as parameters of SQLite's URIs. To read a file that was left
 * with a write-ahead log, SQLite would create files beside it. The last two ways avoid that. */
#define OPEN_TO_READ "mode=ro"
#define OPEN_TO_WRITE "mode=rw"
#define OPEN_WITH_PRIVATE_INDEX "mode=ro&vfs=unix-none"
#define OPEN_WITHOUT_LOG "mode=ro&immutable=1"

/* Chooses how to open a capture whose recorder did not consolidate it. */
static const char *choose_recovery(const char *path, const struct stat *st) {
    char directory[PATH_MAX];

    FORMAT(directory, "%.*s.", (int)(basename(path) - path), path);
    if (st->st_uid == geteuid() && access(path, W_OK) == 0 && access(directory, W_OK) == 0)
        return OPEN_TO_WRITE;
    if (capture_file_has_companion(path, "-shm"))
        return OPEN_TO_READ;
    return capture_file_has_companion(path, "-wal") ? OPEN_WITH_PRIVATE_INDEX : OPEN_WITHOUT_LOG;
}

/* This must run before SQLite opens the file, because closing any descriptor of a file drops
 * SQLite's locks on it. */
static int examine_file(Reader *reader, const char *path, bool *recording, const char **way,
                        Reason *why) {
    _cleanup_(closep) int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    struct stat st;

    if (fd < 0 || fstat(fd, &st) < 0)
        return reason_set_errno(
            why, errno == ENOENT ? REASON_NO_SUCH_CAPTURE : REASON_CAPTURE_UNREADABLE, errno, "%s",
            path);
    if (!S_ISREG(st.st_mode))
        return reason_set(why, REASON_NOT_A_CAPTURE, "%s is %s", path,
                          S_ISDIR(st.st_mode) ? "a directory" : "not a regular file");
    if (st.st_size == 0)
        return reason_set(why, REASON_NOT_A_CAPTURE, "%s is empty", path);

    *recording = flock(fd, LOCK_SH | LOCK_NB) < 0 && errno == EWOULDBLOCK;
    reader->file_state = stored_summary_file_state(fd, 0);

    FileHeader header = capture_file_read_header(fd);
    if (*recording || strncmp(header.magic, "SQLite format 3", sizeof(header.magic)) != 0)
        return 0;
    if (header.write_version == 2)
        *way = choose_recovery(path, &st);

    /* SQLite would not notice that the last page is cut short: it pads that page with zeros. */
    if (header.write_version == 1 &&
        st.st_size < (off_t)be16toh(header.page_size) * be32toh(header.page_count))
        return reason_set(why, REASON_CAPTURE_UNREADABLE, "%s (its end is cut off)", path);
    return 0;
}

/* A capture may come from anyone, so none of the views, triggers and functions in it may run. */
static int open_warily(sqlite3 **db, const char *path, const char *way) {
    sqlite3_str *text = sqlite3_str_new(NULL);

    /* The "./" keeps a file called ":memory:" from being taken for no file at all. */
    sqlite3_str_appendall(text, path[0] == '/' ? "file://" : "file:./");
    for (; *path; path++)
        sqlite3_str_appendf(text, *path == '/' ? "%c" : "%%%02x", (unsigned char)*path);
    sqlite3_str_appendf(text, "?%s", way);

    _cleanup_(sqlite3_freep) char *uri = sqlite3_str_finish(text);
    int r = uri ? sqlite3_open_v2(
                      uri, db, SQLITE_OPEN_NOMUTEX | SQLITE_OPEN_URI | SQLITE_OPEN_READWRITE, NULL)
                : SQLITE_NOMEM;
    if (r != SQLITE_OK)
        return r;
    capture_file_distrust(*db);
    sqlite3_limit(*db, SQLITE_LIMIT_LENGTH, VALUE_BYTES_MAX);
    if (strcmp(way, OPEN_WITH_PRIVATE_INDEX) == 0) {
        sqlite3_db_config(*db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
        sqlite3_exec(*db, "PRAGMA locking_mode = EXCLUSIVE", NULL, NULL, NULL);
    }
    return sqlite3_busy_timeout(*db, BUSY_TIMEOUT_MS);
}

static int open_database(Reader *reader, const char *path, bool *recording, Reason *why) {
    int64_t application = 0;
    const char *way = OPEN_TO_READ;

    if (examine_file(reader, path, recording, &way, why) < 0)
        return -ECANCELED;

    int r = open_warily(&reader->db, path, way);
    r = r ?: pragma(reader->db, "PRAGMA application_id", &application);
    r = r ?: pragma(reader->db, "PRAGMA user_version", &reader->format);
    if (r == SQLITE_NOTADB || (r == SQLITE_OK && application != CAPTURE_APPLICATION_ID))
        return reason_set(why, REASON_NOT_A_CAPTURE, "%s", path);
    if (r != SQLITE_OK)
        return reason_set(why, REASON_CAPTURE_UNREADABLE, "%s (%s)", path, sqlite3_errstr(r));
    if (reader->format > CAPTURE_FORMAT_VERSION)
        return reason_set(why, REASON_CAPTURE_TOO_NEW,
                          "%s has format %" PRId64
                          ", and this version of gfxmon reads formats up to %d",
                          path, reader->format, CAPTURE_FORMAT_VERSION);

    if (strcmp(way, OPEN_TO_WRITE) == 0)
        capture_file_consolidate(reader->db);
    return 0;
}

typedef enum Extent {
    EXTENT_HEAD,
    EXTENT_RECENT,
    EXTENT_WHOLE,
} Extent;

static void read_rest(Reader *reader) {
    reader_query(reader, "SELECT time_ns, cpu_ns, rss_bytes FROM usage ORDER BY time_ns", on_usage);
    reader_query(reader, "SELECT time_ns, text FROM moments ORDER BY time_ns", on_mark);
    reader_query(reader,
                 "SELECT role, file, version, build_id FROM builds ORDER BY role DESC, file",
                 on_build);
    reader_query(reader, "SELECT code, message FROM notes", on_note);
    evidence_read(reader);
    runtimes_read(reader);
    translators_read(reader);
    annotations_read(reader);
    computed_read(reader);
    gpu_use_read(reader);
    readings_read(reader);
    minutes_read(reader);
}

static int read_file(Capture *capture, const char *path, Extent extent, const Part *part,
                     Progress *progress, Reason *why) {
    _cleanup_(reader_clear) Reader reader = {.capture = capture, .progress = progress};

    *capture = (Capture){};
    COPY_STRING(capture->head.path, path);
    if (open_database(&reader, path, &capture->head.recording, why) < 0)
        return -ECANCELED;
    labels_read(&capture->head);
    capture->head.without_names = part && part->without_names;
    if (capture->head.without_names)
        reader_hide_names(&reader, path);

    /* A transaction gives all queries the same view of a capture that is still being recorded. */
    sqlite3_exec(reader.db, "BEGIN", NULL, NULL, NULL);
    reader_query(&reader, "SELECT key, value FROM info", on_info);
    if (!capture->head.info.title[0])
        COPY_STRING(capture->head.info.title, capture->head.info.name);
    capture->knows_variables = reader.format > 1 && capture->head.info.via != VIA_IMPORT;
    reader_query(
        &reader,
        "SELECT api FROM surfaces UNION SELECT api FROM runtimes UNION SELECT api FROM api_functions",
        on_api);

    /* A listing is spared the upgrade, because it needs nothing that differs between formats. */
    if (extent != EXTENT_HEAD)
        upgrade_tables(&reader);
    if (part_find(&reader, part, why) < 0)
        return -ECANCELED;
    part_cut(&reader, capture->head.part);

    if (extent != EXTENT_RECENT)
        count_work(&reader);
    if (extent != EXTENT_HEAD)
        frames_read(&reader, extent == EXTENT_RECENT);
    if (extent == EXTENT_WHOLE)
        read_rest(&reader);
    if (capture->head.without_names)
        reader_hide_other_programs(&reader);
    if (reader.problem)
        return reason_set(why, REASON_CAPTURE_UNREADABLE, "%s (%s)", path, reader.problem);

    if (extent == EXTENT_WHOLE)
        present_modes_resolve(capture);
    capture_judge_frames(capture);
    return 0;
}

int capture_read_head(CaptureHead *head, const char *path, Reason *why) {
    Capture capture;
    int r = read_file(&capture, path, EXTENT_HEAD, NULL, NULL, why);

    *head = capture.head;
    return r;
}

int capture_read(Capture *capture, const char *path, Reason *why) {
    return capture_read_part(capture, path, NULL, NULL, why);
}

int capture_read_part(Capture *capture, const char *path, const Part *part, Progress *progress,
                      Reason *why) {
    return read_file(capture, path, EXTENT_WHOLE, part, progress, why);
}

int capture_read_recent(Capture *capture, const char *path, Reason *why) {
    return read_file(capture, path, EXTENT_RECENT, NULL, NULL, why);
}

static int query(const char *path, Span part, bool without_names, const char *sql,
                 RowHandler *handler, void *data, Reason *why) {
    _cleanup_(reader_clear) Reader reader = {.data = data};

    if (open_database(&reader, path, &(bool){0}, why) < 0)
        return -ECANCELED;
    if (without_names)
        reader_hide_names(&reader, path);
    upgrade_tables(&reader);
    part_cut(&reader, part);
    reader_query(&reader, sql, handler);
    return reader.problem
               ? reason_set(why, REASON_CAPTURE_UNREADABLE, "%s (%s)", path, reader.problem)
               : 0;
}

int capture_query(const char *path, const char *sql, RowHandler *handler, void *data, Reason *why) {
    return query(path, (Span){}, false, sql, handler, data, why);
}

int capture_query_part(const CaptureHead *head, const char *sql, RowHandler *handler, void *data,
                       Reason *why) {
    return query(head->path, head->part, head->without_names, sql, handler, data, why);
}

void capture_clear(Capture *capture) {
    FOREACH_ARRAY (series, capture->series, capture->series_count) {
        FOREACH_FRAME_FIGURE (figure)
            free(series->values[figure]);
        free(series->presents);
        free(series->earlier);
        free(series->domain);
    }
    free(capture->series);
    free(capture->gaps);
    free(capture->usage);
    free(capture->marks);
    evidence_clear(&capture->evidence);
    sightings_clear(&capture->sightings);
    annotations_clear(&capture->annotations);
    computed_clear(&capture->computed);
    gpu_use_clear(&capture->gpus);
    readings_clear(&capture->readings);
    *capture = (Capture){};
}

int capture_copy(const char *path, const char *destination, Reason *why) {
    _cleanup_(reader_clear) Reader reader = {};
    _cleanup_(sqlite3_finalizep) sqlite3_stmt *statement = NULL;
    _cleanup_(sqlite3_closep) sqlite3 *copy = NULL;

    if (open_database(&reader, path, &(bool){0}, why) < 0)
        return -ECANCELED;
    if (sqlite3_prepare_v2(reader.db, "VACUUM INTO ?", -1, &statement, NULL) != SQLITE_OK ||
        sqlite3_bind_text(statement, 1, destination, -1, SQLITE_STATIC) != SQLITE_OK ||
        sqlite3_step(statement) != SQLITE_DONE)
        return reason_set(why, REASON_FILE_UNWRITABLE, "%s (%s)", destination,
                          sqlite3_errmsg(reader.db));

    /* No copy would believe the summary, so it does not matter if this fails. */
    if (open_warily(&copy, destination, OPEN_TO_WRITE) == SQLITE_OK)
        sqlite3_exec(copy,
                     "PRAGMA journal_mode = MEMORY; PRAGMA synchronous = OFF; DELETE FROM summary",
                     NULL, NULL, NULL);
    return 0;
}
