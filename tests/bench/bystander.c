/* SPDX-License-Identifier: MIT */
/* bystander storm|pipe COUNT: a program that gfxmon has no business with. For each line that it
 * reads, it runs so many short processes or makes so many round trips through two pipes. Then it
 * prints the nanoseconds that this took, and "waiting". */
#include <err.h>
#include <sched.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>

#include "daemon/common/clock.h"
#include "daemon/common/macros.h"

static int there[2], back[2];

static void run_process(void) {
    pid_t pid;

    if (posix_spawn(&pid, "/bin/true", NULL, NULL, (char *[]){"true", NULL}, NULL) != 0 ||
        waitpid(pid, NULL, 0) < 0)
        errx(1, "/bin/true");
}

static void make_trip(void) {
    char byte = 0;

    if (write(there[1], &byte, 1) != 1 || read(back[0], &byte, 1) != 1)
        err(1, "the pipes");
}

/* On one CPU, where each trip is two context switches and nothing else. */
static void start_partner(void) {
    cpu_set_t set;
    char byte;

    CPU_ZERO(&set);
    CPU_SET(sched_getcpu(), &set);
    if (sched_setaffinity(0, sizeof(set), &set) < 0 || pipe(there) < 0 || pipe(back) < 0)
        err(1, "the pipes");
    if (fork() != 0)
        return;
    close(there[1]);
    while (read(there[0], &byte, 1) == 1 && write(back[1], &byte, 1) == 1)
        continue;
    _exit(0);
}

int main(int argc, char **argv) {
    if (argc != 3)
        errx(2, "usage: bystander storm|pipe COUNT");

    bool storms = strcmp(argv[1], "storm") == 0;
    if (!storms)
        start_partner();
    for (char line[8]; fgets(line, sizeof(line), stdin); fflush(stdout)) {
        int64_t start_ns = clock_ns(CLOCK_MONOTONIC);

        for (long i = strtol(argv[2], NULL, 10); i > 0; i--)
            (storms ? run_process : make_trip)();
        printf("%lld\nwaiting\n", (long long)(clock_ns(CLOCK_MONOTONIC) - start_ns));
    }
    return 0;
}
