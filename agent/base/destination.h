/* SPDX-License-Identifier: MIT */
/* A Destination is the file that a user has named for an export, a page or a bundle. An existing
 * file is replaced only if it is of the same kind, and only when the new one is complete. */
#pragma once

#include <limits.h>

#include "daemon/common/reason.h"

typedef struct Destination {
    FILE *out;
    const char *name; /* borrowed; NULL for standard output */

    /* The path of the file that is being replaced, or empty. The output then goes to a draft beside
     * it. */
    char replaced[PATH_MAX];
} Destination;

/* NULL and "-" mean standard output. An existing file is replaced only if it is empty, or if its
 * first lines match the extended regular expression @beginning. */
int destination_create(Destination *destination, const char *name, const char *beginning,
                       Reason *why);

/* Fails if @path is in a directory where gfxmon keeps captures. No output may go there. */
int destination_check_place(const char *path, Reason *why);

/* Makes the temporary name under which this process writes the replacement for @path. */
void destination_name_draft(char out[PATH_MAX], const char *path);

/* Closes the file and puts it in place. Fails unless everything was written. */
int destination_finish(Destination *destination, Reason *why);
void destination_clear(Destination *destination);
