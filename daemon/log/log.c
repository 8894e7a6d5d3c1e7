/* SPDX-License-Identifier: MIT */
#include "daemon/log/log.h"

#include <poll.h>
#include <sys/stat.h>
#include <syslog.h>

#define SD_JOURNAL_SUPPRESS_LOCATION
#include <systemd/sd-journal.h>

#include "daemon/base/store.h"

/* Each user may make LOG_BURST entries at once, and LOG_PER_SECOND more each second. */
#define LOG_BURST 1000
#define LOG_PER_SECOND 100

/* The counts of repeated and dropped entries are written after at most this long. */
#define HOLD_BACK_US (10 * US_PER_S)

/* This many entries can wait for a disk that hangs. */
#define QUEUE_MAX 4096

/* An author is a user who has made entries recently. */
typedef struct Author {
    Log *log;
    uid_t uid;
    LogEntry last;
    bool last_is_private;
    unsigned repeats, dropped;
    int64_t paid_until_ns; /* Each entry advances this. It may run ahead by one burst. */
    sd_event_source *timer;
    TAILQ_ENTRY(Author) link;
} Author;

typedef struct Queued {
    uid_t uid;
    LogEntry entry; /* An entry without a code stands for erasing the user's files. */
    bool is_private;
} Queued;

typedef struct Queue {
    Queued *items;
    size_t count;
} Queue;

struct Log {
    const Services *services;
    TAILQ_HEAD(, Author) authors;
    Queue waiting, writing;
    Job job;
    bool closing;
    bool has_journal; /* Standard error leads to the journal. */
    bool failing;     /* The files cannot be written, and that has been reported. */
};

/* JOURNAL_STREAM names the stream that systemd connected. Standard error may have been redirected
 * since. */
static bool stderr_is_journal(void) {
    char identity[64];
    struct stat st;

    if (fstat(STDERR_FILENO, &st) < 0)
        return false;
    FORMAT(identity, "%lu:%lu", st.st_dev, st.st_ino);
    return strcmp(identity, getenv("JOURNAL_STREAM") ?: "") == 0;
}

/* Writes to the journal or to standard error. */
static void write_to_console(const Log *log, uid_t uid, const LogEntry *entry) {
    static const int priorities[] = {LOG_DEBUG, LOG_INFO, LOG_WARNING, LOG_ERR};
    const ReasonInfo *info = reason_info(entry->reason.code);
    char line[LOG_LINE_SIZE];

    if (log->has_journal) {
        sd_journal_send("MESSAGE=%s", entry->reason.message, "PRIORITY=%d", priorities[info->level],
                        "GFXMON_CODE=%s", info->name, "GFXMON_FIX=%s", info->fix, "GFXMON_UID=%u",
                        uid, "GFXMON_PID=%d", entry->pid, "GFXMON_EXECUTABLE=%s", entry->executable,
                        "GFXMON_VIA=%s", via_name(entry->via), NULL);
    } else if (!log->services->config->private &&
               poll(&(struct pollfd){STDERR_FILENO, POLLOUT}, 1, 0) > 0) {
        /* A terminal that is paused, or a pipe that nobody reads, must not hold up the files. */
        log_line_format(line, entry);
        fputs(line, stderr);
    }
}

static int append_to_file(const Log *log, uid_t reader, const LogEntry *entry) {
    const Config *config = log->services->config;
    STORE_SCOPE(config);
    char path[PATH_MAX];

    store_log_path(path, config, reader);
    return log_file_append(path, config->private ? config->private_uid : reader, config->log_bytes,
                           &log->services->machine, entry);
}

/* Takes the program out of an entry for root's file and the journal. Root has no other file for its
 * own programs, so their names stay in the message, though not their paths. */
static void hide_program(LogEntry *entry, uid_t uid) {
    entry->executable[0] = '\0';
    if (uid != 0 || strchr(entry->reason.message, '/'))
        reason_set_plain(&entry->reason, entry->reason.code);
}

