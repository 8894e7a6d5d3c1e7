/* SPDX-License-Identifier: MIT */
/* Sums up the screens that the program's display server drove while the program drew. Which of them
 * showed the program's window is not known, so a frame time may keep step with any of them. */
#pragma once

#include "agent/capture/capture.h"

#define SCREENS_SUMMARIZED 16

typedef struct ScreenSummary {
    const char *name;
    double period_ms;               /* the refresh period that held for the longest stretch */
    double shortest_ms, longest_ms; /* These differ if the video mode changed. */
    bool is_variable;               /* At some time, period_ms was only a lower bound. */
    const ReadingSeries *updates;   /* NULL if the screen never flipped */
} ScreenSummary;

typedef struct Screens {
    ScreenSummary list[SCREENS_SUMMARIZED]; /* in the order of their names */
    size_t count;
} Screens;

/* The result borrows from @capture. */
Screens screens_summarize(const Capture *capture);
