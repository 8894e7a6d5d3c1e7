/* SPDX-License-Identifier: MIT */
#include "daemon/detect/scanner.h"

#include <stdatomic.h>

/* When more single processes than this are waiting, every process is scanned instead. */
#define SCAN_PIDS_MAX 256

/* Several scans can run at once, because a process can make the reading of its maps hang. */
#define SCANS_MAX 4

/* A long scan is shared among threads. */
#define PIDS_PER_THREAD 500
#define EXTRA_THREADS_MAX 3

typedef struct Findings {
    bool everything;
    Finding *items;
    size_t count;
} Findings;

typedef struct Scan {
    Job job;
    Scanner *scanner;
    Findings findings;
    size_t named; /* the first so many findings were requested by pid */
    atomic_size_t next;
} Scan;

struct Scanner {
    sd_event *event;
    Jobs *jobs;
    LibraryCache *library_cache;
    pid_t tree;
    FindingsHandler *handler;
    void *data;

    Findings wanted;
    sd_event_source *timer;
    int64_t due_ns;
    Scan scans[SCANS_MAX];
};

static Finding *findings_find(const Findings *findings, pid_t pid) {
    FOREACH_ARRAY (finding, findings->items, findings->count)
        if (finding->pid == pid)
            return finding;
    return NULL;
}

static void findings_add(Findings *findings, pid_t pid, bool from_start) {
    Finding *finding = ARRAY_APPEND(findings->items, findings->count);

    if (finding)
        *finding = (Finding){pid, from_start};
}

/* Finds the drivers of one process. Its files are inspected only if their names show no driver. */
static void examine(LibraryCache *library_cache, Finding *finding) {
    _cleanup_(maps_clear) Maps maps = {};
    _cleanup_(closep) int directory = -1;
    Library found = 0;
    Process process;

    if (process_read(finding->pid, &process, &directory, &(Reason){}) < 0 ||
        maps_read(&maps, directory) < 0)
        return;

    _cleanup_(inspector_stop) Inspector inspector = {process.uid, process.gid};
    finding->has_display = maps_find_trait(&maps, TRAIT_DISPLAY);
    FOREACH_ARRAY (mapping, maps.items, maps.count)
        found |= library_cache_lookup(library_cache, process.uid, mapping);
    if (!process.protected && (finding->has_display || finding->from_start))
        FOREACH_ARRAY (mapping, maps.items, maps.count)
            if (!(found & LIBRARY_DRIVERS))
                found |= library_cache_classify(library_cache, &inspector, directory, mapping);
    finding->apis = library_apis(found & LIBRARY_TRIGGERS) |
                    (maps_find_trait(&maps, TRAIT_OSMESA) ? API_BIT_OSMESA : 0);
}

static void *examine_some(void *data) {
    Scan *scan = data;

    for (size_t i; (i = atomic_fetch_add(&scan->next, 1)) < scan->findings.count;) {
        Finding *finding = &scan->findings.items[i];

        if (i < scan->named || process_descends_from(finding->pid, scan->scanner->tree))
            examine(scan->scanner->library_cache, finding);
    }
    return NULL;
}

static void scan_work(void *data) {
    Scan *scan = data;
    Findings *findings = &scan->findings;
    _cleanup_(closedirp) DIR *proc = findings->everything ? opendir("/proc") : NULL;
    pthread_t threads[EXTRA_THREADS_MAX];
    size_t started = 0;

    scan->next = 0;
    scan->named = findings->count;
    for (pid_t pid; proc && (pid = process_next_id(proc));)
        if (!findings_find(&(Findings){.items = findings->items, .count = scan->named}, pid))
            findings_add(findings, pid, false);

    while (started < MIN(findings->count / PIDS_PER_THREAD, EXTRA_THREADS_MAX) &&
           pthread_create(&threads[started], NULL, examine_some, scan) == 0)
        started++;
    examine_some(scan);
    while (started > 0)
        pthread_join(threads[--started], NULL);
}

static JobFunction scan_done;

static int start_scan(sd_event_source *timer, uint64_t now, void *data) {
    Scanner *scanner = data;

    scanner->timer = sd_event_source_disable_unref(scanner->timer);
    FOREACH_ARRAY (scan, scanner->scans, SCANS_MAX)
        if (!scan->job.running && (scanner->wanted.everything || scanner->wanted.count)) {
            scan->scanner = scanner;
            scan->findings = TAKE_AS(scanner->wanted, (Findings){});
            job_start(&scan->job, scanner->jobs, scan_work, scan_done, scan);
        }
    return 0;
}

static void scan_done(void *data) {
    Scan *scan = data;
    Scanner *scanner = scan->scanner;
    Findings findings = TAKE_AS(scan->findings, (Findings){});

    scanner->handler(scanner->data, findings.items, findings.count);
    free(findings.items);
    if (!scanner->timer)
        start_scan(NULL, 0, scanner);
}

void scanner_request(Scanner *scanner, pid_t pid, bool from_start, uint64_t delay_us) {
    Finding *waiting = findings_find(&scanner->wanted, pid);
    int64_t due_ns = clock_ns(CLOCK_MONOTONIC) + (int64_t)delay_us * NS_PER_US;

    if (waiting)
        waiting->from_start &= from_start;
    else if (pid == 0 || scanner->wanted.count == SCAN_PIDS_MAX)
        scanner->wanted.everything = true;
    else
        findings_add(&scanner->wanted, pid, from_start);

    if (pid == 0 && !scanner_is_busy(scanner)) {
        start_scan(NULL, 0, scanner);
    } else if (!scanner->timer || due_ns < scanner->due_ns) {
        scanner->due_ns = due_ns;
        event_timer_set(scanner->event, &scanner->timer, delay_us, start_scan, scanner);
    }
}

bool scanner_is_busy(const Scanner *scanner) {
    FOREACH_ARRAY (scan, scanner->scans, SCANS_MAX)
        if (scan->job.running)
            return true;
    return scanner->timer;
}

Scanner *scanner_new(sd_event *event, Jobs *jobs, LibraryCache *library_cache, pid_t tree,
                     FindingsHandler *handler, void *data) {
    Scanner *scanner = calloc(1, sizeof(*scanner));

    if (scanner)
        *scanner = (Scanner){event, jobs, library_cache, tree, handler, data};
    return scanner;
}

void scanner_free(Scanner *scanner) {
    if (!scanner)
        return;
    sd_event_source_disable_unref(scanner->timer);
    free(scanner->wanted.items);
    free(scanner);
}
