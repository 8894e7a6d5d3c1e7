/* SPDX-License-Identifier: MIT */
/*
 * How the daemon's helpers confine themselves. A helper starts as root. Before it reads anything of
 * a user's, it becomes that user and restricts its own system calls with seccomp.
 */
#pragma once

#include <stddef.h>

/* The first descriptor that a helper is given. The others follow it. */
#define HELPER_FD_FIRST 3

/* In a list of system calls, this allows openat() for reading only. */
#define SANDBOX_OPEN_TO_READ (-1)

/*
 * In a list of system calls, this lets a helper that runs as root keep the capabilities for listing
 * any process's descriptors.
 */
#define SANDBOX_SEE_PROCESSES (-2)

/* In a list of system calls, this allows socket() for Unix sockets only. */
#define SANDBOX_UNIX_SOCKETS (-3)

/* In a list of system calls, this allows those that sandbox_narrow() makes. */
#define SANDBOX_NARROW_LATER SYS_prctl, SYS_seccomp

/*
 * Becomes the user that helper_spawn() put in @argv: without groups or capabilities, not dumpable,
 * with limited memory, and with no system calls but @syscalls and those that any program needs.
 * Exits if that fails. Call it before starting any thread.
 */
void sandbox_enter(int argc, char **argv, size_t memory_mib, const int *syscalls, size_t count);

/* Leaves all threads only @syscalls and those that any program needs. Exits if that fails. */
void sandbox_narrow(const int *syscalls, size_t count);
