/* SPDX-License-Identifier: MIT */
/*
 * What gfxmon-machine is told. It finds a MachineStart from the daemon waiting at its socket. After
 * that, the recorder sends it a MachineTick each second in which the program draws, and it answers
 * with rows. It exits when the recorder closes the socket, or the program ends.
 */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "daemon/common/sandbox.h"

#define MACHINE_PROGRAM "gfxmon-machine"

enum {
    MACHINE_FD_ROWS = HELPER_FD_FIRST, /* a socket to the recorder */
    MACHINE_FD_PROCESS,                /* a pidfd of the process to measure */
};

typedef struct MachineStart {
    pid_t pid;
    uid_t named_uid; /* only this user's processes are named as rivals */
} MachineStart;

/* This is the second's number. One that does not follow the last marks the end of a pause. */
typedef int64_t MachineTick;
