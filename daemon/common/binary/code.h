/* SPDX-License-Identifier: MIT */
/* What the first instructions of a function tell. */
#pragma once

#include "daemon/apis/sites.h"

typedef struct Code {
    const uint8_t *bytes; /* of the whole segment */
    size_t size;
    size_t entry;
    size_t end;    /* the function lies before this; 0 if that is not known */
    bool is_32bit; /* for i386 */
} Code;

/* Sets the points of a function whose first @argument_count arguments are wanted.
 *
 * A hook copies a function's first bytes elsewhere and runs them there, and a copied breakpoint
 * would kill the program. So the probe goes behind those bytes wherever every call passes there
 * exactly once. Among such places it takes one that the kernel emulates, for a tenth of the cost.
 *
 * A probe on a `call` can crash a program (attach/shadow-stack.h). One is chosen only where nothing
 * else is as safe from hooks, or, for a function that @presents frames, as cheap. */
void code_frame_points(const Code *code, unsigned argument_count, bool presents, Site *site);

/* Sets a compute function's points, for the arguments whose bits are @wanted. Calls come by the
 * million, so here the cost goes before hooks. Where only one place is cheap, @alone_first says
 * which gets it. */
void code_call_points(const Code *code, unsigned wanted, bool alone_first, CallSite *site);

/* The offset in a table that a trampoline jumps through, or 0: that of a swapchain function, or of
 * any whose index is at least so high. */
uint32_t code_table_offset(const Code *code);
uint32_t code_table_offset_from(const Code *code, int64_t least_index);
