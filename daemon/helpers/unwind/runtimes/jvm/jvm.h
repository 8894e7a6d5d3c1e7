/* SPDX-License-Identifier: MIT */
/* The Java VM in a process, if it has one. It is only read: it gets no signal and loads nothing. */
#pragma once

#include "daemon/helpers/unwind/core/walk.h"
#include "daemon/helpers/unwind/runtimes/jvm/cache.h"
#include "daemon/helpers/unwind/runtimes/jvm/names.h"

typedef struct Jvm {
    RuntimeState state;
    int64_t found_ns; /* when libjvm.so was seen; it stays set if the VM proves unreadable */
    int64_t tried_ns;
    uint64_t call_stub_return; /* in the stub through which native code calls Java */
    Vm vm;
    Methods methods;
    CodeCache cache;
    JavaNames names;
} Jvm;

/* Makes it ready for a stack from @time_ns. The capture is told what it is, or why it is no use. */
void jvm_catch_up(Jvm *jvm, Space *space, Outbox *outbox, int64_t time_ns);

typedef struct JavaFrame {
    Spot *const *spots; /* the innermost first; none if it is not known what was there */
    size_t count;
    Spot *interpreted; /* for those to point to */
} JavaFrame;

static inline bool jvm_has_code(const Jvm *jvm, uint64_t address) {
    return cache_contains(&jvm->cache, address);
}

/* Tells whether a call in the VM's code can return to @address. step.c */
bool jvm_follows_call(Jvm *jvm, uint64_t address);

/* Moves a cursor in the VM's code to its caller. step.c */
Outcome jvm_step(Jvm *jvm, Cursor *cursor, Outcome came_by, JavaFrame *frame);
