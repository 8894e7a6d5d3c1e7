/* SPDX-License-Identifier: MIT */
/* Finds the spins of a stall, and adds them to its waits. stall.h has the idea. */
#pragma once

#include "daemon/helpers/unwind/stall.h"

/* Takes one look at a thread that runs, or is being preempted. */
void spins_take(Stall *stall, Timeline *thread, Observation seen);

/* Ends the spin of @thread, if it has one, because it does something else at @time_ns. */
void spins_end(Stall *stall, Timeline *thread, int64_t time_ns);

/* Gives the waits of each spin their waker. Samples were taken until @sampled_ns. */
void spins_find_wakers(Stall *stall, int64_t sampled_ns);
