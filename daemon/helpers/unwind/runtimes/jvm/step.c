/* SPDX-License-Identifier: MIT */
/* Steps up a stack through a Java VM's interpreter, its compiled methods and its stubs. */
#include "daemon/helpers/unwind/runtimes/jvm/jvm.h"

/* These slots lie below the frame pointer of an interpreted method. Java 9 inserted a word before
 * the position. */
#define SLOT_CALLER_SP 8
#define SLOT_METHOD 24
#define SLOT_POSITION 64
#define SLOT_POSITION_JAVA_8 56

bool jvm_follows_call(Jvm *jvm, uint64_t address) {
    return jvm_has_code(jvm, address) && cache_find(&jvm->cache, address, true)->spot_count;
}

static bool return_is_at(Jvm *jvm, const Cursor *cursor, uint64_t place) {
    uint64_t address;

    return cursor_read(cursor, place, &address) && jvm_follows_call(jvm, address);
}

static bool leave_sized(Cursor *cursor, int64_t bytes) {
    cursor->registers[RSP] += bytes;
    return (!bytes || cursor_read(cursor, cursor->registers[RSP] - 8, &cursor->registers[RBP])) &&
           cursor_pop(cursor, RIP);
}

/* While it enters a method, the interpreter has the method in %rbx and the caller's stack pointer
 * in %r13. It holds the return address in %rax while it makes room for the local variables. */
static bool leave_entry(Jvm *jvm, Cursor *cursor, JavaFrame *frame) {
    uint64_t *registers = cursor->registers;
    bool has_frame = registers[RBP] >= registers[RSP] && registers[RBP] < registers[R13];

    frame->interpreted = methods_find(&jvm->methods, registers[RBX], 0);
    if (has_frame)
        cursor_leave(cursor);
    else if (return_is_at(jvm, cursor, registers[RSP]))
        cursor_pop(cursor, RIP);
    else
        registers[RIP] = registers[RAX];
    registers[RSP] = registers[R13];
    return jvm_follows_call(jvm, registers[RIP]);
}

/* Within a method, %r13 has the current bytecode position; the frame has only that of the last
 * call. While the interpreter leaves a method, %r13 has the return address and %rbx the caller's
 * stack pointer. */
static bool leave_interpreter(Jvm *jvm, Cursor *cursor, bool interrupted, JavaFrame *frame) {
    uint64_t *registers = cursor->registers, base = registers[RBP], method = 0, position = 0, sp;

    if (interrupted && registers[R13] - cursor->base < cursor->size)
        return leave_entry(jvm, cursor, frame);
    if (interrupted && jvm_has_code(jvm, registers[R13]) &&
        registers[RBX] - cursor->base < cursor->size) {
        registers[RIP] = registers[R13];
        registers[RSP] = registers[RBX];
        return true;
    }

    if (!cursor_read(cursor, base - SLOT_METHOD, &method) ||
        !cursor_read(cursor, base - SLOT_CALLER_SP, &sp))
        return false;
    if (interrupted && methods_is_within(&jvm->methods, method, registers[R13]))
        position = registers[R13];
    else
        cursor_read(cursor, base - (jvm->vm.version > 8 ? SLOT_POSITION : SLOT_POSITION_JAVA_8),
                    &position);

    /* A frame whose method cannot be read any more still leads to its caller. */
    frame->interpreted = methods_find(&jvm->methods, method, position);
    if (!cursor_leave(cursor) || sp < registers[RSP])
        return false;
    registers[RSP] = sp;
    return true;
}

/* A stub that only passes a call on has no frame. Every other stub keeps a frame pointer. */
static bool leave_stub(Jvm *jvm, Cursor *cursor, bool interrupted) {
    if (interrupted && return_is_at(jvm, cursor, cursor->registers[RSP]))
        return cursor_pop(cursor, RIP);
    return cursor_leave(cursor);
}

Outcome jvm_step(Jvm *jvm, Cursor *cursor, Outcome came_by, JavaFrame *frame) {
    bool interrupted = came_by == STEP_INTERRUPTED, left;
    const CodeSite *site = cache_find(&jvm->cache, cursor->registers[RIP], !interrupted);

    *frame = (JavaFrame){site->spots, site->spot_count};
    if (site->address == jvm->call_stub_return && !interrupted) {
        frame->count = 0;
        left = cursor_leave(cursor);
    } else if (site->kind == SITE_INTERPRETER) {
        left = leave_interpreter(jvm, cursor, interrupted, frame);
        if (frame->interpreted)
            frame->spots = &frame->interpreted;
    } else {
        left = site->kind && (site->frame_bytes < 0 ? leave_stub(jvm, cursor, interrupted)
                                                    : leave_sized(cursor, site->frame_bytes));
    }
    return left ? STEP_CALLER : STEP_FAILED;
}
