/* SPDX-License-Identifier: MIT */
/* gfxmon's icons. They are built in, so that the programs run from any directory. */
#pragma once

#define ICON_IDLE "gfxmon-idle"
#define ICON_RECORDING "gfxmon-recording"
#define ICON_FAILED "gfxmon-failed"
#define ICON_OFFLINE "gfxmon-offline"

/* Writes them where a panel can read them, for this login. Gives that directory, to g_free(). */
char *icons_unpack(void);
