/* SPDX-License-Identifier: MIT */
#include "daemon/helpers/unwind/runtimes/jvm/jvm.h"

#include "daemon/common/clock.h"
#include "daemon/common/names.h"

/* This long after it was mapped, libjvm.so has filled in its tables. */
#define LOADING_NS (500 * NS_PER_MS)

static int open_library(Jvm *jvm, Space *space, const Module *library, Reason *why) {
    if (!library->is_elf)
        return reason_set(why, REASON_JVM_UNREADABLE, "%s cannot be opened", library->path);
    return vm_open(&jvm->vm, space->memory, &library->image,
                   space_bias(space, library, &library->image), why);
}

static void begin(Jvm *jvm, Space *space, Outbox *outbox) {
    char release[VM_TEXT_SIZE];

    jvm->state = RUNTIME_RUNNING;
    jvm->call_stub_return = vm_get(&jvm->vm, 0, VM_CALL_STUB_RETURN);
    jvm->methods = (Methods){&jvm->vm, space};
    jvm->names = (JavaNames){&jvm->vm};
    jvm->collectors.vm = &jvm->vm;
    cache_open(&jvm->cache, &jvm->methods);

    vm_text(&jvm->vm, vm_get(&jvm->vm, 0, VM_RELEASE), release);
    if (jvm->vm.version == 8)
        snprintf(release, sizeof(release), "8");
    outbox_add(outbox, ROW(runtimes, .api = api_name(API_JVM), .version = release));
}

static int start(Jvm *jvm, Space *space, Outbox *outbox, int64_t now_ns, Reason *why) {
    const Module *library = jvm->found_ns ? NULL : space_find_module(space, "libjvm.so");

    if (library) {
        jvm->state = RUNTIME_STARTING;
        jvm->found_ns = now_ns;
        outbox_add(outbox, ROW(runtimes, .api = api_name(API_JVM)));
        if (open_library(jvm, space, library, why) < 0)
            return -ECANCELED;
    }
    if (jvm->state != RUNTIME_STARTING)
        return 0;

    if (vm_read_tables(&jvm->vm, why) < 0)
        return now_ns - jvm->found_ns >= LOADING_NS && !vm_has_ended(&jvm->vm) ? -ECANCELED : 0;
    if (jvm->vm.version)
        begin(jvm, space, outbox);
    return 0;
}

void jvm_catch_up(Jvm *jvm, Space *space, Outbox *outbox, int64_t time_ns) {
    Reason why;

    if (jvm->state != RUNTIME_RUNNING && time_ns >= jvm->tried_ns) {
        jvm->tried_ns = clock_ns(CLOCK_MONOTONIC);
        if (start(jvm, space, outbox, jvm->tried_ns, &why) < 0) {
            jvm->state = RUNTIME_ABSENT;
            outbox_add_note(outbox, &why);
        }
    }

    if (jvm->state == RUNTIME_STARTING)
        jvm->collectors.was_starting = true;
    else if (jvm->state == RUNTIME_RUNNING)
        collectors_catch_up(&jvm->collectors, outbox, clock_ns(CLOCK_MONOTONIC));

    /* Anything that was read from the VM after a stack was copied is recent enough for that
     * stack. */
    jvm->methods.stack_ns = time_ns;
    if (time_ns >= jvm->methods.now_ns)
        jvm->methods.now_ns = clock_ns(CLOCK_MONOTONIC);
}

static Jvm the_jvm;

static RuntimeState detect(Space *space, Outbox *outbox, int64_t time_ns) {
    jvm_catch_up(&the_jvm, space, outbox, time_ns);
    return the_jvm.state;
}

static bool step_in_java(Walk *walk, Cursor *cursor, Outcome came_by, Step *step) {
    JavaFrame frame;

    if (!jvm_has_code(&the_jvm, cursor->registers[RIP]))
        return false;

    /* Java's frames are in order only at calls, so a step from an interruption is a guess. */
    Outcome outcome = jvm_step(&the_jvm, cursor, came_by, &frame);
    *step = (Step){outcome, frame.count, came_by == STEP_INTERRUPTED};
    for (size_t i = 0; i < frame.count && walk->count < WALK_DEPTH_MAX; i++)
        walk->spots[walk->count++] = frame.spots[i];
    if (!walk->count)
        walk->spots[walk->count++] =
            space_label(walk->space, &(Label){"[generated code]", .role = CODE_GENERATED});
    return true;
}

static bool follows_call(uint64_t address) {
    return jvm_follows_call(&the_jvm, address);
}

static bool name_thread(uint64_t address, uint64_t *hint, char *out, size_t size) {
    return the_jvm.state == RUNTIME_RUNNING &&
           java_names_find(&the_jvm.names, address, hint, out, size);
}

const Runtime jvm_runtime = {detect, step_in_java, follows_call, .name_thread = name_thread};
