/* SPDX-License-Identifier: MIT */
#include "daemon/helpers/unwind/runtimes/python/python.h"

#include "daemon/helpers/unwind/core/announce.h"
#include "daemon/helpers/unwind/runtimes/python/names.h"

/* The variables that an interpreter exports. Py_Version came with 3.11, and only a debug build
 * counts all references. */
enum {
    EXPORT_RUNTIME,
    EXPORT_VERSION,
    EXPORT_TOTAL,
    EXPORTS
};

static Python the_python;

static int open_interpreter(Python *python, Space *space, const Symbol *exports, uint32_t version,
                            Reason *why) {
    const Image *image = &python->module->image;
    uint64_t runtime = exports[EXPORT_RUNTIME].address;
    static Words arguments;
    Bytes start = {};

    if (image->is_32bit || exports[EXPORT_TOTAL].address)
        return reason_set(why, REASON_RUNTIME_UNREADABLE, "%s is a %s build of Python",
                          basename(python->module->path), image->is_32bit ? "32-bit" : "debug");

    start.start = image_at(image, runtime, PF_R, &start.size);
    if (python_layout_read(&python->codes.layout, version, start.start ? start : (Bytes){}, why) <
        0)
        return -ECANCELED;

    lseek(UNWINDER_FD_CMDLINE, 0, SEEK_SET);
    arguments = words_read(UNWINDER_FD_CMDLINE);
    python->codes.space = space;
    python->codes.script = python_find_script(&arguments);
    python->plan = python_layout_plan(&python->codes.layout,
                                      runtime + space_bias(space, python->module, image));
    return 0;
}

static void examine(Python *python, Space *space, Outbox *outbox, const Module *module) {
    Symbol exports[EXPORTS] = {{"_PyRuntime"}, {"Py_Version"}, {"_Py_RefTotal"}};
    char release[16];
    uint32_t version;
    size_t size = 0;
    Reason why;

    image_find_variables(&module->image, exports, EXPORTS);
    if (!exports[EXPORT_RUNTIME].address)
        return;
    python->module = module;
    if (!module->image.is_32bit)
        python->collector = python_find_collector(&module->image);

    const uint8_t *bytes = image_at(&module->image, exports[EXPORT_VERSION].address, PF_R, &size);
    if (!exports[EXPORT_VERSION].address || !bytes || size < sizeof(version)) {
        runtime_announce(outbox, "Python", NULL);
        return;
    }
    memcpy(&version, bytes, sizeof(version));
    FORMAT(release, "%u.%u.%u", version >> 24, version >> 16 & 0xff, version >> 8 & 0xff);
    runtime_announce(outbox, "Python", release);
    if (open_interpreter(python, space, exports, version, &why) < 0)
        outbox_add_note(outbox, &why);
}

/* The interpreter is a library, or is linked into an executable of any name. */
static RuntimeState detect(Space *space, Outbox *outbox, int64_t time_ns) {
    static size_t examined;

    for (; !the_python.module && examined < space->module_count; examined++) {
        const Module *module = space->modules[examined];
        const char *name = basename(module->path);

        if ((module->is_program || strstr(name, "python")) &&
            (module = space_find_module(space, name)) && module->is_elf)
            examine(&the_python, space, outbox, module);
    }
    return the_python.plan.root ? RUNTIME_RUNNING : RUNTIME_ABSENT;
}

static void finish(Walk *walk, const StackEvidence *record, size_t size) {
    if (the_python.module)
        python_weave(&the_python, walk, record, size);
}

const Runtime python_runtime = {detect, .call_list = &the_python.plan, .finish = finish};
