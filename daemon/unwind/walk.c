/* SPDX-License-Identifier: MIT */
#include "daemon/unwind/walk.h"

#include <dwarf.h>
#include <string.h>

#define REGISTERS 17
#define OPERANDS_MAX 16
#define SEARCH_BYTES 8192
#define SEARCH_TRIES 4

/* In DWARF's numbering. */
typedef struct Processor {
    size_t word;
    int count, bp, sp, ip;
} Processor;

static const Processor x86_64 = {8, 17, 6, 7, 16}, narrow = {4, 9, 5, 4, 8};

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
    STEP_INTERRUPTED, /* by a signal: the address is the next instruction's, not one after a call */
    STEP_START,
} Outcome;

static bool read_word(const Cursor *cursor, uint64_t address, uint64_t *value) {
    uint64_t at = address - cursor->base, word = 0;

    if (at >= cursor->size || cursor->size - at < cursor->processor->word)
        return false;
    memcpy(&word, cursor->stack + at, cursor->processor->word);
    *value = word;
    return true;
}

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

/* What compilers, linkers and libc write for realigned stacks, PLTs and signal frames. */
static bool evaluate(const Cursor *cursor, const Dwarf_Op *ops, size_t count, uint64_t *result) {
    uint64_t operands[OPERANDS_MAX] = {};
    size_t top = 0;

    FOREACH_ARRAY (op, ops, count) {
        bool done = true;

        if (op->atom == DW_OP_plus_uconst)
            operands[top] += op->number;
        else if (op->atom == DW_OP_deref)
            done = read_word(cursor, operands[top], &operands[top]);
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

/* A register without a rule keeps its value. libdw's defaults have %rbx undefined, wrongly. */
static Outcome step_by_rules(Cursor *cursor, Dwarf_Frame *rules) {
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
            (is_value || read_word(cursor, value, &value)))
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

/* Generated code has no rules, but usually keeps a frame pointer. */
static Outcome step_by_frame_pointer(Cursor *cursor) {
    const Processor *processor = cursor->processor;
    uint64_t *registers = cursor->registers, frame = registers[processor->bp];

    if (frame < registers[processor->sp] ||
        !read_word(cursor, frame + processor->word, &registers[processor->ip]) ||
        !read_word(cursor, frame, &registers[processor->bp]))
        return STEP_FAILED;
    registers[processor->sp] = frame + 2 * processor->word;
    return STEP_CALLER;
}

static Cursor cursor_at(const StackEvidence *record, size_t size) {
    const UserRegisters *r = &record->registers;
    Cursor wide = {&x86_64,
                   (const uint8_t *)(record + 1),
                   record->base,
                   size - sizeof(*record),
                   {r->ax, r->dx, r->cx, r->bx, r->si, r->di, r->bp, r->sp, r->r8, r->r9, r->r10,
                    r->r11, r->r12, r->r13, r->r14, r->r15, r->ip}};

    return record->head.narrow
               ? (Cursor){&narrow,
                          wide.stack,
                          wide.base,
                          wide.size,
                          {r->ax, r->cx, r->dx, r->bx, r->sp, r->bp, r->si, r->di, r->ip}}
               : wide;
}

/* With @stuck, it keeps there the cursor at the first call without rules, and gives its depth. */
static size_t walk_on(Walk *walk, Space *space, int64_t time_ns, Cursor cursor, Outcome outcome,
                      Cursor *stuck) {
    size_t certain = walk->count, depth = 0;

    while (walk->count < WALK_DEPTH_MAX &&
           (outcome == STEP_CALLER || outcome == STEP_INTERRUPTED)) {
        uint64_t address = cursor.registers[cursor.processor->ip] - (outcome == STEP_CALLER);
        Spot *spot = walk->spots[walk->count++] = space_find(space, address, time_ns);

        if (spot->module || !certain)
            certain = walk->count;
        if (!spot->rules && stuck && !depth) {
            *stuck = cursor;
            depth = walk->count;
        }
        outcome =
            spot->rules ? step_by_rules(&cursor, spot->rules) : step_by_frame_pointer(&cursor);
    }

    /* A word that is no file's code, and leads to none, may be no return address at all. */
    walk->count = certain;
    walk->whole = outcome == STEP_START;
    return depth;
}

/* Code with neither rules nor a frame pointer has its return address somewhere near the top of the
 * stack. A word is taken for that only if it leads all the way to the thread's start. */
static void search_caller(Walk *walk, Space *space, int64_t time_ns, Cursor cursor, size_t depth) {
    const Processor *processor = cursor.processor;
    uint64_t *registers = cursor.registers, end = registers[processor->sp] + SEARCH_BYTES;
    Walk attempt = *walk;

    for (int tries = 0; tries < SEARCH_TRIES && !attempt.whole && registers[processor->sp] < end &&
                        read_word(&cursor, registers[processor->sp], &registers[processor->ip]);) {
        registers[processor->sp] += processor->word;
        if (!space_follows_call(space, registers[processor->ip], time_ns))
            continue;
        tries++;
        attempt.count = depth;
        walk_on(&attempt, space, time_ns, cursor, STEP_CALLER, NULL);
    }
    if (attempt.whole)
        *walk = attempt;
}

void walk_stack(Walk *walk, Space *space, const StackEvidence *record, size_t size) {
    int64_t time_ns = (int64_t)record->head.time;
    Cursor stuck = {};

    walk->count = 0;

    size_t depth = walk_on(walk, space, time_ns, cursor_at(record, size), STEP_INTERRUPTED, &stuck);
    if (depth && !walk->whole)
        search_caller(walk, space, time_ns, stuck, depth);
}
