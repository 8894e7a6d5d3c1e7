/* SPDX-License-Identifier: MIT */
/* Answers the daemon's questions about a library: what it is, and where its functions are. */
#pragma once

#include "daemon/common/binary/image.h"
#include "daemon/protocol/inspect.h"

/* Fills in @sites, which must start as zeros. Only ASK_POINTERS reads @memory. */
void lookup_sites(const Image *image, int memory, const Question *question, Sites *sites);
