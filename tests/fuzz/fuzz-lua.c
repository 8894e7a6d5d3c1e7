/* SPDX-License-Identifier: MIT */
/* The input is a file that may have Lua. It also serves as the stack of a trace. */
#include "daemon/helpers/unwind/runtimes/lua/lua.h"
#include "tests/fuzz/fuzz.h"

static void check_functions(const Functions *functions) {
    FOREACH_ARRAY (function, functions->extents, functions->count)
        REQUIRE(function->start < function->end);
}

/* No word of this stack follows a call, so the search goes to its end and must move nothing. */
static void leave_trace(const Image *image, const Lua *lua) {
    const Cursor start = {&processor_64, image->bytes, FUZZ_ADDRESS, image->size,
                          .registers[RSP] = FUZZ_ADDRESS};
    Dwarf_CFI *cfi = dwarf_getcfi_elf(image->elf);
    Dwarf_Frame *rules = NULL;
    Cursor cursor = start;

    if (dwarf_cfi_addrframe(cfi, lua->interpreter.start, &rules) == 0)
        REQUIRE(!luajit_leave(&(Walk){&(Space){-1}}, &cursor, rules));
    REQUIRE(memcmp(&cursor, &start, sizeof(cursor)) == 0);
    free(rules);
    dwarf_cfi_end(cfi);
}

bool fuzz_read(const uint8_t *bytes, size_t size) {
    _cleanup_(freep) char *copy = fuzz_copy(bytes, size);
    _cleanup_(image_close) Image image;
    _cleanup_(lua_clear) Lua lua = {};

    elf_version(EV_CURRENT);
    if (!image_adopt(&image, elf_memory(copy, size)) || !lua_find(&lua, &image, true))
        return false;

    REQUIRE(lua.interpreter.start < lua.interpreter.end);
    check_functions(&lua.collector);
    check_functions(&lua.core);
    leave_trace(&image, &lua);
    return lua.version[0];
}
