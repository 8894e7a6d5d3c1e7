/* SPDX-License-Identifier: MIT */
#include "daemon/log/log.h"

#include <string.h>

#include "daemon/common/text.h"
#include "daemon/log/output.h"

#define HOLD_BACK_US (10 * US_PER_S)

/* What may wait for a disk that hangs. */
#define QUEUE_MAX 4096

/* Kept while a user has made entries lately. */
typedef struct Author {
    Log *log;
    uid_t uid;
    LogEntry last;
    bool last_is_private;
    unsigned repeats, dropped;
    int64_t paid_until_ns; /* each entry moves this on; a burst is how far it may run ahead */
    sd_event_source *timer;
    TAILQ_ENTRY(Author) link;
} Author;

typedef struct Queued {
    uid_t uid;
    LogEntry entry; /* one without a code erases that user's files */
    bool is_private;
} Queued;

typedef struct Queue {
    Queued *items;
    size_t count;
} Queue;

struct Log {
    sd_event *event;
    Jobs *jobs;
    LogOutput output;
    LogListener *listener;
    void *listener_data;
    TAILQ_HEAD(, Author) authors;
    Queue waiting, writing;
    Job job;
    bool closing;
};

static void write_work(void *data) {
    Log *log = data;

    FOREACH_ARRAY (queued, log->writing.items, log->writing.count)
        if (queued->entry.reason.code)
            log_output_write(&log->output, queued->uid, &queued->entry, queued->is_private);
        else
            log_output_erase(&log->output, queued->uid);
    free(TAKE_AS(log->writing, (Queue){}).items);
}

static void write_next(void *data) {
    Log *log = data;

    if (log->job.running || log->closing || log->waiting.count == 0)
        return;
    log->writing = TAKE_AS(log->waiting, (Queue){});
    job_start(&log->job, log->jobs, write_work, write_next, log);
}

static bool enqueue(Log *log, uid_t uid, const LogEntry *entry, bool is_private) {
    Queued *queued = log->waiting.count < QUEUE_MAX
                         ? ARRAY_APPEND(log->waiting.items, log->waiting.count)
                         : NULL;

    if (!queued)
        return false;
    *queued = (Queued){uid, *entry, is_private};
    if (log->listener && entry->reason.code)
        log->listener(log->listener_data, uid, entry);
    write_next(log);
    return true;
}

static void flush_repeats(Author *author) {
    LogEntry entry = author->last;

    if (author->repeats == 0)
        return;
    FORMAT(entry.reason.message, "The entry before was repeated %u more time%s.", author->repeats,
           PLURAL(author->repeats));
    if (!enqueue(author->log, author->uid, &entry, author->last_is_private))
        author->dropped += author->repeats;
    author->repeats = 0;
}

static void flush_dropped(Author *author) {
    LogEntry entry = {.time_ns = clock_ns(CLOCK_REALTIME)};

    reason_set(&entry.reason, REASON_LOG_FLOOD, "%u of them", author->dropped);
    if (author->dropped && enqueue(author->log, author->uid, &entry, false))
        author->dropped = 0;
}

static void author_free(Author *author) {
    flush_repeats(author);
    flush_dropped(author);
    TAILQ_REMOVE(&author->log->authors, author, link);
    sd_event_source_disable_unref(author->timer);
    free(author);
}

static int on_hold_back_over(sd_event_source *timer, uint64_t now, void *data) {
    Author *author = data;

    if (author->paid_until_ns <= clock_ns(CLOCK_MONOTONIC)) {
        author_free(author);
        return 0;
    }
    flush_repeats(author);
    flush_dropped(author);
    return event_timer_set(author->log->event, &author->timer, HOLD_BACK_US, on_hold_back_over,
                           author);
}

static Author *find_author(const Log *log, uid_t uid) {
    Author *author;

    TAILQ_FOREACH (author, &log->authors, link)
        if (author->uid == uid)
            break;
    return author;
}

static Author *get_author(Log *log, uid_t uid) {
    Author *author = find_author(log, uid);

    if (!author && (author = calloc(1, sizeof(*author)))) {
        *author = (Author){log, uid};
        TAILQ_INSERT_TAIL(&log->authors, author, link);
        event_timer_set(log->event, &author->timer, HOLD_BACK_US, on_hold_back_over, author);
    }
    return author;
}

static bool within_rate(Author *author) {
    const int64_t cost_ns = NS_PER_S / LOG_PER_SECOND;
    int64_t now = clock_ns(CLOCK_MONOTONIC);
    int64_t paid_until = MAX(author->paid_until_ns, now) + cost_ns;

    if (paid_until - now > LOG_BURST * cost_ns)
        return false;
    author->paid_until_ns = paid_until;
    return true;
}

static bool is_repeat(const LogEntry *a, const LogEntry *b) {
    return a->pid == b->pid && a->via == b->via && strcmp(a->executable, b->executable) == 0 &&
           strcmp(a->reason.message, b->reason.message) == 0;
}

void log_add(Log *log, const LogSubject *subject, const Reason *reason) {
    LogEntry entry = {clock_ns(CLOCK_REALTIME), subject->pid, subject->via, .reason = *reason};
    Author *author = get_author(log, subject->uid);

    if (!author)
        return;
    COPY_STRING(entry.executable, subject->executable ?: "");
    COPY_STRING(entry.run, subject->run ?: "");

    if (is_repeat(&entry, &author->last)) {
        author->repeats++;
        author->last = entry;
    } else if (within_rate(author)) {
        flush_repeats(author);
        author->last = entry;
        author->last_is_private = subject->is_private;
        author->dropped += !enqueue(log, subject->uid, &entry, subject->is_private);
    } else {
        author->dropped++;
    }
}

void log_flush(Log *log, uid_t uid) {
    Author *author = find_author(log, uid);

    if (author && (author->repeats || author->dropped) && within_rate(author)) {
        flush_repeats(author);
        flush_dropped(author);
    }
}

bool log_erase(Log *log, uid_t uid) {
    Author *author = find_author(log, uid);

    if (uid == 0)
        return true;

    /* The next entry must not pass for a repeat of one that is gone. */
    if (author) {
        flush_repeats(author);
        author->last = (LogEntry){};
    }

    /* One is enough, so that a user who keeps asking cannot fill the queue. */
    for (size_t i = log->waiting.count; i-- > 0;)
        if (log->waiting.items[i].uid == uid) {
            if (!log->waiting.items[i].entry.reason.code)
                return true;
            break;
        }
    return enqueue(log, uid, &(LogEntry){}, false);
}

bool log_is_written(const Log *log) {
    return !log->job.running;
}

void log_set_listener(Log *log, LogListener *listener, void *data) {
    log->listener = listener;
    log->listener_data = data;
}

Log *log_new(sd_event *event, Jobs *jobs, const Config *config, const Machine *machine) {
    Log *log = calloc(1, sizeof(*log));

    if (log) {
        *log = (Log){event, jobs};
        TAILQ_INIT(&log->authors);
        log_output_init(&log->output, config, machine);
    }
    return log;
}

void log_free(Log *log) {
    if (!log)
        return;
    log->closing = true;
    TAILQ_FOREACH_SAFE (author, &log->authors, link)
        author_free(author);
    log->writing = log->waiting;
    write_work(log);
    free(log);
}
