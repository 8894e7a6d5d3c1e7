/* SPDX-License-Identifier: MIT */
#include "daemon/helpers/unwind/runtimes/lua/image.h"

#include "daemon/common/binary/memory.h"

/* No function of Lua is as large, and its core has far fewer. */
#define FUNCTION_BYTES_MAX (256 << 10)
#define FUNCTIONS_MAX 2048

/* The interpreter is no more calls away from dofile(), or from lua_call(). */
#define CALLS_TO_INTERPRETER 4

/* A step may end by jumping to another function, and that one too. */
#define JUMPS_IN_STEP 2

typedef enum Transfer {
    TRANSFER_CALL = 1,
    TRANSFER_JUMP = 2,   /* as in a tail call */
    TRANSFER_INSIDE = 4, /* it may lead into the middle of a function */
} Transfer;

static void functions_clear(Functions *functions) {
    free(TAKE(functions->extents));
    functions->count = 0;
}

bool functions_have(const Functions *functions, uint64_t address) {
    FOREACH_ARRAY (extent, functions->extents, functions->count)
        if (extent_has(*extent, address))
            return true;
    return false;
}

static uint64_t size_of(Extent function) {
    return function.end - function.start;
}

/* Returns the function that has @address, or nothing. */
static Extent function_around(const Image *image, uint64_t address) {
    Extent function;

    return image_function_around(image, address, &function.start, &function.end) &&
                   size_of(function) <= FUNCTION_BYTES_MAX
               ? function
               : (Extent){};
}

static void add(Functions *functions, Extent function) {
    if (function.end && functions->count < FUNCTIONS_MAX &&
        !functions_have(functions, function.start))
        *(Extent *)must(ARRAY_APPEND(functions->extents, functions->count)) = function;
}

/* Adds the functions that @caller leads to by the @transfers. Returns whether it also jumps through
 * a register, as a `switch` does. */
static bool add_callees(Functions *functions, const Image *image, Extent caller,
                        unsigned transfers) {
    bool has_switch = false;
    Instruction next;
    Code code;

    if (!image_code(image, caller.start, &code))
        return false;
    for (size_t at = 0; at < size_of(caller) && code_decode(&code, code.entry + at, &next);
         at += next.is.length) {
        bool is_call = next.is.mnemonic == ZYDIS_MNEMONIC_CALL;

        if (!is_call && next.is.meta.category != ZYDIS_CATEGORY_UNCOND_BR &&
            next.is.meta.category != ZYDIS_CATEGORY_COND_BR)
            continue;
        has_switch |= !is_call && next.operands->type == ZYDIS_OPERAND_TYPE_REGISTER;
        if (next.operands->type != ZYDIS_OPERAND_TYPE_IMMEDIATE ||
            !(transfers & (is_call ? TRANSFER_CALL : TRANSFER_JUMP)))
            continue;

        uint64_t target = caller.start + at + next.is.length + next.operands->imm.value.u;
        Extent callee = extent_has(caller, target) ? (Extent){} : function_around(image, target);
        if (callee.start == target || transfers & TRANSFER_INSIDE)
            add(functions, callee);
    }
    return has_switch;
}

/* Adds what the functions from index @first on lead to, up to @depth transfers away. */
static void spread(Functions *functions, size_t first, const Image *image, unsigned transfers,
                   int depth) {
    while (depth-- > 0 && first < functions->count)
        for (size_t end = functions->count; first < end; first++)
            add_callees(functions, image, functions->extents[first], transfers);
}

/* Of the functions that collectgarbage() calls, only lua_gc() has a `switch`. */
static Extent find_gc(const Image *image, Extent collectgarbage) {
    _cleanup_(functions_clear) Functions callees = {};
    Extent found = {};

    add_callees(&callees, image, collectgarbage, TRANSFER_CALL);
    FOREACH_ARRAY (callee, callees.extents, callees.count)
        if (add_callees(NULL, image, *callee, 0) && TAKE_AS(found, *callee).end)
            return (Extent){};
    return found;
}

