/* SPDX-License-Identifier: MIT */
#include "daemon/metrics/digester.h"

#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "daemon/base/helper.h"

#define QUEUE_PER_USER_MAX 256
#define TIMEOUT_US (600 * US_PER_S)

static void start_next(Digester *digester, uid_t uid);

void digestion_release(Digestion *digestion) {
    digestion->child = sd_event_source_disable_unref(digestion->child);
    digestion->timer = sd_event_source_disable_unref(digestion->timer);
    closep(&digestion->socket);
}

static void finish(Digestion *digestion) {
    Digester *digester = digestion->digester;

    digestion_release(digestion);
    if (digester->stopped)
        return;
    digestion->busy = false;
    TAILQ_REMOVE(&digester->queue, digestion, link);
    start_next(digester, digestion->uid);
    digestion->done(digestion->data);
}

static int on_exited(sd_event_source *source, const siginfo_t *info, void *data) {
    Digestion *digestion = data;
    DigestAnswer answer;

    if (recv(digestion->socket, &answer, sizeof(answer), MSG_DONTWAIT | MSG_TRUNC) ==
            sizeof(answer) &&
        reason_accept(&answer.failure)) {
        digestion->request.count = answer.count;
        digestion->cpu_us = answer.cpu_us;
        digestion->failure = answer.failure;
    } else {
        reason_set(&digestion->failure, REASON_HELPER_FAILED, DIGEST_PROGRAM " crashed or hung");
    }
    finish(digestion);
    return 0;
}

/* The pid is the helper's for as long as that is not reaped. */
static int on_timeout(sd_event_source *timer, uint64_t now, void *data) {
    const Digestion *digestion = data;

    kill(digestion->pid, SIGKILL);
    return 0;
}

static void spawn_work(void *data) {
    Digestion *digestion = data;
    int pair[2] = {-1, -1};
    int r = socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair);
    _cleanup_(closep) int theirs = pair[1];

    digestion->socket = pair[0];
    if (r < 0 || send(pair[0], &digestion->request, sizeof(digestion->request), MSG_DONTWAIT) < 0)
        reason_set_errno(&digestion->failure, REASON_HELPER_FAILED, errno,
                         "starting " DIGEST_PROGRAM);
    else
        helper_spawn(DIGEST_PROGRAM, digestion->uid, digestion->gid, &theirs, 1, &digestion->pid,
                     &digestion->failure);
}

static void spawn_done(void *data) {
    Digestion *digestion = data;
    const Digester *digester = digestion->digester;
    sd_event *event = digester->services->event;

    if (digestion->failure.code) {
        finish(digestion);
        return;
    }

    int r =
        sd_event_add_child(event, &digestion->child, digestion->pid, WEXITED, on_exited, digestion);
    if (r < 0 || digester->stopped) {
        kill(digestion->pid, SIGKILL);
        reason_set_errno(&digestion->failure, REASON_HELPER_FAILED, r, "awaiting " DIGEST_PROGRAM);
        finish(digestion);
    } else {
        event_timer_set(event, &digestion->timer, TIMEOUT_US, on_timeout, digestion);
    }
}

static void start_next(Digester *digester, uid_t uid) {
    Digestion *first;

    TAILQ_FOREACH (first, &digester->queue, link)
        if (first->uid == uid)
            break;
    if (first && !TAKE_AS(first->started, true))
        job_start(&first->spawn, digester->services->jobs, spawn_work, spawn_done, first);
}

int digester_check_room(const Digester *digester, uid_t uid, Reason *why) {
    const Digestion *digestion;
    unsigned count = 0;

    TAILQ_FOREACH (digestion, &digester->queue, link)
        count += digestion->uid == uid;
    if (count < QUEUE_PER_USER_MAX)
        return 0;
    return reason_set(why, REASON_HELPER_FAILED,
                      DIGEST_PROGRAM " is %d captures behind, and passes over this one",
                      QUEUE_PER_USER_MAX);
}

void digester_add(Digester *digester, Digestion *digestion) {
    digestion->digester = digester;
    digestion->busy = true;
    digestion->started = false;
    digestion->failure.code = REASON_NONE;
    TAILQ_INSERT_TAIL(&digester->queue, digestion, link);
    start_next(digester, digestion->uid);
}

/* SQLite undoes what one has half written. */
void digester_stop(Digester *digester) {
    const Digestion *digestion;

    digester->stopped = true;
    TAILQ_FOREACH (digestion, &digester->queue, link)
        if (digestion->child)
            kill(digestion->pid, SIGKILL);
}

void digester_init(Digester *digester, const Services *services) {
    *digester = (Digester){services};
    TAILQ_INIT(&digester->queue);
}
