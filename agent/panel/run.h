/* SPDX-License-Identifier: MIT */
/* A `gfxmon run --json` that the window has started. At its end, the window shows its capture, and
 * the last messages of a program that failed. */
#pragma once

#include "agent/panel/panel.h"

int run_start(Panel *panel, const char *const *command, Reason *why);
