/* SPDX-License-Identifier: MIT */
#include "agent/capture/evidence.h"

#include <string.h>

#include "agent/capture/reader.h"
#include "daemon/common/hash.h"

/* The file has a stack for each series of addresses. Analysis takes two stacks for the same if they
 * have the same functions and lines, so such rows are merged into one StackCall as they are read.
 */
typedef struct StackMerger {
    size_t row_count, rows_max;
    StackId *ids;   /* the StackCall of each row */
    StackId *slots; /* a hash table of the StackCalls, twice as large */
} StackMerger;

static uint32_t id_below(Reader *reader, int column, size_t limit) {
    int64_t id = reader_number(reader, column);

    if ((uint64_t)id < limit)
        return id;
    reader->problem = "it refers to a stack or a function that it does not list";
    return 0;
}

static StackId stack_in(Reader *reader, int column) {
    const StackMerger *merger = reader->data;

    return merger->ids[id_below(reader, column, merger->row_count)];
}

static WaitKind kind_in(const Reader *reader, int column) {
    return name_find(wait_kind_names, WAIT_KINDS, reader_raw_text(reader, column), WAIT_OTHER);
}

static void check_next_id(Reader *reader, size_t count) {
    if ((uint64_t)reader_number(reader, 0) != count)
        reader->problem = "a stack or a function is missing";
}

static void on_function(Reader *reader) {
    CaptureEvidence *evidence = &reader->capture->evidence;

    check_next_id(reader, evidence->function_count);

    StackFunction *function = READER_APPEND(reader, evidence->functions, evidence->function_count);
    if (function)
        *function = (StackFunction){
            reader_copy_text(reader, 1), reader_copy_text(reader, 2),
            name_find(code_role_names, CODE_ROLES, reader_raw_text(reader, 3), CODE_SYSTEM)};
}

/* Returns the slot that has a call like @call, or else the empty slot for it. The table's address
 * is the seed, so that no file can be made in which all calls collide. */
static StackId *find_slot(const StackMerger *merger, const StackCall *calls,
                          const StackCall *call) {
    uint64_t hash = hash_add((uintptr_t)merger->slots, call->file, strlen(call->file ?: ""));

    hash = hash * (2 * (uint64_t)call->caller + 1) + ((uint64_t)call->function << 32 | call->line);
    for (hash = (hash ^ hash >> 32) * HASH_START;; hash++) {
        StackId *slot = &merger->slots[hash % (2 * merger->rows_max + 1)];

        if (!*slot || (memcmp(&calls[*slot], call, offsetof(StackCall, file)) == 0 &&
                       strcmp(calls[*slot].file ?: "", call->file ?: "") == 0))
            return slot;
    }
}

static void on_stack(Reader *reader) {
    CaptureEvidence *evidence = &reader->capture->evidence;
    StackMerger *merger = reader->data;
    StackId caller = merger->row_count ? stack_in(reader, 1) : 0;
    _cleanup_(freep) char *file =
        reader_raw_text(reader, 4)[0] ? reader_copy_text(reader, 4) : NULL;
    StackCall *added, call = {caller,
                              id_below(reader, 2, evidence->function_count),
                              reader_number(reader, 3),
                              caller ? evidence->stacks[caller].depth + 1 : 1,
                              file,
                              caller && reader_number(reader, 5)};

    check_next_id(reader, merger->row_count);
    if (call.depth > STACK_DEPTH_MAX)
        reader->problem = "it has a stack that is too deep";
    if (reader->problem || merger->row_count == merger->rows_max)
        return;

    StackId *slot = find_slot(merger, evidence->stacks, &call);
    if (!*slot && (added = READER_APPEND(reader, evidence->stacks, evidence->stack_count))) {
        *slot = added - evidence->stacks;
        *added = call;
        file = NULL;
    }
    merger->ids[merger->row_count++] = *slot;
}

static void on_thread(Reader *reader) {
    CaptureEvidence *evidence = &reader->capture->evidence;
    ThreadRecord *thread = READER_APPEND(reader, evidence->threads, evidence->thread_count);

    if (thread) {
        *thread = (ThreadRecord){reader_number(reader, 0), reader_number(reader, 1)};
        READER_TEXT(thread->name, reader, 2);
    }
}

static void on_counter(Reader *reader) {
    CaptureEvidence *evidence = &reader->capture->evidence;
    int64_t id = reader_number(reader, 0);

    if (id < COUNTER_COUNT) {
        evidence->counters |= 1U << id;
        evidence->counters_available |= reader_number(reader, 1) ? 1U << id : 0;
    }
}

static void on_sample(Reader *reader) {
    CaptureEvidence *evidence = &reader->capture->evidence;

    READER_ADD(reader, evidence->samples, evidence->sample_count, reader_number(reader, 0),
               reader_number(reader, 1), stack_in(reader, 2), reader_number(reader, 3),
               MIN(reader_number(reader, 4), COUNTER_COUNT), reader_number(reader, 5));
}

