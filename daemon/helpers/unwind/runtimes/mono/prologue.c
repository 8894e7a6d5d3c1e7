/* SPDX-License-Identifier: MIT */
#include "daemon/helpers/unwind/runtimes/mono/prologue.h"

#include "daemon/common/binary/code.h"

static bool is_register(const ZydisDecodedOperand *operand, ZydisRegister whole) {
    return operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
           ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, operand->reg.value) ==
               whole;
}

/* Returns false at the end of the prologue. A method without a frame pointer may use %rbp for
 * anything, once it has saved it. */
static bool follow(FrameShape *shape, const Instruction *instruction) {
    const ZydisDecodedOperand *to = &instruction->operands[0], *from = to + 1;

    switch (instruction->is.mnemonic) {
    case ZYDIS_MNEMONIC_PUSH:
        shape->bytes += sizeof(uint64_t);
        if (is_register(to, ZYDIS_REGISTER_RBP))
            shape->saved_bp = shape->saved_bp ?: shape->bytes;
        return true;
    case ZYDIS_MNEMONIC_POP:
        /* A trampoline begins by taking away the return address of the stub that has called it. */
        if (shape->bytes)
            return false;
        shape->bytes = -(int64_t)sizeof(uint64_t);
        return true;
    case ZYDIS_MNEMONIC_SUB:
        if (is_register(to, ZYDIS_REGISTER_RSP) && from->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
            shape->bytes += from->imm.value.s;
        return true;
    case ZYDIS_MNEMONIC_MOV:
        if (is_register(to, ZYDIS_REGISTER_RBP)) {
            shape->has_frame_pointer =
                is_register(from, ZYDIS_REGISTER_RSP) && shape->saved_bp == shape->bytes;
            return false;
        }
        if (is_register(from, ZYDIS_REGISTER_RBP) && to->type == ZYDIS_OPERAND_TYPE_MEMORY &&
            to->mem.base == ZYDIS_REGISTER_RSP)
            shape->saved_bp = shape->saved_bp ?: shape->bytes - to->mem.disp.value;
        return true;
    default:
        return !instruction->is.meta.branch_type;
    }
}

FrameShape prologue_read(const uint8_t *bytes, size_t size) {
    const Code code = {bytes, size};
    FrameShape shape = {};
    Instruction instruction;

    for (size_t at = 0; code_decode(&code, at, &instruction) && follow(&shape, &instruction);)
        at += instruction.is.length;
    return shape;
}

bool prologue_leave(FrameShape shape, Cursor *cursor) {
    uint64_t *registers = cursor->registers;

    if (shape.has_frame_pointer)
        return cursor_leave(cursor);
    if (shape.bytes < 0)
        return false;
    registers[RSP] += shape.bytes;
    return (!shape.saved_bp ||
            cursor_read(cursor, registers[RSP] - shape.saved_bp, &registers[RBP])) &&
           cursor_pop(cursor, RIP);
}
