/* SPDX-License-Identifier: MIT */
/* One step up a stack through a Java VM's interpreter, compiled methods and stubs. */
#pragma once

#include "daemon/helpers/unwind/core/cursor.h"
#include "daemon/helpers/unwind/runtimes/jvm/jvm.h"

typedef struct JavaFrame {
    Spot *const *spots; /* the innermost first; none if it is not known what was there */
    size_t count;
    Spot *interpreted; /* for those to point to */
} JavaFrame;

static inline bool jvm_has_code(const Jvm *jvm, uint64_t address) {
    return cache_contains(&jvm->cache, address);
}

/* Whether a call may return to @address, in the VM's code. */
bool jvm_follows_call(Jvm *jvm, uint64_t address);

/* For a cursor in that code. */
Outcome jvm_step(Jvm *jvm, Cursor *cursor, Outcome came_by, JavaFrame *frame);
