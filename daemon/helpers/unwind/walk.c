/* SPDX-License-Identifier: MIT */
#include "daemon/helpers/unwind/walk.h"

#include "daemon/helpers/unwind/core/cfi.h"
#include "daemon/helpers/unwind/runtimes/jvm/step.h"
#include "daemon/helpers/unwind/runtimes/wine/wine.h"

#define SEARCH_BYTES 8192
#define SEARCH_TRIES 4

/* Wine's dispatcher keeps no more than a call's arguments below its frame. */
#define DISPATCHER_BYTES_MAX 256

static const Processor x86_64 = {8, REGISTERS, RBP, RSP, RIP}, is_32bit = {4, 9, 5, 4, 8};

typedef struct Walker {
    Space *space;
    Jvm *jvm;
    int64_t time_ns;
    uint64_t wine_frame; /* the walk is over when it gets there */
} Walker;

static Cursor cursor_at(const StackEvidence *record, const WineFrame *wine) {
    const UserRegisters *r = &record->registers;
    Cursor wide = {&x86_64,
                   (const uint8_t *)(wine + 1),
                   record->base,
                   wine->split,
                   {r->ax, r->dx, r->cx, r->bx, r->si, r->di, r->bp, r->sp, r->r8, r->r9, r->r10,
                    r->r11, r->r12, r->r13, r->r14, r->r15, r->ip}};

    return record->head.is_32bit
               ? (Cursor){&is_32bit,
                          wide.stack,
                          wide.base,
                          wide.size,
                          {r->ax, r->cx, r->dx, r->bx, r->sp, r->bp, r->si, r->di, r->ip}}
               : wide;
}

static Cursor cursor_in_windows(const WineFrame *wine, size_t bytes) {
    const WineRegisters *r = &wine->registers;

    return (Cursor){&x86_64,
                    (const uint8_t *)(wine + 1) + wine->split,
                    wine->base,
                    bytes - wine->split,
                    {r->ax, r->dx, r->cx, r->bx, r->si, r->di, r->bp, r->sp, r->r8, r->r9, r->r10,
                     r->r11, r->r12, r->r13, r->r14, r->r15, r->ip}};
}

static bool has_tables(const Spot *spot, const Cursor *cursor) {
    return spot->rules || (spot->module && spot->module->pe && cursor->processor == &x86_64);
}

/* What one step has found. */
typedef struct Step {
    Outcome outcome;
    bool is_code;  /* and not just some word */
    bool is_guess; /* the way on from it */
} Step;

/* Generated code has no tables, but usually keeps a frame pointer. */
static Step step_native(Walk *walk, const Walker *walker, Cursor *cursor, Outcome came_by) {
    uint64_t address = cursor->registers[cursor->processor->ip] - (came_by == STEP_CALLER);
    const Spot *spot = walk->spots[walk->count++] =
        space_find(walker->space, address, walker->time_ns);

    if (!has_tables(spot, cursor))
        return (Step){cursor_leave(cursor) ? STEP_CALLER : STEP_FAILED, spot->module, true};
    return (Step){spot->rules ? cfi_step(cursor, spot->rules)
                              : windows_step(cursor, spot->module->pe, spot->address, came_by),
                  true};
}

/* Java's frames are in order only at calls. */
static Step step_java(Walk *walk, const Walker *walker, Cursor *cursor, Outcome came_by) {
    JavaFrame frame;
    Outcome outcome = jvm_step(walker->jvm, cursor, came_by, &frame);

    for (size_t i = 0; i < frame.count && walk->count < WALK_DEPTH_MAX; i++)
        walk->spots[walk->count++] = frame.spots[i];
    if (!walk->count)
        walk->spots[walk->count++] =
            space_label(walker->space, &(Label){"[generated code]", .role = CODE_GENERATED});
    return (Step){outcome, frame.count, came_by == STEP_INTERRUPTED};
}

/* With @stuck, it keeps there the cursor at the first guess, and gives its depth. */
static size_t walk_on(Walk *walk, const Walker *walker, Cursor cursor, Outcome outcome,
                      Cursor *stuck) {
    size_t certain = walk->count, depth = 0;

    for (size_t steps = 0; steps < WALK_DEPTH_MAX && walk->count < WALK_DEPTH_MAX &&
                           (outcome == STEP_CALLER || outcome == STEP_INTERRUPTED);
         steps++) {
        const Cursor before = cursor;
        Step step = (jvm_has_code(walker->jvm, cursor.registers[RIP]) ? step_java : step_native)(
            walk, walker, &cursor, outcome);

        outcome = step.outcome;
        if (step.is_code || (stuck && !steps))
            certain = walk->count;
        if (step.is_guess && stuck && !depth) {
            *stuck = before;
            depth = walk->count;
        }

        /* Only the dispatcher's caller lies beyond the frame. Its rules differ between versions. */
        if (walker->wine_frame &&
            walker->wine_frame - before.registers[RSP] <= DISPATCHER_BYTES_MAX &&
            (outcome != STEP_CALLER ||
             walker->wine_frame - cursor.registers[RSP] > DISPATCHER_BYTES_MAX))
            outcome = STEP_START;
    }

    /* A word that is no known code, and leads to none, may be no return address at all. */
    walk->count = certain;
    walk->whole = outcome == STEP_START;
    return depth;
}

/* Code with neither tables nor a frame pointer has its return address somewhere near the top of the
 * stack. A word is taken for that only if it leads all the way to the thread's start. */
static void search_caller(Walk *walk, const Walker *walker, Cursor cursor, size_t depth) {
    const Processor *processor = cursor.processor;
    uint64_t *registers = cursor.registers, end = registers[processor->sp] + SEARCH_BYTES;
    Walk attempt = *walk;

    for (int tries = 0; tries < SEARCH_TRIES && !attempt.whole && registers[processor->sp] < end &&
                        cursor_pop(&cursor, processor->ip);) {
        if (!space_follows_call(walker->space, registers[processor->ip], walker->time_ns) &&
            !jvm_follows_call(walker->jvm, registers[processor->ip]))
            continue;
        tries++;
        attempt.count = depth;
        walk_on(&attempt, walker, cursor, STEP_CALLER, NULL);
    }
    if (attempt.whole)
        *walk = attempt;
}

static void walk_from(Walk *walk, const Walker *walker, Cursor cursor, Outcome outcome) {
    Cursor stuck = {};
    size_t depth = walk_on(walk, walker, cursor, outcome, &stuck);

    if (depth && !walk->whole)
        search_caller(walk, walker, stuck, depth);
}

void walk_stack(Walk *walk, Space *space, Jvm *jvm, const StackEvidence *record, size_t size) {
    const WineFrame *wine = (const WineFrame *)(record + 1);
    Walker walker = {space, jvm, (int64_t)record->head.time, wine->address};

    walk->count = 0;
    walk_from(walk, &walker, cursor_at(record, wine), STEP_INTERRUPTED);
    if (!TAKE_AS(walker.wine_frame, 0) || walk->count + 2 > WALK_DEPTH_MAX)
        return;

    /* The dispatcher is in every such stack, and says nothing. */
    if (walk->whole)
        walk->count--;
    else
        walk->spots[walk->count++] = space_gap(space);
    walk_from(walk, &walker, cursor_in_windows(wine, size - STACK_HEAD_BYTES), STEP_CALLER);
}
