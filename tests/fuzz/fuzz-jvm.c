/* SPDX-License-Identifier: MIT */
/* The input is the memory of a Java VM. A stack in it is walked, the memory changes, and the stack
 * is walked again. Every step leads up the stack, every frame has a name, and no row of collections
 * is negative. */
#include "daemon/helpers/unwind/runtimes/jvm/jvm.h"
#include "tests/fuzz/fuzz.h"

#define STEPS_MAX 32
#define FRAMES_IN_SEEDS 3

FUZZ_READER_KEEPS_ITS_MEMORY

/* The input's memory begins with this struct. */
typedef struct Scene {
    uint64_t members, types; /* gHotSpotVMStructs and gHotSpotVMTypes */
    uint64_t ip, sp, bp, r13, bx, ax;
    uint64_t changed_address, changed_value;
    uint64_t managers;
} Scene;

/* Returns the number of frames that have a line. */
static size_t walk(Jvm *jvm, Cursor cursor, int64_t time_ns) {
    Outcome outcome = STEP_INTERRUPTED;
    size_t lines = 0;

    jvm->methods.stack_ns = jvm->methods.now_ns = time_ns;
    for (int i = 0; i < STEPS_MAX && outcome && jvm_has_code(jvm, cursor.registers[RIP]); i++) {
        uint64_t sp = cursor.registers[RSP];
        JavaFrame frame;
        Outcome came_by = TAKE_AS(outcome, jvm_step(jvm, &cursor, outcome, &frame));

        REQUIRE(came_by == STEP_INTERRUPTED || !outcome || sp - cursor.base > cursor.size ||
                cursor.registers[RSP] > sp);
        FOREACH_ARRAY (spot, frame.spots, frame.count) {
            REQUIRE((*spot)->label->name[0] && (*spot)->label->line >= 0);
            lines += (*spot)->label->line > 0;
        }
    }
    return lines;
}

static bool has_thread_name(Jvm *jvm, uint64_t sp) {
    char name[24] = "unchanged";
    bool found = java_names_find(&jvm->names, sp, &(uint64_t){0}, name, sizeof(name));

    REQUIRE(found ? strnlen(name, sizeof(name)) < sizeof(name) : strcmp(name, "unchanged") == 0);
    return found;
}

static void read_collections(Jvm *jvm) {
    Outbox outbox = {-1};
    Row row;

    collectors_catch_up(&jvm->collectors, &outbox, jvm->collectors.read_ns + NS_PER_S);
    if (outbox.used &&
        row_decode(&row, SENDER_UNWINDER, outbox.packet, outbox.packet + outbox.used) &&
        row.table == TABLE_collections)
        REQUIRE(row.collections.count >= 0 && row.collections.pause_ns >= 0);
}

bool fuzz_read(const uint8_t *bytes, size_t size) {
    Scene scene;

    if (size < sizeof(scene))
        return false;
    memcpy(&scene, bytes, sizeof(scene));

    _cleanup_(closep) int memory = fuzz_open_memory(bytes, size);
    Jvm jvm = {RUNTIME_STARTING,
               .vm = {memory, FUZZ_ADDRESS + offsetof(Scene, members),
                      FUZZ_ADDRESS + offsetof(Scene, types), .managers = scene.managers}};
    Space space = {memory};
    Outbox outbox = {-1};

    jvm_catch_up(&jvm, &space, &outbox, 0);
    REQUIRE((jvm.state == RUNTIME_STARTING) == (outbox.used == 0));
    if (jvm.state != RUNTIME_RUNNING)
        return false;

    /* The copy of the stack reaches to the end of the input. */
    size_t start = MIN(scene.sp - FUZZ_ADDRESS, size);
    _cleanup_(freep) uint8_t *stack = fuzz_copy(bytes + start, size - start);
    Cursor cursor = {&(Processor){8, REGISTERS, RBP, RSP, RIP},
                     stack,
                     FUZZ_ADDRESS + start,
                     size - start,
                     {[RIP] = scene.ip,
                      [RSP] = scene.sp,
                      [RBP] = scene.bp,
                      [R13] = scene.r13,
                      [RBX] = scene.bx,
                      [RAX] = scene.ax}};
    bool is_named = has_thread_name(&jvm, scene.sp);
    size_t lines = walk(&jvm, cursor, 200 * NS_PER_MS);

    if (scene.changed_address - FUZZ_ADDRESS < size)
        REQUIRE(pwrite(memory, &scene.changed_value, 8, (off_t)scene.changed_address) == 8);
    walk(&jvm, cursor, 250 * NS_PER_MS);
    walk(&jvm, cursor, 400 * NS_PER_MS);
    read_collections(&jvm);
    return is_named && jvm.collectors.count && lines >= FRAMES_IN_SEEDS;
}
