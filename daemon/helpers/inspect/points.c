/* SPDX-License-Identifier: MIT */
#include "daemon/helpers/inspect/points.h"

#include <string.h>

#include "daemon/common/macros.h"

/* The longest jump that a hook writes over a function's start is an absolute one. */
#define HOOK_BYTES_64 14
#define HOOK_BYTES_32 7

#define FUNCTION_BYTES_MAX 65536

/* Linux refuses to probe most instructions that have one of these prefixes. */
#define AWKWARD_PREFIXES (ZYDIS_ATTRIB_HAS_LOCK | ZYDIS_ATTRIB_HAS_SEGMENT)

#define REGISTER_COUNT 16
#define STACK_POINTER 4

/* rbx, rbp and r12 to r15, a bit each. */
#define REGISTERS_KEPT_BY_CALLS 0xf028

/* What is known about the registers and the stack on the way from the function's entry. */
typedef struct Trace {
    uint8_t holds[REGISTER_COUNT]; /* the argument in each register, counted from 1, or 0 */
    int64_t stack;
    bool tested_first; /* the flags say whether the first argument is NULL */
} Trace;

static size_t hook_bytes(const Code *code) {
    return code->is_32bit ? HOOK_BYTES_32 : HOOK_BYTES_64;
}

/* Returns the number of the general register that @operand is a part of, or -1. */
static int register_number(const ZydisDecodedOperand *operand) {
    ZydisRegister whole =
        operand->type == ZYDIS_OPERAND_TYPE_REGISTER
            ? ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, operand->reg.value)
            : ZYDIS_REGISTER_NONE;

    return whole >= ZYDIS_REGISTER_RAX && whole <= ZYDIS_REGISTER_R15
               ? (int)(whole - ZYDIS_REGISTER_RAX)
               : -1;
}

static bool is_direct_branch(const Instruction *instruction) {
    return instruction->is.raw.imm[0].is_relative;
}

static size_t branch_target(const Instruction *instruction) {
    return instruction->at + instruction->is.length + instruction->is.raw.imm[0].value.s;
}

/*
 * Returns the first jump target in the function. Code from there on may run more than once per
 * call.
 */
static size_t first_label(const Code *code) {
    size_t first = code->end;
    Instruction instruction;

    if (code->end <= code->entry || code->end - code->entry > FUNCTION_BYTES_MAX)
        return code->entry;
    for (size_t at = code->entry; at < code->end; at += instruction.is.length) {
        if (!code_decode(code, at, &instruction))
            return code->entry;
        if (is_direct_branch(&instruction) && branch_target(&instruction) > code->entry)
            first = MIN(first, branch_target(&instruction));
    }
    return first;
}

/*
 * Returns whether Linux emulates the instruction under a uprobe, which is much faster than
 * single-stepping it. This follows its branch_setup_xol_ops() and push_setup_xol_ops().
 */
static bool is_emulated(const Instruction *instruction) {
    const ZydisDecodedInstruction *is = &instruction->is;

    if (is->attributes & ZYDIS_ATTRIB_HAS_OPERANDSIZE)
        return false;
    if (is->mnemonic == ZYDIS_MNEMONIC_PUSH)
        return is->opcode >= 0x50 && is->opcode <= 0x57;
    return is_direct_branch(instruction) &&
           (is->opcode < 0xe0 || is->mnemonic == ZYDIS_MNEMONIC_JMP ||
            is->mnemonic == ZYDIS_MNEMONIC_CALL);
}

/*
 * Returns whether the instruction is one that Linux is sure to single-step. It refuses some others.
 */
static bool is_plain(const Instruction *instruction) {
    ZydisMnemonic mnemonic = instruction->is.mnemonic;

    return !(instruction->is.attributes & AWKWARD_PREFIXES) &&
           (mnemonic == ZYDIS_MNEMONIC_MOV || mnemonic == ZYDIS_MNEMONIC_LEA ||
            mnemonic == ZYDIS_MNEMONIC_SUB || mnemonic == ZYDIS_MNEMONIC_TEST);
}

/* i386 code learns its own address by calling "mov (%esp),%reg; ret". */
static bool calls_address_thunk(const Code *code, const Instruction *instruction) {
    size_t target = branch_target(instruction);

    return code->is_32bit && instruction->is.mnemonic == ZYDIS_MNEMONIC_CALL &&
           is_direct_branch(instruction) && target < code->size && code->size - target >= 4 &&
           code->bytes[target] == 0x8b && memcmp(code->bytes + target + 2, "\x24\xc3", 2) == 0;
}

/*
 * Advances @trace past @instruction. Returns false if the search has to end here, as it does when a
 * call of the function might not go on to the next instruction.
 */
