/* SPDX-License-Identifier: MIT */
/* Unwinds and names the Java code of a process that has a HotSpot VM. The VM's memory is only read:
 * it gets no signal, and nothing is loaded into it. */
#pragma once

#include "daemon/helpers/unwind/core/walk.h"
#include "daemon/helpers/unwind/runtimes/jvm/cache.h"
#include "daemon/helpers/unwind/runtimes/jvm/collectors.h"
#include "daemon/helpers/unwind/runtimes/jvm/names.h"

typedef struct Jvm {
    RuntimeState state;
    int64_t found_ns; /* when libjvm.so was seen; it stays set if the VM proves unreadable */
    int64_t tried_ns;
    uint64_t call_stub_return; /* an address in the stub by which native code calls Java */
    Vm vm;
    Methods methods;
    CodeCache cache;
    JavaNames names;
    Collectors collectors;
} Jvm;

/* Looks for the VM, and gets ready for a stack from @time_ns. The capture gets the VM's version, or
 * the reason why it cannot be read, and its latest collections. */
void jvm_catch_up(Jvm *jvm, Space *space, Outbox *outbox, int64_t time_ns);

typedef struct JavaFrame {
    Spot *const *spots; /* the innermost first; none if the code is unknown */
    size_t count;
    Spot *interpreted; /* `spots` points here for an interpreted method */
} JavaFrame;

static inline bool jvm_has_code(const Jvm *jvm, uint64_t address) {
    return cache_contains(&jvm->cache, address);
}

/* Tells whether a call in the VM's code can return to @address. step.c */
bool jvm_follows_call(Jvm *jvm, uint64_t address);

/* Moves a cursor in the VM's code to its caller. step.c */
Outcome jvm_step(Jvm *jvm, Cursor *cursor, Outcome came_by, JavaFrame *frame);
