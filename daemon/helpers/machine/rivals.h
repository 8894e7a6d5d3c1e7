/* SPDX-License-Identifier: MIT */
/* Finds which of one user's other processes used the CPU. Nothing of another user's process is
 * kept or sent: its time only shows in the sum of everything else, which load.h measures. The same
 * goes for a process that /proc hides, one outside our pid namespace, and one that has ended by the
 * end of the second.
 *
 * A desktop has hundreds of processes, so this avoids files. It seldom lists /proc, and in between
 * tries only the ids that Linux has handed out since. It reads a process's time from its CPU
 * clock, and only when something other than the program has used the CPU. */
#pragma once

#include "daemon/helpers/machine/round.h"

typedef struct Candidate {
    pid_t pid;
    int64_t cpu_ns, rise_ns;
} Candidate;

typedef struct Rivals {
    pid_t program;
    uid_t uid;
    int loadavg;
    Candidate *candidates; /* the user's processes */
    size_t count;
    unsigned looks;
    pid_t last_pid;    /* the latest id that Linux had handed out at the last look */
    int64_t unseen_ns; /* how much CPU time others have used since then */
} Rivals;

void rivals_init(Rivals *rivals, const Round *round, pid_t program, uid_t uid);
void rivals_finish(Rivals *rivals);

/* @others_ns is what load_measure() has returned for this round. */
void rivals_measure(Rivals *rivals, const Round *round, int64_t others_ns);
