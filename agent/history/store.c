/* SPDX-License-Identifier: MIT */
#include "agent/history/store.h"

#include <math.h>

#include "daemon/common/capture/file.h"
#include "daemon/common/text.h"

#define APPLICATION_ID 0x47465848 /* "GFXH" */
#define FORMAT_VERSION 1
#define BUSY_TIMEOUT_MS 10000

/* An estimate is stored as an array of this many numbers, followed by its shape. */
#define ESTIMATE_NUMBERS 5
#define SHAPE_STEPS 1e4

#define DIGITS(number) #number
#define DIGITS_OF(macro) DIGITS(macro)

/* clang-format off */
#define SCHEMA \
    "PRAGMA user_version = " DIGITS_OF(FORMAT_VERSION) ";" \
    "PRAGMA application_id = " DIGITS_OF(APPLICATION_ID) ";" \
    "CREATE TABLE IF NOT EXISTS runs (id TEXT PRIMARY KEY, name TEXT NOT NULL, " \
    "start_unix_ns INTEGER NOT NULL, record TEXT NOT NULL) STRICT;" \
    "CREATE INDEX IF NOT EXISTS runs_by_start ON runs (start_unix_ns)"
/* clang-format on */

#define MEMBER_OF_ROW(key) "iif(json_valid(record), json_extract(record, '$." key "'), NULL)"
#define PROGRAM_OF_ROW MEMBER_OF_ROW("program")
#define ROW_IS_CALLED "(is_same(name, ?1) OR is_same(" MEMBER_OF_ROW("title") ", ?1))"

typedef struct Store {
    char path[PATH_MAX];
    sqlite3 *db; /* NULL if there is nothing to read */
    sqlite3_stmt *statement;
} Store;

static void store_close(Store *store) {
    sqlite3_finalize(store->statement);
    sqlite3_close(store->db);
}

static int store_fail(const Store *store, Reason *why) {
    return reason_set(why, REASON_HISTORY_UNUSABLE, "%s (%s)", store->path,
                      sqlite3_errmsg(store->db));
}

static bool prepare(Store *store, const char *sql) {
    sqlite3_finalize(TAKE(store->statement));
    return sqlite3_prepare_v2(store->db, sql, -1, &store->statement, NULL) == SQLITE_OK;
}

/* Opens the history and begins a transaction. Only a writer creates the file. */
static int store_open(Store *store, const char *directory, bool writes, Reason *why) {
    FORMAT(store->path, "%s/" HISTORY_FILE, directory);
    if (!writes && access(store->path, F_OK) < 0)
        return 0;
    if (sqlite3_open_v2(store->path, &store->db,
                        SQLITE_OPEN_READWRITE | (writes ? SQLITE_OPEN_CREATE : 0),
                        NULL) != SQLITE_OK ||
        sqlite3_busy_timeout(store->db, BUSY_TIMEOUT_MS) != SQLITE_OK ||
        sqlite3_exec(store->db, writes ? "BEGIN IMMEDIATE" : "BEGIN", NULL, NULL, NULL) !=
            SQLITE_OK ||
        !prepare(store, "PRAGMA user_version") || sqlite3_step(store->statement) != SQLITE_ROW)
        return store_fail(store, why);

    int version = sqlite3_column_int(store->statement, 0);
    sqlite3_finalize(TAKE(store->statement));
    if (version > FORMAT_VERSION)
        return reason_set(why, REASON_CAPTURE_TOO_NEW,
                          "%s has format %d, and this version reads %d", store->path, version,
                          FORMAT_VERSION);
    if (!version && !writes)
        sqlite3_close(TAKE(store->db));
    else if (!version && sqlite3_exec(store->db, SCHEMA, NULL, NULL, NULL) != SQLITE_OK)
        return store_fail(store, why);
    return 0;
}

void json_add_statistics(cJSON *object, FrameFigure figure, const double statistics[STATISTICS]) {
    const char *key = frame_figure_infos[figure].key;

    if (figure != FRAME_FIGURE_FRAME_TIME && isnan(statistics[STAT_AVERAGE])) {
        cJSON_AddNullToObject(object, key);
        return;
    }
    object = cJSON_AddObjectToObject(object, key);
    for (Statistic i = 0; i < STATISTICS; i++)
        json_add_figure(object, statistic_infos[i].key, statistics[i]);
}

static void add_causes(cJSON *object, const char *key, const double counts[CAUSE_COUNT]) {
    cJSON *causes = cJSON_AddObjectToObject(object, key);

    for (Cause cause = 0; cause < CAUSE_COUNT; cause++)
        if (counts[cause] > 0)
            json_add_figure(causes, cause_names[cause], counts[cause]);
}

/* The statistics of the frame time have keys of their own in a run, such as p50_ms. */
void json_add_run_figures(cJSON *object, const double *figures, const double *stutters) {
    for (RunFigure figure = 0; figure < RUN_FIGURES; figure++)
        if (run_figure_info(figure).key)
            json_add_figure(object, run_figure_info(figure).key, figures[figure]);
    for (FrameFigure figure = FRAME_FIGURE_FRAME_TIME + 1; figure < FRAME_FIGURE_COUNT; figure++)
        json_add_statistics(object, figure, &figures[run_statistics_of(figure)]);
    add_causes(object, "stutters_by_cause", stutters);
}

