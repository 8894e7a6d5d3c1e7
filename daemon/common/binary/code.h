/* SPDX-License-Identifier: MIT */
/*
 * Decodes the first instructions of a function, to choose the one that gets its probe, and to find
 * the table entry that a Vulkan trampoline jumps through.
 */
#pragma once

#include "daemon/apis/sites.h"

typedef struct Code {
    const uint8_t *bytes; /* the file, up to the end of the function's segment */
    size_t size;
    size_t entry;
    size_t end;    /* the function ends before this; 0 if that is not known */
    bool is_32bit; /* the code is for i386 */
} Code;

/*
 * Chooses the points of a graphics function whose first @argument_count arguments are read.
 *
 * A hook copies a function's first bytes elsewhere and runs them there, and a copied breakpoint
 * would kill the program. So the probe goes behind those bytes, if there is an instruction that
 * every call passes exactly once. One that Linux emulates is preferred, as it costs a tenth.
 *
 * A probe on a `call` can crash a program (see daemon/attach/hazards.h). A `call` is chosen only if
 * nothing else is as safe from hooks or, in a function that @presents frames, as cheap.
 */
void code_frame_points(const Code *code, unsigned argument_count, bool presents, Site *site);

/*
 * Chooses the points of a compute function, for the arguments whose bits are set in @wanted. Such
 * calls come by the million, so here cost matters more than hooks. Where only one place is cheap,
 * @alone_first says whether CallSite.alone gets it.
 */
void code_call_points(const Code *code, unsigned wanted, bool alone_first, CallSite *site);

/*
 * These return the offset of the table entry that a trampoline jumps through, or 0. The first looks
 * for a swapchain function, and the second for any entry from @least_index on.
 */
uint32_t code_table_offset(const Code *code);
uint32_t code_table_offset_from(const Code *code, int64_t least_index);
