/* SPDX-License-Identifier: MIT */
/* What a program's calls have made, as the files of this folder share it. It all lasts until the
 * recorder ends. Where a limit or the memory is reached, a function gives NULL, and the call counts
 * without what that would have added. */
#pragma once

#include "daemon/common/capture/writer.h"
#include "daemon/helpers/record/compute/call.h"

typedef struct Context {
    int64_t id, buffers, buffer_bytes;
    Api api;
} Context;

/* A command that is not known to have ended. */
typedef struct Pending {
    int64_t call, start_ns;
    uint16_t type;
    uint64_t after_serial; /* see FETCH_POCL_QUEUE */
    uint64_t kernel;       /* its handle, or 0 */
    uint32_t tid;
    TAILQ_ENTRY(Pending) link;
} Pending;

typedef struct Queue {
    int64_t id, compute_units;
    Context *context;
    int is_cpu; /* or -1 */
    char device[64];
    bool in_order; /* for certain */
    bool has_layer;
    TAILQ_HEAD(PendingList, Pending) pending;
    SLIST_ENTRY(Queue) link;

    /* CUDA: what it is given goes into a graph, and does not run. */
    bool is_capturing;
    unsigned captured;
    char captured_names[160];
} Queue;

/* What tells kernels of one name apart. */
typedef struct Build {
    uint64_t identity;
    int64_t program; /* or 0 */
} Build;

typedef struct Kernel {
    Api api;
    Build build;
    char *name;
    int64_t id, launches, group_multiple; /* the first is 0 until it is launched */
    bool changed;
    struct Kernel *next_launched;
} Kernel;

/* Equal dispatches in a row. */
typedef struct Dispatches {
    Kernel *kernel;
    uint64_t groups[3];
    int64_t count;
} Dispatches;

/* A handle means one thing in each of these. */
typedef enum HandleSpace {
    SPACE_OBJECTS,
    SPACE_EVENTS,
    SPACE_MAPPINGS,
    SPACE_THREADS,
    SPACE_RUNNING,  /* PoCL's events */
    SPACE_REPORTED, /* the layer's */
} HandleSpace;

typedef struct Object {
    uint64_t handle;
    uint8_t api, space;
    uint16_t maker;     /* the function, if `references` are known */
    int32_t references; /* or 0 */
    int64_t bytes;      /* of a buffer or a mapping, or of an image's element */
    int64_t mappings;   /* whose bytes those are, where a buffer stands for several */

    Context *context;
    Queue *queue;
    Kernel *kernel;
    Build build;
    int64_t source;

    /* Of an event. */
    int64_t call, start_ns;
    uint64_t device_times[2];
    bool is_command;

    /* Of a command buffer, whose `kernel` is the one that is bound. */
    Dispatches *dispatches;
    size_t dispatch_count;
    bool is_whole;
    uint64_t generation;
} Object;

typedef struct TransferTotals {
    int64_t calls, bytes, unsized;
} TransferTotals;

typedef struct ComputeState {
    Writer *writer;
    bool profile;
    uint64_t generation; /* it rises where calls are missing */
    void *objects, *kernels;
    size_t object_count, kernel_count, pending_count;
    int64_t context_count, queue_count, program_count, launched_count, unnamed_count;
    Kernel *launched;
    SLIST_HEAD(, Queue) queues;
    TransferTotals transfers[DIRECTIONS];
    bool transfers_changed, has_unnamed, has_unseen_dispatches;
    int64_t launches[API_COUNT], first_launch_ns;
} ComputeState;

/* objects.c: handles, and who has to release them */

Object *object_find(const ComputeState *state, Api api, HandleSpace space, uint64_t handle);
Object *object_get(ComputeState *state, Api api, HandleSpace space, uint64_t handle);
void object_remove(ComputeState *state, Object *object);

/* One with nothing of an earlier object that had its handle. */
Object *object_new(ComputeState *state, Api api, HandleSpace space, uint64_t handle);

/* That which the call names, or else its thread's, or else one for all that are not known. */
Context *objects_context_of(ComputeState *state, const ApiCall *call);
Context *objects_get_context(ComputeState *state, Api api, uint64_t handle);

/* The bytes of the image that @call makes, or 0. */
int64_t objects_image_bytes(const ApiCall *call);

/* At the entry already, as another thread may get the handle before this one returns. */
void objects_count_reference(ComputeState *state, const ApiCall *call);

/* For a call that has succeeded, as are the others that follow one. Gives what it has made. */
Object *objects_follow(ComputeState *state, const ApiCall *call);
void objects_write_leaks(const ComputeState *state, const Signature *signatures);

/* kernels.c: programs, and the names of kernels */

/* This one also takes a call that has failed. */
void kernels_follow_build(ComputeState *state, const ApiCall *call, Object *made);
void kernels_follow(ComputeState *state, const ApiCall *call, Object *made);

/* The one that @call launches or binds. */
Kernel *kernels_identify(ComputeState *state, const ApiCall *call);
void kernels_count(ComputeState *state, Kernel *kernel, int64_t launches, int64_t time_ns);
void kernels_write(ComputeState *state);

/* queues.c: when commands run */

Queue *queues_get(ComputeState *state, const ApiCall *call, uint64_t handle);
void queues_expect(ComputeState *state, const ApiCall *call);
void queues_withdraw(ComputeState *state, const ApiCall *call);
void queues_follow(ComputeState *state, const ApiCall *call, Object *made);

/* For PoCL's functions and the layer's reports. @open is the thread's call, or NULL. */
void queues_take_notice(ComputeState *state, const ApiCall *notice, ApiCall *open);

/* commands.c: launches and transfers */

void commands_follow(ComputeState *state, const ApiCall *call);
void commands_write_totals(ComputeState *state);

/* command-buffers.c: Vulkan's command buffers */

void command_buffers_follow(ComputeState *state, const ApiCall *call);
