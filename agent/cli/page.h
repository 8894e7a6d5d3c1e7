/* SPDX-License-Identifier: MIT */
/* --html, whose page takes the place of a command's text, but not of its JSON. */
#pragma once

#include <string.h>

#include "agent/cli/command.h"

/* Gives what is wrong with the command line, or NULL. */
static inline const char *page_find_problem(const Invocation *invocation) {
    const char *name = invocation->html ?: "";

    return invocation->json && (strcmp(name, "-") == 0 || strcmp(name, "/dev/stdout") == 0)
               ? "--json and --html cannot share standard output"
               : NULL;
}

/* What to read for a page or an export, which people pass on. */
static inline Part part_for_sharing(const Invocation *invocation) {
    Part part = invocation->part;

    part.without_names = !invocation->with_names;
    return part;
}
