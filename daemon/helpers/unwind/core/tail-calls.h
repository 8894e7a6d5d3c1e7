/* SPDX-License-Identifier: MIT */
/* A function that ends by calling another is usually compiled to jump there, and then leaves no
 * trace on the stack. That hides just the functions that a reader looks for: the one that sleeps,
 * and the one that releases a lock. Their callers' instructions still say whom they called. */
#pragma once

#include "daemon/helpers/unwind/core/walk.h"

/* Adds each function through which the program's own code has reached another file in that way. */
void tail_calls_restore(Walk *walk);