void json_add_record(cJSON *object, const RunRecord *record) {
    char time[TEXT_TIME_SIZE];

    text_from_time(time, record->start_unix_ns);
    cJSON_AddStringToObject(object, "id", record->id);
    cJSON_AddStringToObject(object, "name", record->name);
    cJSON_AddStringToObject(object, "title", record->title);
    cJSON_AddStringToObject(object, "start_time", time);
    cJSON_AddBoolToObject(object, "sampled", record->is_sampled);
    json_add_run_figures(object, record->figures, record->stutters);

    cJSON *setup = cJSON_AddObjectToObject(object, "setup");
    for (Aspect aspect = 0; aspect < ASPECTS; aspect++)
        json_add_text(setup, aspect_infos[aspect].name, record->setup.texts[aspect]);
}

/* A stored record has what `history --json` shows, and what else it takes to compare the run with
 * others. */
static char *write_record(const RunRecord *record) {
    _cleanup_(cJSON_Deletep) cJSON *object = cJSON_CreateObject();

    json_add_record(object, record);
    json_add_text(object, "program", record->program);
    json_add_text(object, "continues", record->continues);
    json_add_figure(object, "rule", record->rule);
    add_causes(object, "dips_by_cause", record->dips);

    cJSON *files = cJSON_AddObjectToObject(object, "files");
    for (Aspect aspect = 0; aspect < ASPECTS_WITH_FILES; aspect++)
        json_add_text(files, aspect_infos[aspect].name, record->setup.files[aspect]);

    cJSON *estimates = cJSON_AddObjectToObject(object, "estimates");
    for (Metric metric = 0; metric < METRICS; metric++) {
        const Estimate *estimate = &record->estimates[metric];
        double numbers[ESTIMATE_NUMBERS + BATCHES] = {estimate->value, estimate->count,
                                                      estimate->level, estimate->least_variance,
                                                      estimate->variance};

        for (size_t i = 0; i < BATCHES; i++)
            numbers[ESTIMATE_NUMBERS + i] = round(estimate->shape[i] * SHAPE_STEPS) / SHAPE_STEPS;
        if (estimates && !isnan(estimate->value))
            cJSON_AddItemToObject(estimates, metric_infos[metric].name,
                                  cJSON_CreateDoubleArray(numbers, COUNT_OF(numbers)));
    }
    return cJSON_PrintUnformatted(object);
}

/* This and the next function give NAN for a number that is missing. */
static double number_in(const cJSON *object, const char *key) {
    return cJSON_GetNumberValue(cJSON_GetObjectItem(object, key));
}

static double number_at(const cJSON *array, int index) {
    return cJSON_GetNumberValue(cJSON_GetArrayItem(array, index));
}

/* A member that the record lacks, as one from an earlier version may, is read as not known. */
static void read_record(RunRecord *record, const char *text) {
    _cleanup_(cJSON_Deletep) cJSON *object = cJSON_Parse(text);
    Setup *setup = &record->setup;

    text_escape(record->title, sizeof(record->title), json_string(object, "title"));
    if (!record->title[0])
        COPY_STRING(record->title, record->name);
    text_escape(record->program, sizeof(record->program), json_string(object, "program"));
    text_escape(record->continues, sizeof(record->continues), json_string(object, "continues"));
    record->rule = fmax(json_number(object, "rule"), FIGURES_RULE_FIRST);
    record->is_sampled = cJSON_IsTrue(cJSON_GetObjectItem(object, "sampled"));
    for (RunFigure figure = 0; figure < RUN_FIGURES; figure++)
        record->figures[figure] = number_in(object, run_figure_info(figure).key);
    for (FrameFigure figure = FRAME_FIGURE_FRAME_TIME + 1; figure < FRAME_FIGURE_COUNT; figure++)
        for (Statistic i = 0; i < STATISTICS; i++)
            record->figures[run_statistics_of(figure) + i] =
                number_in(cJSON_GetObjectItem(object, frame_figure_infos[figure].key),
                          statistic_infos[i].key);
    for (Cause cause = 0; cause < CAUSE_COUNT; cause++) {
        record->stutters[cause] =
            json_number(cJSON_GetObjectItem(object, "stutters_by_cause"), cause_names[cause]);
        record->dips[cause] =
            json_number(cJSON_GetObjectItem(object, "dips_by_cause"), cause_names[cause]);
    }
    for (Aspect aspect = 0; aspect < ASPECTS; aspect++) {
        const char *name = aspect_infos[aspect].name;

        text_escape(setup->texts[aspect], sizeof(setup->texts[0]),
                    json_string(cJSON_GetObjectItem(object, "setup"), name));
        if (aspect < ASPECTS_WITH_FILES)
            text_escape(setup->files[aspect], sizeof(setup->files[0]),
                        json_string(cJSON_GetObjectItem(object, "files"), name));
    }
    for (Metric metric = 0; metric < METRICS; metric++) {
        const cJSON *numbers = cJSON_GetObjectItem(cJSON_GetObjectItem(object, "estimates"),
                                                   metric_infos[metric].name);

        record->estimates[metric] =
            (Estimate){number_at(numbers, 0), number_at(numbers, 1), number_at(numbers, 2),
                       number_at(numbers, 3), number_at(numbers, 4)};
        for (int i = 0; i < BATCHES; i++)
            record->estimates[metric].shape[i] = (float)number_at(numbers, ESTIMATE_NUMBERS + i);
    }
}

