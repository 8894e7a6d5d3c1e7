/* SPDX-License-Identifier: MIT */
/* A thread's registers as they are in one of its calls, and the copy of its stack. */
#pragma once

#include <stdint.h>
#include <string.h>

#include "daemon/common/macros.h"
#include "include/evidence.h"

/* In DWARF's numbering for x86-64. */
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

/* As `leave` and `ret` do. */
static inline bool cursor_leave(Cursor *cursor) {
    const Processor *processor = cursor->processor;
    uint64_t frame = cursor->registers[processor->bp];

    return TAKE_AS(cursor->registers[processor->sp], frame) <= frame &&
           cursor_pop(cursor, processor->bp) && cursor_pop(cursor, processor->ip);
}
