/* SPDX-License-Identifier: MIT */
/* Knows which of a process's files have Lua, and steps through LuaJIT's frames.
 *
 * LuaJIT's compiled traces have no frames of their own. They run in the interpreter's, with the
 * stack pointer lowered by an amount that no table gives. So the interpreter's frame is searched
 * for, also from the interpreter's own code, which traces call and exit through. */
#pragma once

#include "daemon/helpers/unwind/core/walk.h"
#include "daemon/helpers/unwind/runtimes/lua/image.h"

/* Returns the Lua in @module, which may be NULL, or NULL if it has none. */
const Lua *lua_in(const Module *module);

/* Moves @cursor to the caller of the interpreter, whose frame has the unwinding @rules. If that
 * frame is not found, this returns false and leaves the cursor as it is. */
bool luajit_leave(const Walk *walk, Cursor *cursor, Dwarf_Frame *rules);
