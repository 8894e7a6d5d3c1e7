/* SPDX-License-Identifier: MIT */
/* The objects that a program's compute calls have made, shared by the files of this folder. They
 * all last until the recorder ends. When a limit is reached or memory runs out, a function returns
 * NULL, and the call is counted without the detail that the object would have added. */
#pragma once

#include "daemon/common/capture/writer.h"
#include "daemon/helpers/record/compute/call.h"

typedef struct Context {
    int64_t id, buffers, buffer_bytes;
    Api api;
} Context;

/* A Pending is a command that is not yet known to have ended. */
typedef struct Pending {
    int64_t call, start_ns;
    uint16_t type;
    uint64_t after_serial; /* see FETCH_POCL_QUEUE */
    uint64_t kernel;       /* the kernel's handle, or 0 */
    uint32_t tid;
    TAILQ_ENTRY(Pending) link;
} Pending;

typedef struct Queue {
    int64_t id, compute_units;
    Context *context;
    int is_cpu; /* -1 if unknown */
    char device[64];
    bool in_order; /* the queue is known to run its commands in order */
    bool has_layer;
    TAILQ_HEAD(PendingList, Pending) pending;
    SLIST_ENTRY(Queue) link;

    /* While a CUDA stream is capturing, its commands go into a graph and do not run. */
    bool is_capturing;
    unsigned captured;
    char captured_names[160];
} Queue;

/* A Build tells apart kernels that have the same name. */
typedef struct Build {
    uint64_t identity;
    int64_t program; /* its id in the table `programs`, or 0 */
} Build;

typedef struct Kernel {
    Api api;
    Build build;
    char *name;
    int64_t id, launches, group_multiple; /* the id is 0 until the first launch */
    bool changed;
    struct Kernel *next_launched;
} Kernel;

/* Dispatches counts consecutive dispatches that have the same kernel and size. */
typedef struct Dispatches {
    Kernel *kernel;
    uint64_t groups[3];
    int64_t count;
} Dispatches;

/* The same handle can name a different object in each of these spaces. */
typedef enum HandleSpace {
    SPACE_OBJECTS,
    SPACE_EVENTS,
    SPACE_MAPPINGS,
    SPACE_THREADS,
    SPACE_RUNNING,  /* PoCL's events of running commands */
    SPACE_REPORTED, /* the events that the OpenCL layer has reported */
} HandleSpace;

typedef struct Object {
    uint64_t handle;
    uint8_t api, space;
    uint16_t maker;     /* the function that made the object, if its references are known */
    int32_t references; /* 0 if unknown */
    int64_t bytes;      /* the size of a buffer, a mapping or an image's element */
    int64_t mappings;   /* how many mappings share those bytes, if a buffer stands for them */

    Context *context;
    Queue *queue;
    Kernel *kernel;
    Build build;
    int64_t source;

    /* These are used for an event. */
    int64_t call, start_ns;
    uint64_t device_times[2];
    bool is_command;

    /* These are used for a command buffer, whose `kernel` is the one that is bound. */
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
    uint64_t generation; /* incremented whenever calls are lost */
    void *objects, *kernels;
    size_t object_count, kernel_count, pending_count;
    int64_t context_count, queue_count, program_count, launched_count, unnamed_count;
    Kernel *launched;
    SLIST_HEAD(, Queue) queues;
    TransferTotals transfers[DIRECTIONS];
    bool transfers_changed, has_unnamed, has_unseen_dispatches;
    int64_t launches[API_COUNT], first_launch_ns;
} ComputeState;

/* objects.c tracks handles and their references. */

Object *object_find(const ComputeState *state, Api api, HandleSpace space, uint64_t handle);
Object *object_get(ComputeState *state, Api api, HandleSpace space, uint64_t handle);
void object_remove(ComputeState *state, Object *object);

/* Returns a blank object, in place of any earlier one with that handle. */
Object *object_new(ComputeState *state, Api api, HandleSpace space, uint64_t handle);

/* Returns the context that the call names, or else its thread's current context, or else the one
 * that stands for all unknown contexts. */
Context *objects_context_of(ComputeState *state, const ApiCall *call);
Context *objects_get_context(ComputeState *state, Api api, uint64_t handle);

/* Returns the size of the image that @call makes, or 0. */
int64_t objects_image_bytes(const ApiCall *call);

/* Call this at the entry of a call, because another thread may be given the handle before the call
 * returns. */
void objects_count_reference(ComputeState *state, const ApiCall *call);

/* Returns the object that the call has made. Like the other functions that follow a call, this is
 * only for a call that has succeeded. */
Object *objects_follow(ComputeState *state, const ApiCall *call);
void objects_write_leaks(const ComputeState *state, const Signature *signatures);

/* kernels.c tracks programs and the names of kernels. */

/* This function also follows a call that has failed. */
void kernels_follow_build(ComputeState *state, const ApiCall *call, Object *made);
void kernels_follow(ComputeState *state, const ApiCall *call, Object *made);

/* Returns the kernel that @call launches or binds. */
Kernel *kernels_identify(ComputeState *state, const ApiCall *call);
void kernels_count(ComputeState *state, Kernel *kernel, int64_t launches, int64_t time_ns);
void kernels_write(ComputeState *state);

/* queues.c works out when commands ran. */

Queue *queues_get(ComputeState *state, const ApiCall *call, uint64_t handle);
void queues_expect(ComputeState *state, const ApiCall *call);
void queues_withdraw(ComputeState *state, const ApiCall *call);
void queues_follow(ComputeState *state, const ApiCall *call, Object *made);

/* A notice is a call of one of PoCL's internal functions, or a report of the OpenCL layer. @open is
 * the call that the thread is in, or NULL. */
void queues_take_notice(ComputeState *state, const ApiCall *notice, ApiCall *open);

/* commands.c records launches and transfers. */

void commands_follow(ComputeState *state, const ApiCall *call);
void commands_write_totals(ComputeState *state);

/* command-buffers.c follows Vulkan's command buffers. */

void command_buffers_follow(ComputeState *state, const ApiCall *call);
