/* SPDX-License-Identifier: MIT */
/* The daemon's end of gfxmon-digest. Each user has one running at a time, and a queue. */
#pragma once

#include "daemon/base/services.h"
#include "daemon/protocol/digest.h"

typedef struct Digester Digester;

/* Part of the object that it works for, which must stay while it is `busy`. */
typedef struct Digestion {
    uid_t uid;
    gid_t gid;
    JobFunction *done;
    void *data;
    DigestRequest request; /* an answer moves its count on */
    bool busy;

    /* Of the last time. These and the count are that user's word. */
    uint64_t cpu_us;
    Reason failure;

    Digester *digester;
    bool started;
    int socket; /* it begins as -1 */
    Job spawn;
    pid_t pid;
    sd_event_source *child, *timer;
    TAILQ_ENTRY(Digestion) link;
} Digestion;

struct Digester {
    const Services *services;
    TAILQ_HEAD(, Digestion) queue;
    bool stopped;
};

void digester_init(Digester *digester, const Services *services);

/* Fails if @uid's queue is full. */
int digester_check_room(const Digester *digester, uid_t uid, Reason *why);

/* Calls `done` on a later turn of the loop, unless the digester is stopped before. */
void digester_add(Digester *digester, Digestion *digestion);

/* Ends the helpers without waiting for them, and starts no more. */
void digester_stop(Digester *digester);

/* For one that is not busy; or once the digester is stopped, and no job is running. */
void digestion_release(Digestion *digestion);
