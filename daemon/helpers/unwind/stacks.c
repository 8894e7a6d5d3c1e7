/* SPDX-License-Identifier: MIT */
#include "daemon/helpers/unwind/stacks.h"

#include <inttypes.h>

#include "daemon/common/binary/memory.h"
#include "daemon/common/binary/pdb.h"
#include "daemon/common/clock.h"
#include "daemon/common/names.h"
#include "daemon/helpers/unwind/core/tail-calls.h"
#include "daemon/helpers/unwind/dispatch.h"
#include "daemon/helpers/unwind/runtimes/scripts/scripts.h"

/* Stacks are never folded, and there are far more addresses than lines. To bound the capture and
 * the unwinder's memory, only the first so many stacks tell addresses apart. */
#define STACKS_WITH_ADDRESS_MAX 250000

static const char *const pipeline_names[PIPELINE_FUNCTIONS] = {
    "vkCreateShaderModule",           "vkCreateGraphicsPipelines",     "vkCreateComputePipelines",
    "vkCreateRayTracingPipelinesKHR", "vkCreateRayTracingPipelinesNV", "vkCreateShadersEXT"};

typedef struct NamedFunction {
    const char *name, *module; /* modules are compared by pointer */
    int64_t id;
} NamedFunction;

typedef struct Place {
    int64_t function;
    const char *file;
    int line;
} Place;

typedef struct Node {
    int64_t caller;
    const Place *place;
    Optional address;
    int64_t id;
} Node;

static int compare_functions(const void *left, const void *right) {
    const NamedFunction *a = left, *b = right;

    return COMPARE((uintptr_t)a->module, (uintptr_t)b->module) ?: strcmp(a->name, b->name);
}

static int compare_places(const void *left, const void *right) {
    const Place *a = left, *b = right;

    return COMPARE(a->function, b->function) ?: COMPARE(a->line, b->line) ?: strcmp(a->file, b->file);
}

static int compare_nodes(const void *left, const void *right) {
    const Node *a = left, *b = right;

    return COMPARE(a->caller, b->caller) ?: COMPARE((uintptr_t)a->place, (uintptr_t)b->place) ?: COMPARE(a->address.plus_one, b->address.plus_one);
}

/* Returns the function and line for @label. If the function is in a driver, and so may be its
 * shader compiler, @in_driver is that module and @extent is the function's. */
static const Place *get_place(Stacks *stacks, const Label *label, Module *in_driver,
                              const Extent *extent) {
    bool has_line = label->file && label->file[0] && label->line, added;
    NamedFunction *function =
        intern(&stacks->functions, &(NamedFunction){label->name, label->module},
               sizeof(NamedFunction), compare_functions, &added);

    if (added) {
        bool compiles = in_driver && compiler_has_function(&in_driver->compiler, &in_driver->image,
                                                           label->name, *extent);

        function->name = must(strdup(label->name));
        function->id = ++stacks->function_count;
        outbox_add(stacks->outbox,
                   ROW(functions, .id = function->id, .name = label->name, .module = label->module,
                       .role = code_role_names[compiles ? CODE_COMPILER : label->role]));
    }
    return intern(
        &stacks->places,
        &(Place){function->id, has_line ? basename(label->file) : "", has_line ? label->line : 0},
        sizeof(Place), compare_places, &added);
}

/* Names generated code from the perf map. That is done anew each time, because a runtime may name
 * the code later, or replace it. */
static void name_generated(Stacks *stacks, Spot *spot, int64_t time_ns) {
    PerfMap *map = &stacks->perf_map;

    perf_map_catch_up(map, time_ns);

    const char *name = perf_map_find(map, TAKE_AS(spot->names_seen, map->count), spot->address);
    if (name || !spot->place)
        spot->place = get_place(
            stacks, &(Label){name ?: "[generated code]", .role = name ? CODE_OWN : CODE_GENERATED},
            NULL, NULL);
}

static char *find_symbol(Module *module, uint64_t address, Extent *extent) {
    char *name = module->is_elf ? symbols_find_name(&module->symbols, address, extent) : NULL;

    FOREACH_RUNTIME (runtime)
        if (!name && runtime->name_function)
            name = runtime->name_function(module, address, extent);
    return name;
}

static const char *find_line(Module *module, uint64_t address, int *line) {
    const char *file = module->is_elf ? symbols_find_line(&module->symbols, address, line) : NULL;

    FOREACH_RUNTIME (runtime)
        if (!file && runtime->find_line)
            file = runtime->find_line(module, address, line);
    return file;
}

