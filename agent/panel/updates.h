/* SPDX-License-Identifier: MIT */
/* Asks the system's package manager, through PackageKit, what it knows of gfxmon already. Nothing
 * is downloaded. */
#pragma once

/* Waits for the answer, and gives it in words, to g_free(). */
char *updates_check(void);
