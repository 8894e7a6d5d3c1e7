/* SPDX-License-Identifier: MIT */
/* Finds Lua's interpreter and its garbage collector in a file, of LuaJIT or of PUC Lua 5.1 to 5.4.
 *
 * Neither has a symbol in a stripped file, but the calls of Lua's public functions lead to them.
 * The interpreter is the largest function on the way down from lua_call(). The collector's step is
 * what both the interpreter and lua_gc() call, and all collecting happens within those two. A
 * program that has PUC Lua built in may export nothing, and then the search starts from the table
 * of Lua's basic functions. */
#pragma once

#include "daemon/common/binary/symbols.h"

#define LUA_VERSION_SIZE 32

typedef struct Functions {
    Extent *extents;
    size_t count;
} Functions;

typedef struct Lua {
    bool is_jit;
    char version[LUA_VERSION_SIZE]; /* empty if it is not known */
    Extent interpreter;
    Functions collector; /* the functions at which a collection or one of its steps begins */
    Functions core;      /* if Lua is built in: all that these call, directly or not */
} Lua;

/* Returns whether @image has Lua. @is_built_in says that the file also has other code. */
bool lua_find(Lua *lua, const Image *image, bool is_built_in);
void lua_clear(Lua *lua);

static inline bool extent_has(Extent extent, uint64_t address) {
    return address >= extent.start && address < extent.end;
}

bool functions_have(const Functions *functions, uint64_t address);
