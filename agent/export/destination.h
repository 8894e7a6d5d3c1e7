/* SPDX-License-Identifier: MIT */
/* The file that a user has named for an export or a page. */
#pragma once

#include "daemon/common/reason.h"

typedef struct Destination {
    FILE *out;
    const char *name; /* borrowed; NULL for standard output */
} Destination;

/* NULL and "-" are standard output. It refuses to write over a capture. */
int destination_open(Destination *destination, const char *name, Reason *why);

/* Fails unless all was written. */
int destination_finish(Destination *destination, Reason *why);
void destination_clear(Destination *destination);
