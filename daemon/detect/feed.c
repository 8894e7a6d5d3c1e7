/* SPDX-License-Identifier: MIT */
/*
 * Waking the daemon for a record costs the process that caused it an interrupt, which slows a storm
 * of short processes. So each CPU has two perf events. The first carries the records, and wakes the
 * loop only when its buffer is half full. The second, the bell, wakes the loop for every record.
 * During a storm the bell is turned off, and a timer reads the records in batches.
 */
#include "daemon/detect/feed.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <string.h>
#include <sys/ioctl.h>

#include "daemon/apis/apis.h"
#include "daemon/base/cpus.h"
#include "daemon/base/rights.h"
#include "daemon/common/text.h"

/* Each CPU's buffer holds about 500 records. An overflow costs a scan of /proc. */
#define RECORD_PAGES 16
#define BELL_PAGES 2

/*
 * It is a storm when STORM_RECORDS come within STORM_SPAN_NS, and none in the last ALERT_NS was
 * about a process that may draw.
 */
#define STORM_RECORDS 100
#define STORM_SPAN_NS (100 * NS_PER_MS)
#define ALERT_NS NS_PER_S

/* The delay during a storm is a small part of the time that a driver takes to load. */
#define STORM_BATCH_US (4 * US_PER_MS)

/* A perf event with its buffer on each CPU. */
typedef struct PerfBuffers {
    int map;
    struct perf_buffer *buffer;
    sd_event_source *source;
} PerfBuffers;

typedef struct FeedBuffers {
    CpuList cpus; /* in the order of the buffers */
    PerfBuffers records, bell;
} FeedBuffers;

struct Feed {
    sd_event *event;
    FeedHandler *handler;
    void *data;

    FeedBuffers buffers;
    FeedEntry *entries; /* the records that are being read */
    size_t entry_count;

    bool storm;
    sd_event_source *batch_timer;
    int64_t span_start_ns, alert_until_ns;
    size_t span_records, last_span_records;
};

/* The records of perf_event_open(2). Each one ends with its time. */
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

/*
 * Returns false for a record of no interest. A process outside the daemon's pid namespace has pid
 * 0.
 */
static bool read_record(const struct perf_event_header *header, FeedEntry *entry) {
    const MmapRecord *mmap = (const void *)header;
    const CommRecord *comm = (const void *)header;
    const TaskRecord *task = (const void *)header;
    Trait traits;

    switch (header->type) {
    case PERF_RECORD_MMAP:
        if (!mmap->pid || mmap->path[0] != '/')
            return false;
        entry->change = (CodeChange){entry->time_ns, mmap->address, mmap->address + mmap->length,
                                     .is_file = mmap->path[1] != '/'}; /* not "//anon" */
        entry->pid = mmap->pid;
        traits = traits_from_name(basename(mmap->path));
        entry->apis = library_apis(library_from_name(basename(mmap->path)) & LIBRARY_TRIGGERS) |
                      (traits & TRAIT_JVM ? 1U << API_JVM : 0) |
                      (traits & TRAIT_TRANSLATOR ? API_BIT_TRANSLATOR : 0) |
                      (traits & TRAIT_OSMESA ? API_BIT_OSMESA : 0);
        entry->has_display = traits & TRAIT_DISPLAY;
        return true;
    case PERF_RECORD_COMM:
        entry->pid = comm->pid;
        entry->step =
            (Step){header->misc & PERF_RECORD_MISC_COMM_EXEC ? STEP_EXEC : STEP_RENAME, comm->pid};
        COPY_STRING(entry->step.name, comm->name);
        return comm->pid && comm->pid == comm->tid;
    case PERF_RECORD_FORK:
        entry->pid = task->pid;
        entry->step = (Step){STEP_FORK, task->pid, .parent = task->parent_pid};
        return task->pid && task->pid == task->tid;
    case PERF_RECORD_EXIT:
        entry->pid = task->pid;
        entry->tid = task->tid;
        return task->pid;
    default:
        return header->type == PERF_RECORD_LOST;
    }
}

static enum bpf_perf_event_ret on_record(void *data, int cpu, struct perf_event_header *header) {
    Feed *feed = data;
    FeedEntry entry = {.type = header->type}, *place;

