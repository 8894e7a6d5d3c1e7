/* SPDX-License-Identifier: MIT */
/* The input is the memory of a process with Mono. A stack in it is walked, the memory changes, and
 * the stack is walked again. Every step adds one call, whose name is a line of text. */
#include "daemon/common/clock.h"
#include "daemon/helpers/unwind/runtimes/mono/mono.h"
#include "tests/fuzz/fuzz.h"

#define STEPS_MAX 32
#define NAMES_SIZE 1024

FUZZ_READER_KEEPS_ITS_MEMORY

/* The input's memory begins with this struct. */
typedef struct Scene {
    uint64_t root_domain, object_class, domains, domain_count;
    uint64_t ip, sp, bp;
    uint64_t changed_address, changed_value;
    uint64_t names_before, names_after; /* what a seed's walks must give */
} Scene;

#define ADDRESS_OF(member) (FUZZ_ADDRESS + offsetof(Scene, member))

/* Tells whether the calls have the names in the text at @expected. */
static bool walk_gives(Mono *mono, Outbox *outbox, Cursor cursor, uint64_t expected) {
    Walk walk = {mono->space, clock_ns(CLOCK_MONOTONIC)};
    Step step = {STEP_INTERRUPTED};
    char names[NAMES_SIZE] = "", text[MONO_NAME_SIZE];

    mono_catch_up(mono, mono->space, outbox, walk.time_ns);
    while (walk.count < STEPS_MAX && step.outcome) {
        size_t count = walk.count;

        walk.address = cursor.registers[RIP] - (step.outcome == STEP_CALLER);
        walk.here = NULL;
        if (!mono_step(mono, &walk, &cursor, step.outcome, &step))
            break;
        REQUIRE(walk.count == count + 1);

        const Label *label = walk.spots[count]->label;
        REQUIRE(!label || (label->name[0] && !strchr(label->name, '\n')));
        snprintf(names + strlen(names), sizeof(names) - strlen(names), "%s;",
                 label ? label->name : "?");
    }
    return layout_text(&mono->layout, expected, text) && strcmp(text, names) == 0;
}

bool fuzz_read(const uint8_t *bytes, size_t size) {
    Scene scene;

    if (size < sizeof(scene))
        return false;
    memcpy(&scene, bytes, sizeof(scene));

    _cleanup_(closep) int memory = fuzz_open_memory(bytes, size);
    Mono mono = {RUNTIME_STARTING, .layout = {memory,
                                              {0, 16, 28, 24, 8, 16, 24, 0, 8, 0, 0},
                                              {ADDRESS_OF(root_domain)},
                                              {ADDRESS_OF(object_class)},
                                              {ADDRESS_OF(domains)},
                                              ADDRESS_OF(domain_count)}};
    Space space = {memory};
    Outbox outbox = {-1};

    mono_catch_up(&mono, &space, &outbox, 0);
    if (mono.state != RUNTIME_RUNNING)
        return false;

    /* The copy of the stack reaches to the end of the input. */
    size_t start = MIN(scene.sp - FUZZ_ADDRESS, size);
    _cleanup_(freep) uint8_t *stack = fuzz_copy(bytes + start, size - start);
    Cursor cursor = {&processor_64,
                     stack,
                     FUZZ_ADDRESS + start,
                     size - start,
                     {[RIP] = scene.ip, [RSP] = scene.sp, [RBP] = scene.bp}};
    bool is_right = walk_gives(&mono, &outbox, cursor, scene.names_before);

    if (scene.changed_address - FUZZ_ADDRESS < size)
        REQUIRE(pwrite(memory, &scene.changed_value, 8, (off_t)scene.changed_address) == 8);
    return walk_gives(&mono, &outbox, cursor, scene.names_after) && is_right;
}
