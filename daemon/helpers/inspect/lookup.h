/* SPDX-License-Identifier: MIT */
/* The answer to a question about a library. */
#pragma once

#include "daemon/common/binary/image.h"
#include "daemon/protocol/inspect.h"

/* Fills in @sites, which start as zeros. Only ASK_POINTERS reads @memory. */
void lookup_sites(const Image *image, int memory, const Question *question, Sites *sites);
