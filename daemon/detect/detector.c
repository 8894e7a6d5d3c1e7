/* SPDX-License-Identifier: MIT */
#include "daemon/detect/detector.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <linux/perf_event.h>
#include <string.h>

#include "daemon/detect/scanner.h"
#include "daemon/rights.h"

/* Per CPU: about 500 records. An overflow costs a scan of /proc. */
#define BUFFER_PAGES 16

/* A child that is only going to exec has done so by then. */
#define HEIR_SCAN_DELAY_US (100 * US_PER_MS)

/* A child's own children inherit from it too, and by this age it is known to have a driver or not.
 */
#define HEIR_AGE_MAX_NS NS_PER_S

/* Libraries come in bursts, and the usual drivers need no scan. */
#define PROSPECT_SCAN_DELAY_US (2 * US_PER_MS)
#define PROSPECTS_MAX 4096

/* To wake for each record would slow a storm of short processes. So from this many in a span on,
 * they are read in batches, unless a program that may draw has just shown itself. A batch waits
 * for a small part of the time that a driver takes to load. */
#define STORM_RECORDS 100
#define STORM_SPAN_NS (100 * NS_PER_MS)
#define STORM_BATCH_US (4 * US_PER_MS)
#define ALERT_NS NS_PER_S

/* A process that may get a driver which no record names: one with an unknown name, or its parent's.
 */
typedef struct Prospect {
    pid_t pid;
    bool has_windows, followed;
    int64_t heir_since_ns; /* when it was forked from a process with a driver, or 0 */
} Prospect;

/* What a perf record says. */
typedef struct News {
    int64_t time_ns;
    uint32_t type;
    pid_t pid, tid;
    unsigned apis;
    bool has_windows;
    CodeChange change;
    Step step;
} News;

struct Detector {
    pid_t tree;
    const DetectorHandlers *handlers;
    void *data;

    int event_map;
    struct perf_buffer *buffer;
    sd_event_source *source, *batch_timer;
    int64_t span_start_ns, alert_until_ns;
    size_t span_records, last_span_records;
    News *news; /* of the records being read */
    size_t news_count;

    Scanner *scanner;
    Prospect *prospects;
    size_t prospect_count;
    Lineage lineage;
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
    char name[];
} CommRecord;