static void on_stall(Reader *reader) {
    CaptureEvidence *evidence = &reader->capture->evidence;

    READER_ADD(reader, evidence->stalls, evidence->stall_count, reader_number(reader, 0),
               reader_number(reader, 1));
}

static void on_wait(Reader *reader) {
    CaptureEvidence *evidence = &reader->capture->evidence;

    READER_ADD(reader, evidence->waits, evidence->wait_count, reader_number(reader, 0),
               reader_number(reader, 1), reader_number(reader, 2), reader_number(reader, 3),
               reader_number(reader, 4), stack_in(reader, 5), kind_in(reader, 6));
}

static void on_wait_sample(Reader *reader) {
    CaptureEvidence *evidence = &reader->capture->evidence;

    READER_ADD(reader, evidence->wait_samples, evidence->wait_sample_count,
               reader_number(reader, 0), reader_number(reader, 1),
               sqlite3_column_double(reader->row, 2), reader_number(reader, 3),
               reader_number(reader, 4), stack_in(reader, 5), stack_in(reader, 6),
               kind_in(reader, 7), reader_number(reader, 8));
}

static void on_collections(Reader *reader) {
    reader->capture->evidence.collections = (Collections){
        true, sqlite3_column_double(reader->row, 0), sqlite3_column_double(reader->row, 1)};
}

static void on_rival(Reader *reader) {
    CaptureEvidence *evidence = &reader->capture->evidence;
    Rival *rival = READER_APPEND(reader, evidence->rivals, evidence->rival_count);

    if (rival) {
        rival->time_ns = reader_number(reader, 0);
        READER_TEXT(rival->name, reader, 1);
        rival->tid = reader_number(reader, 2);
        rival->is_own = reader_number(reader, 3);
    }
}

static void on_checkup(Reader *reader) {
    CaptureEvidence *evidence = &reader->capture->evidence;

    READER_ADD(reader, evidence->checkups, evidence->checkup_count, reader_number(reader, 0),
               reader_number(reader, 1), reader_number(reader, 2), reader_number(reader, 3),
               stack_in(reader, 4), kind_in(reader, 5), reader_number(reader, 6),
               stack_in(reader, 7), kind_in(reader, 8));
}

static void on_pressure(Reader *reader) {
    CaptureEvidence *evidence = &reader->capture->evidence;
    const char *kind = reader_raw_text(reader, 0);

    if (strcmp(kind, PRESSURE_SWAPPING) == 0)
        evidence->swapping_s = reader_number(reader, 1);
    else if (strcmp(kind, PRESSURE_THERMAL) == 0)
        evidence->thermal_s = reader_number(reader, 1);
    else if (strcmp(kind, PRESSURE_QUOTA) == 0)
        evidence->quota_s = reader_number(reader, 1);
}

static void on_dropped(Reader *reader) {
    reader->capture->evidence.is_whole = reader_number(reader, 0) == 0;
}

/* A program pauses ITT to keep that time out of its profile. */
static void drop_paused_samples(Capture *capture) {
    CaptureEvidence *evidence = &capture->evidence;
    size_t count = TAKE_AS(evidence->sample_count, 0), gap = 0;
    int64_t paused_until_ns = 0;

    FOREACH_ARRAY (sample, evidence->samples, count) {
        for (; gap < capture->gap_count && capture->gaps[gap].start_ns <= sample->time_ns; gap++)
            if (strcmp(capture->gaps[gap].kind, GAP_PAUSED) == 0)
                paused_until_ns = MAX(paused_until_ns, capture->gaps[gap].end_ns);
        if (sample->time_ns >= paused_until_ns)
            evidence->samples[evidence->sample_count++] = *sample;
    }
}

/* The first function and the first stack are skipped, because the id 0 stands for none. */
static int gather_sightings(Sightings *sightings, const CaptureEvidence *evidence) {
    int r = 0;

    for (size_t id = 1; id < evidence->function_count; id++) {
        const StackFunction *function = &evidence->functions[id];

        r = r
                ?: sightings_add_function(sightings, function->name, function->module,
                                          function->role);
    }
    for (size_t id = 1; id < evidence->stack_count; id++)
        r = r
                ?: sightings_add_stack(sightings, evidence->stacks[id].caller,
                                       evidence->stacks[id].function);
    FOREACH_ARRAY (stall, evidence->stalls, evidence->stall_count)
        r = r ?: sightings_add_stall(sightings, *stall);
    FOREACH_ARRAY (wait, evidence->waits, evidence->wait_count)
        r = r
                ?: sightings_add_wait(sightings, (Span){wait->start_ns, wait->end_ns},
                                      wait->woken_ns, wait->kind, wait->stack);
    FOREACH_ARRAY (checkup, evidence->checkups, evidence->checkup_count)
        r = r ?: sightings_add_checkup(sightings, checkup->end_ns, checkup->kind, checkup->stack);
    FOREACH_ARRAY (sample, evidence->samples, evidence->sample_count)
        if (sample->counter == COUNTER_CLOCK)
            r = r ?: sightings_add_sample(sightings, sample->time_ns, sample->tid, sample->stack);
    sightings_arrange(sightings, 0);
    return r;
}