/* A function without a symbol is named after its first address, so that its samples add up. */
static const Place *name_in_module(Stacks *stacks, const Spot *spot) {
    Module *module = spot->module;
    Extent extent = {spot->address, spot->address};
    _cleanup_(freep) char *symbol = find_symbol(module, spot->address, &extent);
    Label label = {symbol, basename(module->path), .role = module->role};
    char unnamed[ROW_TEXT_SIZE];

    if (!symbol && spot->rules &&
        !image_function_around(&module->image, spot->address, &extent.start, &extent.end))
        extent = (Extent){spot->address, spot->address};
    for (int i = 0; i < PIPELINE_FUNCTIONS; i++) {
        const Spot *known = stacks->pipeline_functions[i];

        if (known && known->module == module && known->address == extent.start) {
            label.name = pipeline_names[i];
            label.role = CODE_COMPILER;
        }
    }

    if (stacks->profile || label.role == CODE_OWN)
        label.file = find_line(module, spot->address, &label.line);

    FORMAT(unnamed, "%s+0x%" PRIx64, label.module, extent.start);
    label.name = label.name ?: unnamed;
    return get_place(stacks, &label, label.role == CODE_DRIVER ? module : NULL, &extent);
}

static int64_t get_module_id(Stacks *stacks, Module *module) {
    char id[ROW_TEXT_SIZE] = "";

    if (!module || module->id)
        return module ? module->id : 0;
    if (module->pe)
        pdb_write_id(id, module->pe);
    else if (module->is_elf)
        symbols_write_build_id(id, sizeof(id), &module->image);

    module->id = ++stacks->module_count;
    outbox_add(stacks->outbox,
               ROW(modules, .id = module->id, .file = basename(module->path),
                   .format = module->pe       ? "pe"
                             : module->is_elf ? "elf"
                                              : NULL,
                   .build_id = id, .pdb = module->pe ? pdb_find_name(module->pe) : NULL));
    return module->id;
}

static int64_t get_node(Stacks *stacks, int64_t caller, const Spot *spot) {
    const Place *place = spot->place;
    bool has_address = spot->module && stacks->node_count < STACKS_WITH_ADDRESS_MAX, added;
    Node *node = intern(&stacks->nodes,
                        &(Node){caller, place, optional(has_address ? (int64_t)spot->address : -1)},
                        sizeof(Node), compare_nodes, &added);

    if (added) {
        node->id = ++stacks->node_count;
        outbox_add(stacks->outbox,
                   ROW(stacks, .id = node->id, .caller = caller, .function = place->function,
                       .line = place->line, .file = place->file,
                       .module = get_module_id(stacks, spot->module), .address = node->address));
    }
    return node->id;
}

/* Returns the id of the stack that has @spot on top of the stack @caller. */
static int64_t add_call(Stacks *stacks, int64_t caller, Spot *spot, int64_t time_ns) {
    if (!spot->module && !spot->label)
        name_generated(stacks, spot, time_ns);
    else if (!spot->place)
        spot->place =
            spot->label ? get_place(stacks, spot->label, NULL, NULL) : name_in_module(stacks, spot);
    return get_node(stacks, caller, spot);
}

void stacks_catch_up(Stacks *stacks, int64_t time_ns) {
    stacks->runtime_state = RUNTIME_ABSENT;
    FOREACH_RUNTIME (runtime) {
        RuntimeState state = runtime->detect
                                 ? runtime->detect(&stacks->space, stacks->outbox, time_ns)
                                 : RUNTIME_ABSENT;

        stacks->runtime_state = MAX(stacks->runtime_state, state);
    }
}

int64_t stacks_take(Stacks *stacks, const StackEvidence *record, size_t size) {
    int64_t id = 0, time_ns = (int64_t)record->head.time;
    Walk walk;

    if (!stacks->space.region_count)
        return 0;
    stacks_catch_up(stacks, time_ns);
    walk_stack(&walk, &stacks->space, record, size);
    tail_calls_restore(&walk);
    scripts_mark(&walk, &stacks->perf_map, stacks->outbox);
    if (!walk.whole)
        id = add_call(stacks, 0, space_gap(&stacks->space), time_ns);
    while (walk.count--)
        id = add_call(stacks, id, walk.spots[walk.count], time_ns);
    return id;
}

void stacks_learn_vulkan(Stacks *stacks, uint64_t table, int64_t time_ns) {
    const Module *loader = table && TAKE_AS(stacks->vulkan_table, table) != table
                               ? space_find_module(&stacks->space, "libvulkan.so")
                               : NULL;

    for (int i = 0; i < PIPELINE_FUNCTIONS && loader && loader->is_elf; i++) {
        uint32_t offset = dispatch_find_slot(&loader->image, pipeline_names[i]);
        uint64_t function = 0;

        if (!offset || pread(stacks->space.memory, &function, image_word_size(&loader->image),
                             (off_t)(table + offset)) <= 0)
            continue;

        const Spot *spot = space_find(&stacks->space, function, time_ns);
        if (spot->module && TAKE_AS(stacks->pipeline_functions[i], spot) != spot)
            spots_forget_places(spot->module->spots);
    }
}