    memcpy(&entry.time_ns, (const char *)header + header->size - sizeof(entry.time_ns),
           sizeof(entry.time_ns));
    if (read_record(header, &entry) && (place = ARRAY_APPEND(feed->entries, feed->entry_count)))
        *place = entry;
    return LIBBPF_PERF_EVENT_CONT;
}

static int compare_entries(const void *a, const void *b) {
    return COMPARE(((const FeedEntry *)a)->time_ns, ((const FeedEntry *)b)->time_ns);
}

static enum bpf_perf_event_ret on_ring(void *data, int cpu, struct perf_event_header *header) {
    return LIBBPF_PERF_EVENT_CONT;
}

static void count_record(Feed *feed, int64_t time_ns) {
    int64_t age_ns = time_ns - feed->span_start_ns;

    if (age_ns >= STORM_SPAN_NS) {
        feed->last_span_records = age_ns < 2 * STORM_SPAN_NS ? feed->span_records : 0;
        feed->span_start_ns = time_ns;
        feed->span_records = 0;
    }
    feed->span_records++;
}

static bool is_storm(const Feed *feed) {
    int64_t now_ns = clock_ns(CLOCK_MONOTONIC);

    return MAX(feed->span_records, feed->last_span_records) >= STORM_RECORDS &&
           now_ns - feed->span_start_ns < 2 * STORM_SPAN_NS && now_ns > feed->alert_until_ns;
}

void feed_catch_up(Feed *feed) {
    perf_buffer__consume(feed->buffers.bell.buffer);
    perf_buffer__consume(feed->buffers.records.buffer);

    _cleanup_(freep) FeedEntry *all = TAKE(feed->entries);
    size_t count = TAKE_AS(feed->entry_count, 0);
    if (count > 1)
        qsort(all, count, sizeof(*all), compare_entries);
    FOREACH_ARRAY (entry, all, count) {
        count_record(feed, entry->time_ns);
        if (feed->handler(feed->data, entry))
            feed->alert_until_ns = entry->time_ns + ALERT_NS;
    }
}

static int on_due(sd_event_source *timer, uint64_t now, void *data) {
    Feed *feed = data;

    feed_catch_up(feed);
    bool storm = is_storm(feed) && event_timer_set(feed->event, &feed->batch_timer, STORM_BATCH_US,
                                                   on_due, feed) >= 0;
    if (TAKE_AS(feed->storm, storm) == storm)
        return 0;

    for (size_t i = 0; i < feed->buffers.cpus.count; i++)
        ioctl(perf_buffer__buffer_fd(feed->buffers.bell.buffer, i),
              storm ? PERF_EVENT_IOC_DISABLE : PERF_EVENT_IOC_ENABLE, 0);

    /* Records that came just before the bell was turned on again have not rung it. */
    feed_catch_up(feed);
    return 0;
}

/*
 * A perf event shows as readable to one poll only, and that was the loop's. So every buffer is
 * read.
 */
static int on_readable(sd_event_source *source, int fd, uint32_t events, void *feed) {
    return on_due(NULL, 0, feed);
}

/* A @watermark of 0 wakes the loop when a buffer is half full. */
static int buffers_open(PerfBuffers *buffers, Feed *feed, const CpuList *cpus, size_t pages,
                        uint32_t watermark, perf_buffer_event_fn handler) {
    /*
     * The dummy event counts nothing. It is opened for the side-band records that any event can
     * have.
     */
    struct perf_event_attr attributes = {
        .type = PERF_TYPE_SOFTWARE,
        .size = sizeof(attributes),
        .config = PERF_COUNT_SW_DUMMY,
        .sample_type = PERF_SAMPLE_TIME,
        .read_format = PERF_FORMAT_TOTAL_TIME_RUNNING,
        .sample_id_all = true,
        .use_clockid = true,
        .clockid = CLOCK_MONOTONIC,
        .mmap = true,
        .comm = true,
        .comm_exec = true,
        .task = true,
        .watermark = true,
        .wakeup_watermark = watermark,
    };
    LIBBPF_OPTS(perf_buffer_raw_opts, options, .cpu_cnt = (int)cpus->count, .cpus = cpus->cpus,
                .map_keys = cpus->cpus);

    /* No BPF program writes to this map, but libbpf's reader of per-CPU buffers wants one. */
    buffers->map = bpf_map_create(BPF_MAP_TYPE_PERF_EVENT_ARRAY, "gfxmon_detect", sizeof(int),
                                  sizeof(int), libbpf_num_possible_cpus(), NULL);
    if (buffers->map < 0 || !(buffers->buffer = perf_buffer__new_raw(
                                  buffers->map, pages, &attributes, handler, feed, &options)))
        return -errno;
    return sd_event_add_io(feed->event, &buffers->source, perf_buffer__epoll_fd(buffers->buffer),
                           EPOLLIN, on_readable, feed);
}

