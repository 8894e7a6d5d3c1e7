/* SPDX-License-Identifier: MIT */
/* The daemon records a process of a run once that loads a driver, a Java VM or a shim. A plain
 * program, such as a server or a script, never does, so `run` has to ask for its profile. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* Returns whether process @pid seems to do its own work, and not to be about to draw. A launcher or
 * a game that is taken for plain is merely recorded sooner than it would be. */
bool program_seems_plain(pid_t pid);
