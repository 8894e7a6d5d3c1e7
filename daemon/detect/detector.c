/* SPDX-License-Identifier: MIT */
#include "daemon/detect/detector.h"

#include "daemon/detect/scanner.h"

/*
 * A forked child is scanned after this delay. One that is only going to exec has done so by then.
 */
#define HEIR_SCAN_DELAY_US (100 * US_PER_MS)

/*
 * The children of a child inherit the driver too. By this age, a scan has shown whether the child
 * has one.
 */
#define HEIR_AGE_MAX_NS NS_PER_S

/* Libraries are mapped in bursts, and a driver with a usual name makes the scan unnecessary. */
#define PROSPECT_SCAN_DELAY_US (2 * US_PER_MS)
#define PROSPECTS_MAX 4096

/*
 * A process that may get a driver without a perf record that names one: a driver with an unknown
 * file name, or one that it inherits from its parent.
 */
typedef struct Prospect {
    pid_t pid;
    bool has_windows, followed;
    int64_t heir_since_ns; /* when it was forked from a process with a driver, or 0 */
} Prospect;

struct Detector {
    pid_t tree;
    const DetectorHandlers *handlers;
    void *data;

    Feed *feed;
    Scanner *scanner;
    Prospect *prospects;
    size_t prospect_count;
    Lineage lineage;
};

static Prospect *find_prospect(const Detector *detector, pid_t pid) {
    FOREACH_ARRAY (prospect, detector->prospects, detector->prospect_count)
        if (prospect->pid == pid)
            return prospect;
    return NULL;
}

static void forget_prospect(Detector *detector, pid_t pid) {
    Prospect *prospect = find_prospect(detector, pid);

    if (prospect)
        *prospect = detector->prospects[--detector->prospect_count];
}

static void note_prospect(Detector *detector, Prospect facts) {
    Prospect *prospect = find_prospect(detector, facts.pid);

    if (!prospect && detector->prospect_count < PROSPECTS_MAX)
        prospect = ARRAY_APPEND(detector->prospects, detector->prospect_count);
    if (prospect)
        *prospect = (Prospect){facts.pid, facts.has_windows || prospect->has_windows,
                               facts.followed || prospect->followed,
                               facts.heir_since_ns ?: prospect->heir_since_ns};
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
        if (finding->has_windows && !finding->from_start)
            note_prospect(detector, (Prospect){finding->pid, .has_windows = true});

        /*
         * A child cannot use the compute drivers that it inherits, and maps an inherited shim again
         * if it ever sends an annotation.
         */
        const unsigned unusable = 1U << API_ITT | 1U << API_OPENCL | 1U << API_CUDA;
        const Prospect *prospect = find_prospect(detector, finding->pid);
        unsigned apis = finding->apis & ~(prospect && prospect->heir_since_ns ? unusable : 0);
        if (apis)
            (finding->from_start ? handlers->mapped : handlers->found)(detector->data, finding->pid,
                                                                       apis);
    }
}

static void take_mapping(Detector *detector, const News *news) {
    const DetectorHandlers *handlers = detector->handlers;
    const Prospect *prospect = find_prospect(detector, news->pid);
    bool worth_a_scan = prospect && (prospect->has_windows || prospect->followed);

    handlers->mapped(detector->data, news->pid, news->apis);
    if (!worth_a_scan && news->has_windows &&
        (worth_a_scan = lineage_descends_from(&detector->lineage, news->pid, detector->tree)))
        note_prospect(detector, (Prospect){news->pid, .has_windows = true});
    if (worth_a_scan && !handlers->has_driver(detector->data, news->pid))
        scanner_request(detector->scanner, news->pid, true, PROSPECT_SCAN_DELAY_US);
}

static void take_fork(Detector *detector, const News *news) {
    const Prospect *found = find_prospect(detector, news->step.parent);
    Prospect parent = found ? *found : (Prospect){};
    bool heir = (parent.heir_since_ns && news->time_ns - parent.heir_since_ns < HEIR_AGE_MAX_NS) ||
                detector->handlers->has_driver(detector->data, news->step.parent);

    forget_prospect(detector, news->pid);
    if (heir || parent.followed)
        note_prospect(detector, (Prospect){news->pid, .followed = parent.followed,
                                           .heir_since_ns = heir ? news->time_ns : 0});
    if (heir)
        scanner_request(detector->scanner, news->pid, false, HEIR_SCAN_DELAY_US);
}

static bool take_news(void *data, const News *news) {
    Detector *detector = data;
    const DetectorHandlers *handlers = detector->handlers;

    if (news->step.pid)
        lineage_add(&detector->lineage, &news->step);

    switch (news->type) {
    case PERF_RECORD_MMAP:
        if (news->change.is_file)
            take_mapping(detector, news);
        handlers->code(detector->data, news->pid, &news->change);
        break;
    case PERF_RECORD_COMM:
        if (news->step.kind == STEP_EXEC)
            handlers->executed(detector->data, news->pid, news->time_ns);
        break;
    case PERF_RECORD_FORK:
        take_fork(detector, news);
        break;
    case PERF_RECORD_EXIT:
        if (news->pid == news->tid)
            forget_prospect(detector, news->pid);
        handlers->thread_ended(detector->data, news->pid, news->tid);
        break;
    default:
        lineage_forget(&detector->lineage);
        detector_scan(detector, 0);
    }
    return news->apis || news->has_windows || find_prospect(detector, news->pid) ||
           handlers->has_driver(detector->data, news->pid);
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
    note_prospect(detector, (Prospect){pid, .followed = true});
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
    return feed_new(&detector->feed, event, take_news, detector, why);
}

void detector_free(Detector *detector) {
    if (!detector)
        return;
    feed_free(detector->feed);
    scanner_free(detector->scanner);
    free(detector->prospects);
    free(detector);
}
