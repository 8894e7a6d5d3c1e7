/* SPDX-License-Identifier: MIT */
#include "daemon/shims/itt/clocks.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "daemon/common/clock.h"

/* ittnotify defines the first three members, and the program may read them. */
struct ClockDomain {
    IttClock clock;
    IttClockFunction *function;
    void *data;
    int64_t base_ns;
    ClockDomain *next;
};

static ClockDomain *_Atomic clocks;

static void ask(ClockDomain *domain) {
    domain->function(&domain->clock, domain->data);
    domain->base_ns = clock_ns(CLOCK_MONOTONIC);
}

ClockDomain *clocks_add(IttClockFunction *function, void *data) {
    ClockDomain *domain = function ? malloc(sizeof(*domain)) : NULL;

    if (!domain)
        return NULL;
    *domain = (ClockDomain){.function = function, .data = data};
    ask(domain);
    while (!atomic_compare_exchange_weak(&clocks, &domain->next, domain))
        continue;
    return domain;
}

void clocks_reset(void) {
    for (ClockDomain *domain = clocks; domain; domain = domain->next)
        ask(domain);
}

int64_t clocks_convert(const ClockDomain *domain, uint64_t time) {
    if (!domain || !domain->clock.frequency)
        return 0;
    return (int64_t)(domain->base_ns + (__int128)(int64_t)(time - domain->clock.base) * NS_PER_S /
                                           domain->clock.frequency);
}
