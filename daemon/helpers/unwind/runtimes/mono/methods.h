/* SPDX-License-Identifier: MIT */
/* Keeps the name and the frame of each method that has been on a stack.
 *
 * A stack is unwound a moment after it was copied. Most methods stay for ever, but a dynamic method
 * or a domain can be freed in that moment, and other code can take its place. So a method names a
 * stack only if it, or else its domain, was seen both before and after that stack was copied. */
#pragma once

#include "daemon/helpers/unwind/runtimes/mono/domains.h"
#include "daemon/helpers/unwind/runtimes/mono/names.h"
#include "daemon/helpers/unwind/runtimes/mono/prologue.h"

typedef struct Method {
    TableEntry entry;
    Spot *spot;
    uint8_t prologue[PROLOGUE_BYTES_MAX];
    FrameShape shape; /* after the prologue */
    bool is_dynamic;
    size_t domain;
    int64_t read_ns;  /* when it was last found in place */
    int64_t since_ns; /* an earlier stack may show other code at this address */
} Method;

typedef struct Methods {
    const Layout *layout;
    Space *space;
    Domains domains;
    void *tree;
    int64_t stack_ns; /* when the stack that is being unwound was copied */
} Methods;

/* Gets ready for a stack from @time_ns. */
void methods_catch_up(Methods *methods, int64_t time_ns);

/* Returns the method that Mono's JIT compiler has put at @address, or NULL. The result is valid
 * until the next call. */
const Method *methods_get(Methods *methods, uint64_t address);
