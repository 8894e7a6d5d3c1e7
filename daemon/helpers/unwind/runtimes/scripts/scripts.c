/* SPDX-License-Identifier: MIT */
#include "daemon/helpers/unwind/runtimes/scripts/scripts.h"

#include <fnmatch.h>

#include "daemon/common/binary/memory.h"
#include "daemon/common/script-runtimes.h"
#include "daemon/helpers/unwind/core/announce.h"
#include "daemon/helpers/unwind/runtimes/lua/lua.h"

typedef struct ScriptFile {
    const Module *module;
    const ScriptRuntime *runtime; /* or NULL */
    const Lua *lua;               /* or NULL */
    Extent interpreter;
    bool is_all_interpreter;
} ScriptFile;

/* A Marking builds the new list of a walk's calls. */
typedef struct Marking {
    const Walk *walk;
    const ScriptFile *files[WALK_DEPTH_MAX]; /* of each call; NULL for code that is in no file */
    bool has_map, has_names, has_driver;
    Spot *spots[WALK_DEPTH_MAX];
    size_t count;
} Marking;

static void *examined;

/* This is the runtime that compiles and was last found. */
static const ScriptRuntime *last_compiler;

static uint64_t find_export(const Module *module, const char *name) {
    Symbol symbol = {name};

    if (name && module->is_elf)
        image_find_symbols(&module->image, &symbol, 1);
    return symbol.address;
}

static const ScriptRuntime *recognise(const Module *module) {
    Symbol exports[SCRIPT_KINDS];

    for (ScriptKind kind = 0; kind < SCRIPT_KINDS; kind++)
        exports[kind] = (Symbol){script_runtimes[kind].export ?: "-"};
    if (module->is_elf)
        image_find_symbols(&module->image, exports, SCRIPT_KINDS);
    for (ScriptKind kind = 0; kind < SCRIPT_KINDS; kind++)
        if (exports[kind].address ||
            fnmatch(script_runtimes[kind].files ?: "", basename(module->path), FNM_EXTMATCH) == 0)
            return &script_runtimes[kind];
    return NULL;
}

static void examine(ScriptFile *file, Outbox *outbox) {
    const Module *module = file->module;

    if ((file->lua = lua_in(module))) {
        file->runtime = &script_runtimes[file->lua->is_jit ? SCRIPT_LUAJIT : SCRIPT_LUA];
        file->interpreter = file->lua->interpreter;
    } else if ((file->runtime = recognise(module))) {
        uint64_t address = find_export(module, file->runtime->interpreter);

        if (address)
            image_function_around(&module->image, address, &file->interpreter.start,
                                  &file->interpreter.end);
        file->is_all_interpreter =
            file->runtime->interpreter && !address && module->role != CODE_OWN;
    }

    if (file->runtime && file->runtime->compiles)
        last_compiler = file->runtime;
    if (file->runtime && !file->runtime->has_reader)
        runtime_announce(outbox, file->runtime->name, file->lua ? file->lua->version : NULL);
}

static int compare_modules(const void *a, const void *b) {
    return COMPARE((uintptr_t)((const ScriptFile *)a)->module,
                   (uintptr_t)((const ScriptFile *)b)->module);
}

static const ScriptFile *get_file(const Module *module, Outbox *outbox) {
    bool added;
    ScriptFile *file =
        intern(&examined, &(ScriptFile){module}, sizeof(ScriptFile), compare_modules, &added);

    if (added && (module->role == CODE_OWN || module->role == CODE_SYSTEM))
        examine(file, outbox);
    return file;
}

static void add(Marking *marking, Spot *spot) {
    if (marking->count < WALK_DEPTH_MAX)
        marking->spots[marking->count++] = spot;
}

/* Adds the call that stands for the code of @runtime, and returns true, unless that code gets its
 * names in another way. */
static bool add_label(Marking *marking, const ScriptRuntime *runtime, bool yields_to_map) {
    if (!runtime->label || (marking->has_map && yields_to_map) ||
        (marking->has_names && runtime->has_reader))
        return false;

    Spot *spot = space_label(marking->walk->space,
                             &(Label){runtime->label, runtime->module, .role = CODE_OWN});
    if (!marking->count || marking->spots[marking->count - 1] != spot)
        add(marking, spot);
    return true;
}

/* Generated code belongs to the file that called it: a driver generates code too. Some runtimes
 * give their code stacks of its own, which lead to no file. */
static const ScriptRuntime *find_compiler(const Marking *marking, size_t index) {
    while (index < marking->walk->count && !marking->files[index])
        index++;
    if (index == marking->walk->count)
        return marking->has_driver ? NULL : last_compiler;

    const ScriptRuntime *runtime = marking->files[index]->runtime;
    return runtime && runtime->compiles ? runtime : NULL;
}

/* Where many frames in a row are the interpreter's, only the outermost of them counts. */
static bool is_interpreter(const Marking *marking, size_t index) {
    const ScriptFile *file = marking->files[index];
    Spot *const *spot = &marking->walk->spots[index];
    bool is_outermost = index + 1 == marking->walk->count || marking->files[index + 1] != file;

    if (file->is_all_interpreter)
        return is_outermost;
    if (file->runtime && file->runtime->interpreter_is_bare)
        return !spot[0]->rules && (is_outermost || spot[1]->rules);
    return extent_has(file->interpreter, spot[0]->address);
}

/* A finaliser that is written in Lua runs within the collector, and is script work all the same. */
static bool lua_collects(const Marking *marking) {
    for (size_t i = 0; i < marking->walk->count; i++) {
        const ScriptFile *file = marking->files[i];

        if (file && is_interpreter(marking, i))
            return false;
        if (file && file->lua &&
            functions_have(&file->lua->collector, marking->walk->spots[i]->address))
            return true;
    }
    return false;
}

/* Where Lua is built into the program, its functions would pass for the program's own, so they are
 * left out. LuaJIT's perf map has only the traces, so its interpreter needs the label anyway. */
static void mark_call(Marking *marking, size_t index) {
    Spot *spot = marking->walk->spots[index];
    const ScriptFile *file = marking->files[index];
    const ScriptRuntime *compiler = file || spot->label ? NULL : find_compiler(marking, index);

    if (compiler && add_label(marking, compiler, true))
        return;
    if (file && is_interpreter(marking, index))
        add_label(marking, file->runtime, !file->lua);
    if (!file || !file->lua || !functions_have(&file->lua->core, spot->address))
        add(marking, spot);
}

void scripts_mark(Walk *walk, PerfMap *map, Outbox *outbox) {
    Marking marking = {walk};
    bool has_runtime = false, has_generated = false;

    for (size_t i = 0; i < walk->count; i++) {
        const Spot *spot = walk->spots[i];

        marking.files[i] = spot->module ? get_file(spot->module, outbox) : NULL;
        marking.has_names |= spot->label && spot->label->module;
        marking.has_driver |= spot->module && spot->module->role == CODE_DRIVER;
        has_runtime |= spot->module && marking.files[i]->runtime;
        has_generated |= !spot->module && !spot->label;
    }
    if (!has_runtime && !(has_generated && last_compiler))
        return;

    if (has_generated)
        perf_map_catch_up(map, walk->time_ns);
    marking.has_map = has_generated && map->count;
    if (lua_collects(&marking))
        add(&marking, runtime_collecting(walk->space));
    for (size_t i = 0; i < walk->count; i++)
        mark_call(&marking, i);

    walk->whole &= marking.count < WALK_DEPTH_MAX;
    walk->count = marking.count;
    memcpy(walk->spots, marking.spots, marking.count * sizeof(Spot *));
}
