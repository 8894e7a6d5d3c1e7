/* SPDX-License-Identifier: MIT */
/* What the files of this folder share. */
#pragma once

#include "daemon/metrics/digester.h"
#include "daemon/metrics/metrics.h"
#include "daemon/metrics/textfile.h"

/* The label of the programs that fit no pattern. */
#define OTHER_PROGRAMS "other"

/* Doubles, as Prometheus has them, so that no user's claim can make a sum wrap around. */
typedef enum Count {
    COUNT_FRAMES,
    COUNT_LAUNCHES,
    COUNT_LOST,
    COUNT_FRAME_NS,
    COUNT_BUCKETS,
    COUNT_STUTTERS = COUNT_BUCKETS + FRAME_BUCKETS,
    COUNTS = COUNT_STUTTERS + CAUSE_COUNT,
} Count;

/* Of one user, under one label. */
typedef struct Tally {
    uid_t uid;
    char program[RULE_PATTERN_SIZE];
    double counts[COUNTS];
    TAILQ_ENTRY(Tally) link;
} Tally;

typedef struct Failures {
    uid_t uid;
    ReasonCode code;
    double count;
} Failures;

struct Account {
    Metrics *metrics;
    CaptureInfo info;
    Process process;
    Tally *tally;          /* NULL after a reload that found no memory */
    double counts[COUNTS]; /* that have gone into tallies */
    double fps;
    int64_t heard_ns, drew_ns; /* when it was last updated, and when with more frames */

    bool closed, wants_final;
    bool given_up; /* on reading it while it is recorded */
    Digestion digestion;
    sd_event_source *timer;
    TAILQ_ENTRY(Account) link;
};

struct Metrics {
    const Services *services;
    TAILQ_HEAD(, Tally) tallies;
    TAILQ_HEAD(, Account) accounts;
    Failures *failures;
    size_t failure_count;
    Digester digester;
    Textfile file;
    bool started, stopped;
};

static inline bool is_among(uid_t uid, uid_t users) {
    return users == EVERY_USER || uid == users;
}

/* Makes it if it is missing. NULL if memory runs out. */
Tally *metrics_get_tally(Metrics *metrics, uid_t uid, const char *program);

/* Has the textfile written again. */
void metrics_note_change(Metrics *metrics);

/* account.c */
void account_reconfigure(Account *account);
void account_count_now(Account *account);
void account_free(Account *account);

/* NAN unless it is being recorded, has drawn, and its recorder has been heard of late. */
double account_fps(const Account *account);
