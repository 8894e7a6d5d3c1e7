/* SPDX-License-Identifier: MIT */
/* The answer to a question about a library. */
#pragma once

#include "daemon/inspect/image.h"
#include "daemon/inspect/protocol.h"

/* Fills in @sites, which start as zeros. Only ASK_POINTERS reads @memory. */
void lookup_sites(const Image *image, int memory, const Question *question, Sites *sites);
