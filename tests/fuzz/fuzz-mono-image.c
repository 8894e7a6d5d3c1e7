/* SPDX-License-Identifier: MIT */
/* The input is an assembly that Mono has compiled ahead of time. A method that is found at an
 * address contains that address. */
#include "daemon/helpers/unwind/runtimes/mono/aot.h"
#include "tests/fuzz/fuzz.h"

#define FILE_NAME "Game.dll.so"

/* The reader keeps what it finds at each address, so only a few after the entry point are tried. */
#define ADDRESSES 8
#define ADDRESS_STEP 32

#define SEED_METHODS_MIN 3

FUZZ_READER_KEEPS_ITS_MEMORY

static int find_no_debug_file(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
                              const char *path, const char *link, GElf_Word checksum,
                              char **found) {
    return -1;
}

static size_t count_methods(Module *module) {
    Space space = {-1};
    void *images = NULL;
    uint64_t last = UINT64_MAX;
    GElf_Ehdr header = {};
    size_t count = 0;

    gelf_getehdr(module->image.elf, &header);
    for (uint64_t i = 0; i < ADDRESSES; i++) {
        uint64_t address = header.e_entry + i * ADDRESS_STEP;
        const Method *method = aot_find(&images, &space, &(Spot){address, module}, 0);

        if (!method)
            continue;
        REQUIRE(address >= method->entry.code.start && address < method->entry.code.end);
        REQUIRE(!method->spot->label || method->spot->label->name[0]);
        count += TAKE_AS(last, method->entry.code.start) != method->entry.code.start;
    }
    return count;
}

/* The session is made here, because one from symbols_init() is never ended. */
bool fuzz_read(const uint8_t *bytes, size_t size) {
    static const Dwfl_Callbacks callbacks = {.find_debuginfo = find_no_debug_file};
    _cleanup_(freep) char *copy = fuzz_copy(bytes, size);
    Module module = {FILE_NAME, .opened = true, .is_elf = true};
    Dwfl *session = dwfl_begin(&callbacks);
    size_t count = 0;

    fuzz_write_file(FILE_NAME, bytes, size);
    module.symbols =
        (Symbols){dwfl_report_elf(session, "", FILE_NAME, -1, 0, true), &module.image, -1};
    dwfl_report_end(session, NULL, NULL);
    if (module.symbols.module && image_adopt(&module.image, elf_memory(copy, size)))
        count = count_methods(&module);
    dwfl_end(session);
    image_close(&module.image);
    return count >= SEED_METHODS_MIN;
}
