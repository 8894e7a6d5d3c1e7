/* SPDX-License-Identifier: MIT */
/* The variables that make a program load gfxmon's ITT collector and its OpenCL layer. */
#pragma once

#include "agent/client/environment.h"

/* With @beacon, a program waits for its probe briefly, and only while that file is locked. Without,
 * a daemon is known to be there. */
int collector_add_variables(Environment *environment, const char *beacon, Reason *why);

int collector_add_layer(Environment *environment, Reason *why);

/* Whether the program at @path has a copy of ittnotify in its own file. */
bool collector_suits(int directory, const char *path);