static void buffers_close(PerfBuffers *buffers) {
    sd_event_source_disable_unref(buffers->source);
    perf_buffer__free(buffers->buffer);
    closep(&buffers->map);
}

static void close_all(FeedBuffers *buffers) {
    buffers_close(&buffers->records);
    buffers_close(&buffers->bell);
    cpu_list_clear(&buffers->cpus);
}

/* The caller must close @buffers even if this fails. */
static int open_all(FeedBuffers *buffers, Feed *feed) {
    *buffers = (FeedBuffers){.records.map = -1, .bell.map = -1};

    /*
     * Linux writes to the newest event first, so opening the bell first means that a record is
     * already there when the bell rings.
     */
    int r = cpu_list_read_online(&buffers->cpus);
    if (r >= 0)
        r = buffers_open(&buffers->bell, feed, &buffers->cpus, BELL_PAGES, 1, on_ring);
    if (r >= 0)
        r = buffers_open(&buffers->records, feed, &buffers->cpus, RECORD_PAGES, 0, on_record);
    return r;
}

/* The only sign that a perf event has died with its CPU is that its running time stands still. */
static bool is_running(int event) {
    struct {
        uint64_t count, running_ns;
    } before, after;

    return read(event, &before, sizeof(before)) == sizeof(before) &&
           read(event, &after, sizeof(after)) == sizeof(after) &&
           after.running_ns > before.running_ns;
}

static bool covers(const FeedBuffers *buffers, int cpu) {
    for (size_t i = 0; i < buffers->cpus.count; i++)
        if (buffers->cpus.cpus[i] == cpu)
            return is_running(perf_buffer__buffer_fd(buffers->records.buffer, i));
    return false;
}

int feed_check_cpus(const Feed *feed, Reason *why) {
    _cleanup_(cpu_list_clear) CpuList online;
    char uncovered[256] = "";
    int r = cpu_list_read_online(&online);

    if (r < 0)
        return reason_set_errno(why, REASON_CPU_NOT_COVERED, r, "listing the CPUs");
    FOREACH_ARRAY (cpu, online.cpus, online.count)
        if (!covers(&feed->buffers, *cpu))
            text_list_add(uncovered, sizeof(uncovered), "CPU %d", *cpu);
    return uncovered[0] ? reason_set(why, REASON_CPU_NOT_COVERED, "%s", uncovered) : 0;
}

int feed_reopen(Feed *feed) {
    _cleanup_(close_all) FeedBuffers spare;
    int r = open_all(&spare, feed);

    if (r < 0)
        return r;

    /*
     * The old events stay until the new ones are open, so that the CPUs which were covered lose no
     * record. A record that comes twice does no harm.
     */
    spare = TAKE_AS(feed->buffers, spare);
    perf_buffer__consume(spare.records.buffer);
    feed->storm = false;
    feed_catch_up(feed);
    feed->handler(feed->data, &(FeedEntry){clock_ns(CLOCK_MONOTONIC), PERF_RECORD_LOST});
    return 0;
}

int feed_new(Feed **out, sd_event *event, FeedHandler *handler, void *data, Reason *why) {
    Feed *feed = *out = malloc(sizeof(*feed));

    if (!feed)
        return reason_out_of_memory(why);
    *feed = (Feed){event, handler, data};

    int r = open_all(&feed->buffers, feed);
    return r < 0 ? rights_explain(why, r, REASON_KERNEL_UNSUPPORTED, "opening perf events") : 0;
}

void feed_free(Feed *feed) {
    if (!feed)
        return;
    sd_event_source_disable_unref(feed->batch_timer);
    close_all(&feed->buffers);
    free(feed);
}
