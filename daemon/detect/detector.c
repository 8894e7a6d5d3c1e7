/* SPDX-License-Identifier: MIT */
#include "daemon/detect/detector.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <linux/perf_event.h>
#include <string.h>

#include "daemon/attach/apis.h"
#include "daemon/common/process.h"
#include "daemon/detect/maps.h"

/* Per CPU: about 500 records. An overflow costs a scan of /proc. */
#define BUFFER_PAGES 16

/* Beyond so many single processes, everything is scanned. */
#define SCAN_PIDS_MAX 256

/* More than one at a time, because a process can make the reading of its maps hang. */
#define SCANS_MAX 4

/* A child that is only going to exec has done so by then. */
#define HEIR_SCAN_DELAY_US (100 * US_PER_MS)

/* A child's own children inherit from it too, and by this age it is known to have a driver or not.
 */
#define HEIR_AGE_MAX_NS NS_PER_S
#define HEIRS_MAX 64

typedef struct Fork {
    int64_t time_ns;
    pid_t parent, child;
} Fork;

typedef struct Candidate {
    pid_t pid;
    unsigned apis;
} Candidate;

typedef struct Candidates {
    bool everything;
    Candidate *items;
    size_t count;
} Candidates;

typedef struct Scan {
    Job job;
    Detector *detector;
    Candidates candidates;
} Scan;

struct Detector {
    sd_event *event;
    Jobs *jobs;
    pid_t tree;
    const DetectorHandlers *handlers;
    void *data;

    int event_map;
    struct perf_buffer *buffer;
    sd_event_source *source;

    Fork *forks; /* of the records being read */
    size_t fork_count;
    Fork heirs[HEIRS_MAX]; /* the latest forks that passed a driver on */
    size_t heir_count;

    Candidates wanted;
    sd_event_source *scan_timer;
    Scan scans[SCANS_MAX];
};

/* The records of perf_event_open(2). Each ends in its time. */
typedef struct MmapRecord {
    struct perf_event_header header;
    pid_t pid, tid;
    uint64_t address, length, offset;
    char path[];
} MmapRecord;

typedef struct CommRecord {
    struct perf_event_header header;
    pid_t pid, tid;
} CommRecord;

typedef struct TaskRecord {
    struct perf_event_header header;
    pid_t pid, parent_pid, tid, parent_tid;
} TaskRecord;

static void candidates_add(Candidates *candidates, pid_t pid) {
    Candidate *candidate = ARRAY_APPEND(candidates->items, candidates->count);

    if (candidate)
        candidate->pid = pid;
}

static void scan_work(void *data) {
    Scan *scan = data;
    Candidates *candidates = &scan->candidates;
    _cleanup_(closedirp) DIR *proc = candidates->everything ? opendir("/proc") : NULL;

    for (pid_t pid; proc && (pid = process_next_id(proc));)
        candidates_add(candidates, pid);

    FOREACH_ARRAY (candidate, candidates->items, candidates->count) {
        _cleanup_(maps_clear) Maps maps = {};
        _cleanup_(closep) int directory = -1;
        Process process;
        Reason why;

        if (process_descends_from(candidate->pid, scan->detector->tree) &&
            process_read(candidate->pid, &process, &directory, &why) >= 0 &&
            maps_read(&maps, directory) >= 0)
            candidate->apis = maps_driver_apis(&maps);
    }
}

static JobFunction scan_done;

static int start_scan(sd_event_source *timer, uint64_t now, void *data) {
    Detector *detector = data;

    detector->scan_timer = sd_event_source_disable_unref(detector->scan_timer);
    FOREACH_ARRAY (scan, detector->scans, SCANS_MAX)
        if (!scan->job.running && (detector->wanted.everything || detector->wanted.count)) {
            scan->detector = detector;
            scan->candidates = TAKE_AS(detector->wanted, (Candidates){});
            job_start(&scan->job, detector->jobs, scan_work, scan_done, scan);
        }
    return 0;
}

static void scan_done(void *data) {
    Scan *scan = data;
    Detector *detector = scan->detector;
    Candidates candidates = TAKE_AS(scan->candidates, (Candidates){});

    /* A process that has mapped its driver since the scan began was seen from its start. */
    detector_catch_up(detector);
    FOREACH_ARRAY (candidate, candidates.items, candidates.count)
        if (candidate->apis)
            detector->handlers->found(detector->data, candidate->pid, candidate->apis);
    free(candidates.items);

    if (!detector->scan_timer)
        start_scan(NULL, 0, detector);
}

void detector_scan(Detector *detector, pid_t pid, uint64_t delay_us) {
    if (pid == 0 || detector->wanted.count == SCAN_PIDS_MAX)
        detector->wanted.everything = true;
    else
        candidates_add(&detector->wanted, pid);

    if (!detector->scan_timer || delay_us == 0)
        event_timer_set(detector->event, &detector->scan_timer, delay_us, start_scan, detector);
}

bool detector_is_scanning(const Detector *detector) {
    FOREACH_ARRAY (scan, detector->scans, SCANS_MAX)
        if (scan->job.running)
            return true;
    return detector->scan_timer;
}

static void note_fork(Detector *detector, Fork fork) {
    Fork *place = ARRAY_APPEND(detector->forks, detector->fork_count);

    if (place)
        *place = fork;
}

