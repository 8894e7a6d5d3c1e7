/* SPDX-License-Identifier: MIT */
/*
 * Decodes the x86 instructions of a function in a file. It also reads a Vulkan loader's
 * trampolines, which show where each function is in a device's dispatch table.
 */
#pragma once

#include <Zydis/Zydis.h>
#include <stdbool.h>

typedef struct Code {
    const uint8_t *bytes; /* the file, up to the end of the function's segment */
    size_t size;
    size_t entry;
    size_t end;    /* the function ends before this; 0 if that is not known */
    bool is_32bit; /* the code is for i386 */
} Code;

typedef struct Instruction {
    ZydisDecodedInstruction is;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    size_t at;
} Instruction;

/* Decodes the instruction at the offset @at. Returns false if there is no valid one. */
bool code_decode(const Code *code, size_t at, Instruction *instruction);

/* Tells whether the last of these bytes may be the end of a call instruction. */
#define CODE_CALL_BYTES_MAX 7
bool code_may_end_in_call(const uint8_t bytes[CODE_CALL_BYTES_MAX]);

/*
 * These return the offset of the table entry that a trampoline jumps through, or 0. The first looks
 * for a swapchain function, and the second for any entry from @least_index on.
 */
uint32_t code_table_offset(const Code *code);
uint32_t code_table_offset_from(const Code *code, int64_t least_index);
