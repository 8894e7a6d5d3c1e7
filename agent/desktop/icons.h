/* SPDX-License-Identifier: MIT */
/* The icons are built into the programs, so that these run from any directory. */
#pragma once

#define ICON_IDLE "gfxmon-idle"
#define ICON_RECORDING "gfxmon-recording"
#define ICON_FAILED "gfxmon-failed"
#define ICON_OFFLINE "gfxmon-offline"

/* Writes the icons to files that the desktop can read during this session. Returns their directory,
 * for the caller to g_free(). */
char *icons_unpack(void);
