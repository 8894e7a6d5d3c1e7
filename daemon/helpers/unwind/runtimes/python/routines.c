/* SPDX-License-Identifier: MIT */
#include "daemon/helpers/unwind/runtimes/python/routines.h"

#include <string.h>

#include "daemon/common/macros.h"

/* The collector is not exported. It is within two calls of PyGC_Collect(), and only it has a
 * message that ends like this, for an exception that it has to ignore. */
#define COLLECTOR_CALLS_MAX 2
#define COLLECTOR_MESSAGE "in garbage collection"

#define CALLEES_MAX 64
#define PART_BYTES_MAX (256 << 10)

typedef struct Reading {
    Routine routine;
    bool has_message;
    uint64_t callees[CALLEES_MAX];
    size_t callee_count;
} Reading;

bool routine_contains(const Routine *routine, uint64_t address) {
    FOREACH_ARRAY (part, routine->parts, routine->count)
        if (address >= part->start && address < part->end)
            return true;
    return false;
}

static void add_part(Routine *routine, const Image *image, uint64_t address) {
    Extent part;

    if (routine->count < ROUTINE_PARTS_MAX &&
        image_function_around(image, address, &part.start, &part.end) &&
        part.end - part.start <= PART_BYTES_MAX)
        routine->parts[routine->count++] = part;
}

static void add_callee(Reading *reading, uint64_t address) {
    FOREACH_ARRAY (callee, reading->callees, reading->callee_count)
        if (*callee == address)
            return;
    if (reading->callee_count < CALLEES_MAX)
        reading->callees[reading->callee_count++] = address;
}

static bool is_message(const Image *image, uint64_t address) {
    const char *text = image_text_at(image, address);
    const char *found = text ? strstr(text, COLLECTOR_MESSAGE) : NULL;

    return found && !found[strlen(COLLECTOR_MESSAGE)];
}

/* A plain jump to the start of another function is a tail call. Any other jump that leaves the
 * function leads to a part of it. */
static void take_instruction(Reading *reading, const Image *image, const Instruction *next,
                             uint64_t address) {
    ZydisMnemonic name = next->is.mnemonic;
    const ZydisDecodedOperand *source = &next->operands[1];
    uint64_t target, start, end;

    if (name == ZYDIS_MNEMONIC_MOV && source->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
        reading->has_message |= is_message(image, source->imm.value.u);
    if (name == ZYDIS_MNEMONIC_LEA &&
        ZYAN_SUCCESS(ZydisCalcAbsoluteAddress(&next->is, source, address, &target)))
        reading->has_message |= is_message(image, target);

    if (!next->is.meta.branch_type || next->operands[0].type != ZYDIS_OPERAND_TYPE_IMMEDIATE ||
        !ZYAN_SUCCESS(ZydisCalcAbsoluteAddress(&next->is, next->operands, address, &target)) ||
        routine_contains(&reading->routine, target))
        return;
    if (name == ZYDIS_MNEMONIC_CALL ||
        (name == ZYDIS_MNEMONIC_JMP && image_function_around(image, target, &start, &end) &&
         start == target))
        add_callee(reading, target);
    else
        add_part(&reading->routine, image, target);
}

static Reading read_function(const Image *image, uint64_t address) {
    Reading reading = {};
    Instruction next;

    add_part(&reading.routine, image, address);
    for (size_t i = 0; i < reading.routine.count; i++) {
        Extent part = reading.routine.parts[i];
        Code code = {};

        code.bytes = image_at(image, part.start, PF_X, &code.size);
        code.size = code.bytes ? MIN(code.size, part.end - part.start) : 0;
        for (size_t at = 0; at < code.size && code_decode(&code, at, &next); at += next.is.length)
            take_instruction(&reading, image, &next, part.start + at);
    }
    return reading;
}

static uint64_t find_export(const Image *image, const char *name) {
    Symbol symbol = {name};

    image_find_symbols(image, &symbol, 1);
    return symbol.address;
}

Routine python_find_loop(const Image *image) {
    return read_function(image, find_export(image, "_PyEval_EvalFrameDefault")).routine;
}

/* The search goes level by level, and lists all functions that it has to read in one Reading. */
Routine python_find_collector(const Image *image) {
    Reading queue = {.callees = {find_export(image, "PyGC_Collect")}, .callee_count = 1};
    size_t at = 0;

    for (int calls = 0; calls <= COLLECTOR_CALLS_MAX; calls++)
        for (size_t end = queue.callee_count; at < end; at++) {
            Reading reading = read_function(image, queue.callees[at]);

            if (reading.has_message)
                return reading.routine;
            FOREACH_ARRAY (callee, reading.callees, reading.callee_count)
                add_callee(&queue, *callee);
        }
    return (Routine){};
}
