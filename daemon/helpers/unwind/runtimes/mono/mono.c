/* SPDX-License-Identifier: MIT */
#include "daemon/helpers/unwind/runtimes/mono/mono.h"

#include "daemon/common/clock.h"
#include "daemon/common/text.h"
#include "daemon/helpers/unwind/core/announce.h"
#include "daemon/helpers/unwind/runtimes/mono/table.h"

/* This long after it has loaded System.Object, Mono has generated its first code. */
#define STARTING_NS (2 * NS_PER_S)

static bool is_for_windows(const Module *module) {
    const char *name = basename(module->path);

    return module->pe && (text_matches("mono.dll", name) || text_matches("mono-2.0*.dll", name));
}

/* A game may ship Mono as an executable under its own name. */
static bool has_mono(Module *module) {
    const Image *image = module->is_program || text_matches("*mono*", basename(module->path))
                             ? module_image(module)
                             : NULL;

    return image ? layout_is_in(image) : is_for_windows(module);
}

static int open_library(Mono *mono, Outbox *outbox, Reason *why) {
    const Image *image = module_image(mono->library);
    char version[32] = "";

    if (image)
        layout_write_version(image, version, sizeof(version));
    runtime_announce(outbox, "Mono", version[0] ? version : NULL);
    if (!image)
        return reason_set(why, REASON_RUNTIME_UNREADABLE, "%s is Mono for Windows",
                          basename(mono->library->path));

    mono->state = RUNTIME_STARTING;
    landmarks_find(&mono->landmarks, image);
    return layout_open(&mono->layout, mono->space->memory, image,
                       space_bias(mono->space, mono->library, image), why);
}

static int start(Mono *mono, Outbox *outbox, int64_t time_ns, Reason *why) {
    while (!mono->library && mono->modules_seen < mono->space->module_count) {
        Module *module = mono->space->modules[mono->modules_seen++];

        mono->library = has_mono(module) ? module : NULL;
        if (mono->library && open_library(mono, outbox, why) < 0)
            return -ECANCELED;
    }
    if (mono->state != RUNTIME_STARTING || time_ns < mono->tried_ns)
        return 0;

    mono->tried_ns = clock_ns(CLOCK_MONOTONIC);
    if (!layout_variable(&mono->layout, mono->layout.object_class))
        return 0;
    if (layout_peek(&mono->layout, mono->layout.interprets, sizeof(uint32_t)))
        return reason_set(why, REASON_RUNTIME_UNREADABLE,
                          "Mono was started with --interpreter, and so compiles no methods");
    mono->started_ns = mono->started_ns ?: mono->tried_ns;
    if (layout_is_right(&mono->layout) && table_learn(&mono->layout))
        mono->state = RUNTIME_RUNNING;
    else if (mono->tried_ns - mono->started_ns >= STARTING_NS)
        return reason_set(why, REASON_RUNTIME_UNREADABLE,
                          "This Mono keeps its classes or its compiled methods in an unknown form");
    return 0;
}

void mono_catch_up(Mono *mono, Space *space, Outbox *outbox, int64_t time_ns) {
    Reason why;

    mono->space = space;
    mono->methods.layout = &mono->layout;
    mono->methods.space = space;
    if (start(mono, outbox, time_ns, &why) < 0) {
        mono->state = RUNTIME_ABSENT;
        outbox_add_note(outbox, &why);
    }
    if (mono->state == RUNTIME_RUNNING)
        methods_catch_up(&mono->methods, time_ns);

    /* Whatever the file is called, the program's own code is what Mono runs. */
    if (mono->library && mono->state != RUNTIME_ABSENT)
        mono->library->role = CODE_SYSTEM;
}

static Mono the_mono;

static RuntimeState detect(Space *space, Outbox *outbox, int64_t time_ns) {
    mono_catch_up(&the_mono, space, outbox, time_ns);
    return the_mono.state;
}

static bool step_in_mono(Walk *walk, Cursor *cursor, Outcome came_by, Step *step) {
    return the_mono.library && mono_step(&the_mono, walk, cursor, came_by, step);
}

static bool follows_call(uint64_t address) {
    return mono_follows_call(&the_mono, address);
}

const Runtime mono_runtime = {.detect = detect, .step = step_in_mono, .follows_call = follows_call};
