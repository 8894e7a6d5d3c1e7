/* SPDX-License-Identifier: MIT */
/* Hooks a function as overlays and mods do: its first instructions are copied elsewhere, and a jump
 * takes their place. */
#include <Zydis/Zydis.h>
#include <err.h>
#include <string.h>
#include <sys/mman.h>

#include "tests/workloads/script.h"

#define PAGE_BYTES 4096
#define JUMP_BYTES 14
#define WHOLE_BYTES 64

static void write_jump(uint8_t *place, const void *destination) {
    memcpy(place, (const uint8_t[]){0xff, 0x25, 0, 0, 0, 0}, JUMP_BYTES - sizeof(destination));
    memcpy(place + JUMP_BYTES - sizeof(destination), &destination, sizeof(destination));
}

static size_t length_to_copy(const uint8_t *function) {
    ZydisDecodedInstruction instruction;
    ZydisDecoder decoder;
    size_t length = 0;

    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    for (; length < JUMP_BYTES; length += instruction.length)
        if (!ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder, NULL, function + length,
                                                        WHOLE_BYTES, &instruction)) ||
            instruction.attributes & ZYDIS_ATTRIB_IS_RELATIVE)
            errx(1, "cannot move the function's first instructions");
    return length;
}

static void protect(uint8_t *function, int protection) {
    size_t inside = (uintptr_t)function % PAGE_BYTES;

    if (mprotect(function - inside, inside + WHOLE_BYTES, PROT_READ | protection) < 0)
        err(1, "mprotect");
}

static void do_nothing(void) {
}

void hook_install(void *function, bool whole) {
    uint8_t *copy = mmap(NULL, PAGE_BYTES, PROT_READ | PROT_WRITE | PROT_EXEC,
                         MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    size_t length = whole ? WHOLE_BYTES : length_to_copy(function);

    memcpy(copy, function, length);
    write_jump(copy + length, (uint8_t *)function + length);

    protect(function, PROT_WRITE);
    memset(function, 0x90, length);
    write_jump(function, whole ? (void *)do_nothing : copy);
    protect(function, PROT_EXEC);
}
