/* SPDX-License-Identifier: MIT */
/* Steps from a native function to its caller by DWARF's call frame information (CFI). */
#include "daemon/helpers/unwind/core/walk.h"

#include <dwarf.h>

#define OPERANDS_MAX 16

static bool push_operand(const Cursor *cursor, const Dwarf_Op *op, uint64_t *value) {
    uint64_t number = op->atom == DW_OP_bregx || op->atom == DW_OP_regx
                          ? op->number
                          : op->atom - (uint64_t)DW_OP_breg0;

    if (op->atom >= DW_OP_lit0 && op->atom <= DW_OP_lit31)
        *value = op->atom - DW_OP_lit0;
    else if (op->atom >= DW_OP_const1u && op->atom <= DW_OP_consts)
        *value = op->number;
    else if (op->atom == DW_OP_call_frame_cfa)
        *value = cursor->cfa;
    else if (number < REGISTERS)
        *value = cursor->registers[number] + (op->atom == DW_OP_bregx  ? op->number2
                                              : op->atom == DW_OP_regx ? 0
                                                                       : op->number);
    else
        return false;
    return true;
}

static bool combine(uint8_t atom, uint64_t *left, uint64_t right) {
    switch (atom) {
    case DW_OP_plus:
        *left += right;
        return true;
    case DW_OP_minus:
        *left -= right;
        return true;
    case DW_OP_and:
        *left &= right;
        return true;
    case DW_OP_shl:
        *left <<= right & 63;
        return true;
    case DW_OP_ge:
        *left = *left >= right;
        return true;
    default:
        return atom == DW_OP_drop;
    }
}

/* Evaluates a DWARF expression. It knows the operations that compilers, linkers and libc use for
 * realigned stacks, PLTs and signal frames. */
static bool evaluate(const Cursor *cursor, const Dwarf_Op *ops, size_t count, uint64_t *result) {
    uint64_t operands[OPERANDS_MAX] = {};
    size_t top = 0;

    FOREACH_ARRAY (op, ops, count) {
        bool done = true;

        if (op->atom == DW_OP_plus_uconst)
            operands[top] += op->number;
        else if (op->atom == DW_OP_deref)
            done = cursor_read(cursor, operands[top], &operands[top]);
        else if (top > 0 && combine(op->atom, &operands[top - 1], operands[top]))
            top--;
        else if (op->atom != DW_OP_stack_value)
            done = ++top < OPERANDS_MAX && push_operand(cursor, op, &operands[top]);
        if (!done)
            return false;
    }
    *result = operands[top];
    return top > 0;
}

/* A register without a rule keeps its value, although libdw's defaults call %rbx undefined. */
Outcome cfi_step(Cursor *cursor, Dwarf_Frame *rules) {
    const Processor *processor = cursor->processor;
    uint64_t registers[REGISTERS];
    Dwarf_Op memory[3], *ops;
    bool is_signal = false;
    size_t count;

    if (dwarf_frame_info(rules, NULL, NULL, &is_signal) != processor->ip ||
        dwarf_frame_cfa(rules, &ops, &count) != 0 || !evaluate(cursor, ops, count, &cursor->cfa))
        return STEP_FAILED;

    memcpy(registers, cursor->registers, sizeof(registers));
    registers[processor->sp] = cursor->cfa;
    for (int i = 0; i < processor->count; i++) {
        uint64_t value;

        if (dwarf_frame_register(rules, i, memory, &ops, &count) != 0)
            return STEP_FAILED;
        if (count == 0 && i == processor->ip)
            return STEP_START;

        bool is_value =
            count && (ops[count - 1].atom == DW_OP_stack_value || ops[0].atom == DW_OP_regx);
        if (count && evaluate(cursor, ops, count, &value) &&
            (is_value || cursor_read(cursor, value, &value)))
            registers[i] = value;
        else if (i == processor->ip)
            return STEP_FAILED;
    }

    if (!is_signal && registers[processor->sp] <= cursor->registers[processor->sp] &&
        registers[processor->ip] == cursor->registers[processor->ip])
        return STEP_FAILED;
    memcpy(cursor->registers, registers, sizeof(registers));
    return is_signal ? STEP_INTERRUPTED : STEP_CALLER;
}
