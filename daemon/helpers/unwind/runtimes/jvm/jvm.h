/* SPDX-License-Identifier: MIT */
/* The Java VM in a process, if it has one. It is only read: it gets no signal and loads nothing. */
#pragma once

#include "daemon/helpers/unwind/runtimes/jvm/cache.h"
#include "daemon/helpers/unwind/runtimes/jvm/names.h"
#include "daemon/protocol/outbox.h"

typedef struct Jvm {
    enum {
        JVM_ABSENT,
        JVM_STARTING,
        JVM_RUNNING,
        JVM_UNREADABLE,
    } state;
    int64_t found_ns, tried_ns;
    uint64_t call_stub_return; /* in the stub through which native code calls Java */
    Vm vm;
    Methods methods;
    CodeCache cache;
    JavaNames names;
} Jvm;

/* Makes it ready for a stack from @time_ns. The capture is told what it is, or why it is no use. */
void jvm_catch_up(Jvm *jvm, Space *space, Outbox *outbox, int64_t time_ns);

/* Its code comes and goes, so stacks must not wait for long. */
static inline bool jvm_is_live(const Jvm *jvm) {
    return jvm->state == JVM_STARTING || jvm->state == JVM_RUNNING;
}
