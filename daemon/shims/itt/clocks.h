/* SPDX-License-Identifier: MIT */
/* ITT's clock domains, in which a program may give times by its own clock. */
#pragma once

#include "include/itt.h"

typedef struct ClockDomain ClockDomain;

ClockDomain *clocks_add(IttClockFunction *function, void *data);

/* Asks each domain for its frequency and base again. */
void clocks_reset(void);

/* Converts @time to CLOCK_MONOTONIC. Without a @domain it returns 0, which stands for now. */
int64_t clocks_convert(const ClockDomain *domain, uint64_t time);
