/* SPDX-License-Identifier: MIT */
#include "daemon/detect/detector.h"

#include "daemon/detect/scanner.h"

/*
 * A forked child is scanned after this delay. One that is only going to exec has done so by then.
 */
#define CHILD_SCAN_DELAY_US (100 * US_PER_MS)

/*
 * The children of a child inherit the driver too. By this age, a scan has shown whether the child
 * has one.
 */
#define CHILD_AGE_MAX_NS NS_PER_S

/* Libraries are mapped in bursts, and a driver with a usual name makes the scan unnecessary. */
#define CANDIDATE_SCAN_DELAY_US (2 * US_PER_MS)
#define CANDIDATES_MAX 4096

/*
 * A process that may get a driver without a perf record that names one: a driver with an unknown
 * file name, or one that it inherits from its parent.
 */
typedef struct Candidate {
    pid_t pid;
    bool has_display, followed;
    int64_t inherited_ns; /* when it was forked from a process with a driver, or 0 */
} Candidate;

struct Detector {
    pid_t tree;
    const DetectorHandlers *handlers;
    void *data;

    Feed *feed;
    Scanner *scanner;
    Candidate *candidates;
    size_t candidate_count;
    Lineage lineage;
};

static Candidate *find_candidate(const Detector *detector, pid_t pid) {
    FOREACH_ARRAY (candidate, detector->candidates, detector->candidate_count)
        if (candidate->pid == pid)
            return candidate;
    return NULL;
}

static void forget_candidate(Detector *detector, pid_t pid) {
    Candidate *candidate = find_candidate(detector, pid);

    if (candidate)
        *candidate = detector->candidates[--detector->candidate_count];
}

static void note_candidate(Detector *detector, Candidate facts) {
    Candidate *candidate = find_candidate(detector, facts.pid);

    if (!candidate && detector->candidate_count < CANDIDATES_MAX)
        candidate = ARRAY_APPEND(detector->candidates, detector->candidate_count);
    if (candidate)
        *candidate = (Candidate){facts.pid, facts.has_display || candidate->has_display,
                                 facts.followed || candidate->followed,
                                 facts.inherited_ns ?: candidate->inherited_ns};
}

static void on_findings(void *data, const Finding *findings, size_t count) {
    Detector *detector = data;
    const DetectorHandlers *handlers = detector->handlers;

    /*
     * Perf records go first, so that a process that mapped its driver during the scan counts as
     * seen from its start.
     */
    detector_catch_up(detector);
    FOREACH_ARRAY (finding, findings, count) {
        if (finding->has_display && !finding->from_start)
            note_candidate(detector, (Candidate){finding->pid, .has_display = true});

        /*
         * A child cannot use the compute drivers that it inherits, and maps an inherited shim again
         * if it ever sends an annotation. OSMesa needs explaining only once.
         */
        const unsigned unusable =
            1U << API_ITT | 1U << API_OPENCL | 1U << API_CUDA | API_BIT_OSMESA;
        const Candidate *candidate = find_candidate(detector, finding->pid);
        unsigned apis = finding->apis & ~(candidate && candidate->inherited_ns ? unusable : 0);
        if (apis)
            (finding->from_start ? handlers->mapped : handlers->found)(detector->data, finding->pid,
                                                                       apis);
    }
}

static void take_mapping(Detector *detector, const FeedEntry *entry) {
    const DetectorHandlers *handlers = detector->handlers;
    const Candidate *candidate = find_candidate(detector, entry->pid);
    bool worth_a_scan = candidate && (candidate->has_display || candidate->followed);

    handlers->mapped(detector->data, entry->pid, entry->apis);
    if (!worth_a_scan && entry->has_display &&
        (worth_a_scan = lineage_descends_from(&detector->lineage, entry->pid, detector->tree)))
        note_candidate(detector, (Candidate){entry->pid, .has_display = true});
    if (worth_a_scan && !handlers->has_driver(detector->data, entry->pid))
        scanner_request(detector->scanner, entry->pid, true, CANDIDATE_SCAN_DELAY_US);
}

static void take_fork(Detector *detector, const FeedEntry *entry) {
    const Candidate *found = find_candidate(detector, entry->step.parent);
    Candidate parent = found ? *found : (Candidate){};
    bool inherits =
        (parent.inherited_ns && entry->time_ns - parent.inherited_ns < CHILD_AGE_MAX_NS) ||
        detector->handlers->has_driver(detector->data, entry->step.parent);

    forget_candidate(detector, entry->pid);
    if (inherits || parent.followed)
        note_candidate(detector, (Candidate){entry->pid, .followed = parent.followed,
                                             .inherited_ns = inherits ? entry->time_ns : 0});
    if (inherits)
        scanner_request(detector->scanner, entry->pid, false, CHILD_SCAN_DELAY_US);
}

static bool take_entry(void *data, const FeedEntry *entry) {
    Detector *detector = data;
    const DetectorHandlers *handlers = detector->handlers;

    if (entry->step.pid)
        lineage_add(&detector->lineage, &entry->step);

    switch (entry->type) {
    case PERF_RECORD_MMAP:
        if (entry->change.is_file)
            take_mapping(detector, entry);
        handlers->code(detector->data, entry->pid, &entry->change);
        break;
    case PERF_RECORD_COMM:
        if (entry->step.kind == STEP_EXEC)
            handlers->executed(detector->data, entry->pid, entry->time_ns);
        break;
    case PERF_RECORD_FORK:
        take_fork(detector, entry);
        break;
    case PERF_RECORD_EXIT:
        if (entry->pid == entry->tid)
            forget_candidate(detector, entry->pid);
        handlers->thread_ended(detector->data, entry->pid, entry->tid);
        break;
    default:
        lineage_forget(&detector->lineage);
        detector_scan(detector, 0);
    }
    return entry->apis || entry->has_display || find_candidate(detector, entry->pid) ||
           handlers->has_driver(detector->data, entry->pid);
}

void detector_catch_up(Detector *detector) {
    feed_catch_up(detector->feed);
}

void detector_scan(Detector *detector, pid_t pid) {
    scanner_request(detector->scanner, pid, false, 0);
}

bool detector_is_scanning(const Detector *detector) {
    return scanner_is_busy(detector->scanner);
}

void detector_follow(Detector *detector, pid_t pid) {
    detector_catch_up(detector);
    note_candidate(detector, (Candidate){pid, .followed = true});
}

Feed *detector_feed(const Detector *detector) {
    return detector->feed;
}

const Lineage *detector_lineage(const Detector *detector) {
    return &detector->lineage;
}

int detector_new(Detector **out, sd_event *event, Jobs *jobs, LibraryCache *library_cache,
                 pid_t tree, const DetectorHandlers *handlers, void *data, Reason *why) {
    Detector *detector = *out = calloc(1, sizeof(*detector));

    if (!detector)
        return reason_out_of_memory(why);
    detector->tree = tree;
    detector->handlers = handlers;
    detector->data = data;
    if (!(detector->scanner = scanner_new(event, jobs, library_cache, tree, on_findings, detector)))
        return reason_out_of_memory(why);
    return feed_new(&detector->feed, event, take_entry, detector, why);
}

void detector_free(Detector *detector) {
    if (!detector)
        return;
    feed_free(detector->feed);
    scanner_free(detector->scanner);
    free(detector->candidates);
    free(detector);
}
