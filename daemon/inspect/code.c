/* SPDX-License-Identifier: MIT */
#include "daemon/inspect/code.h"

#include <Zydis/Zydis.h>
#include <stdbool.h>

#define TRAMPOLINE_INSTRUCTIONS_MAX 64

/* The swapchain functions follow the hundred and more of Vulkan 1.0 in the table. */
#define TABLE_OFFSET_MIN 0x300
#define TABLE_OFFSET_MAX 0x4000

typedef struct Instruction {
    ZydisDecodedInstruction is;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
} Instruction;

static bool decode(const uint8_t *code, size_t size, size_t at, Instruction *instruction) {
    ZydisDecoder decoder;

    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    return at < size &&
           ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, code + at, size - at, &instruction->is,
                                               instruction->operands));
}

/* The kernel emulates a push, and single-steps an endbr64 at ten times the cost. A push right after
 * it is the prologue: every call passes it once, with its arguments untouched. */
unsigned code_probe_skip(const uint8_t *code, size_t size) {
    Instruction first, second;

    if (decode(code, size, 0, &first) && first.is.mnemonic == ZYDIS_MNEMONIC_ENDBR64 &&
        decode(code, size, first.is.length, &second) && second.is.mnemonic == ZYDIS_MNEMONIC_PUSH)
        return first.is.length;
    return 0;
}

/* The entry is either the operand of the jump, or loaded into a register just before. */
uint32_t code_table_offset(const uint8_t *code, size_t size) {
    Instruction instruction;
    size_t at = 0;

    for (int n = 0; n < TRAMPOLINE_INSTRUCTIONS_MAX && decode(code, size, at, &instruction); n++) {
        ZydisMnemonic mnemonic = instruction.is.mnemonic;
        const ZydisDecodedOperand *source = &instruction.operands[mnemonic == ZYDIS_MNEMONIC_MOV];

        if ((mnemonic == ZYDIS_MNEMONIC_JMP || mnemonic == ZYDIS_MNEMONIC_CALL ||
             mnemonic == ZYDIS_MNEMONIC_MOV) &&
            source->type == ZYDIS_OPERAND_TYPE_MEMORY && source->mem.base != ZYDIS_REGISTER_RIP &&
            source->mem.disp.value >= TABLE_OFFSET_MIN && source->mem.disp.value < TABLE_OFFSET_MAX)
            return source->mem.disp.value;
        if (mnemonic == ZYDIS_MNEMONIC_RET)
            break;
        at += instruction.is.length;
    }
    return 0;
}
