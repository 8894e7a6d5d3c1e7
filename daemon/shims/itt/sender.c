/* SPDX-License-Identifier: MIT */
#include "daemon/shims/itt/sender.h"

#include <stdatomic.h>
#include <string.h>

#include "daemon/common/clock.h"
#include "daemon/common/macros.h"

#define PERIODS_PER_S 10
#define DISABLED_DOMAINS_TOLD 8

static _Atomic bool detached;
static _Atomic int64_t paused_ns; /* when the pause began, or 0 */
static _Atomic int64_t period;
static _Atomic unsigned details; /* how many came in this period */
static _Atomic uint64_t thinned; /* the details left out and not yet reported */
static __thread const Name *thread_name;

static void send_at(const Message *message, int64_t now_ns) {
    const Name *names[ANNOTATION_NAMES] = {message->domain, message->name, thread_name};
    Annotation annotation = {message->kind,
                             message->depth,
                             .value = message->value,
                             .start_ago = now_ns - (message->start_ns ?: now_ns),
                             .end_ago = now_ns - (message->end_ns ?: now_ns),
                             .now = now_ns};

    /* Each name is touched first, because a probe cannot read a page that is swapped out. */
    for (int i = 0; i < ANNOTATION_NAMES; i++)
        if (names[i] && *(const volatile char *)names[i]->text) {
            annotation.names[i] = names[i]->number;
            annotation.texts[i] = (uintptr_t)names[i]->text;
        }
    gfxmon_mark(&annotation, NULL);
}

static void send_value_at(const Gauge *gauge, double value, int64_t time_ns, int64_t now_ns) {
    Message message = {ANNOTATION_VALUE, gauge->domain, gauge->name, .end_ns = time_ns};

    memcpy(&message.value, &value, sizeof(value));
    send_at(&message, now_ns);
}

/*
 * Reports what the rate limit has left out. It also repeats what explains a silence, a pause or a
 * disabled domain, for a daemon that has attached since.
 */
__attribute__((destructor)) static void send_state(void) {
    int64_t since_ns = paused_ns;
    int told = 0;

    if (!marker_is_probed())
        return;
    if (thinned)
        send_at(&(Message){ANNOTATION_THINNED, .value = atomic_exchange(&thinned, 0)}, 0);
    for (Gauge *gauge = registry_gauges(); gauge; gauge = gauge->next_of_all)
        if (atomic_exchange(&gauge->has_unsent, false)) {
            send_value_at(gauge, gauge->low, 0, 0);
            send_value_at(gauge, gauge->high, 0, 0);
            send_value_at(gauge, gauge->value, 0, 0);
        }
    if (since_ns)
        send_at(&(Message){ANNOTATION_PAUSE, .end_ns = since_ns}, clock_ns(CLOCK_MONOTONIC));
    for (const IttDomain *domain = registry_domains(); domain; domain = domain->next)
        if (!domain->enabled && told++ < DISABLED_DOMAINS_TOLD)
            send_at(&(Message){ANNOTATION_DISABLED, domain->own}, 0);
}

/* Starts a new period of the rate limit if one is due, and returns the current time. */
static int64_t advance_period(void) {
    int64_t now_ns = clock_ns(CLOCK_MONOTONIC), now = now_ns / (NS_PER_S / PERIODS_PER_S);

    if (period == now || atomic_exchange(&period, now) == now)
        return now_ns;
    details = 0;
    send_state();
    return clock_ns(CLOCK_MONOTONIC);
}

static bool admit_detail(void) {
    if (details++ < ANNOTATION_DETAILS_PER_S / PERIODS_PER_S)
        return true;
    thinned++;
    return false;
}

/* Begins and ends are sent even during a pause, or their partners outside it would be unmatched. */
void sender_send(const Message *message) {
    int64_t now_ns = advance_period();

    if (message->kind != ANNOTATION_TASK ||
        (!paused_ns &&
         ((message->end_ns ?: now_ns) - message->start_ns >= NS_PER_MS || admit_detail())))
        send_at(message, now_ns);
}

void sender_send_value(Gauge *gauge, double value, int64_t time_ns) {
    int64_t now_ns = advance_period();

    if (paused_ns)
        return;
    if (admit_detail()) {
        send_value_at(gauge, value, time_ns, now_ns);
        return;
    }

    bool is_first = !atomic_exchange(&gauge->has_unsent, true);
    if (is_first || value < gauge->low)
        gauge->low = value;
    if (is_first || value > gauge->high)
        gauge->high = value;
}

void sender_name_thread(const char *text) {
    thread_name = registry_name(text);
    SEND(ANNOTATION_THREAD);
}

void sender_pause(void) {
    if (atomic_compare_exchange_strong(&paused_ns, &(int64_t){0}, clock_ns(CLOCK_MONOTONIC)))
        SEND(ANNOTATION_PAUSE, .end_ns = paused_ns);
}

void sender_resume(void) {
    int64_t since_ns = detached ? 0 : atomic_exchange(&paused_ns, 0);

    if (since_ns)
        SEND(ANNOTATION_RESUME, .end_ns = since_ns);
}

void sender_detach(void) {
    detached = true;
    sender_pause();
}