/* LuaJIT's interpreter is one piece of assembly code with many entrances. */
static Extent find_interpreter(const Image *image, Extent call, bool is_jit) {
    _cleanup_(functions_clear) Functions near = {};
    Extent largest = {};

    add(&near, call);
    spread(&near, 0, image, TRANSFER_CALL | TRANSFER_JUMP | (is_jit ? TRANSFER_INSIDE : 0),
           is_jit ? 1 : CALLS_TO_INTERPRETER);
    FOREACH_ARRAY (function, near.extents, near.count)
        if (size_of(*function) > size_of(largest))
            largest = *function;
    return largest;
}

/* Lua 5.2 has two functions for a step: the interpreter calls one that jumps to lua_gc()'s. A
 * function that calls no other is left out, because it may be a stub that leads to a library. */
static void add_steps(Lua *lua, const Image *image, Extent gc) {
    _cleanup_(functions_clear) Functions of_gc = {}, of_interpreter = {};

    add_callees(&of_gc, image, gc, TRANSFER_CALL | TRANSFER_JUMP);
    add_callees(&of_interpreter, image, lua->interpreter, TRANSFER_CALL);
    spread(&of_interpreter, 0, image, TRANSFER_JUMP, 1);
    FOREACH_ARRAY (function, of_gc.extents, of_gc.count) {
        _cleanup_(functions_clear) Functions callees = {};

        add_callees(&callees, image, *function, TRANSFER_CALL);
        if (callees.count && functions_have(&of_interpreter, function->start))
            add(&lua->collector, *function);
    }
    spread(&lua->collector, 0, image, TRANSFER_JUMP, JUMPS_IN_STEP);
}

static void find_version(Lua *lua, const Image *image) {
    const char *before = lua->is_jit ? "LuaJIT 2." : ": Lua 5.";
    const uint8_t *found = memmem(image->bytes, image->size, before, strlen(before));
    const char *start = found ? (const char *)found + strlen(before) - strlen("5.") : NULL;
    char text[LUA_VERSION_SIZE];

    if (!start)
        return;
    FORMAT(text, "%.*s",
           (int)MIN(sizeof(text), (size_t)(image->bytes + image->size - found) - strlen(before)),
           start);
    FORMAT(lua->version, "%.*s", (int)strcspn(text, " "), text);
}

static Extent find_basic(const Image *image, const char *name) {
    return function_around(image, image_find_listed(image, name));
}

bool lua_find(Lua *lua, const Image *image, bool is_built_in) {
    enum {
        GC,
        CALL,
        CALLK,
        SETMODE
    };
    Symbol symbols[] = {{"lua_gc"}, {"lua_call"}, {"lua_callk"}, {"luaJIT_setmode"}};

    image_find_symbols(image, symbols, COUNT_OF(symbols));
    *lua = (Lua){symbols[SETMODE].address};

    Extent collectgarbage = is_built_in ? find_basic(image, "collectgarbage") : (Extent){};
    Extent gc = symbols[GC].address ? function_around(image, symbols[GC].address)
                                    : find_gc(image, collectgarbage);
    if (!gc.end)
        return false;

    uint64_t call = symbols[CALL].address ?: symbols[CALLK].address;
    lua->interpreter = find_interpreter(
        image, call ? function_around(image, call) : find_basic(image, "dofile"), lua->is_jit);
    add_steps(lua, image, gc);
    if (!lua->collector.count)
        return false;

    add(&lua->collector, gc);
    find_version(lua, image);
    if (is_built_in) {
        add(&lua->core, lua->interpreter);
        add(&lua->core, gc);
        add(&lua->core, collectgarbage);
        spread(&lua->core, 0, image, TRANSFER_CALL | TRANSFER_JUMP, FUNCTIONS_MAX);
    }
    return true;
}

void lua_clear(Lua *lua) {
    functions_clear(&lua->collector);
    functions_clear(&lua->core);
}
