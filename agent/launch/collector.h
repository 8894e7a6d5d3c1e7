/* SPDX-License-Identifier: MIT */
/* Sets the variables that make a program load gfxmon's shims: the ITT collector, and the layers for
 * OpenCL and Vulkan. */
#pragma once

#include "agent/launch/child.h"

/* Sets how long a shim waits for the daemon to probe it. With @beacon, the wait is short and
 * happens only while that file is locked. Pass NULL if a daemon is known to be running. */
int collector_add_probe_wait(Environment *environment, const char *beacon, Reason *why);

int collector_add_itt(Environment *environment, Reason *why);

/* The layers join those that the user has named, so add the user's variables first. */
int collector_add_layers(Environment *environment, Reason *why);

/* Returns whether the command enters a well-known sandbox that has its own /usr. The collector must
 * not be named there: if ittapi 3.26 cannot load it, ittapi frees domains that the program still
 * uses. */
bool collector_is_hidden_from(const Child *child);

/* Returns whether ittnotify is linked into the executable at @path. */
bool program_has_ittnotify(int directory, const char *path);
