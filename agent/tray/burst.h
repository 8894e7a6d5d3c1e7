/* SPDX-License-Identifier: MIT */
/* A burst merges notices of one kind that come close together into a single notification, so that a
 * launcher with many processes does not flood the desktop. */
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

/* @line represents @notice if the notification lists several. */
void burst_add(Burst *burst, const Notice *notice, const char *line);

/* Ends the burst. The next notice gets a notification of its own, so that it is shown in full. */
void burst_end(Burst *burst);