typedef struct TaskRecord {
    struct perf_event_header header;
    pid_t pid, parent_pid, tid, parent_tid;
} TaskRecord;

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

    /* A process that has mapped its driver since the scan began was seen from its start. */
    detector_catch_up(detector);
    FOREACH_ARRAY (finding, findings, count) {
        if (finding->has_windows && !finding->from_start)
            note_prospect(detector, (Prospect){finding->pid, .has_windows = true});

        /* A child maps an inherited shim again if it ever marks, and cannot use the compute
         * drivers that its parent has loaded. */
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

static void weigh_news(Detector *detector, const News *news) {
    int64_t age_ns = news->time_ns - detector->span_start_ns;

    if (age_ns >= STORM_SPAN_NS) {
        detector->last_span_records = age_ns < 2 * STORM_SPAN_NS ? detector->span_records : 0;
        detector->span_start_ns = news->time_ns;
        detector->span_records = 0;
    }
    detector->span_records++;
    if (news->apis || news->has_windows || find_prospect(detector, news->pid) ||
        detector->handlers->has_driver(detector->data, news->pid))
        detector->alert_until_ns = news->time_ns + ALERT_NS;
}

static bool is_storm(const Detector *detector) {
    int64_t now_ns = clock_ns(CLOCK_MONOTONIC);

    return MAX(detector->span_records, detector->last_span_records) >= STORM_RECORDS &&
           now_ns - detector->span_start_ns < 2 * STORM_SPAN_NS &&
           now_ns > detector->alert_until_ns;
}

static void take_news(Detector *detector, const News *news) {
    const DetectorHandlers *handlers = detector->handlers;

    weigh_news(detector, news);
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
}

/* False for a record of no interest. A process outside the daemon's pid namespace has pid 0. */
static bool read_record(const struct perf_event_header *header, News *news) {
    const MmapRecord *mmap = (const void *)header;
    const CommRecord *comm = (const void *)header;
    const TaskRecord *task = (const void *)header;
    Trait traits;

    switch (header->type) {
    case PERF_RECORD_MMAP:
        if (!mmap->pid || mmap->path[0] != '/')
            return false;
        news->change = (CodeChange){news->time_ns, mmap->address, mmap->address + mmap->length,
                                    .is_file = mmap->path[1] != '/'}; /* else it is //anon */
        news->pid = mmap->pid;
        traits = traits_from_name(basename(mmap->path));
        news->apis = library_apis(library_from_name(basename(mmap->path)) & LIBRARY_SIGNS) |
                     (traits & TRAIT_JVM ? 1U << API_JVM : 0);
        news->has_windows = traits & TRAIT_WINDOWS;
        return true;
    case PERF_RECORD_COMM:
        news->pid = comm->pid;
        news->step =
            (Step){header->misc & PERF_RECORD_MISC_COMM_EXEC ? STEP_EXEC : STEP_RENAME, comm->pid};
        COPY_STRING(news->step.name, comm->name);
        return comm->pid && comm->pid == comm->tid;
    case PERF_RECORD_FORK:
        news->pid = task->pid;
        news->step = (Step){STEP_FORK, task->pid, .parent = task->parent_pid};
        return task->pid && task->pid == task->tid;
    case PERF_RECORD_EXIT:
        news->pid = task->pid;
        news->tid = task->tid;
        return task->pid;
    default:
        return header->type == PERF_RECORD_LOST;
    }
}

static enum bpf_perf_event_ret on_record(void *data, int cpu, struct perf_event_header *header) {
    Detector *detector = data;
    News news = {.type = header->type}, *place;

    memcpy(&news.time_ns, (const char *)header + header->size - sizeof(news.time_ns),
           sizeof(news.time_ns));
    if (read_record(header, &news) && (place = ARRAY_APPEND(detector->news, detector->news_count)))
        *place = news;
    return LIBBPF_PERF_EVENT_CONT;
}

static int compare_news(const void *a, const void *b) {
    return COMPARE(((const News *)a)->time_ns, ((const News *)b)->time_ns);
}

/* In the order of time, which is not that of the CPUs' buffers. */
void detector_catch_up(Detector *detector) {
    perf_buffer__consume(detector->buffer);

    _cleanup_(freep) News *all = TAKE(detector->news);
    size_t count = TAKE_AS(detector->news_count, 0);
    if (count > 1)
        qsort(all, count, sizeof(*all), compare_news);
    FOREACH_ARRAY (news, all, count)
        take_news(detector, news);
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

const Lineage *detector_lineage(const Detector *detector) {
    return &detector->lineage;
}

static int on_batch_due(sd_event_source *timer, uint64_t now, void *data) {
    Detector *detector = data;

    detector_catch_up(detector);
    bool waits = is_storm(detector) && event_timer_set(sd_event_source_get_event(detector->source),
                                                       &detector->batch_timer, STORM_BATCH_US,
                                                       on_batch_due, detector) >= 0;
    return sd_event_source_set_enabled(detector->source, waits ? SD_EVENT_OFF : SD_EVENT_ON);
}

/* A perf event is readable for one poll only, and the loop's was that one: look at every buffer. */
static int on_readable(sd_event_source *source, int fd, uint32_t events, void *detector) {
    return on_batch_due(NULL, 0, detector);
}

int detector_new(Detector **out, sd_event *event, Jobs *jobs, Census *census, pid_t tree,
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
    detector->tree = tree;
    detector->handlers = handlers;
    detector->data = data;
    detector->event_map = -1;
    if (!(detector->scanner = scanner_new(event, jobs, census, tree, on_findings, detector)))
        return reason_out_of_memory(why);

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
    return r < 0 ? rights_explain(why, r, REASON_KERNEL_UNSUPPORTED, "opening perf events") : 0;
}

void detector_free(Detector *detector) {
    if (!detector)
        return;
    sd_event_source_disable_unref(detector->source);
    sd_event_source_disable_unref(detector->batch_timer);
    scanner_free(detector->scanner);
    perf_buffer__free(detector->buffer);
    closep(&detector->event_map);
    free(detector->prospects);
    free(detector);
}
