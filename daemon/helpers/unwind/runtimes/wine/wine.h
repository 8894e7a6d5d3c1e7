/* SPDX-License-Identifier: MIT */
/* One step up a stack by a 64-bit Windows file's own tables. */
#pragma once

#include "daemon/common/binary/pe.h"
#include "daemon/helpers/unwind/core/cursor.h"

/* @address is the file's, and lies within the call if the cursor @came_by one. */
Outcome windows_step(Cursor *cursor, const Pe *pe, uint64_t address, Outcome came_by);
