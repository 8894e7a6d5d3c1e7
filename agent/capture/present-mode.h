/* SPDX-License-Identifier: MIT */
/* A capture has the present mode that the program asked for. Two of Mesa's variables can put
 * another in force, and this works out whether they did. That depends on which driver drew and on
 * the window system, and where the capture does not show those, the mode becomes unknown. */
#pragma once

#include "agent/capture/capture.h"

/* Sets `mode` and `mode_variable` of each surface. The builds and the evidence must have been
 * read. */
void present_modes_resolve(Capture *capture);
