/* SPDX-License-Identifier: MIT */
/* Records kernel launches with their sizes, and transfers with their bytes and direction. */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <string.h>

#include "daemon/helpers/record/compute/state.h"

#define UNKNOWN_BYTES (-1)
#define CU_MEMORYTYPE_HOST 1
#define CU_MEMORYTYPE_UNIFIED 4

typedef struct Shape {
    char global[SIZES_TEXT_SIZE], local[SIZES_TEXT_SIZE], groups[SIZES_TEXT_SIZE];
    int64_t items, group_items, local_bytes;
} Shape;

static void shape_opencl(Shape *shape, const ApiCall *call) {
    const uint64_t one = 1, *global = call_fetched(call, MEANS_GLOBAL_SIZE),
                   *local = call_fetched(call, MEANS_LOCAL_SIZE);
    uint64_t dimensions = call_argument(call, MEANS_DIMENSIONS);

    if (!call_has(call, MEANS_DIMENSIONS))
        global = local = &one, dimensions = 1;
    if (global)
        shape->items = sizes_write(shape->global, global, dimensions);
    if (local)
        shape->group_items = sizes_write(shape->local, local, dimensions);
    if (call->layer.kind == LAYER_COMMAND)
        shape->local_bytes = capped_product(call->layer.command.local_bytes, 1);
}

static void shape_cuda(Shape *shape, const ApiCall *call) {
    const uint64_t *config = call_fetched(call, MEANS_STRUCTURE);
    uint64_t grid[3], block[3], global[3];
    uint32_t numbers[7]; /* laid out like the start of a CUlaunchConfig */

    for (unsigned i = 0; i < COUNT_OF(numbers); i++)
        numbers[i] = call_argument_after(call, MEANS_GROUPS, i);
    if (config)
        memcpy(numbers, config, sizeof(numbers));
    for (int i = 0; i < 3; i++)
        global[i] = (grid[i] = numbers[i]) * (block[i] = numbers[3 + i]);
    sizes_write(shape->groups, grid, 3);
    shape->group_items = sizes_write(shape->local, block, 3);
    shape->items = sizes_write(shape->global, global, 3);
    shape->local_bytes = numbers[6];
}

static void add_launch(ComputeState *state, const ApiCall *call) {
    Kernel *kernel = kernels_identify(state, call);
    Shape shape = {.local_bytes = UNKNOWN_BYTES};

    if (!kernel)
        return;
    kernels_count(state, kernel, 1, call->start_ns);
    if (!state->profile)
        return;

    if (call_get_api(call) == API_OPENCL) {
        shape_opencl(&shape, call);
        kernel->group_multiple =
            (uint32_t)call->layer.command.group_multiple ?: kernel->group_multiple;
    } else if (call_get_verb(call) == VERB_LAUNCH) {
        shape_cuda(&shape, call);
        kernel->group_multiple = 32; /* the size of a warp */
    }
    writer_add(state->writer, ROW(commands, .call = call->id, .kernel = kernel->id, .count = 1,
                                  .bytes = optional(shape.local_bytes), .items = shape.items,
                                  .group_items = shape.group_items, .global_size = shape.global,
                                  .local_size = shape.local, .groups = shape.groups));
}

static void add_transfer(ComputeState *state, const ApiCall *call, Direction direction,
                         int64_t bytes) {
    TransferTotals *totals = &state->transfers[direction];

    totals->calls++;
    totals->unsized += bytes < 0;
    capped_add(&totals->bytes, MAX(bytes, 0));
    state->transfers_changed = true;
    if (state->profile)
        writer_add(state->writer,
                   ROW(commands, .call = call->id, .count = 1, .bytes = optional(bytes),
                       .direction = direction_names[direction]));
}

static int64_t bytes_of(const ComputeState *state, const ApiCall *call) {
    const uint64_t *region = call_fetched(call, MEANS_REGION);
    const Object *image =
        object_find(state, API_OPENCL, SPACE_OBJECTS, call_argument(call, MEANS_IMAGE));
    int64_t element = !call_has(call, MEANS_IMAGE) ? 1 : image ? image->bytes : 0;

    if (call_has(call, MEANS_FORMAT))
        return objects_image_bytes(call) ?: UNKNOWN_BYTES;
    if (call_has(call, MEANS_SIZE))
        return capped_product(call_argument(call, MEANS_SIZE), 1);
    return region && element ? capped_product(capped_product(region[0], region[1]),
                                              capped_product(region[2], element))
                             : UNKNOWN_BYTES;
}

/* The indices are those of the two memory types and of the extent, in the words of a CUDA_MEMCPY2D
 * or a CUDA_MEMCPY3D. */
