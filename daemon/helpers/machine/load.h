/* SPDX-License-Identifier: MIT */
/* Measures how busy the whole machine is: how much CPU time the program and everything else used,
 * and for how long some task had to wait for a CPU, for memory or for I/O. Linux calls that waiting
 * pressure (PSI). */
#pragma once

#include "daemon/helpers/machine/round.h"

#define PRESSURES 3

typedef struct Load {
    pid_t pid;
    int stat, pressure_files[PRESSURES]; /* -1 if missing */

    /* These are as they stood at the last round. A total that could not be read is -1. */
    int64_t cpus, unused_ns, program_ns, stalled_ns[PRESSURES];
} Load;

void load_init(Load *load, const Round *round, pid_t pid);
void load_finish(Load *load);

/* Sends the readings, and returns the CPU time that everything but the program has used since the
 * last round, or 0 if that is not known. */
int64_t load_measure(Load *load, const Round *round);
