/* SPDX-License-Identifier: MIT */
/* How the daemon's helpers confine themselves. */
#pragma once

#include <stddef.h>

/* The first descriptor that a helper is given. The others follow it. */
#define HELPER_FD_FIRST 3

/* Stands for openat() where that neither writes nor creates. */
#define SANDBOX_OPEN_TO_READ (-1)

/* No system call: if the user is root, it keeps what it takes to list any process's descriptors. */
#define SANDBOX_SEE_PROCESSES (-2)

/* Becomes the user that helper_spawn() put in @argv, with no groups or capabilities, not dumpable,
 * with limited memory, and with no system calls but @syscalls and those that any program needs.
 * Ends the program if it cannot. Call it before any thread is started. */
void sandbox_enter(int argc, char **argv, size_t memory_mib, const int *syscalls, size_t count);
