/* SPDX-License-Identifier: MIT */
/* Runs gfxmon-digest, which reads a capture as its user and counts its stutters. Each user has at
 * most one running, and their other captures wait in a queue. */
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "daemon/base/helper.h"
#include "daemon/metrics/metrics-private.h"

#define QUEUE_PER_USER_MAX 256
#define TIMEOUT_US (600 * US_PER_S)

static void start_next(Metrics *metrics, uid_t uid);

void digester_release(Account *account) {
    account->child = sd_event_source_disable_unref(account->child);
    account->kill_timer = sd_event_source_disable_unref(account->kill_timer);
    closep(&account->socket);
}

static void finish(Account *account) {
    digester_release(account);
    if (account->metrics->stopped)
        return;
    account->is_queued = account->is_started = false;
    TAILQ_REMOVE(&account->metrics->digest_queue, account, queue_link);
    start_next(account->metrics, account->uid);
    account_take_digest(account);
}

static int on_exited(sd_event_source *source, const siginfo_t *info, void *data) {
    Account *account = data;
    DigestAnswer answer;
    ssize_t size = recv(account->socket, &answer, sizeof(answer), MSG_DONTWAIT | MSG_TRUNC);

    if (size == sizeof(answer) && reason_accept(&answer.failure)) {
        account->request.count = answer.count;
        account->cpu_us = answer.cpu_us;
        account->failure = answer.failure;
    } else {
        reason_set(&account->failure, REASON_HELPER_FAILED, DIGEST_PROGRAM " crashed or hung");
    }
    finish(account);
    return 0;
}

/* The helper has not been reaped yet, so its pid cannot have become another process's. */
static int on_timeout(sd_event_source *timer, uint64_t now, void *data) {
    const Account *account = data;

    kill(account->pid, SIGKILL);
    return 0;
}

static void spawn_work(void *data) {
    Account *account = data;
    int pair[2] = {-1, -1};
    int r = socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair);
    _cleanup_(closep) int theirs = pair[1];

    account->socket = pair[0];
    if (r < 0 || send(pair[0], &account->request, sizeof(account->request), MSG_DONTWAIT) < 0)
        reason_set_errno(&account->failure, REASON_HELPER_FAILED, errno,
                         "starting " DIGEST_PROGRAM);
    else
        helper_spawn(DIGEST_PROGRAM, account->uid, account->gid, &theirs, 1, &account->pid,
                     &account->failure);
}

static void spawn_done(void *data) {
    Account *account = data;
    sd_event *event = account->metrics->services->event;

    if (account->failure.code) {
        finish(account);
        return;
    }

    int r = sd_event_add_child(event, &account->child, account->pid, WEXITED, on_exited, account);
    if (r < 0 || account->metrics->stopped) {
        kill(account->pid, SIGKILL);
        reason_set_errno(&account->failure, REASON_HELPER_FAILED, r, "awaiting " DIGEST_PROGRAM);
        finish(account);
    } else {
        event_timer_set(event, &account->kill_timer, TIMEOUT_US, on_timeout, account);
    }
}

static void start_next(Metrics *metrics, uid_t uid) {
    Account *first;

    TAILQ_FOREACH (first, &metrics->digest_queue, queue_link)
        if (first->uid == uid)
            break;
    if (first && !TAKE_AS(first->is_started, true))
        job_start(&first->spawn, metrics->services->jobs, spawn_work, spawn_done, first);
}

int digester_check_room(const Account *account, Reason *why) {
    const Account *other;
    unsigned count = 0;

    TAILQ_FOREACH (other, &account->metrics->digest_queue, queue_link)
        count += other->uid == account->uid;
    if (count < QUEUE_PER_USER_MAX)
        return 0;
    return reason_set(why, REASON_HELPER_FAILED,
                      DIGEST_PROGRAM " is %d captures behind, so this one is skipped",
                      QUEUE_PER_USER_MAX);
}

void digester_add(Account *account) {
    account->is_queued = true;
    account->failure.code = REASON_NONE;
    TAILQ_INSERT_TAIL(&account->metrics->digest_queue, account, queue_link);
    start_next(account->metrics, account->uid);
}
