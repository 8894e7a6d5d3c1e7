/* SPDX-License-Identifier: MIT */
/* The variables that make a program load gfxmon's ITT collector and its OpenCL layer. */
#pragma once

#include "agent/launch/child.h"

/* With @beacon, a program waits for its probe briefly, and only while that file is locked. Without,
 * a daemon is known to be there. */
int collector_add_probe_wait(Environment *environment, const char *beacon, Reason *why);

int collector_add_itt(Environment *environment, Reason *why);
int collector_add_layer(Environment *environment, Reason *why);

/* Whether the command enters a well-known sandbox with a /usr of its own. If ittapi 3.26 cannot
 * load the collector that it is told of, it frees domains that the program still uses. */
bool collector_is_hidden_from(const Child *child);

/* Whether the program at @path has a copy of ittnotify in its own file. */
bool program_has_ittnotify(int directory, const char *path);
