/* SPDX-License-Identifier: MIT */
#include "daemon/helpers/unwind/runtimes/lua/lua.h"

#include "daemon/common/binary/memory.h"

#define FRAME_ALIGNMENT 16

/* A trace has up to 1 KiB of spilled values, and its exit puts all registers below those. */
#define TRACE_BYTES_MAX 2048

/* Here the interpreter's frame has the address of the previous such frame, or 0, plus two flags. */
#define PREVIOUS_FRAME_OFFSET 32
#define FRAME_FLAGS 3
#define WHOLE_STACK_BYTES_MAX (64 << 20)

typedef struct Examined {
    const Module *module;
    bool has_lua;
    Lua lua;
} Examined;

static void *examined;

/* This is the LuaJIT that was last seen, and the dispatch table that its traces last had. */
static struct {
    const Module *module;
    uint64_t dispatch;
} jit;

static int compare_modules(const void *a, const void *b) {
    return COMPARE((uintptr_t)((const Examined *)a)->module,
                   (uintptr_t)((const Examined *)b)->module);
}

const Lua *lua_in(const Module *module) {
    bool added;

    if (!module || !module->is_elf || (module->role != CODE_OWN && module->role != CODE_SYSTEM))
        return NULL;

    Examined *file =
        intern(&examined, &(Examined){module}, sizeof(Examined), compare_modules, &added);
    if (added)
        file->has_lua = lua_find(&file->lua, &module->image, module->role == CODE_OWN);
    if (file->has_lua && file->lua.is_jit)
        jit.module = module;
    return file->has_lua ? &file->lua : NULL;
}

static bool links_to_frame(const Cursor *cursor, uint64_t frame) {
    uint64_t previous;

    return cursor_read(cursor, frame + PREVIOUS_FRAME_OFFSET, &previous) &&
           (previous <= FRAME_FLAGS || previous - frame < WHOLE_STACK_BYTES_MAX);
}

bool luajit_leave(const Walk *walk, Cursor *cursor, Dwarf_Frame *rules) {
    uint64_t lowest = (cursor->registers[RSP] + FRAME_ALIGNMENT - 1) & -FRAME_ALIGNMENT;

    for (uint64_t above = 0; above <= TRACE_BYTES_MAX; above += FRAME_ALIGNMENT) {
        Cursor caller = *cursor;

        caller.registers[RSP] = lowest + above;
        if (links_to_frame(cursor, lowest + above) && cfi_step(&caller, rules) == STEP_CALLER &&
            space_follows_call(walk->space, caller.registers[RIP], walk->time_ns)) {
            *cursor = caller;
            return true;
        }
    }
    return false;
}

/* Returns the interpreter's start if the generated code at @cursor is a trace, or else NULL. In a
 * trace %r14 points to the dispatch table, whose entries lead into the interpreter. */
static Spot *find_interpreter(const Walk *walk, const Cursor *cursor) {
    const Lua *lua = lua_in(jit.module ?: space_find_module(walk->space, "libluajit"));
    uint64_t table = cursor->registers[R14], entry = 0;

    if (!lua || !jit.module)
        return NULL;

    uint64_t bias = space_bias(walk->space, jit.module, &jit.module->image);
    if (table != jit.dispatch &&
        pread(walk->space->memory, &entry, sizeof(entry), (off_t)table) > 0 &&
        extent_has(lua->interpreter, entry - bias))
        jit.dispatch = table;
    return table && table == jit.dispatch
               ? space_find(walk->space, bias + lua->interpreter.start, walk->time_ns)
               : NULL;
}

static bool step_in_luajit(Walk *walk, Cursor *cursor, Outcome came_by, Step *step) {
    if (cursor->processor != &processor_64 || walk->count + 2 > WALK_DEPTH_MAX)
        return false;

    Spot *here = walk_here(walk);
    const Lua *lua = lua_in(here->module);
    if (here->module && !(lua && lua->is_jit && extent_has(lua->interpreter, here->address)))
        return false;

    Spot *interpreter = here->module ? here : find_interpreter(walk, cursor);
    if (!interpreter || !interpreter->rules || !luajit_leave(walk, cursor, interpreter->rules))
        return false;
    if (here != interpreter)
        walk->spots[walk->count++] = here;
    walk->spots[walk->count++] = interpreter;
    *step = (Step){STEP_CALLER, true};
    return true;
}

const Runtime lua_runtime = {.step = step_in_luajit};
