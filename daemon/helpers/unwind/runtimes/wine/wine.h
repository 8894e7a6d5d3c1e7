/* SPDX-License-Identifier: MIT */
/* Windows programs under Wine. A 64-bit Windows file has unwinding tables of its own, and Wine runs
 * its Unix side on a second stack, which the BPF program copies together with the program's. */
#pragma once

#include "daemon/helpers/unwind/core/walk.h"

/* Steps up by the file's tables. @address is relative to the file, and lies within the call if the
 * cursor @came_by one. */
Outcome windows_step(Cursor *cursor, const Pe *pe, uint64_t address, Outcome came_by);
