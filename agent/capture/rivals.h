/* SPDX-License-Identifier: MIT */
/* A rival is whatever had the CPU while one of the program's threads waited for it. The analysis
 * passes one around as its name, which it borrows from the evidence or from the readings. */
#pragma once

#include "agent/capture/evidence.h"

/* A game needs these programs, so a player must not be told to close one. Their names say nothing
 * about the user, and stay in what is shared. Each is a pattern for fnmatch() and for SQL's GLOB.
 */
/* clang-format off */
#define NEEDED_PROGRAMS(X) \
    X("X") X("Xorg") X("Xwayland") X("Xvfb") X("gamescope*") X("gnome-shell") X("kwin_*") \
    X("sway") X("Hyprland") X("weston") X("cosmic-comp") X("pipewire*") X("pulseaudio") \
    X("wineserver") X("gfxmon*")
/* clang-format on */

bool rival_is_needed(const char *rival);

/* @rival must be the borrowed name itself, because another process may have an equal one. */
bool rival_is_own_thread(const CaptureEvidence *evidence, const char *rival);
