/* SPDX-License-Identifier: MIT */
/* Loads Debian's libpython late and runs it, as a game with scripts or PyInstaller's loader does.
 */
#include <dlfcn.h>
#include <stdlib.h>

int main(int argc, char **argv) {
    void *library = dlopen("libpython3.11.so.1.0", RTLD_NOW | RTLD_GLOBAL);
    int (*run)(int, char **) = library ? dlsym(library, "Py_BytesMain") : NULL;

    return run ? run(argc, argv) : EXIT_FAILURE;
}
