/* SPDX-License-Identifier: MIT */
/* mono-host LIBRARY ARGUMENT...: loads Mono as a library, as a game engine does, and runs it. */
#include <dlfcn.h>
#include <err.h>
#include <stddef.h>

int main(int argc, char **argv) {
    void *library = argc > 1 ? dlopen(argv[1], RTLD_NOW | RTLD_GLOBAL) : NULL;
    int (*run)(int, char **) = library ? dlsym(library, "mono_main") : NULL;

    if (!run)
        errx(1, "no Mono: %s", dlerror());
    return run(argc - 1, argv + 1) != 0;
}
