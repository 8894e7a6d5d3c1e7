/* SPDX-License-Identifier: MIT */
/* Finds the function in which a thread's work grew during a dip, from the samples of its frames.
 * A profile has samples of the usual frames too. A watch has none, so there a function is named
 * only if it takes more than all of the thread's usual work. */
#pragma once

#include "agent/analysis/dip-cause.h"

/* The thread ran for @usual_ms of a usual frame, and for @dip_ms, which is more, in the dip. Sets
 * *@stack to one that ends in the innermost function that has most of the difference, or to 0. */
int growth_find(StackId *stack, const DipContrast *contrast, uint32_t tid, double usual_ms,
                double dip_ms);
