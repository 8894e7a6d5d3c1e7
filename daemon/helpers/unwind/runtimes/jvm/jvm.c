/* SPDX-License-Identifier: MIT */
#include "daemon/helpers/unwind/runtimes/jvm/jvm.h"

#include "daemon/common/clock.h"
#include "daemon/common/names.h"

/* By then a library has been initialised. */
#define LOADING_NS (500 * NS_PER_MS)

static int open_library(Jvm *jvm, Space *space, const Module *library, Reason *why) {
    if (!library->is_elf)
        return reason_set(why, REASON_JVM_UNREADABLE, "%s cannot be opened", library->path);
    return vm_open(&jvm->vm, space->memory, &library->image,
                   space_bias(space, library, &library->image), why);
}

static void begin(Jvm *jvm, Space *space, Outbox *outbox) {
    char release[VM_TEXT_SIZE];

    jvm->state = JVM_RUNNING;
    jvm->call_stub_return = vm_get(&jvm->vm, 0, VM_CALL_STUB_RETURN);
    jvm->methods = (Methods){&jvm->vm, space};
    jvm->names = (JavaNames){&jvm->vm};
    cache_open(&jvm->cache, &jvm->methods);

    vm_text(&jvm->vm, vm_get(&jvm->vm, 0, VM_RELEASE), release);
    if (jvm->vm.version == 8)
        snprintf(release, sizeof(release), "8");
    outbox_add(outbox, &(Row){TABLE_RUNTIMES, .texts = {api_name(API_JVM), release}});
}

static int start(Jvm *jvm, Space *space, Outbox *outbox, int64_t now_ns, Reason *why) {
    const Module *library = jvm->state == JVM_ABSENT ? space_find_module(space, "libjvm.so") : NULL;

    if (library) {
        jvm->state = JVM_STARTING;
        jvm->found_ns = now_ns;
        outbox_add(outbox, &(Row){TABLE_RUNTIMES, .texts = {api_name(API_JVM)}});
        if (open_library(jvm, space, library, why) < 0)
            return -ECANCELED;
    }
    if (jvm->state != JVM_STARTING)
        return 0;

    if (vm_read_tables(&jvm->vm, why) < 0)
        return now_ns - jvm->found_ns >= LOADING_NS && !vm_has_ended(&jvm->vm) ? -ECANCELED : 0;
    if (jvm->vm.version)
        begin(jvm, space, outbox);
    return 0;
}

void jvm_catch_up(Jvm *jvm, Space *space, Outbox *outbox, int64_t time_ns) {
    Reason why;

    if (jvm->state < JVM_RUNNING && time_ns >= jvm->tried_ns) {
        jvm->tried_ns = clock_ns(CLOCK_MONOTONIC);
        if (start(jvm, space, outbox, jvm->tried_ns, &why) < 0) {
            jvm->state = JVM_UNREADABLE;
            outbox_add_note(outbox, &why);
        }
    }

    /* What was read after a stack was copied is recent enough for it. */
    jvm->methods.stack_ns = time_ns;
    if (time_ns >= jvm->methods.now_ns)
        jvm->methods.now_ns = clock_ns(CLOCK_MONOTONIC);
}