static bool passes_driver_on(const Detector *detector, const Fork *fork) {
    FOREACH_ARRAY (heir, detector->heirs, MIN(detector->heir_count, HEIRS_MAX))
        if (heir->child == fork->parent && fork->time_ns - heir->time_ns < HEIR_AGE_MAX_NS)
            return true;
    return detector->handlers->has_driver(detector->data, fork->parent);
}

static int compare_forks(const void *a, const void *b) {
    return COMPARE(((const Fork *)a)->time_ns, ((const Fork *)b)->time_ns);
}

/* In the order of time, which is not that of the CPUs' buffers. */
static void follow_forks(Detector *detector) {
    _cleanup_(freep) Fork *forks = TAKE(detector->forks);
    size_t count = TAKE_AS(detector->fork_count, 0);

    if (count > 1)
        qsort(forks, count, sizeof(*forks), compare_forks);
    FOREACH_ARRAY (fork, forks, count)
        if (passes_driver_on(detector, fork)) {
            detector->heirs[detector->heir_count++ % HEIRS_MAX] = *fork;
            detector_scan(detector, fork->child, HEIR_SCAN_DELAY_US);
        }
}

static enum bpf_perf_event_ret on_record(void *data, int cpu, struct perf_event_header *header) {
    Detector *detector = data;
    const DetectorHandlers *handlers = detector->handlers;
    const MmapRecord *mmap = (const void *)header;
    const CommRecord *comm = (const void *)header;
    const TaskRecord *task = (const void *)header;
    int64_t time_ns;

    memcpy(&time_ns, (const char *)header + header->size - sizeof(time_ns), sizeof(time_ns));

    /* A process outside the daemon's pid namespace has pid 0. Generated code has the path //anon.
     */
    if (header->type == PERF_RECORD_MMAP && mmap->pid && mmap->path[0] == '/' &&
        mmap->path[1] != '/')
        handlers->mapped(detector->data, mmap->pid, driver_apis(mmap->path));
    else if (header->type == PERF_RECORD_COMM && header->misc & PERF_RECORD_MISC_COMM_EXEC)
        handlers->executed(detector->data, comm->pid, time_ns);
    else if (header->type == PERF_RECORD_FORK && task->pid != task->parent_pid)
        note_fork(detector, (Fork){time_ns, task->parent_pid, task->pid});
    else if (header->type == PERF_RECORD_EXIT)
        handlers->thread_ended(detector->data, task->pid, task->tid);
    else if (header->type == PERF_RECORD_LOST)
        detector_scan(detector, 0, 0);
    return LIBBPF_PERF_EVENT_CONT;
}

void detector_catch_up(Detector *detector) {
    perf_buffer__consume(detector->buffer);
    follow_forks(detector);
}

/* A perf event is readable for one poll only, and the loop's was that one: look at every buffer. */
static int on_readable(sd_event_source *source, int fd, uint32_t events, void *detector) {
    detector_catch_up(detector);
    return 0;
}

int detector_new(Detector **out, sd_event *event, Jobs *jobs, pid_t tree,
                 const DetectorHandlers *handlers, void *data, Reason *why) {
    /* The dummy event counts nothing. It is there for the records that come with any event. */
    struct perf_event_attr attributes = {
        .type = PERF_TYPE_SOFTWARE,
        .size = sizeof(attributes),
        .config = PERF_COUNT_SW_DUMMY,
        .sample_type = PERF_SAMPLE_TIME,
        .sample_id_all = true,
        .use_clockid = true,
        .clockid = CLOCK_MONOTONIC,
        .mmap = true,
        .comm = true,
        .comm_exec = true,
        .task = true,
        .watermark = true,
        .wakeup_watermark = 1,
    };
    Detector *detector = *out = calloc(1, sizeof(*detector));

    if (!detector)
        return reason_out_of_memory(why);
    *detector = (Detector){event, jobs, tree, handlers, data};

    /* No BPF program writes to this map, but libbpf's reader of per-CPU buffers wants one. */
    int r = detector->event_map =
        bpf_map_create(BPF_MAP_TYPE_PERF_EVENT_ARRAY, "gfxmon_detect", sizeof(int), sizeof(int),
                       libbpf_num_possible_cpus(), NULL);
    if (r >= 0) {
        detector->buffer =
            perf_buffer__new_raw(r, BUFFER_PAGES, &attributes, on_record, detector, NULL);
        r = detector->buffer ? 0 : -errno;
    }
    if (r >= 0)
        r = sd_event_add_io(event, &detector->source, perf_buffer__epoll_fd(detector->buffer),
                            EPOLLIN, on_readable, detector);
    if (r < 0)
        return reason_set_errno(
            why, r == -EPERM || r == -EACCES ? REASON_NOT_PRIVILEGED : REASON_KERNEL_UNSUPPORTED, r,
            "opening perf events");
    return 0;
}

void detector_free(Detector *detector) {
    if (!detector)
        return;
    sd_event_source_disable_unref(detector->source);
    sd_event_source_disable_unref(detector->scan_timer);
    perf_buffer__free(detector->buffer);
    closep(&detector->event_map);
    free(detector->wanted.items);
    free(detector);
}
