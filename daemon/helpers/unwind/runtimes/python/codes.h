/* SPDX-License-Identifier: MIT */
/* Names the code objects of copied Python frames, and finds their lines.
 *
 * A code object is read some milliseconds after its frame was copied. By then it may have been
 * freed, and another may have its address. So the copy has a part of the object and the hash of its
 * name, and only an object that is alive and still agrees with both is believed. What has been read
 * is kept under that same stamp, and outlasts the object and the process. */
#pragma once

#include "daemon/helpers/unwind/core/space.h"
#include "daemon/helpers/unwind/runtimes/python/layout.h"

#define PYTHON_MODULE "[Python]"

typedef struct PythonCodes {
    Space *space;
    PythonLayout layout;
    const char *script; /* see python_find_script() */
    void *tree;
    size_t bytes; /* roughly what the tree takes */
} PythonCodes;

typedef struct PythonCall {
    Spot *spot; /* or NULL for a frame that Python's own tracebacks leave out */
    bool is_comprehension;
} PythonCall;

PythonCall python_codes_find(PythonCodes *codes, const ListedCall *frame);
