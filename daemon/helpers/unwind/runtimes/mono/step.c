/* SPDX-License-Identifier: MIT */
/* Steps up a stack through Mono's compiled methods and stubs, and marks the calls in which Mono
 * itself collects garbage or compiles. */
#include "daemon/helpers/unwind/core/announce.h"
#include "daemon/helpers/unwind/runtimes/mono/aot.h"
#include "daemon/helpers/unwind/runtimes/mono/mono.h"

#define OPCODE_RETURN 0xc3

static const Method *find_method(Mono *mono, const Spot *spot) {
    if (mono->state != RUNTIME_RUNNING)
        return NULL;
    if (!spot->module)
        return methods_get(&mono->methods, spot->address);
    return aot_find(&mono->images, mono->space, spot, mono->methods.stack_ns);
}

static bool is_after_call(const Mono *mono, uint64_t address) {
    uint8_t before[CODE_CALL_BYTES_MAX];

    return pread(mono->layout.memory, before, sizeof(before), (off_t)(address - sizeof(before))) ==
               sizeof(before) &&
           code_may_end_in_call(before);
}

bool mono_follows_call(Mono *mono, uint64_t address) {
    return mono->state == RUNTIME_RUNNING && is_after_call(mono, address) &&
           find_method(mono, space_find(mono->space, address - 1, mono->methods.stack_ns));
}

/* Several functions of one chore call each other, and its label goes outside the last of them. */
static void mark_chore(const Mono *mono, Walk *walk, Chore chore) {
    Spot *label =
        chore == CHORE_COLLECTING
            ? runtime_collecting(mono->space)
            : space_label(mono->space, &(Label){"[JIT compilation]", .role = CODE_SYSTEM});
    size_t kept = walk->count;

    while (kept > 0 && walk->spots[kept - 1]->module)
        kept--;
    if (kept > 0 && walk->spots[kept - 1] == label)
        memmove(&walk->spots[kept - 1], &walk->spots[kept],
                (walk->count-- - kept) * sizeof(Spot *));
    if (walk->count < WALK_DEPTH_MAX)
        walk->spots[walk->count++] = label;
}

static bool step_in_library(const Mono *mono, Walk *walk, Cursor *cursor, Step *step) {
    Spot *spot = walk_here(walk);
    Chore chore = landmarks_chore_at(&mono->landmarks, spot->address);

    if (!chore || !spot->rules)
        return false;
    walk->spots[walk->count++] = spot;
    mark_chore(mono, walk, chore);
    *step = (Step){cfi_step(cursor, spot->rules), true};
    return true;
}

/* Mono's tables leave out the small stubs that only pass a call on, and that have no frame. */
static bool step_in_stub(Mono *mono, Walk *walk, Cursor *cursor, Step *step) {
    uint64_t caller;

    if (!cursor_read(cursor, cursor->registers[RSP], &caller) || !mono_follows_call(mono, caller))
        return false;
    walk->spots[walk->count++] = walk_here(walk);
    *step = (Step){cursor_pop(cursor, RIP) ? STEP_CALLER : STEP_FAILED, true, true};
    return true;
}

/* A thread can be interrupted while a frame is only partly there, or is gone already. */
static FrameShape shape_when_interrupted(const Mono *mono, const Method *method, uint64_t offset,
                                         uint64_t address) {
    if (layout_peek(&mono->layout, address, 1) == OPCODE_RETURN)
        return (FrameShape){};
    return offset < PROLOGUE_BYTES_MAX ? prologue_read(method->prologue, offset) : method->shape;
}

bool mono_step(Mono *mono, Walk *walk, Cursor *cursor, Outcome came_by, Step *step) {
    const Spot *spot = walk_here(walk);
    bool interrupted = came_by == STEP_INTERRUPTED;

    if (spot->module && spot->module == mono->library)
        return step_in_library(mono, walk, cursor, step);

    const Method *method = find_method(mono, spot);
    if (!method)
        return interrupted && !spot->module && step_in_stub(mono, walk, cursor, step);

    bool is_certain = mono->methods.stack_ns >= method->since_ns;
    FrameShape shape =
        interrupted ? shape_when_interrupted(mono, method, spot->address - method->entry.code.start,
                                             walk->address)
                    : method->shape;
    walk->spots[walk->count++] =
        is_certain ? method->spot
                   : names_of_glue(mono->space, "",
                                   method->is_dynamic ? "dynamic method" : "unknown method");
    *step = (Step){prologue_leave(shape, cursor) ? STEP_CALLER : STEP_FAILED, true,
                   interrupted || !is_certain};
    return true;
}
