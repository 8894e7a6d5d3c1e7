/* SPDX-License-Identifier: MIT */
#include "daemon/helpers/unwind/dispatch.h"

#include <string.h>

#include "daemon/common/binary/references.h"
#include "daemon/common/macros.h"

/* None of the functions that are looked for comes earlier in a table. */
#define INDEX_MIN 0x28

#define INSTRUCTIONS_MAX 16

/* Returns the offset at which the code at @address stores the result of its next call, or 0. */
static uint32_t find_store(const Image *loader, uint64_t address) {
    Instruction instruction;
    int calls = 0;
    Code code;

    if (!image_code(loader, address, &code))
        return 0;
    for (size_t at = code.entry, n = 0;
         n < INSTRUCTIONS_MAX && calls < 2 && code_decode(&code, at, &instruction);
         n++, at += instruction.is.length) {
        const ZydisDecodedOperand *target = &instruction.operands[0], *source = target + 1;

        if (instruction.is.mnemonic == ZYDIS_MNEMONIC_CALL)
            calls++;
        else if (instruction.is.meta.branch_type != ZYDIS_BRANCH_TYPE_NONE)
            return 0;
        else if (calls && instruction.is.mnemonic == ZYDIS_MNEMONIC_MOV &&
                 target->type == ZYDIS_OPERAND_TYPE_MEMORY &&
                 source->type == ZYDIS_OPERAND_TYPE_REGISTER &&
                 source->reg.value == (code.is_32bit ? ZYDIS_REGISTER_EAX : ZYDIS_REGISTER_RAX))
            return target->mem.disp.value >= INDEX_MIN * (int64_t)image_word_size(loader)
                       ? target->mem.disp.value
                       : 0;
    }
    return 0;
}

/* The loader fills a table by asking the driver for each function by name. */
static uint32_t find_where_filled(const Image *loader, const char *name) {
    uint32_t offset = 0;

    FOREACH_ARRAY (segment, loader->segments, loader->segment_count) {
        References references =
            references_within(loader, segment->p_vaddr, segment->p_vaddr + segment->p_filesz);

        for (uint64_t address; !offset && references_next_data(&references, &address);)
            if (strcmp(image_text_at(loader, address) ?: "", name) == 0)
                offset = find_store(loader, references.start + references.at);
    }
    return offset;
}

/* The loader exports the core functions as trampolines, which jump through their slots. It exports
 * nothing for most extensions. */
uint32_t dispatch_find_slot(const Image *loader, const char *name) {
    Symbol trampoline = {name};
    Code code;

    image_find_symbols(loader, &trampoline, 1);
    return image_code(loader, trampoline.address, &code) ? code_table_offset_from(&code, INDEX_MIN)
                                                         : find_where_filled(loader, name);
}
