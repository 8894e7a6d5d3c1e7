/* SPDX-License-Identifier: MIT */
#include "daemon/helpers/unwind/runtimes/wine/wine.h"

#include "daemon/common/binary/memory.h"
#include "daemon/common/binary/pe-names.h"
#include "daemon/helpers/unwind/core/root.h"

/* These are the operations of Windows's unwind codes. A function's codes list what its prologue has
 * done, from the last step to the first. */
enum {
    PUSHED,
    ALLOCATED_LARGE,
    ALLOCATED_SMALL,
    FRAME_SET,
    SAVED,
    SAVED_FAR,
    SAVED_XMM = 8,
    SAVED_XMM_FAR,
    INTERRUPT_PUSHED,
};

/* This maps the processor's numbers of the registers to DWARF's. */
static const int numbers[16] = {RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI,
                                8,   9,   10,  11,  12,  13,  14,  15};

static size_t slots_of(unsigned operation, unsigned operand) {
    if (operation == SAVED_FAR || operation == SAVED_XMM_FAR)
        return 3;
    if (operation == ALLOCATED_LARGE)
        return operand ? 3 : 2;
    return operation == SAVED || operation == SAVED_XMM ? 2 : 1;
}

/* Tells whether @code begins with a `ret`, or with the jump of a tail call. */
static bool leaves(Bytes code, uint64_t address, const PeFunction *function, bool after_pop) {
    uint8_t first = bytes_u8(code, 0), second = bytes_u8(code, 1);
    uint64_t target = address + 5 + (int32_t)bytes_u32(code, 1);

    return first == 0xc3 || (first == 0xf3 && second == 0xc3) ||
           (first == 0xff && second == 0x25) ||
           ((first & 0xf8) == 0x48 && second == 0xff && (bytes_u8(code, 2) & 0x38) == 0x20) ||
           (first == 0xeb && after_pop) ||
           (first == 0xe9 && (after_pop || target == function->start));
}

/* If the cursor is in an epilogue, this carries out the rest of it. The tables do not describe
 * epilogues, which have a fixed form instead. Up to and at the instruction that frees the stack,
 * the prologue's codes still apply. */
static bool finish_epilogue(Cursor *cursor, const Pe *pe, uint64_t address,
                            const PeFunction *function) {
    Bytes code = pe_at(pe, address);
    Cursor after = *cursor;

    for (size_t at = 0;;) {
        bool high = bytes_u8(code, at) == 0x41;
        uint8_t opcode = bytes_u8(code, at + high);

        if (leaves(bytes_from(code, at), address + at, function, at > 0)) {
            *cursor = after;
            return true;
        }
        if ((opcode & 0xf8) != 0x58 || !cursor_pop(&after, numbers[8 * high + (opcode & 7)]))
            return false;
        at += 1 + high;
    }
}

/* Undoes the first @done bytes of a prologue. */
static Outcome undo_prologue(Cursor *cursor, Bytes rules, uint64_t done) {
    uint64_t *registers = cursor->registers, frame = registers[RSP];
    uint8_t pointer = bytes_u8(rules, 3);

    if (pointer & 15 && done >= bytes_u8(rules, 1))
        frame = registers[numbers[pointer & 15]] - (pointer & 0xf0);

    for (size_t at = 4; at < 4 + 2U * bytes_u8(rules, 2);) {
        Bytes code = bytes_from(rules, at);
        unsigned operation = bytes_u8(code, 1) & 15, operand = bytes_u8(code, 1) >> 4;
        size_t slots = slots_of(operation, operand);
        uint64_t bytes = slots == 3 ? bytes_u32(code, 2) : 8 * (uint64_t)bytes_u16(code, 2);

        at += 2 * slots;
        if (bytes_u8(code, 0) > done)
            continue;
        if (operation == PUSHED && !cursor_pop(cursor, numbers[operand]))
            return STEP_FAILED;
        if (operation == ALLOCATED_LARGE || operation == ALLOCATED_SMALL)
            registers[RSP] += operation == ALLOCATED_LARGE ? bytes : 8 * operand + 8;
        else if (operation == FRAME_SET)
            registers[RSP] = frame = registers[numbers[pointer & 15]] - (pointer & 0xf0);
        else if (operation == SAVED || operation == SAVED_FAR)
            cursor_read(cursor, frame + bytes, &registers[numbers[operand]]);
        else if (operation == INTERRUPT_PUSHED)
            return cursor_read(cursor, registers[RSP] += operand ? 8 : 0, &registers[RIP]) &&
                           cursor_read(cursor, registers[RSP] + 24, &registers[RSP])
                       ? STEP_INTERRUPTED
                       : STEP_FAILED;
    }
    return STEP_CALLER;
}

Outcome windows_step(Cursor *cursor, const Pe *pe, uint64_t address, Outcome came_by) {
    Outcome outcome = STEP_CALLER;
    PeFunction function;

    if (pe_find_function(pe, address, &function) &&
        (came_by == STEP_CALLER || !finish_epilogue(cursor, pe, address, &function))) {
        uint64_t done = address - function.start;

        for (int parts = 0; parts < PE_PARTS_MAX && outcome == STEP_CALLER; parts++) {
            if (!(function.rules & 1))
                outcome = undo_prologue(cursor, pe_at(pe, function.rules), done);
            if (!pe_find_parent(pe, &function))
                break;
            done = UINT64_MAX;
        }
    }

    if (outcome != STEP_CALLER)
        return outcome;
    if (!cursor_pop(cursor, RIP))
        return STEP_FAILED;
    return cursor->registers[RIP] ? STEP_CALLER : STEP_START;
}

static bool step_in_windows(Walk *walk, Cursor *cursor, Outcome came_by, Step *step) {
    Spot *spot = walk_here(walk);

    if (!spot->module || !spot->module->pe || cursor->processor != &processor_64)
        return false;
    walk->spots[walk->count++] = spot;
    *step = (Step){windows_step(cursor, spot->module->pe, spot->address, came_by), true};
    return true;
}

static uint64_t find_windows_stack(const StackEvidence *record, size_t size, Cursor *outer) {
    const WineFrame *frame = (const WineFrame *)(record + 1);

    *outer = (Cursor){&processor_64, (const uint8_t *)(frame + 1) + frame->split, frame->base,
                      size - STACK_HEAD_BYTES - frame->split, CURSOR_REGISTERS(&frame->registers)};
    return frame->address;
}

static int compare_files(const void *a, const void *b) {
    return COMPARE((uintptr_t)((const PeNames *)a)->pe, (uintptr_t)((const PeNames *)b)->pe);
}

/* A PDB is looked for beside its module. */
static PeNames *get_names(const Module *module) {
    static void *files;
    bool added;
    PeNames *names = intern(&files, &(PeNames){module->pe}, sizeof(*names), compare_files, &added);

    if (added) {
        _cleanup_(closep) int pdb =
            root_open("%.*s%s", (int)(basename(module->path) - module->path), module->path,
                      pdb_find_name(module->pe));

        pe_names_init(names, module->pe, pdb);
    }
    return names;
}

static char *name_function(Module *module, uint64_t address, Extent *extent) {
    return module->pe ? pe_names_find_name(get_names(module), address, extent) : NULL;
}

static const char *find_line(Module *module, uint64_t address, int *line) {
    const char *path = module->pe ? pe_names_find_line(get_names(module), address, line) : NULL;

    return path ? windows_basename(path) : NULL;
}

const Runtime wine_runtime = {
    .step = step_in_windows,
    .find_outer_stack = find_windows_stack,
    .name_function = name_function,
    .find_line = find_line,
};
