/* SPDX-License-Identifier: MIT */
/* With a CET shadow stack, the CPU keeps a second copy of each return address, and kills the
 * program where the two differ. The kernel has forgotten that copy in two places:
 *
 * - when it carries out a probed `call` instruction, until Linux 7.2 and its backports;
 * - when a return probe replaces a return address, until Linux 6.11.
 *
 * The other instructions that get probes touch no return address. */
#pragma once

#include <stdbool.h>

typedef enum ShadowStack {
    SHADOW_STACK_IMPOSSIBLE, /* the kernel or the CPU has none to give */
    SHADOW_STACK_OFF,
    SHADOW_STACK_ON,
} ShadowStack;

/* From the file "status" in a thread's @directory. */
ShadowStack shadow_stack_read(int directory);
