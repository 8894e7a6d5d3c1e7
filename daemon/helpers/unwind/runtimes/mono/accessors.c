/* SPDX-License-Identifier: MIT */
#include "daemon/helpers/unwind/runtimes/mono/accessors.h"

#include "daemon/common/macros.h"

#define INSTRUCTIONS_MAX 128
#define CALLS_DEEP_MAX 2
#define MEMBER_OFFSET_MAX 1024

#define BIT(name) (1U << (ZYDIS_REGISTER_##name - ZYDIS_REGISTER_RAX))
#define KEPT_BY_CALLS (BIT(RBX) | BIT(RBP) | BIT(R12) | BIT(R13) | BIT(R14) | BIT(R15))

/* A Reading goes through a function's instructions in the order in which they lie. */
typedef struct Reading {
    Code code;
    uint64_t function;
    size_t at;
    int count;
    Instruction instruction;
} Reading;

static Reading read_function(const Image *image, uint64_t function) {
    Reading reading = {.function = function};

    image_code(image, function, &reading.code);
    reading.at = reading.code.entry;
    return reading;
}

static bool read_next(Reading *reading) {
    if (reading->count++ >= INSTRUCTIONS_MAX ||
        (reading->code.end && reading->at >= reading->code.end) ||
        !code_decode(&reading->code, reading->at, &reading->instruction))
        return false;
    reading->at += reading->instruction.is.length;
    return true;
}

static bool read_until_return(Reading *reading) {
    return read_next(reading) && reading->instruction.is.mnemonic != ZYDIS_MNEMONIC_RET;
}

/* Returns the address that lies @distance bytes after the last instruction read. */
static uint64_t relative(const Reading *reading, int64_t distance) {
    return reading->function + (reading->at - reading->code.entry) + distance;
}

static uint32_t bit_of(ZydisRegister part) {
    ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, part);

    return whole >= ZYDIS_REGISTER_RAX && whole <= ZYDIS_REGISTER_R15
               ? 1U << (whole - ZYDIS_REGISTER_RAX)
               : 0;
}

static bool reads_memory(const ZydisDecodedOperand *operand, size_t bytes) {
    return operand->type == ZYDIS_OPERAND_TYPE_MEMORY && operand->size == 8 * bytes &&
           operand->actions & ZYDIS_OPERAND_ACTION_READ && !operand->mem.index;
}

/* Copies says where a function's first argument is. Code that is not optimised keeps it on the
 * stack. */
typedef struct Copies {
    uint32_t registers;
    ZydisDecodedOperandMem slot;
} Copies;

static bool is_copy(const Copies *copies, const ZydisDecodedOperand *operand) {
    if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER)
        return copies->registers & bit_of(operand->reg.value);
    return operand->type == ZYDIS_OPERAND_TYPE_MEMORY && copies->slot.base &&
           operand->mem.base == copies->slot.base &&
           operand->mem.disp.value == copies->slot.disp.value;
}

static void follow_copies(Copies *copies, const Instruction *instruction) {
    const ZydisDecodedOperand *to = &instruction->operands[0];
    bool is_copied = instruction->is.mnemonic == ZYDIS_MNEMONIC_MOV && is_copy(copies, to + 1);

    if (instruction->is.mnemonic == ZYDIS_MNEMONIC_CALL)
        copies->registers &= KEPT_BY_CALLS;
    else if (is_copied && to->type == ZYDIS_OPERAND_TYPE_MEMORY)
        copies->slot = to->mem;
    else if (is_copied)
        copies->registers |= bit_of(to->reg.value);
    else if (instruction->is.operand_count && to->type == ZYDIS_OPERAND_TYPE_REGISTER &&
             to->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
        copies->registers &= ~bit_of(to->reg.value);
}

static int find_member(const Image *image, uint64_t function, size_t bytes, int depth) {
    Reading reading = read_function(image, function);
    const Instruction *instruction = &reading.instruction;
    const ZydisDecodedOperand *first = &instruction->operands[0], *second = first + 1;
    Copies copies = {BIT(RDI)};

    for (; read_until_return(&reading); follow_copies(&copies, instruction)) {
        ZydisMnemonic mnemonic = instruction->is.mnemonic;
        int offset;

        if (mnemonic == ZYDIS_MNEMONIC_MOV && reads_memory(second, bytes) &&
            copies.registers & bit_of(second->mem.base))
            return (uint64_t)second->mem.disp.value < MEMBER_OFFSET_MAX
                       ? (int)second->mem.disp.value
                       : -1;
        if ((mnemonic == ZYDIS_MNEMONIC_CALL || mnemonic == ZYDIS_MNEMONIC_JMP) &&
            first->type == ZYDIS_OPERAND_TYPE_IMMEDIATE && copies.registers & BIT(RDI) &&
            depth < CALLS_DEEP_MAX &&
            (offset =
                 find_member(image, relative(&reading, first->imm.value.s), bytes, depth + 1)) >= 0)
            return offset;
    }
    return -1;
}

int accessor_member(const Image *image, uint64_t function, size_t bytes) {
    return find_member(image, function, bytes, 0);
}

/* The variable may be a member of a structure, whose address is taken from the instruction pointer
 * or from the global offset table. */
Variable accessor_variable(const Image *image, uint64_t function) {
    Reading reading = read_function(image, function);
    const ZydisDecodedOperand *to = &reading.instruction.operands[0], *from = to + 1;
    ZydisRegister holder = ZYDIS_REGISTER_NONE;
    Variable variable = {};

    while (read_until_return(&reading)) {
        ZydisMnemonic mnemonic = reading.instruction.is.mnemonic;
        bool loads = mnemonic == ZYDIS_MNEMONIC_MOV && reads_memory(from, sizeof(uint64_t));

        if (mnemonic == ZYDIS_MNEMONIC_CALL)
            return (Variable){};
        if ((loads || mnemonic == ZYDIS_MNEMONIC_LEA) && from->mem.base == ZYDIS_REGISTER_RIP) {
            variable = (Variable){relative(&reading, from->mem.disp.value), loads};
            holder = to->reg.value;
        } else if (loads && holder && from->mem.base == holder) {
            variable.offset = from->mem.disp.value;
            return variable;
        }
    }
    return (Variable){variable.address};
}

size_t accessor_list_variables(const Image *image, uint64_t function, size_t bytes,
                               uint64_t *addresses, size_t count) {
    Reading reading = read_function(image, function);
    size_t found = 0;

    while (read_next(&reading))
        FOREACH_ARRAY (operand, reading.instruction.operands,
                       reading.instruction.is.operand_count_visible)
            if (found < count && reads_memory(operand, bytes) &&
                operand->mem.base == ZYDIS_REGISTER_RIP)
                addresses[found++] = relative(&reading, operand->mem.disp.value);
    return found;
}
