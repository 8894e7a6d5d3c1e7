/* SPDX-License-Identifier: MIT */
/* soak CPU...: uses whatever time those CPUs have left. For each line that it reads, it prints the
 * time, the nanoseconds that it has had, and "waiting". */
#include <err.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

#include "tests/workloads/spin.h"

static _Atomic long long useful_ns;

static void *soak(void *cpu) {
    cpu_set_t set;

    CPU_ZERO(&set);
    CPU_SET(strtol(cpu, NULL, 10), &set);
    if (sched_setaffinity(0, sizeof(set), &set) < 0 ||
        sched_setscheduler(0, SCHED_IDLE, &(struct sched_param){}) < 0)
        err(1, "CPU %s", (char *)cpu);
    for (;;)
        useful_ns += spin_until(clock_ns(CLOCK_MONOTONIC) + NS_PER_MS / 10);
    return NULL;
}

int main(int argc, char **argv) {
    for (int i = 1; i < argc; i++)
        pthread_create(&(pthread_t){0}, NULL, soak, argv[i]);
    for (char line[8]; fgets(line, sizeof(line), stdin); fflush(stdout))
        printf("%lld %lld\nwaiting\n", (long long)clock_ns(CLOCK_MONOTONIC), useful_ns);
    return 0;
}
