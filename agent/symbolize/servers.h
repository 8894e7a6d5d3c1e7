/* SPDX-License-Identifier: MIT */
/* Fetches debug files from the debuginfod servers in DEBUGINFOD_URLS. This is the only code of
 * gfxmon that uses the network, and libdebuginfod is not even loaded unless the user asks. */
#pragma once

#include <limits.h>

#include "daemon/common/reason.h"

typedef struct Servers Servers;

int servers_open(Servers **servers, Reason *why);

/* Gives the path of the file in libdebuginfod's cache. Fails with -ENOENT if no server has it. */
int servers_fetch(Servers *servers, const char *build_id, char path[PATH_MAX]);