static int commit(Store *store, Reason *why) {
    if (sqlite3_step(store->statement) != SQLITE_DONE ||
        sqlite3_exec(
            store->db,
            "DELETE FROM runs WHERE rowid IN (SELECT rowid FROM runs ORDER BY start_unix_ns "
            "DESC LIMIT -1 OFFSET " DIGITS_OF(HISTORY_RUNS_MAX) "); COMMIT",
            NULL, NULL, NULL) != SQLITE_OK)
        return store_fail(store, why);
    return 0;
}

int history_store_add(const char *directory, const RunRecord *record, Reason *why) {
    _cleanup_(freep) char *text = write_record(record);
    _cleanup_(store_close) Store store = {};

    if (!text)
        return reason_out_of_memory(why);
    if (store_open(&store, directory, true, why) < 0)
        return -ECANCELED;
    if (!prepare(&store, "REPLACE INTO runs VALUES (?, ?, ?, ?)"))
        return store_fail(&store, why);
    sqlite3_bind_text(store.statement, 1, record->id, -1, SQLITE_STATIC);
    sqlite3_bind_text(store.statement, 2, record->name, -1, SQLITE_STATIC);
    sqlite3_bind_int64(store.statement, 3, record->start_unix_ns);
    sqlite3_bind_text(store.statement, 4, text, -1, SQLITE_STATIC);
    return commit(&store, why);
}

bool history_store_has(const char *directory, const char *id) {
    _cleanup_(store_close) Store store = {};

    return store_open(&store, directory, false, &(Reason){}) >= 0 && store.db &&
           prepare(&store, "SELECT 1 FROM runs WHERE id = ?") &&
           sqlite3_bind_text(store.statement, 1, id, -1, SQLITE_STATIC) == SQLITE_OK &&
           sqlite3_step(store.statement) == SQLITE_ROW;
}

int history_store_remove(const char *directory, const cJSON *ids, Reason *why) {
    _cleanup_(freep) char *text = cJSON_PrintUnformatted(ids);
    _cleanup_(store_close) Store store = {};

    if (!text)
        return reason_out_of_memory(why);
    if (store_open(&store, directory, true, why) < 0)
        return -ECANCELED;
    if (!prepare(&store, "DELETE FROM runs WHERE id IN (SELECT value FROM json_each(?))"))
        return store_fail(&store, why);
    sqlite3_bind_text(store.statement, 1, text, -1, SQLITE_STATIC);
    return commit(&store, why);
}

static const char *text_at(const Store *store, int column) {
    return (const char *)sqlite3_column_text(store->statement, column) ?: "";
}

/* SQLite's own NOCASE knows only the letters of ASCII. */
static void is_same(sqlite3_context *context, int count, sqlite3_value **values) {
    const char *a = (const char *)sqlite3_value_text(values[0]);
    const char *b = (const char *)sqlite3_value_text(values[1]);

    sqlite3_result_int(context, a && b && text_compare_caseless(a, b) == 0);
}

int history_store_read(const char *directory, const char *name, RecordHandler *handler, void *data,
                       Reason *why) {
    _cleanup_(store_close) Store store = {};
    int r;

    if (store_open(&store, directory, false, why) < 0)
        return -ECANCELED;
    if (!store.db)
        return 0;
    sqlite3_create_function(store.db, "is_same", 2, SQLITE_UTF8, NULL, is_same, NULL, NULL);
    if (!prepare(&store, "SELECT id, name, start_unix_ns, record FROM runs "
                         "WHERE ?1 IS NULL OR " ROW_IS_CALLED " OR " PROGRAM_OF_ROW
                         " COLLATE NOCASE IN (SELECT ?1 UNION SELECT " PROGRAM_OF_ROW
                         " FROM runs WHERE " ROW_IS_CALLED ")"))
        return store_fail(&store, why);
    sqlite3_bind_text(store.statement, 1, name, -1, SQLITE_STATIC);

    while ((r = sqlite3_step(store.statement)) == SQLITE_ROW) {
        RunRecord record = {.start_unix_ns = MAX(sqlite3_column_int64(store.statement, 2), 0)};

        text_escape(record.id, sizeof(record.id), text_at(&store, 0));
        text_escape(record.name, sizeof(record.name), text_at(&store, 1));
        read_record(&record, text_at(&store, 3));
        if (handler(data, &record) < 0)
            return reason_out_of_memory(why);
    }
    return r == SQLITE_DONE ? 0 : store_fail(&store, why);
}
