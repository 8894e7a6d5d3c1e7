/* SPDX-License-Identifier: MIT */
#include "daemon/common/binary/code.h"

#define TRAMPOLINE_INSTRUCTIONS_MAX 64

/* In a dispatch table, the swapchain functions follow the hundred or so of Vulkan 1.0. */
#define SWAPCHAIN_INDEX_MIN 0x60
#define TABLE_INDEX_MAX 0x800

static int64_t word_size(const Code *code) {
    return code->is_32bit ? sizeof(uint32_t) : sizeof(uint64_t);
}

bool code_decode(const Code *code, size_t at, Instruction *instruction) {
    ZydisDecoder decoder;

    ZydisDecoderInit(&decoder,
                     code->is_32bit ? ZYDIS_MACHINE_MODE_LEGACY_32 : ZYDIS_MACHINE_MODE_LONG_64,
                     code->is_32bit ? ZYDIS_STACK_WIDTH_32 : ZYDIS_STACK_WIDTH_64);
    instruction->at = at;
    return at < code->size &&
           ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, code->bytes + at, code->size - at,
                                               &instruction->is, instruction->operands));
}

/* The call can be `call rel32`, or `call r/m` with an operand of any length. */
bool code_may_end_in_call(const uint8_t bytes[CODE_CALL_BYTES_MAX]) {
    for (size_t at = 0; at + 1 < CODE_CALL_BYTES_MAX; at++)
        if (bytes[at] == 0xff && (bytes[at + 1] & 0x38) == 0x10)
            return true;
    return bytes[CODE_CALL_BYTES_MAX - 5] == 0xe8;
}

/* The table's entry is either the operand of the jump, or is loaded into a register just before. */
uint32_t code_table_offset_from(const Code *code, int64_t least_index) {
    Instruction instruction;
    size_t at = code->entry;

    for (int n = 0; n < TRAMPOLINE_INSTRUCTIONS_MAX && code_decode(code, at, &instruction); n++) {
        ZydisMnemonic mnemonic = instruction.is.mnemonic;
        const ZydisDecodedOperand *source = &instruction.operands[mnemonic == ZYDIS_MNEMONIC_MOV];

        if ((mnemonic == ZYDIS_MNEMONIC_JMP || mnemonic == ZYDIS_MNEMONIC_CALL ||
             mnemonic == ZYDIS_MNEMONIC_MOV) &&
            source->type == ZYDIS_OPERAND_TYPE_MEMORY && source->mem.base != ZYDIS_REGISTER_RIP &&
            source->mem.disp.value >= least_index * word_size(code) &&
            source->mem.disp.value < TABLE_INDEX_MAX * word_size(code))
            return source->mem.disp.value;
        if (mnemonic == ZYDIS_MNEMONIC_RET)
            break;
        at += instruction.is.length;
    }
    return 0;
}

uint32_t code_table_offset(const Code *code) {
    return code_table_offset_from(code, SWAPCHAIN_INDEX_MIN);
}
