/* SPDX-License-Identifier: MIT */
/* One step up a stack by DWARF's call frame information. */
#pragma once

#include <elfutils/libdw.h>

#include "daemon/helpers/unwind/core/cursor.h"

Outcome cfi_step(Cursor *cursor, Dwarf_Frame *rules);