static bool step(const Code *code, const Instruction *instruction, Trace *trace) {
    const ZydisDecodedOperand *operands = instruction->operands;
    ZydisMnemonic mnemonic = instruction->is.mnemonic;
    bool two = instruction->is.operand_count_visible == 2;
    int first = two ? register_number(&operands[0]) : -1;
    int second = two ? register_number(&operands[1]) : -1;
    bool whole = first >= 0 && second >= 0 && operands[0].size == 64;
    bool tested_first = trace->tested_first;

    trace->tested_first =
        mnemonic == ZYDIS_MNEMONIC_TEST && whole && first == second && trace->holds[first] == 1;

    /* A call with a NULL display, device or queue does nothing, so that branch can be ignored. */
    if ((mnemonic == ZYDIS_MNEMONIC_JZ && tested_first) || calls_address_thunk(code, instruction))
        return true;

    if (mnemonic == ZYDIS_MNEMONIC_PUSH) {
        trace->stack += instruction->is.operand_width / 8;
    } else if (mnemonic == ZYDIS_MNEMONIC_SUB && first == STACK_POINTER &&
               operands[1].type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
        trace->stack += operands[1].imm.value.s;
    } else if (mnemonic == ZYDIS_MNEMONIC_MOV && whole && first != STACK_POINTER) {
        trace->holds[first] = trace->holds[second];
    } else {
        FOREACH_ARRAY (operand, operands, instruction->is.operand_count) {
            int number = register_number(operand);

            if (!(operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE))
                continue;
            /* On i386 the arguments are in memory, so any store may change them. */
            if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY
                    ? code->is_32bit
                    : number == STACK_POINTER ||
                          ZydisRegisterGetClass(operand->reg.value) == ZYDIS_REGCLASS_IP)
                return false;
            if (number >= 0)
                trace->holds[number] = 0;
        }
    }
    return trace->stack >= 0 && trace->stack <= POINT_STACK_MAX;
}

static bool find_arguments(const Trace *trace, unsigned wanted, uint32_t *registers) {
    *registers = 0;
    for (int i = 0; i < CALL_REGISTER_ARGUMENTS; i++) {
        const uint8_t *holder = memchr(trace->holds, i + 1, REGISTER_COUNT);

        if (!(wanted >> i & 1))
            continue;
        if (!holder)
            return false;
        *registers |= (holder - trace->holds) << (4 * i);
    }
    return true;
}

/* How far into the function the search for a probe point may go. */
typedef enum Reach {
    UNTIL_A_CALL,
    PAST_HELPERS, /* past calls that lack the last argument, and so cannot be the real work */
    PAST_CALLS,
} Reach;

static bool passes_on_last(const Trace *trace, unsigned wanted) {
    for (int i = 0; i < CALL_REGISTER_ARGUMENTS; i++) {
        unsigned argument = trace->holds[(REGISTERS_AT_ENTRY >> (4 * i)) & 15];

        if (argument && !(wanted >> argument))
            return true;
    }
    return false;
}

/* Like step(), for a call of another function. On i386 such a call may change the arguments. */
static bool step_over_call(const Code *code, const Instruction *instruction, Reach reach,
                           unsigned wanted, Trace *trace) {
    if (code->is_32bit || instruction->is.mnemonic != ZYDIS_MNEMONIC_CALL ||
        !is_direct_branch(instruction) || reach == UNTIL_A_CALL ||
        (reach == PAST_HELPERS && passes_on_last(trace, wanted)))
        return false;

    /* A retpoline's call leads into the function itself, and never returns. */
    if (branch_target(instruction) >= code->entry && branch_target(instruction) < code->end)
        return false;

    for (int number = 0; number < REGISTER_COUNT; number++)
        if (!(REGISTERS_KEPT_BY_CALLS >> number & 1))
            trace->holds[number] = 0;
    trace->tested_first = false;
    return true;
}

/* An instruction that every call passes exactly once, with the arguments still available. */
typedef struct Candidate {
    ProbePoint point;
    bool safe; /* it lies behind the bytes that a hook copies */
    bool emulated, plain, is_call;
} Candidate;

/* @wanted has a bit for each argument that the probe reads. */
static size_t find_candidates(const Code *code, unsigned wanted, Reach reach,
                              Candidate out[POINT_SKIP_MAX + 1]) {
    size_t end = MIN(first_label(code), code->entry + POINT_SKIP_MAX + 1), count = 0;
    Instruction instruction;
    uint32_t registers;
    Trace trace = {};

    for (int i = 0; i < CALL_REGISTER_ARGUMENTS; i++)
        trace.holds[(REGISTERS_AT_ENTRY >> (4 * i)) & 15] = wanted >> i & 1 ? i + 1 : 0;

    for (size_t at = code->entry; at < end && code_decode(code, at, &instruction) &&
                                  find_arguments(&trace, code->is_32bit ? 0 : wanted, &registers);
         at += instruction.is.length) {
        out[count++] =
            (Candidate){{at - code->entry, instruction.is.length, trace.stack, registers},
                        at - code->entry >= hook_bytes(code),
                        is_emulated(&instruction),
                        is_plain(&instruction),
                        instruction.is.mnemonic == ZYDIS_MNEMONIC_CALL};
        if (!step_over_call(code, &instruction, reach, wanted, &trace) &&
            !step(code, &instruction, &trace))
            break;
    }
    return count;
}

/*
 * The function's entry serves where no better point does. Without @calls, the result has no length
 * if the entry is a `call`.
 */
