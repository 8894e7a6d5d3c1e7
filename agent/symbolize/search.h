/* SPDX-License-Identifier: MIT */
/* Finds the names for one module. It tries the files with the module's build id, the richest first,
 * and asks the servers only if none of those has source lines. */
#pragma once

#include "agent/symbolize/debug-files.h"
#include "agent/symbolize/servers.h"
#include "agent/symbolize/tree.h"

typedef struct Search {
    const StackTree *tree;
    DebugFiles files;
    Servers *servers; /* or NULL */
    bool has_helped;  /* a file from the user's folders or from a server has been used */
} Search;

/* Fills in the module's locations, its debug file and its reason. */
void search_module(Search *search, TreeModule *module);
