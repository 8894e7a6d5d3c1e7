/* SPDX-License-Identifier: MIT */
/* The clock domains in which a program may give its own times. */
#pragma once

#include "include/itt.h"

typedef struct ClockDomain ClockDomain;

ClockDomain *clocks_add(IttClockFunction *function, void *data);

/* Asks each of them anew. */
void clocks_reset(void);

/* Gives CLOCK_MONOTONIC, or 0 for now if there is no @domain. */
int64_t clocks_convert(const ClockDomain *domain, uint64_t time);