static Candidate entry_of(const Code *code, bool calls) {
    Instruction first;

    if (!calls && code_decode(code, code->entry, &first) &&
        first.is.mnemonic == ZYDIS_MNEMONIC_CALL)
        return (Candidate){};
    return (Candidate){{.length = 1, .registers = REGISTERS_AT_ENTRY}};
}

static Candidate choose_for_frames(const Code *code, const Candidate *candidates, size_t count,
                                   bool calls) {
    Candidate best = entry_of(code, calls);

    FOREACH_ARRAY (candidate, candidates, count) {
        if (candidate->is_call && !calls)
            continue;
        if (candidate->safe && candidate->emulated)
            return *candidate;
        if (candidate->safe ? !best.safe && candidate->plain : candidate->emulated)
            best = *candidate;
    }
    return best;
}

void points_for_frames(const Code *code, unsigned argument_count, bool presents, Site *site) {
    Candidate candidates[POINT_SKIP_MAX + 1];
    size_t count = find_candidates(code, (1U << argument_count) - 1,
                                   presents ? PAST_HELPERS : PAST_CALLS, candidates);
    Candidate any = choose_for_frames(code, candidates, count, true);
    Candidate other = choose_for_frames(code, candidates, count, false);
    bool is_better =
        !other.point.length || any.safe > other.safe || (presents && any.emulated > other.emulated);

    site->point = is_better ? any.point : other.point;
    site->without_call = other.point;
}

/*
 * Returns the cheapest candidate that is neither a `call` nor @taken, and the last of equally cheap
 * ones. The result has no length if there is none.
 */
static Candidate choose_for_compute(const Code *code, const Candidate *candidates, size_t count,
                                    unsigned stack_max, ProbePoint taken) {
    Candidate best = taken.length && !taken.skip ? (Candidate){} : entry_of(code, false);

    FOREACH_ARRAY (candidate, candidates, count)
        if (!candidate->is_call && candidate->point.stack <= stack_max &&
            !(taken.length && candidate->point.skip == taken.skip) &&
            (candidate->emulated || (candidate->plain && !best.emulated)))
            best = *candidate;
    return best;
}

void points_for_calls(const Code *code, unsigned wanted, bool alone_first, CallSite *site) {
    Candidate candidates[POINT_SKIP_MAX + 1];
    size_t count = find_candidates(code, wanted, UNTIL_A_CALL, candidates);

    /*
     * A return probe needs the return address at the top of the stack, so nothing may be pushed
     * yet.
     */
    Candidate paired = choose_for_compute(code, candidates, count, 0, (ProbePoint){});
    Candidate alone = choose_for_compute(code, candidates, count, CALL_STACK_MAX, (ProbePoint){});
    if (alone.point.skip == paired.point.skip) {
        Candidate other_alone =
            choose_for_compute(code, candidates, count, CALL_STACK_MAX, paired.point);
        Candidate other_paired = choose_for_compute(code, candidates, count, 0, alone.point);

        if (!other_alone.point.length || (alone_first && other_paired.point.length))
            paired = other_paired;
        else
            alone = other_alone;
    }
    site->paired = paired.point;
    site->alone_without_call = alone.point;

    /* If the function has a `call`, the search ended there, so it is the last candidate. */
    if (!alone.emulated && count && candidates[count - 1].is_call &&
        candidates[count - 1].emulated && candidates[count - 1].point.stack <= CALL_STACK_MAX)
        alone = candidates[count - 1];
    site->alone = alone.point.length ? alone.point : entry_of(code, true).point;
    site->alone_is_slow = !alone.emulated;
}

/* Compilers often follow a call with one of these, which Linux single-steps like the plain ones. */
static bool tidies_up_after_call(const Instruction *instruction) {
    static const ZydisMnemonic usual[] = {
        ZYDIS_MNEMONIC_ADD,   ZYDIS_MNEMONIC_XOR,   ZYDIS_MNEMONIC_CMP,    ZYDIS_MNEMONIC_POP,
        ZYDIS_MNEMONIC_LEAVE, ZYDIS_MNEMONIC_MOVZX, ZYDIS_MNEMONIC_MOVSXD, ZYDIS_MNEMONIC_MOVAPS};

    FOREACH_ARRAY (mnemonic, usual, COUNT_OF(usual))
        if (instruction->is.mnemonic == *mnemonic)
            return !(instruction->is.attributes & AWKWARD_PREFIXES);
    return false;
}

bool points_for_return(const Code *code, size_t at, Site *site) {
    Instruction before = {.at = code->entry}, instruction;

    if (at < code->entry + hook_bytes(code) || at - code->entry > FUNCTION_BYTES_MAX)
        return false;
    while (before.at + before.is.length < at)
        if (!code_decode(code, before.at + before.is.length, &before))
            return false;
    if (before.at + before.is.length != at || before.is.mnemonic != ZYDIS_MNEMONIC_CALL ||
        !code_decode(code, at, &instruction) || instruction.is.mnemonic == ZYDIS_MNEMONIC_CALL)
        return false;

    *site = (Site){before.at, .point = {before.is.length, instruction.is.length}};
    return is_emulated(&instruction) || is_plain(&instruction) ||
           tidies_up_after_call(&instruction);
}