static void add_copy(ComputeState *state, const ApiCall *call) {
    const uint64_t *copy = call_fetched(call, MEANS_STRUCTURE);

    if (!copy) {
        add_transfer(state, call, DIRECTION_UNKNOWN, bytes_of(state, call));
        return;
    }

    bool is_flat = strstr(call->signature->function->name, "2D");
    uint32_t from = copy[is_flat ? 2 : 4], to = copy[is_flat ? 9 : 15];
    const uint64_t *extent = copy + (is_flat ? 14 : 22);
    Direction direction = to == CU_MEMORYTYPE_HOST     ? DIRECTION_FROM_DEVICE
                          : from == CU_MEMORYTYPE_HOST ? DIRECTION_TO_DEVICE
                                                       : DIRECTION_ON_DEVICE;

    if (from == CU_MEMORYTYPE_UNIFIED || to == CU_MEMORYTYPE_UNIFIED ||
        (from == CU_MEMORYTYPE_HOST && to == CU_MEMORYTYPE_HOST))
        direction = DIRECTION_UNKNOWN;
    add_transfer(state, call, direction,
                 capped_product(capped_product(extent[0], extent[1]), is_flat ? 1 : extent[2]));
}

/* Memory that is mapped for reading is transferred at once, and memory that is mapped for writing
 * when it is unmapped. Without a return probe the mapping's address is unknown. The buffer then
 * stands for all of its mappings, and its bytes are shared evenly among them. */
static void follow_mapping(ComputeState *state, const ApiCall *call) {
    uint64_t memory = call_argument(call, MEANS_BUFFER) ?: call_argument(call, MEANS_IMAGE);
    uint64_t flags = call_argument(call, MEANS_FLAGS);
    Object *mapping;

    if (call_get_verb(call) == VERB_UNMAP) {
        mapping = object_find(state, API_OPENCL, SPACE_MAPPINGS, call_argument(call, MEANS_MAPPING))
                      ?: object_find(state, API_OPENCL, SPACE_MAPPINGS, memory);
        if (mapping) {
            int64_t bytes = mapping->bytes < 0 ? UNKNOWN_BYTES : mapping->bytes / mapping->mappings;

            add_transfer(state, call, DIRECTION_TO_DEVICE, bytes);
            mapping->bytes -= MAX(bytes, 0);
            if (--mapping->mappings == 0)
                object_remove(state, mapping);
        }
        return;
    }

    if (flags & CL_MAP_READ || !flags)
        add_transfer(state, call, DIRECTION_FROM_DEVICE, bytes_of(state, call));
    if (flags & (CL_MAP_WRITE | CL_MAP_WRITE_INVALIDATE_REGION) &&
        (mapping =
             object_get(state, API_OPENCL, SPACE_MAPPINGS,
                        call->signature->returns_object ? call_product(call) ?: memory : memory))) {
        int64_t bytes = bytes_of(state, call);

        mapping->mappings++;
        mapping->bytes = bytes < 0 || mapping->bytes < 0
                             ? UNKNOWN_BYTES
                             : MIN(mapping->bytes + bytes, COUNT_CEILING);
    }
}

static bool copies_host_memory(const ApiCall *call) {
    ObjectType type = call->signature->makes;

    return call_get_api(call) == API_OPENCL && (type == OBJECT_BUFFER || type == OBJECT_IMAGE) &&
           call_argument(call, MEANS_FLAGS) & CL_MEM_COPY_HOST_PTR;
}

void commands_follow(ComputeState *state, const ApiCall *call) {
    Verb verb = call_get_verb(call);

    if (call->queue && call->queue->is_capturing)
        return;
    if (verb == VERB_LAUNCH || verb == VERB_LAUNCH_GRAPH)
        add_launch(state, call);
    else if (verb >= VERB_TO_DEVICE && verb <= VERB_ON_DEVICE)
        add_transfer(state, call, DIRECTION_TO_DEVICE + verb - VERB_TO_DEVICE,
                     bytes_of(state, call));
    else if (verb == VERB_COPY)
        add_copy(state, call);
    else if (verb == VERB_MAP || verb == VERB_UNMAP)
        follow_mapping(state, call);
    else if (copies_host_memory(call))
        add_transfer(state, call, DIRECTION_TO_DEVICE, bytes_of(state, call));
}

void commands_write_totals(ComputeState *state) {
    for (Direction direction = 0; direction < DIRECTIONS && state->transfers_changed; direction++) {
        const TransferTotals *totals = &state->transfers[direction];

        if (totals->calls)
            writer_add(state->writer, ROW(transfers, .direction = direction_names[direction],
                                          .calls = totals->calls, .bytes = totals->bytes,
                                          .unsized = totals->unsized));
    }
    state->transfers_changed = false;
}
