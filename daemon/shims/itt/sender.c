/* SPDX-License-Identifier: MIT */
#include "daemon/shims/itt/sender.h"

#include <stdatomic.h>

#include "daemon/common/clock.h"
#include "daemon/common/macros.h"

#define TURNS_PER_S 10
#define DISABLED_DOMAINS_TOLD 8

static _Atomic bool paused, detached;
static _Atomic int64_t turn;
static _Atomic unsigned details; /* in this turn */
static _Atomic uint64_t thinned; /* that the daemon has not heard of */
static __thread const Name *thread_name;

static void send_at(const Message *message, int64_t now_ns) {
    const Name *names[MARK_NAMES] = {message->domain, message->name, thread_name};
    Mark mark = {message->kind, message->depth, .value = message->value,
                 .start_ago = now_ns - (message->start_ns ?: now_ns),
                 .end_ago = now_ns - (message->end_ns ?: now_ns)};

    /* A probe cannot read a page that is swapped out. */
    for (int i = 0; i < MARK_NAMES; i++)
        if (names[i] && *(const volatile char *)names[i]->text) {
            mark.names[i] = names[i]->number;
            mark.texts[i] = (uintptr_t)names[i]->text;
        }
    gfxmon_mark(&mark);
}

/* What a daemon that has come late, or that hears nothing else, needs to explain that. */
__attribute__((destructor)) static void send_state(void) {
    int told = 0;

    if (!marker_is_probed())
        return;
    if (thinned)
        send_at(&(Message){MARK_THINNED, .value = atomic_exchange(&thinned, 0)}, 0);
    if (paused)
        send_at(&(Message){MARK_PAUSE}, 0);
    for (const IttDomain *domain = registry_domains(); domain; domain = domain->next)
        if (!domain->enabled && told++ < DISABLED_DOMAINS_TOLD)
            send_at(&(Message){MARK_DISABLED, domain->own}, 0);
}

static bool is_detail(const Message *message, int64_t now_ns) {
    return message->kind == MARK_VALUE ||
           (message->kind == MARK_TASK &&
            (message->end_ns ?: now_ns) - message->start_ns < NS_PER_MS);
}

void sender_send(const Message *message) {
    int64_t now_ns = clock_ns(CLOCK_MONOTONIC), now = now_ns / (NS_PER_S / TURNS_PER_S);

    if (turn != now && atomic_exchange(&turn, now) != now) {
        details = 0;
        send_state();
    }
    if (paused)
        return;
    if (is_detail(message, now_ns) && details++ >= MARK_DETAILS_PER_S / TURNS_PER_S)
        thinned++;
    else
        send_at(message, now_ns);
}

void sender_name_thread(const char *text) {
    thread_name = registry_name(text);
    SEND(MARK_THREAD);
}

void sender_pause(void) {
    if (!atomic_exchange(&paused, true))
        send_at(&(Message){MARK_PAUSE}, 0);
}

void sender_resume(void) {
    if (!detached && atomic_exchange(&paused, false))
        send_at(&(Message){MARK_RESUME}, 0);
}

void sender_detach(void) {
    detached = true;
    sender_pause();
}
