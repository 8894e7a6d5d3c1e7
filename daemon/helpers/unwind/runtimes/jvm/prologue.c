/* SPDX-License-Identifier: MIT */
#include "daemon/helpers/unwind/runtimes/jvm/prologue.h"

#include <Zydis/Zydis.h>
#include <stdbool.h>

#define EPILOGUE_INSTRUCTIONS_MAX 8

typedef struct Reading {
    const uint8_t *code;
    size_t size;
    ZydisDecodedInstruction instruction;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
} Reading;

static bool read_next(Reading *reading) {
    ZydisDecoder decoder;

    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    if (ZYAN_FAILED(ZydisDecoderDecodeFull(&decoder, reading->code, reading->size,
                                           &reading->instruction, reading->operands)))
        return false;
    reading->code += reading->instruction.length;
    reading->size -= reading->instruction.length;
    return true;
}

static bool is_on_stack_pointer(const Reading *reading) {
    return reading->operands[0].type == ZYDIS_OPERAND_TYPE_REGISTER &&
           reading->operands[0].reg.value == ZYDIS_REGISTER_RSP;
}

int64_t prologue_bytes_pushed(const uint8_t *code, size_t size) {
    Reading reading = {code, size};
    int64_t bytes = 0;

    while (read_next(&reading))
        if (reading.instruction.mnemonic == ZYDIS_MNEMONIC_PUSH)
            bytes += sizeof(uint64_t);
        else if (reading.instruction.mnemonic == ZYDIS_MNEMONIC_SUB &&
                 is_on_stack_pointer(&reading))
            bytes += (uint16_t)reading.operands[1].imm.value.u;
    return bytes;
}

/* Between the `pop` and the `ret`, an epilogue polls for a safepoint, with a comparison and a
 * jump. */
int64_t epilogue_bytes_left(const uint8_t *code, size_t size) {
    Reading reading = {code, size};
    int64_t bytes = 0;

    for (int i = 0; i < EPILOGUE_INSTRUCTIONS_MAX && read_next(&reading); i++)
        switch (reading.instruction.mnemonic) {
        case ZYDIS_MNEMONIC_RET:
            return bytes;
        case ZYDIS_MNEMONIC_POP:
            bytes += sizeof(uint64_t);
            break;
        case ZYDIS_MNEMONIC_MOV:
            if (is_on_stack_pointer(&reading))
                return -1;
            break;
        case ZYDIS_MNEMONIC_CMP:
        case ZYDIS_MNEMONIC_TEST:
        case ZYDIS_MNEMONIC_JNBE:
        case ZYDIS_MNEMONIC_JNZ:
            break;
        default:
            return -1;
        }
    return -1;
}
