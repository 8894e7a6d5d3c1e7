/* SPDX-License-Identifier: MIT */
/* The file that a user has named for an export or a page. */
#pragma once

#include "daemon/common/reason.h"

typedef struct Destination {
    FILE *out;
    const char *name; /* borrowed; NULL for standard output */
} Destination;

/* NULL and "-" are standard output. A file is replaced only if it is empty or of the kind that is
 * to be written: if its first lines match the extended regular expression @beginning. */
int destination_create(Destination *destination, const char *name, const char *beginning,
                       Reason *why);

/* Fails for a @path among the captures that gfxmon keeps, where no output may go. */
int destination_check_place(const char *path, Reason *why);

/* Fails unless all was written. */
int destination_finish(Destination *destination, Reason *why);
void destination_clear(Destination *destination);
