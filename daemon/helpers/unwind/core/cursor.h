/* SPDX-License-Identifier: MIT */
/* A Cursor moves up a copy of a thread's stack. It holds the registers as they were in the call
 * that it has reached. */
#pragma once

#include <stdint.h>
#include <string.h>

#include "daemon/common/macros.h"
#include "include/evidence.h"

/* The registers have DWARF's numbers for x86-64. */
enum {
    RAX,
    RDX,
    RCX,
    RBX,
    RSI,
    RDI,
    RBP,
    RSP,
    R8,
    R12 = 12,
    R13,
    R14,
    R15,
    RIP,
    REGISTERS
};

/* A Processor gives the size of a word, the number of registers, and the numbers of the frame,
 * stack and instruction pointers, which differ between 32-bit and 64-bit code. */
typedef struct Processor {
    size_t word;
    int count, bp, sp, ip;
} Processor;

extern const Processor processor_64;

/* Lists the registers of an x86-64 structure in DWARF's order. */
#define CURSOR_REGISTERS(r)                                                                       \
    {                                                                                             \
        (r)->ax, (r)->dx, (r)->cx, (r)->bx, (r)->si, (r)->di, (r)->bp, (r)->sp, (r)->r8, (r)->r9, \
            (r)->r10, (r)->r11, (r)->r12, (r)->r13, (r)->r14, (r)->r15, (r)->ip                   \
    }

typedef struct Cursor {
    const Processor *processor;
    const uint8_t *stack;
    uint64_t base, size;
    uint64_t registers[REGISTERS];
    uint64_t cfa;
} Cursor;

/* An Outcome says where a step has led. STEP_START is the thread's first function. */
typedef enum Outcome {
    STEP_FAILED,
    STEP_CALLER,
    STEP_INTERRUPTED, /* the address is the next instruction's, not one after a call */
    STEP_START,
} Outcome;

static inline bool cursor_read(const Cursor *cursor, uint64_t address, uint64_t *value) {
    uint64_t at = address - cursor->base, word = 0;

    if (at >= cursor->size || cursor->size - at < cursor->processor->word)
        return false;
    memcpy(&word, cursor->stack + at, cursor->processor->word);
    *value = word;
    return true;
}

static inline bool cursor_pop(Cursor *cursor, int number) {
    uint64_t *sp = &cursor->registers[cursor->processor->sp];

    *sp += cursor->processor->word;
    return cursor_read(cursor, *sp - cursor->processor->word, &cursor->registers[number]);
}

/* Moves to the caller by the frame pointer, as the instructions `leave` and `ret` do. */
static inline bool cursor_leave(Cursor *cursor) {
    const Processor *processor = cursor->processor;
    uint64_t frame = cursor->registers[processor->bp];

    return TAKE_AS(cursor->registers[processor->sp], frame) <= frame &&
           cursor_pop(cursor, processor->bp) && cursor_pop(cursor, processor->ip);
}
