/* SPDX-License-Identifier: MIT */
/* Makes one notification of those of a kind that come close together. */
#pragma once

#include "agent/tray/notifier.h"

typedef struct Burst {
    Notifier *notifier;

    Notice latest;
    unsigned count;
    char lines[sizeof(((Notice *)0)->body)];
    int64_t shown_us;
    unsigned timer;
} Burst;

/* @line stands for @notice in a list of several. */
void burst_add(Burst *burst, const Notice *notice, const char *line);

/* The next notice begins a notification of its own, so that no list leaves it out. */
void burst_end(Burst *burst);
