/* SPDX-License-Identifier: MIT */
#include "daemon/common/script-runtimes.h"

#include <stddef.h>

#define CODE(language) "[" language " code]", "[" language "]"

/* clang-format off */
const ScriptRuntime script_runtimes[SCRIPT_KINDS] = {
    [SCRIPT_LUAJIT] = {"LuaJIT", CODE("Lua"),
        "LuaJIT writes a perf map only if it is built with `-DLUAJIT_USE_PERFTOOLS`. Otherwise use its own profiler, with `require(\"jit.p\").start(\"F\")`",
        .compiles = true},
    [SCRIPT_LUA] = {"Lua", CODE("Lua"),
        "Lua cannot write a perf map. To find the function, call `debug.traceback` from a hook that `debug.sethook` sets, or use a profiler for Lua"},
    [SCRIPT_PYPY] = {"PyPy", CODE("PyPy"),
        "PyPy's own profiler, vmprof, gives the names. So does gfxmon if the script runs on CPython 3.11 or later",
        .export = "pypy_main_startup", .interpreter = "", .compiles = true},
    [SCRIPT_PYTHON] = {"Python", CODE("Python"),
        "run it on CPython 3.11 or later. From 3.12 on, `PYTHONPERFSUPPORT=1` also has Python write a perf map",
        .export = "PyEval_EvalFrameEx", .interpreter = "_PyEval_EvalFrameDefault", .has_reader = true},
    [SCRIPT_MONO] = {"Mono", CODE("Mono"),
        "start it with `MONO_ENV_OPTIONS=--jitmap`, so that Mono writes a perf map",
        .export = "mono_jit_init", .compiles = true, .has_reader = true},
    [SCRIPT_DOTNET] = {".NET", CODE(".NET"),
        "start it with `DOTNET_PerfMapEnabled=1`, so that .NET writes a perf map",
        .export = "coreclr_initialize", .compiles = true},
    [SCRIPT_V8] = {"V8", CODE("JavaScript"),
        "start Node.js with `--perf-basic-prof --interpreted-frames-native-stack`, so that it writes a perf map. Electron and NW.js take those in `--js-flags=\"...\"`, and need `--no-sandbox` too",
        .export = "_ZN2v87Isolate10GetCurrentEv", .interpreter_is_bare = true, .compiles = true},
    [SCRIPT_RUBY] = {"Ruby", CODE("Ruby"),
        "start Ruby 3.3 or later with `--yjit --yjit-perf`, so that it writes a perf map of the methods that it compiles. Otherwise use a profiler for Ruby, such as rbspy",
        .export = "ruby_init", .interpreter = "rb_vm_exec", .compiles = true},
    [SCRIPT_JULIA] = {"Julia", CODE("Julia"),
        "Julia writes no perf map. Its own profiler, the module `Profile`, gives the names",
        .files = "libjulia-internal.so*", .compiles = true},
    [SCRIPT_ERLANG] = {"Erlang", CODE("Erlang"),
        "start it with `ERL_FLAGS=\"+JPperf true\"`, so that Erlang writes a perf map",
        .files = "beam.smp", .compiles = true},
    [SCRIPT_DART] = {"Dart", CODE("Dart"),
        "start `dart` with `--generate-perf-events-symbols`, so that it writes a perf map",
        .files = "@(dart?(vm)|libflutter_linux_gtk.so)", .export = "Dart_Initialize", .compiles = true},
    [SCRIPT_WASMTIME] = {"Wasmtime", CODE("WebAssembly"),
        "start `wasmtime` with `--profile=perfmap`, or set the same profiler in the engine's configuration, so that it writes a perf map",
        .files = "wasmtime", .export = "wasmtime_store_new", .compiles = true},
    [SCRIPT_IL2CPP] = {"IL2CPP", NULL, NULL,
        "IL2CPP has made native code of the scripts. Give `gfxmon symbolize` the debug files that Unity has put into the build's folder whose name ends in `ButDontShipItWithYourGame`",
        .files = "GameAssembly.@(so|dll)"},
};
/* clang-format on */
