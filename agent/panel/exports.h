/* SPDX-License-Identifier: MIT */
/* The dialog that offers each format of `gfxmon export`. */
#pragma once

#include "agent/panel/panel.h"

#include "agent/capture/capture.h"

typedef struct Exports Exports;

Exports *exports_new(Panel *panel);

/* It keeps nothing of @capture, and reads its file again. @view, or NULL, is a part to offer. */
void exports_show(Exports *exports, const Capture *capture, const Part *view);
