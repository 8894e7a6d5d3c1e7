/* SPDX-License-Identifier: MIT */
/* The ticker wakes gfxmon-machine once a second, for as long as the program draws. */
#pragma once

#include "daemon/protocol/machine.h"

typedef struct Ticker {
    MachineTick second;
    uint64_t frames[2]; /* the count of frames one and two seconds ago */
} Ticker;

/* Call this once a second, with the number of frames so far. It never waits for the helper. */
void ticker_advance(Ticker *ticker, int socket, uint64_t frames);
