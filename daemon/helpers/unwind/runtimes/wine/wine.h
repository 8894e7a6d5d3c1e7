/* SPDX-License-Identifier: MIT */
/* Windows programs under Wine. A 64-bit Windows file has unwinding tables of its own, and Wine runs
 * its Unix side on a second stack, which the BPF program copies together with the program's. */
#pragma once

#include "daemon/helpers/unwind/core/walk.h"

/* Steps to the caller by the file's unwinding tables. @address is relative to the file. If the
 * cursor @came_by a return address, @address lies within the call. */
Outcome windows_step(Cursor *cursor, const Pe *pe, uint64_t address, Outcome came_by);
