/* SPDX-License-Identifier: MIT */
/* Keeps the name and the frame of each method that has been on a stack.
 *
 * A stack is unwound a moment after it was copied. Most methods stay for ever, but a dynamic method
 * or a domain can be freed in that moment, and other code can take its place. So such methods are
 * checked again for each new stack, and a stack does not get the name of a successor. */
#pragma once

#include "daemon/helpers/unwind/runtimes/mono/names.h"
#include "daemon/helpers/unwind/runtimes/mono/prologue.h"

typedef struct Method {
    TableEntry entry;
    Spot *spot;
    uint8_t prologue[PROLOGUE_BYTES_MAX];
    FrameShape shape; /* after the prologue */
    bool is_dynamic;
    int64_t read_ns;  /* when it was last found in place */
    int64_t since_ns; /* an earlier stack may show other code at this address */
} Method;

/* Returns the method that Mono's JIT compiler has put at @address, for a stack from @time_ns, or
 * NULL. The result is valid until the next call. @tree holds the methods that are known. */
const Method *methods_get(void **tree, const Layout *layout, Space *space, uint64_t address,
                          int64_t time_ns);
