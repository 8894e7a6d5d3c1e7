/* SPDX-License-Identifier: MIT */
#include "daemon/helpers/unwind/core/tail-calls.h"

#include "daemon/common/binary/memory.h"

#define DIRECT_CALL 0xe8
#define DIRECT_CALL_SIZE 5

/* In a longer function the jump is not looked for. */
#define FUNCTION_BYTES_MAX 16384

typedef struct CallSite {
    const Spot *caller;
    Spot *called; /* or NULL */
} CallSite;

static int compare_sites(const void *left, const void *right) {
    return COMPARE((uintptr_t)((const CallSite *)left)->caller,
                   (uintptr_t)((const CallSite *)right)->caller);
}

/* Returns the target of the direct call that ends at @end, or 0. */
static uint64_t target_of_call(const Image *image, uint64_t end) {
    size_t size;
    const uint8_t *call = image_at(image, end - DIRECT_CALL_SIZE, PF_X, &size);
    int32_t distance;

    if (!call || size < DIRECT_CALL_SIZE || call[0] != DIRECT_CALL)
        return 0;
    memcpy(&distance, call + 1, sizeof(distance));
    return end + distance;
}

static bool leaves_function(const Code *code, const Instruction *instruction) {
    const ZydisDecodedOperand *target = instruction->operands;
    size_t to = instruction->at + instruction->is.length + target->imm.value.s;

    return instruction->is.mnemonic == ZYDIS_MNEMONIC_JMP &&
           (target->type != ZYDIS_OPERAND_TYPE_IMMEDIATE || to < code->entry || to >= code->end);
}

/* Returns the offset in the function of its only jump to elsewhere, or 0 if it has several. Returns
 * -1 for a stub of the dynamic linker's, which does nothing but jump through a pointer. */
static ssize_t find_jump(const Code *code) {
    size_t end = MIN(code->end, code->entry + FUNCTION_BYTES_MAX), jumps = 0, last = 0;
    bool is_first = true;
    Instruction instruction;

    for (size_t at = code->entry; at < end && code_decode(code, at, &instruction);
         at += instruction.is.length) {
        if (leaves_function(code, &instruction)) {
            if (is_first && instruction.operands->type == ZYDIS_OPERAND_TYPE_MEMORY)
                return -1;
            jumps++;
            last = at - code->entry;
        }
        is_first &= instruction.is.meta.category == ZYDIS_CATEGORY_CET ||
                    instruction.is.meta.category == ZYDIS_CATEGORY_WIDENOP;
    }
    return jumps == 1 && end == code->end ? (ssize_t)last : 0;
}

/* A caller's spot is the last byte of its call. The target counts only if the unwinding tables
 * begin a function there. */
static Spot *find_called(Space *space, const Spot *caller, int64_t time_ns) {
    const Module *module = caller->module;
    uint64_t target = target_of_call(&module->image, caller->address + 1);
    Code code;
    ssize_t jump =
        target && image_code(&module->image, target, &code) && code.end ? find_jump(&code) : -1;
    Spot *called =
        jump < 0
            ? NULL
            : space_find(space, space_bias(space, module, &module->image) + target + jump, time_ns);

    return called && called->module == module ? called : NULL;
}

static Spot *find_between(const Walk *walk, const Spot *caller, const Spot *callee) {
    static void *sites;
    const Module *module = caller->module;
    bool added;

    if (!module || module->role != CODE_OWN || !module->is_elf || !callee->module ||
        callee->module == module)
        return NULL;

    CallSite *site = intern(&sites, &(CallSite){caller}, sizeof(CallSite), compare_sites, &added);
    if (added)
        site->called = find_called(walk->space, caller, walk->time_ns);
    return site->called;
}

void tail_calls_restore(Walk *walk) {
    for (size_t i = 1; i < walk->count && walk->count < WALK_DEPTH_MAX; i++) {
        Spot *hidden = find_between(walk, walk->spots[i], walk->spots[i - 1]);

        if (!hidden)
            continue;
        memmove(&walk->spots[i + 1], &walk->spots[i], (walk->count++ - i) * sizeof(Spot *));
        walk->spots[i++] = hidden;
    }
}
