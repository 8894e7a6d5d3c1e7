/* SPDX-License-Identifier: MIT */
#include "daemon/helpers/unwind/core/walk.h"

#define SEARCH_BYTES 8192
#define SEARCH_TRIES 4

/* The function that switches stacks keeps no more than a call's arguments below the boundary. */
#define SWITCH_BYTES_MAX 256

#define LIST_RUNTIME(name, ...) &name##_runtime,
const Runtime *const runtimes[] = {RUNTIMES(LIST_RUNTIME) NULL};

const Processor processor_64 = {8, REGISTERS, RBP, RSP, RIP};
static const Processor processor_32 = {4, 9, 5, 4, 8};

Cursor cursor_at(const StackEvidence *record) {
    const WineFrame *head = (const WineFrame *)(record + 1);
    const UserRegisters *r = &record->registers;

    if (record->head.is_32bit)
        return (Cursor){&processor_32,
                        (const uint8_t *)(head + 1),
                        record->base,
                        head->split,
                        {r->ax, r->cx, r->dx, r->bx, r->sp, r->bp, r->si, r->di, r->ip}};
    return (Cursor){&processor_64, (const uint8_t *)(head + 1), record->base, head->split,
                    CURSOR_REGISTERS(r)};
}

const CallListCopy *walk_find_call_list(const StackEvidence *record, size_t size, size_t *count) {
    const WineFrame *head = (const WineFrame *)(record + 1);
    size_t start = STACK_HEAD_BYTES + head->split;

    if (head->address || size < start + sizeof(CallListCopy))
        return NULL;
    *count = MIN((size - start - sizeof(CallListCopy)) / sizeof(ListedCall), LISTED_CALLS_MAX);
    return (const CallListCopy *)((const char *)record + start);
}

static Step take_step(Walk *walk, Cursor *cursor, Outcome came_by) {
    Step step;

    /* A return address lies after its call, and so perhaps in the next function. */
    walk->address = cursor->registers[cursor->processor->ip] - (came_by == STEP_CALLER);
    walk->here = NULL;
    FOREACH_RUNTIME (runtime)
        if (runtime->step && runtime->step(walk, cursor, came_by, &step))
            return step;

    /* Generated code has no tables, but it usually keeps a frame pointer. */
    const Spot *spot = walk->spots[walk->count++] = walk_here(walk);
    if (!spot->rules)
        return (Step){cursor_leave(cursor) ? STEP_CALLER : STEP_FAILED, spot->module, true};
    return (Step){cfi_step(cursor, spot->rules), true};
}

/* Steps until the stack ends or a step fails. With @stuck, this keeps there the cursor from before
 * the first guess, and returns the depth of that guess. */
static size_t walk_on(Walk *walk, Cursor cursor, Outcome outcome, Cursor *stuck) {
    size_t certain = walk->count, depth = 0;

    for (size_t steps = 0; steps < WALK_DEPTH_MAX && walk->count < WALK_DEPTH_MAX &&
                           (outcome == STEP_CALLER || outcome == STEP_INTERRUPTED);
         steps++) {
        const Cursor before = cursor;
        size_t first = walk->count;
        Step step = take_step(walk, &cursor, outcome);

        outcome = step.outcome;
        while (first < walk->count)
            walk->frames[first++] = (Extent){before.registers[cursor.processor->sp],
                                             outcome ? cursor.registers[cursor.processor->sp] : 0};
        if (step.is_code || (stuck && !steps))
            certain = walk->count;
        if (step.is_guess && stuck && !depth) {
            *stuck = before;
            depth = walk->count;
        }

        /* A step out of the function that switches stacks ends this one, wherever it leads: the
         * unwinding rules of Wine's dispatcher differ between versions. */
        if (walk->boundary && walk->boundary - before.registers[RSP] <= SWITCH_BYTES_MAX &&
            (outcome != STEP_CALLER || walk->boundary - cursor.registers[RSP] > SWITCH_BYTES_MAX))
            outcome = STEP_START;
    }

    /* A word that is no known code, and leads to none, may be no return address at all. */
    walk->count = certain;
    walk->whole = outcome == STEP_START;
    return depth;
}

static bool follows_call(const Walk *walk, uint64_t address) {
    FOREACH_RUNTIME (runtime)
        if (runtime->follows_call && runtime->follows_call(address))
            return true;
    return space_follows_call(walk->space, address, walk->time_ns);
}

/* Code with neither tables nor a frame pointer has its return address somewhere near the top of the
 * stack. A word is taken for that only if it leads all the way to the thread's start. */
static void search_caller(Walk *walk, Cursor cursor, size_t depth) {
    const Processor *processor = cursor.processor;
    uint64_t *registers = cursor.registers, end = registers[processor->sp] + SEARCH_BYTES;
    Walk attempt = *walk;

    for (int tries = 0; tries < SEARCH_TRIES && !attempt.whole && registers[processor->sp] < end &&
                        cursor_pop(&cursor, processor->ip);) {
        if (!follows_call(walk, registers[processor->ip]))
            continue;
        tries++;
        attempt.count = depth;
        walk_on(&attempt, cursor, STEP_CALLER, NULL);
    }
    if (attempt.whole)
        *walk = attempt;
}

static void walk_from(Walk *walk, Cursor cursor, Outcome outcome) {
    Cursor stuck = {};
    size_t depth = walk_on(walk, cursor, outcome, &stuck);

    if (depth && !walk->whole)
        search_caller(walk, stuck, depth);
}

static void walk_native(Walk *walk, Space *space, const StackEvidence *record, size_t size) {
    Cursor outer = {&processor_64};

    walk->space = space;
    walk->time_ns = (int64_t)record->head.time;
    walk->boundary = walk->count = 0;
    FOREACH_RUNTIME (runtime)
        if (runtime->find_outer_stack && !walk->boundary)
            walk->boundary = runtime->find_outer_stack(record, size, &outer);

    walk_from(walk, cursor_at(record), STEP_INTERRUPTED);
    if (!TAKE_AS(walk->boundary, 0) || walk->count + 2 > WALK_DEPTH_MAX)
        return;

    /* The function that switches stacks is left out, because every such stack has it. */
    if (walk->whole) {
        walk->count--;
    } else {
        walk->frames[walk->count] = (Extent){};
        walk->spots[walk->count++] = space_gap(space);
    }
    walk_from(walk, outer, STEP_CALLER);
}

void walk_stack(Walk *walk, Space *space, const StackEvidence *record, size_t size) {
    walk_native(walk, space, record, size);
    FOREACH_RUNTIME (runtime)
        if (runtime->finish)
            runtime->finish(walk, record, size);
}
