/* SPDX-License-Identifier: MIT */
/* A StackTree is a capture's tables `modules`, `functions` and `stacks`, row for row. An id is an
 * index, and the rows with the id 0 stand for none. The program does one job and ends, so nothing
 * in a tree is ever freed. */
#pragma once

#include "daemon/common/binary/source.h"
#include "daemon/common/capture/writer.h"

/* A Location is an address of a module, with the calls that a debug file has for it. */
typedef struct Location {
    uint64_t address;
    SourceCall *calls; /* the innermost first */
    size_t count;
} Location;

typedef struct TreeModule {
    const char *file, *build_id, *pdb; /* each may be empty */
    bool is_pe, is_own, is_driver;
    bool has_inlined, lacks_names; /* before this run */
    Location *locations;           /* sorted */
    size_t location_count;

    /* These say how the search for its names has ended. Both may be set. */
    const char *debug_file;
    Reason why;
} TreeModule;

typedef struct TreeFunction {
    const char *name, *module;
    CodeRole role;
} TreeFunction;

typedef struct TreeCall {
    uint32_t caller, function, module;
    int line;
    const char *file; /* may be empty */
    Optional address;
    bool is_inlined;
} TreeCall;

typedef struct StackTree {
    TreeModule *modules;
    TreeFunction *functions;
    TreeCall *calls;
    size_t module_count, function_count, call_count;
} StackTree;

/* Reads the tables, and lists each module's locations, which have no calls yet. */
int tree_read(StackTree *tree, const char *path, Reason *why);

/* Returns the location at @address, or NULL unless its calls are known. */
const Location *tree_find_location(const TreeModule *module, Optional address);

/* Returns the address at which the function of @call starts, if it is named after that. */
Optional tree_find_start(const StackTree *tree, const TreeCall *call);

/* Tells whether a function is named only by its module and address. */
bool tree_lacks_name(const TreeFunction *function);

/* Replaces the functions and the stacks of a capture. Other tables' references to a stack become
 * its element of @stack_ids, which has @id_count. */
void tree_write(const StackTree *tree, const uint32_t *stack_ids, size_t id_count, Writer *writer);
