/* SPDX-License-Identifier: MIT */
#include "daemon/helpers/machine/threads.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

/* A round sends at most this many threads, and none that ran and waited for less than this. */
#define BUSIEST_THREADS 8
#define BUSY_PERCENT 2

/* Each thread that is sent stays in the table `series` for good, so their number is limited. */
#define SUBJECTS_MAX 2000

/* In /proc/PID/stat, the last CPU is this many fields after the name. */
#define FIELDS_TO_CPU 37

#define NOTE_ONCE(threads, round, ...)        \
    if (!TAKE_AS((threads)->has_noted, true)) \
    ROUND_NOTE(round, REASON_NO_THREAD_TIMES, __VA_ARGS__)

void timed_threads_init(TimedThreads *threads, const Round *round, pid_t pid) {
    _cleanup_(closep) int tasks = round_open(round, "/proc/%d/task", pid);
    _cleanup_(closep) int schedstat = round_open(round, "/proc/%d/schedstat", pid);

    threads->count = threads->subjects = 0;
    threads->has_noted = false;
    threads->tasks = schedstat < 0 ? NULL : fdopendir(tasks);
    if (threads->tasks)
        TAKE_FD(tasks);
    else
        ROUND_NOTE(round, REASON_NO_THREAD_TIMES, "%s",
                   tasks < 0 ? "/proc hides the program from you"
                             : "this Linux was built without CONFIG_SCHED_INFO");
}

void timed_threads_finish(TimedThreads *threads) {
    FOREACH_ARRAY (thread, threads->list, threads->count)
        closep(&thread->schedstat);
    closedirp(&threads->tasks);
}

static int open_file(const TimedThreads *threads, pid_t tid, const char *name) {
    char path[32];

    FORMAT(path, "%d/%s", tid, name);
    return openat(dirfd(threads->tasks), path, O_RDONLY | O_CLOEXEC);
}

/* Returns false, and closes the thread's file, if the thread has ended. */
static bool read_times(TimedThread *thread) {
    char text[80], *rest;

    if (!file_reread(thread->schedstat, text, sizeof(text))) {
        closep(&thread->schedstat);
        return false;
    }

    ThreadTimes before = thread->total;
    thread->total.running_ns = strtoll(text, &rest, 10);
    thread->total.runnable_ns = strtoll(rest, NULL, 10);
    thread->rise = (ThreadTimes){thread->total.running_ns - before.running_ns,
                                 thread->total.runnable_ns - before.runnable_ns};
    return true;
}

static bool is_known(const TimedThreads *threads, pid_t tid) {
    FOREACH_ARRAY (thread, threads->list, threads->count)
        if (thread->tid == tid)
            return true;
    return false;
}

/* A new thread began after the last round, so all of its time counts for this one. */
static void add_new_threads(TimedThreads *threads) {
    rewinddir(threads->tasks);
    for (pid_t tid; threads->count < THREADS_MAX && (tid = process_next_id(threads->tasks));) {
        if (is_known(threads, tid))
            continue;

        TimedThread thread = {tid, open_file(threads, tid, "schedstat")};
        if (read_times(&thread))
            threads->list[threads->count++] = thread;
    }
}

/* The directory has a link for each thread, which shows without a listing whether any is new. */
static size_t count_threads(const TimedThreads *threads) {
    struct stat st;

    return fstat(dirfd(threads->tasks), &st) < 0 ? 0 : MAX(st.st_nlink, 2) - 2;
}

static void update(TimedThreads *threads, size_t alive) {
    size_t kept = 0;

    FOREACH_ARRAY (thread, threads->list, threads->count)
        if (read_times(thread))
            threads->list[kept++] = *thread;
    threads->count = kept;
    if (alive != kept)
        add_new_threads(threads);
}

static int64_t demand_ns(const TimedThread *thread) {
    return thread->rise.running_ns + thread->rise.runnable_ns;
}

static int compare_demands(const void *left, const void *right) {
    return COMPARE(demand_ns(right), demand_ns(left));
}

static void send_thread(TimedThreads *threads, TimedThread *thread, const Round *round) {
    char name[sizeof(thread->name) + 1], subject[sizeof(name) + 16];

    if (!file_read_once(open_file(threads, thread->tid, "comm"), name, sizeof(name)))
        return;
    name[MAX(strlen(name), 1) - 1] = '\0';

    if (!thread->was_sent || strcmp(name, thread->name) != 0) {
        if (threads->subjects == SUBJECTS_MAX) {
            NOTE_ONCE(threads, round, "only the first %d busy threads are listed", SUBJECTS_MAX);
            return;
        }
        threads->subjects++;
        thread->was_sent = true;
        COPY_STRING(thread->name, name);
    }
    FORMAT(subject, "%d %s", thread->tid, name);
    round_send(round, READING_THREAD_RUNNING, subject,
               round_percent(round, thread->rise.running_ns));
    round_send(round, READING_THREAD_RUNNABLE, subject,
               round_percent(round, thread->rise.runnable_ns));
}

static int find_cpu(const TimedThreads *threads) {
    const TimedThread *longest = threads->list;
    char text[1024];

    FOREACH_ARRAY (thread, threads->list, threads->count)
        if (thread->rise.running_ns > longest->rise.running_ns)
            longest = thread;
    if (!threads->count ||
        !file_read_once(open_file(threads, longest->tid, "stat"), text, sizeof(text)))
        return -1;

    /* The name, which ends at the last bracket, may contain anything. */
    const char *field = strrchr(text, ')');
    for (int i = 0; i < FIELDS_TO_CPU && field; i++)
        field = strchr(field + 1, ' ');
    return field ? (int)strtol(field, NULL, 10) : -1;
}

int timed_threads_measure(TimedThreads *threads, const Round *round) {
    if (!threads->tasks)
        return -1;

    size_t alive = count_threads(threads);
    if (alive > THREADS_MAX) {
        ROUND_NOTE(round, REASON_NO_THREAD_TIMES,
                   "they are read only until a program has more than %d threads", THREADS_MAX);
        timed_threads_finish(threads);
        threads->tasks = NULL;
        return -1;
    }

    update(threads, alive);
    if (!round->elapsed_ns)
        return -1;
    qsort(threads->list, threads->count, sizeof(*threads->list), compare_demands);
    FOREACH_ARRAY (thread, threads->list, MIN(threads->count, BUSIEST_THREADS))
        if (round_percent(round, demand_ns(thread)) >= BUSY_PERCENT)
            send_thread(threads, thread, round);
    return find_cpu(threads);
}
