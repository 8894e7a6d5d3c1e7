"""Calls outside a program's own code, as they appear in the stacks of real captures."""
from synthetic import Call

FUTEX = Call("pthread_cond_wait", "libc.so.6", "system")
NANOSLEEP = Call("clock_nanosleep", "libc.so.6", "system")
POLL = Call("poll", "libc.so.6", "system")
READ = Call("read", "libc.so.6", "system")
MEMCPY = Call("memcpy", "libc.so.6", "system")

DRIVER = Call("si_flush", "radeonsi_dri.so", "driver")
COMPILER = Call("aco_compile_shader", "radeonsi_dri.so", "compiler")
LLVM = Call("llvm::PassManager::run", "libLLVM-15.so.1", "compiler")

X_SYNC = Call("XSync", "libX11.so.6", "display")
X_INPUT = Call("XNextEvent", "libX11.so.6", "display")
WAYLAND = Call("wl_display_dispatch_queue", "libwayland-client.so.0", "display")
