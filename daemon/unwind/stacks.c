/* SPDX-License-Identifier: MIT */
#include "daemon/unwind/stacks.h"

#include <inttypes.h>

#include "daemon/common/clock.h"
#include "daemon/common/names.h"
#include "daemon/unwind/memory.h"
#include "daemon/unwind/roles.h"

#define PIPELINE_INDEX_MIN 0x28
#define PERF_MAP_PAUSE_NS (250 * NS_PER_MS)

static const char *const pipeline_names[PIPELINE_FUNCTIONS] = {
    "vkCreateShaderModule", "vkCreateGraphicsPipelines", "vkCreateComputePipelines"};

typedef struct NamedFunction {
    const char *name;
    const Module *module;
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

    return COMPARE(a->caller, b->caller) ?: COMPARE((uintptr_t)a->place, (uintptr_t)b->place);
}

/* @extent is that of the function in a driver's file, or NULL. */
static int64_t get_function(Stacks *stacks, const char *name, const Module *module, CodeRole role,
                            const Extent *extent) {
    bool added;
    NamedFunction *function = intern(&stacks->functions, &(NamedFunction){name, module},
                                     sizeof(NamedFunction), compare_functions, &added);

    if (!added)
        return function->id;
    if (role == CODE_DRIVER && extent &&
        role_is_compiler(&module->image, name, extent->start, extent->end))
        role = CODE_COMPILER;
    function->name = must(strdup(name));
    function->id = ++stacks->function_count;
    outbox_add(stacks->outbox,
               &(Row){TABLE_FUNCTIONS,
                      {function->id},
                      {name, module ? basename(module->path) : NULL, code_role_names[role]}});
    return function->id;
}

static const Place *get_place(Stacks *stacks, int64_t function, const char *file, int line) {
    return intern(&stacks->places, &(Place){function, file ? basename(file) : "", file ? line : 0},
                  sizeof(Place), compare_places, &(bool){0});
}

/* A runtime may name it later, or put other code there. */
static void name_generated(Stacks *stacks, Spot *spot, int64_t time_ns) {
    PerfMap *map = &stacks->perf_map;

    if (time_ns - stacks->perf_map_read_ns >= PERF_MAP_PAUSE_NS) {
        stacks->perf_map_read_ns = clock_ns(CLOCK_MONOTONIC);
        perf_map_update(map);
    }

    const char *name = perf_map_find(map, TAKE_AS(spot->names_seen, map->count), spot->address);
    if (name || !spot->place)
        spot->place = get_place(stacks,
                                get_function(stacks, name ?: "[generated code]", NULL,
                                             name ? CODE_OWN : CODE_GENERATED, NULL),
                                NULL, 0);
}

/* Code without a name goes by where its function begins, so that its samples add up. */
static const Place *name_in_module(Stacks *stacks, const Spot *spot) {
    Module *module = spot->module;
    Extent extent = {spot->address, spot->address};
    _cleanup_(freep) char *symbol =
        module->is_elf ? symbols_find_name(&module->symbols, spot->address, &extent) : NULL;
    const char *name = symbol, *file = NULL;
    CodeRole role = module->role;
    char unnamed[ROW_TEXT_SIZE];
    int line = 0;

    if (!symbol && spot->rules &&
        !image_function_around(&module->image, spot->address, &extent.start, &extent.end))
        extent = (Extent){spot->address, spot->address};
    for (int i = 0; i < PIPELINE_FUNCTIONS; i++) {
        const Spot *known = stacks->pipeline_functions[i];

        if (known && known->module == module && known->address == extent.start) {
            name = pipeline_names[i];
            role = CODE_COMPILER;
        }
    }

    if (module->is_elf && (stacks->all_lines || role == CODE_OWN))
        file = symbols_find_line(&module->symbols, spot->address, &line);
    FORMAT(unnamed, "%s+0x%" PRIx64, basename(module->path), extent.start);
    return get_place(stacks, get_function(stacks, name ?: unnamed, module, role, &extent), file,
                     line);
}

static int64_t get_node(Stacks *stacks, int64_t caller, const Place *place) {
    bool added;
    Node *node =
        intern(&stacks->nodes, &(Node){caller, place}, sizeof(Node), compare_nodes, &added);

    if (added) {
        node->id = ++stacks->node_count;
        outbox_add(
            stacks->outbox,
            &(Row){TABLE_STACKS, {node->id, caller, place->function, place->line}, {place->file}});
    }
    return node->id;
}

int64_t stacks_take(Stacks *stacks, const StackEvidence *record, size_t size) {
    int64_t id = 0;
    Walk walk;

    if (!stacks->space.region_count)
        return 0;
    walk_stack(&walk, &stacks->space, record, size);
    if (!walk.whole)
        id = get_node(stacks, 0,
                      get_place(stacks,
                                get_function(stacks, "[unknown callers]", NULL, CODE_CUT, NULL),
                                NULL, 0));

    while (walk.count--) {
        Spot *spot = walk.spots[walk.count];

        if (!spot->module)
            name_generated(stacks, spot, (int64_t)record->head.time);
        else if (!spot->place)
            spot->place = name_in_module(stacks, spot);
        id = get_node(stacks, id, spot->place);
    }
    return id;
}

/* The loader's function of each name jumps through the table's entry for it. */
void stacks_learn_vulkan(Stacks *stacks, uint64_t table, int64_t time_ns) {
    const Module *loader = table && TAKE_AS(stacks->vulkan_table, table) != table
                               ? space_find_module(&stacks->space, "libvulkan.so")
                               : NULL;

    for (int i = 0; i < PIPELINE_FUNCTIONS && loader && loader->is_elf; i++) {
        Symbol trampoline = {pipeline_names[i]};
        uint64_t function = 0;
        uint32_t offset;
        Code code;

        image_find_symbols(&loader->image, &trampoline, 1);
        if (!image_code(&loader->image, trampoline.address, &code) ||
            !(offset = code_table_offset_from(&code, PIPELINE_INDEX_MIN)) ||
            pread(stacks->space.memory, &function, image_word_size(&loader->image),
                  (off_t)(table + offset)) <= 0)
            continue;

        const Spot *spot = space_find(&stacks->space, function, time_ns);
        if (spot->module && TAKE_AS(stacks->pipeline_functions[i], spot) != spot)
            spots_forget_places(spot->module->spots);
    }
}
