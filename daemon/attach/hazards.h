/* SPDX-License-Identifier: MIT */
/*
 * Finds out which kinds of probe would kill a program on this machine.
 *
 * With a CET shadow stack, the CPU keeps a second copy of each return address, and kills the
 * program where the two differ. Linux has failed to update that copy in two places:
 *
 * - when it emulates a probed `call` instruction, until Linux 7.2 and its backports;
 * - when a return probe replaces a return address, until Linux 6.11.
 *
 * The other instructions that get probes touch no return address.
 */
#pragma once

#include <stdbool.h>

typedef enum ShadowStack {
    SHADOW_STACK_IMPOSSIBLE, /* Linux or the CPU has no support for one */
    SHADOW_STACK_OFF,
    SHADOW_STACK_ON,
} ShadowStack;

/* Reads the state of a thread's shadow stack from the file "status" in its /proc @directory. */
ShadowStack shadow_stack_read(int directory);

#define SYS_URETPROBE 335

/*
 * Some versions of Linux return from a probed function through the uretprobe system call, which a
 * program's seccomp filter sees and kills the program for. This returns whether filters are safe
 * from that. It forks up to two children, so it must run in a job.
 */
bool return_probes_pass_seccomp(void);

/*
 * Returns whether return probes keep a shadow stack intact. They do since the release of Linux that
 * added the uretprobe system call.
 */
bool return_probes_keep_shadow_stack(void);
