/* SPDX-License-Identifier: MIT */
/* The file that a user has named for an export or a page. */
#pragma once

#include <limits.h>

#include "daemon/common/reason.h"

typedef struct Destination {
    FILE *out;
    const char *name; /* borrowed; NULL for standard output */

    /* The file that is being replaced, if any. It stays as it is until its draft is whole. */
    char replaced[PATH_MAX];
} Destination;

/* NULL and "-" are standard output. A file is replaced only if it is empty or of the kind that is
 * to be written: if its first lines match the extended regular expression @beginning. */
int destination_create(Destination *destination, const char *name, const char *beginning,
                       Reason *why);

/* Fails for a @path among the captures that gfxmon keeps, where no output may go. */
int destination_check_place(const char *path, Reason *why);

/* Gives the name under which this process writes what is to take the place of @path. */
void destination_name_draft(char out[PATH_MAX], const char *path);

/* Fails unless all was written. */
int destination_finish(Destination *destination, Reason *why);
void destination_clear(Destination *destination);
