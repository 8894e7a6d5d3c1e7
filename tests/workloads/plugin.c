/* SPDX-License-Identifier: MIT */
/* A library for the engine's plant `plugin`. Its functions have the symbols that compilers of C++
 * and Rust give theirs. With GENERATE set it runs generated code instead; if that is a user's id,
 * it names the code in a perf map that belongs to that user. With SLEEP set it sleeps, and under a
 * driver's name it then stands for one that waits for the display. */
#include <err.h>
#include <string.h>
#include <sys/mman.h>

#include "daemon/common/macros.h"
#include "tests/workloads/spin.h"

#define APART __attribute__((noinline))

void plugin_stall(int64_t end_ns);

static void in_cplusplus(int64_t end_ns) __asm__("_ZN4game5WorldIfE4tickEl");
static void in_old_rust(int64_t end_ns) __asm__("_ZN7physics6solver4step17h0123456789abcdefE");
static void in_rust(int64_t end_ns) __asm__("_RNvNtCs1234_5audio5mixer3mix");

static volatile int64_t done;

APART static void in_cplusplus(int64_t end_ns) {
    done = spin_until(end_ns);
}

APART static void in_old_rust(int64_t end_ns) {
    in_cplusplus(end_ns);
    done++;
}

APART static void in_rust(int64_t end_ns) {
    in_old_rust(end_ns);
    done--;
}

static void *generate(const char *owner) {
    /* With a frame pointer, it counts down from 100,000. */
    static const char loop[] = "\x55\x48\x89\xe5\xb9\xa0\x86\x01\x00\xff\xc9\x75\xfc\x5d\xc3";
    void *code = mmap(NULL, sizeof(loop), PROT_READ | PROT_WRITE | PROT_EXEC,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    char path[64];

    FORMAT(path, "/tmp/perf-%d.map", getpid());

    _cleanup_(fclosep) FILE *map = owner[0] ? fopen(path, "ae") : NULL;
    if (map && (fprintf(map, "%lx %zx Script.update <hot>\n", (long)code, sizeof(loop)) < 0 ||
                fchown(fileno(map), strtol(owner, NULL, 10), -1) < 0))
        err(1, "%s", path);
    return memcpy(code, loop, sizeof(loop));
}

void plugin_stall(int64_t end_ns) {
    const char *owner = getenv("GENERATE");
    void (*generated)(void) = owner ? generate(owner) : NULL;

    if (getenv("SLEEP"))
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME,
                        &(struct timespec){end_ns / NS_PER_S, end_ns % NS_PER_S}, NULL);
    else if (!generated)
        in_rust(end_ns);
    while (generated && clock_ns(CLOCK_MONOTONIC) < end_ns)
        generated();
}
