/* SPDX-License-Identifier: MIT */
/*
 * Chooses the instruction of a function that gets its probe. The first one is seldom the best, so
 * this follows the function's opening instructions, and tracks where the arguments move meanwhile.
 */
#pragma once

#include "daemon/apis/sites.h"
#include "daemon/common/binary/code.h"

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
void points_for_frames(const Code *code, unsigned argument_count, bool presents, Site *site);

/*
 * Chooses the points of a compute function, for the arguments whose bits are set in @wanted. Such
 * calls come by the million, so here cost matters more than hooks. Where only one place is cheap,
 * @alone_first says whether CallSite.alone gets it.
 */
void points_for_calls(const Code *code, unsigned wanted, bool alone_first, CallSite *site);

/*
 * Returns whether the function has an instruction at the offset @at that follows a `call`, and on
 * which a probe is safe: it is no `call` itself, and lies behind the bytes that a hook copies. The
 * entry of @site is then that `call`.
 */
bool points_for_return(const Code *code, size_t at, Site *site);
