/* SPDX-License-Identifier: MIT */
/* The inside of the metrics, for the files of this folder only. Each capture has an Account, which
 * adds its figures to the Tally of its user and program. The families sum up the tallies. */
#pragma once

#include "daemon/log/log.h"
#include "daemon/metrics/metrics.h"
#include "daemon/protocol/digest.h"

/* Programs that match no configured pattern have this label. */
#define OTHER_PROGRAMS "other"

/* The counts are doubles, as in Prometheus, so that no user's claim can make a sum wrap around. */
typedef enum Count {
    COUNT_FRAMES,
    COUNT_LAUNCHES,
    COUNT_LOST,
    COUNT_FRAME_NS,
    COUNT_BUCKETS,
    COUNT_STUTTERS = COUNT_BUCKETS + FRAME_BUCKETS,
    COUNTS = COUNT_STUTTERS + CAUSE_COUNT,
} Count;

/* A tally holds the counts of one user under one program label. */
typedef struct Tally {
    uid_t uid;
    char program[RULE_PATTERN_SIZE];
    double counts[COUNTS];
    double failures[REASON_COUNT]; /* These have no program, so OTHER_PROGRAMS has them all. */
    TAILQ_ENTRY(Tally) link;
} Tally;

struct Account {
    Metrics *metrics;
    CaptureInfo info;
    Process process;
    uid_t uid;
    gid_t gid;
    Tally *tally;          /* NULL if memory ran out during a reload */
    double counts[COUNTS]; /* how much has been added to tallies so far */
    double fps;
    int64_t heard_ns, drew_ns; /* when it was last updated, and when last with new frames */
    bool closed;
    bool wants_final; /* The closed capture has yet to be read for the last time. */
    bool given_up;    /* A reading has failed, so there is no other before the last. */
    sd_event_source *pause_timer;
    TAILQ_ENTRY(Account) link;

    /* digester.c looks after these. The answers of gfxmon-digest are its user's word. */
    DigestRequest request; /* Each answer advances the count in it. */
    uint64_t cpu_us;       /* what the latest reading cost */
    Reason failure;
    bool is_queued; /* The account must not be freed meanwhile. */
    bool is_started;
    int socket;
    Job spawn;
    pid_t pid;
    sd_event_source *child, *kill_timer;
    TAILQ_ENTRY(Account) queue_link;
};

typedef struct Textfile {
    char path[INI_FILE_LINE_SIZE]; /* empty if there is to be no file */
    bool outdated, urgent;
    bool failing;     /* Writing fails, and the log has said so. */
    int64_t begun_ns; /* when the latest write began */
    sd_event_source *timer;

    /* These belong to the job while it runs. */
    Job job;
    cJSON *families;
    char target[INI_FILE_LINE_SIZE], written[INI_FILE_LINE_SIZE];
    int error;
} Textfile;

struct Metrics {
    const Services *services;
    TAILQ_HEAD(, Tally) tallies;
    TAILQ_HEAD(, Account) accounts, digest_queue;
    Textfile file;
    bool started, stopped;
};

/* Finds or creates a tally. Returns NULL if memory runs out. */
Tally *metrics_get_tally(Metrics *metrics, uid_t uid, const char *program);

/* account.c */

void account_reconfigure(Account *account);
void account_count_now(Account *account);
void account_take_digest(Account *account);
void account_free(Account *account);

/* Returns NAN unless the capture is being recorded, has frames, and has reported recently. */
double account_fps(const Account *account);

/* digester.c */

/* Fails if the queue of @account's user is full. */
int digester_check_room(const Account *account, Reason *why);

/* Has the capture read, and calls account_take_digest() on a later turn of the loop, unless the
 * metrics have been stopped by then. */
void digester_add(Account *account);

/* Releases what a reading holds. Its job must not be running. */
void digester_release(Account *account);

/* textfile.c */

/* Has the file written within a few seconds or, if @urgent, as soon as possible. If its path has
 * changed, this also deletes the file at the old one. */
void textfile_update(Metrics *metrics, bool urgent);