static void write_entry(Log *log, uid_t uid, const LogEntry *entry, bool is_private) {
    const Config *config = log->services->config;
    LogEntry for_root = *entry;

    if (is_private && !config->private)
        hide_program(&for_root, uid);

    int r = append_to_file(log, 0, &for_root);
    if (uid != 0 && !config->private)
        r = append_to_file(log, uid, entry) ?: r;
    write_to_console(log, uid, &for_root);

    if (r < 0 && !log->failing) {
        LogEntry failure = {.time_ns = clock_ns(CLOCK_REALTIME)};

        reason_set_errno(&failure.reason, REASON_DIRECTORY_UNUSABLE, r, "%s",
                         config->log_directory);
        write_to_console(log, 0, &failure);
    }
    log->failing = r < 0;
}

static void erase_files(Log *log, uid_t uid) {
    static const char *const suffixes[] = {"", LOG_ROTATED_SUFFIX};
    LogEntry failure = {.time_ns = clock_ns(CLOCK_REALTIME)};
    char base[PATH_MAX], path[PATH_MAX];
    STORE_SCOPE(log->services->config);

    store_log_path(base, log->services->config, uid);
    FOREACH_ARRAY (suffix, suffixes, COUNT_OF(suffixes)) {
        FORMAT(path, "%s%s", base, *suffix);
        if (unlink(path) < 0 && errno != ENOENT)
            reason_set_errno(&failure.reason, REASON_DIRECTORY_UNUSABLE, errno, "removing %s",
                             path);
    }
    if (failure.reason.code)
        write_entry(log, uid, &failure, false);
}

static void write_work(void *data) {
    Log *log = data;

    FOREACH_ARRAY (queued, log->writing.items, log->writing.count)
        if (queued->entry.reason.code)
            write_entry(log, queued->uid, &queued->entry, queued->is_private);
        else
            erase_files(log, queued->uid);
    free(TAKE_AS(log->writing, (Queue){}).items);
}

static void write_next(void *data) {
    Log *log = data;

    if (log->job.running || log->closing || log->waiting.count == 0)
        return;
    log->writing = TAKE_AS(log->waiting, (Queue){});
    job_start(&log->job, log->services->jobs, write_work, write_next, log);
}

static bool is_debug(const LogEntry *entry) {
    return reason_info(entry->reason.code)->level == LEVEL_DEBUG;
}

/* Debug entries may use only half of a limit, so that they never crowd out the others. */
static unsigned limit_for(const LogEntry *entry, unsigned limit) {
    return is_debug(entry) ? limit / 2 : limit;
}

static bool enqueue(Log *log, uid_t uid, const LogEntry *entry, bool is_private) {
    const Listener *listener = &log->services->listener;
    Queued *queued = log->waiting.count < limit_for(entry, QUEUE_MAX)
                         ? ARRAY_APPEND(log->waiting.items, log->waiting.count)
                         : NULL;

    if (!queued)
        return false;
    *queued = (Queued){uid, *entry, is_private};
    if (listener->entry_logged && entry->reason.code && !is_debug(entry))
        listener->entry_logged(listener->data, uid, entry);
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
    return event_timer_set(author->log->services->event, &author->timer, HOLD_BACK_US,
                           on_hold_back_over, author);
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
        event_timer_set(log->services->event, &author->timer, HOLD_BACK_US, on_hold_back_over,
                        author);
    }
    return author;
}

static bool within_rate(Author *author, unsigned burst) {
    const int64_t cost_ns = NS_PER_S / LOG_PER_SECOND;
    int64_t now = clock_ns(CLOCK_MONOTONIC);
    int64_t paid_until = MAX(author->paid_until_ns, now) + cost_ns;

    if (paid_until - now > burst * cost_ns)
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
    } else if (within_rate(author, limit_for(&entry, LOG_BURST))) {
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

    if (author && (author->repeats || author->dropped) && within_rate(author, LOG_BURST)) {
        flush_repeats(author);
        flush_dropped(author);
    }
}

bool log_erase(Log *log, uid_t uid) {
    Author *author = find_author(log, uid);

    if (uid == 0)
        return true;

    /* The next entry must not be counted as a repeat of one that has been erased. */
    if (author) {
        flush_repeats(author);
        author->last = (LogEntry){};
    }

    /* A repeated request is queued once, so that a user who keeps asking cannot fill the queue. */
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

Log *log_new(const Services *services) {
    Log *log = calloc(1, sizeof(*log));

    if (log) {
        *log = (Log){services, .has_journal = stderr_is_journal()};
        TAILQ_INIT(&log->authors);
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
