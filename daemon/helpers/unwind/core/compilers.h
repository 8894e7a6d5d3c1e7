/* SPDX-License-Identifier: MIT */
/* Tells the shader compiler within a driver from the rest of it.
 *
 * Distributions strip Mesa of its symbols, so its functions are judged by the data that they refer
 * to. All of Mesa's compilers work on one intermediate language, NIR, and look its instructions up
 * in two tables that nothing else needs. So a function belongs to the compiler if it uses those
 * tables, or calls several functions that work on NIR. The functions that begin a compile are known
 * by their error messages. */
#pragma once

#include "daemon/common/binary/symbols.h"

#define NIR_TABLES 2

/* What has been found out about a driver's file. It starts as zeros. */
typedef struct Compiler {
    bool searched;
    Extent tables[NIR_TABLES]; /* the first entry of each, or nothing */
    void *callees;             /* a tree of the functions that have been looked into */
} Compiler;

/* Tells whether the @function of the driver @image is part of its compiler. */
bool compiler_has_function(Compiler *compiler, const Image *image, const char *name,
                           Extent function);