void evidence_read(Reader *reader) {
    static const Query queries[] = {
        {"SELECT 0, '[unknown]', NULL, 'cut'", on_function},
        {"SELECT id, name, module, role FROM functions ORDER BY id", on_function},
        {"SELECT 0, 0, 0, 0, NULL", on_stack},
        {"SELECT id, caller, function, line, file, inlined FROM stacks ORDER BY id", on_stack},
        {"SELECT tid, cpu_ns, coalesce(names.name, threads.name) FROM threads "
         "LEFT JOIN thread_names USING (tid) LEFT JOIN names ON id = thread_names.name UNION ALL "
         "SELECT tid, 0, names.name FROM thread_names JOIN names ON id = thread_names.name "
         "WHERE tid NOT IN (SELECT tid FROM threads) ORDER BY tid",
         on_thread},
        {"SELECT id, available FROM counters", on_counter},
        {"SELECT time_ns, tid, stack, count, counter, reading FROM samples", on_sample},
        {"SELECT start_ns, end_ns FROM stalls ORDER BY start_ns", on_stall},
        {"SELECT start_ns, woken_ns, end_ns, tid, waker, stack, kind FROM waits "
         "ORDER BY tid, start_ns",
         on_wait},
        {"SELECT start_ns, end_ns, weight, tid, waker, stack, waker_stack, kind, futex "
         "FROM wait_samples",
         on_wait_sample},
        {"SELECT * FROM (SELECT total(count), total(pause_ns) FROM ("
         "SELECT count, pause_ns FROM collections UNION ALL "
         "SELECT measured, total FROM minutes WHERE kind = '" MINUTES_COLLECTIONS "') "
         "WHERE count BETWEEN 0 AND 1e15 AND pause_ns BETWEEN 0 AND 1e18) "
         "WHERE EXISTS (SELECT 1 FROM info WHERE key = 'collections_measured')",
         on_collections},
        {"SELECT time_ns, name, tid, ifnull(own, name IN (SELECT name FROM threads)) "
         "FROM rivals ORDER BY time_ns",
         on_rival},
        {"SELECT end_ns, start_ns, busy_ns, busiest, stack, kind, main_tid, main_stack, main_kind "
         "FROM checkups ORDER BY end_ns",
         on_checkup},
        {"SELECT kind, total(count) FROM (SELECT kind, 1 AS count FROM pressure UNION ALL "
         "SELECT scope, count FROM minutes WHERE kind = '" MINUTES_PRESSURE "') GROUP BY 1",
         on_pressure},
        {"SELECT value FROM info WHERE key = 'evidence_dropped'", on_dropped},
    };

    CaptureEvidence *evidence = &reader->capture->evidence;
    size_t rows = reader_query_number(reader, "SELECT count(*) + 1 FROM stacks");
    _cleanup_(freep) StackId *ids = reader_check_memory(reader, calloc(3 * rows + 1, sizeof(*ids)));

    reader->data = &(StackMerger){0, rows, ids, ids ? ids + rows : NULL};
    FOREACH_ARRAY (query, queries, COUNT_OF(queries))
        reader_query(reader, query->sql, query->handler);
    reader->data = NULL;
    evidence->has_addresses = reader->format > 1;
    evidence->has_waits =
        reader_query_number(reader, "SELECT value FROM info WHERE key = 'has_waits'");

    /* The samples are nearly in order, and SQLite takes longer to sort them than to read them. */
    SORTED_SORT(evidence->samples, evidence->sample_count);
    drop_paused_samples(reader->capture);
    wait_samples_leave_out_gaps(reader);
    if (!reader->problem && gather_sightings(&reader->capture->sightings, evidence) < 0)
        reader->problem = strerror(ENOMEM);
}

void evidence_clear(CaptureEvidence *evidence) {
    FOREACH_ARRAY (function, evidence->functions, evidence->function_count) {
        free(function->name);
        free(function->module);
    }
    FOREACH_ARRAY (call, evidence->stacks, evidence->stack_count)
        free(call->file);
    free(evidence->functions);
    free(evidence->stacks);
    free(evidence->threads);
    free(evidence->samples);
    free(evidence->stalls);
    free(evidence->waits);
    free(evidence->wait_samples);
    free(evidence->rivals);
    free(evidence->checkups);
    *evidence = (CaptureEvidence){};
}

const char *evidence_thread_name(const CaptureEvidence *evidence, uint32_t tid) {
    size_t i = SORTED_FIND(evidence->threads, evidence->thread_count, tid);

    return i < evidence->thread_count && evidence->threads[i].tid == tid ? evidence->threads[i].name
                                                                         : "";
}
