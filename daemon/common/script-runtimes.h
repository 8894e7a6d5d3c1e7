/* SPDX-License-Identifier: MIT */
/* The runtimes whose code gfxmon recognises even where it cannot name its functions. The unwinder
 * puts one call such as "[Lua code]" on the stack in their place, and a report says how to get the
 * names. This table has what both need to know. */
#pragma once

#include <stdbool.h>

typedef enum ScriptKind {
    SCRIPT_LUAJIT,
    SCRIPT_LUA,
    SCRIPT_PYPY,
    SCRIPT_PYTHON,
    SCRIPT_MONO,
    SCRIPT_DOTNET,
    SCRIPT_V8,
    SCRIPT_RUBY,
    SCRIPT_JULIA,
    SCRIPT_ERLANG,
    SCRIPT_DART,
    SCRIPT_WASMTIME,
    SCRIPT_IL2CPP,
    SCRIPT_KINDS,
} ScriptKind;

typedef struct ScriptRuntime {
    const char *name;
    const char *label, *module; /* of the call that stands for its code; NULL if that is native */
    const char *way_to_names;

    /* A file is the runtime's if its name matches this pattern, or if it exports this function. */
    const char *files, *export;

    /* This function runs the script. A file that does not export it counts as a whole. */
    const char *interpreter;
    bool interpreter_is_bare; /* the interpreter is the file's code without unwinding tables */
    bool compiles;            /* it generates machine code */
    bool has_reader;          /* a row of include/runtimes.h announces it, and names what it can */
} ScriptRuntime;

extern const ScriptRuntime script_runtimes[SCRIPT_KINDS];
