/* SPDX-License-Identifier: MIT */
/* The input is the memory of a Python interpreter, which ends in a record with a list of frames.
 * That is woven into a made-up native stack. No native call changes its order, and each Python call
 * has a name. */
#include "daemon/helpers/unwind/runtimes/python/python.h"
#include "tests/fuzz/fuzz.h"

#define NATIVE_CALLS 4
#define NATIVE_FRAME_BYTES 64
#define FRAMES_IN_SEEDS 3

FUZZ_READER_KEEPS_ITS_MEMORY

/* The input's memory begins with this struct, and then has _PyRuntime. */
typedef struct Scene {
    uint64_t version, record, is_cut;
} Scene;

/* Returns the number of calls that have a line. */
static size_t weave(Python *python, const StackEvidence *record, size_t size, bool is_cut) {
    Walk walk = {python->codes.space, .count = NATIVE_CALLS, .whole = !is_cut};
    Spot natives[NATIVE_CALLS] = {};
    const Spot *last = NULL;
    size_t lines = 0;

    for (size_t i = 0; i < NATIVE_CALLS; i++) {
        uint64_t start = record->base + i * NATIVE_FRAME_BYTES;

        walk.spots[i] = &natives[i];
        walk.frames[i] = (Extent){start, start + NATIVE_FRAME_BYTES};
    }
    python_weave(python, &walk, record, size);

    REQUIRE(walk.count <= WALK_DEPTH_MAX && !(is_cut && walk.whole));
    FOREACH_ARRAY (spot, walk.spots, walk.count) {
        const Label *label = (*spot)->label;

        REQUIRE(label ? label->line >= 0 : !last || last < *spot);
        last = label ? last : *spot;
        lines += label && label->name[0] && label->line;
    }
    return lines;
}

bool fuzz_read(const uint8_t *bytes, size_t size) {
    Scene scene;
    Reason why;

    if (size < sizeof(scene))
        return false;
    memcpy(&scene, bytes, sizeof(scene));

    _cleanup_(closep) int memory = fuzz_open_memory(bytes, size);
    Python python = {&(Module){.role = CODE_SYSTEM}, .codes = {&(Space){memory}, .script = "game"}};
    if (python_layout_read(&python.codes.layout, (uint32_t)scene.version,
                           (Bytes){bytes + sizeof(scene), size - sizeof(scene)}, &why) < 0) {
        require_reason(&why);
        return false;
    }
    python.plan = python_layout_plan(&python.codes.layout, FUZZ_ADDRESS + sizeof(scene));

    size_t start = MIN(scene.record - FUZZ_ADDRESS, size);
    if (size - start < STACK_HEAD_BYTES)
        return false;

    /* The BPF programs, and not the process, say how large the copy of the stack is. */
    _cleanup_(freep) StackEvidence *record = fuzz_copy(bytes + start, size - start);
    WineFrame *head = (WineFrame *)(record + 1);
    head->split = MIN(head->split, size - start - STACK_HEAD_BYTES) & ~7ULL;
    return weave(&python, record, size - start, scene.is_cut) >= FRAMES_IN_SEEDS;
}
