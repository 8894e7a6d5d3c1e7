/* SPDX-License-Identifier: MIT */
/*
 * gfxmon-machine measures, once a second, what one program's threads and the rest of the machine
 * are doing. It runs as the user who owns the capture, so it can read only what that user may. It
 * is a separate process from the recorder so that a slow sensor cannot cost a frame, and it sleeps
 * unless the recorder sees the program draw.
 */
#include <sys/socket.h>
#include <sys/syscall.h>

#include "daemon/common/clock.h"
#include "daemon/common/text.h"
#include "daemon/helpers/machine/cpu-sensors.h"
#include "daemon/helpers/machine/load.h"
#include "daemon/helpers/machine/rivals.h"
#include "daemon/helpers/machine/threads.h"
#include "daemon/protocol/machine.h"

#define MEMORY_MIB 64

/* A round comes late if the helper or the recorder was held up, and the next one early. The time
 * between two rounds stands for a second only within these limits. */
#define ROUND_MIN_NS (NS_PER_S / 2)
#define ROUND_MAX_NS (3 * NS_PER_S)

static const int syscalls[] = {SANDBOX_OPEN_TO_READ, SYS_getdents64, SYS_poll};

typedef struct Sources {
    Load load;
    TimedThreads threads;
    Rivals rivals;
    CpuSensors sensors;
} Sources;

/* The sensors come last, because the time that they take would blur the counters. */
static void measure(Sources *sources, const Round *round) {
    int64_t others_ns = load_measure(&sources->load, round);
    int cpu = timed_threads_measure(&sources->threads, round);

    rivals_measure(&sources->rivals, round, others_ns);
    cpu_sensors_measure(&sources->sensors, round, cpu);
}

static void serve(const MachineStart *start) {
    static Sources sources;
    static Outbox outbox;
    Round round = {"", &outbox};

    outbox.socket = MACHINE_FD_ROWS;
    load_init(&sources.load, &round, start->pid);
    timed_threads_init(&sources.threads, &round, start->pid);
    rivals_init(&sources.rivals, &round, start->pid, start->named_uid);
    cpu_sensors_init(&sources.sensors, &round);

    for (MachineTick tick, last = 0; recv(MACHINE_FD_ROWS, &tick, sizeof(tick), 0) == sizeof(tick);
         last = tick) {
        int64_t now_ns = clock_ns(CLOCK_MONOTONIC);
        int64_t elapsed_ns = now_ns - round.now_ns;

        if (elapsed_ns < ROUND_MIN_NS)
            continue;
        round.elapsed_ns = tick == last + 1 && elapsed_ns <= ROUND_MAX_NS ? elapsed_ns : 0;
        round.now_ns = now_ns;
        measure(&sources, &round);

        /* If the process is still there, its id was its own during the readings. */
        if (process_has_exited(MACHINE_FD_PROCESS))
            return;
        outbox_flush(&outbox);
    }
}

int main(int argc, char **argv) {
    MachineStart start;

    text_init();
    sandbox_enter(argc, argv, MEMORY_MIB, syscalls, COUNT_OF(syscalls));
    if (recv(MACHINE_FD_ROWS, &start, sizeof(start), 0) != sizeof(start))
        _exit(EXIT_FAILURE);
    serve(&start);

    /* Exit handlers, such as a sanitizer's, would need more than the sandbox allows. */
    _exit(EXIT_SUCCESS);
}
