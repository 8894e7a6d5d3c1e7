/* SPDX-License-Identifier: MIT */
/* What a capture knows of its program's compute calls. A capture from auto-detect has only the
 * functions, the kernels and the transfers. Each array is sorted by the first member of its
 * elements. */
#pragma once

#include "agent/capture/evidence.h"

#define COMPUTE_WORD_SIZE 64
#define SHAPES_KEPT 4

/* What is left of a subject's rows once the capture has folded them: the totals of all its minutes,
 * or zeros. docs/capture-format.md explains the members under the table `minutes`. */
typedef struct Folded {
    int64_t count, measured, last_ns;
    double total, most, bytes, measured_bytes;
    bool bounded;
} Folded;

/* The ways in which a command's time can be known are listed from the best to the worst. */
typedef enum Timing {
    TIMING_DEVICE,
    TIMING_UPPER_BOUND,
    TIMING_NONE,
    TIMINGS,
} Timing;

extern const char *const timing_names[TIMINGS];

typedef struct ApiFunction {
    int64_t id, calls, returns, errors, total_ns;
    char name[COMPUTE_WORD_SIZE], api[COMPUTE_WORD_SIZE];
    char successor[COMPUTE_WORD_SIZE], usual_error[COMPUTE_WORD_SIZE]; /* either may be empty */
    bool is_deprecated;
    CallKind kind;
    int64_t leaked, leaked_bytes; /* the objects from this function that were never released */
    char leaked_type[COMPUTE_WORD_SIZE];
    Folded folded;
} ApiFunction;

typedef struct ComputeContext {
    int64_t id, buffers, buffer_bytes;
    char api[COMPUTE_WORD_SIZE];
    Folded folded_launches, folded_transfers;
} ComputeContext;

typedef struct ComputeQueue {
    int64_t id, compute_units;     /* compute_units is 0 if unknown */
    const ComputeContext *context; /* NULL if unknown */
    bool is_gpu;                   /* false if unknown */
    char device[COMPUTE_WORD_SIZE];
} ComputeQueue;

typedef struct ComputeProgram {
    int64_t id, build_ns, source_bytes; /* build_ns and source_bytes are 0 if unknown */
    char api[COMPUTE_WORD_SIZE], result[COMPUTE_WORD_SIZE];
    char *options;
} ComputeProgram;

/* A LaunchShape counts the launches that had the same sizes. A size that is unknown is empty. */
typedef struct LaunchShape {
    char global[COMPUTE_WORD_SIZE], local[COMPUTE_WORD_SIZE], groups[COMPUTE_WORD_SIZE];
    int64_t launches;
} LaunchShape;

typedef struct ComputeKernel {
    int64_t id, launches, group_multiple; /* group_multiple is 0 if unknown */
    int64_t local_bytes;                  /* the most of any launch, or -1 if unknown */
    const ComputeProgram *program;        /* NULL if unknown */
    char *name, api[COMPUTE_WORD_SIZE];
    LaunchShape shapes[SHAPES_KEPT]; /* the most frequent ones */
    size_t shape_count;
    Folded folded;
} ComputeKernel;

typedef struct TracedCall {
    int64_t id;
    Span span; /* ends at 0 if the call was not seen to return */
    const ApiFunction *function;
    const ComputeQueue *queue; /* NULL if the call names none */
    uint32_t tid;
    bool blocking, failed;
} TracedCall;

/* A DeviceCommand is a launch or a transfer. Equal dispatches in one submit form one command. */
typedef struct DeviceCommand {
    const TracedCall *call;
    const ComputeKernel *kernel; /* NULL for a transfer */
    Direction direction;
    Timing timing;
    Span span;
    int64_t count, bytes, items, group_items; /* if unknown, bytes is -1 and the items are 0 */
} DeviceCommand;

typedef struct Transfers {
    int64_t calls, bytes, unsized;
} Transfers;

typedef struct Computed {
    ApiFunction *functions;
    ComputeContext *contexts;
    ComputeQueue *queues;
    ComputeProgram *programs;
    ComputeKernel *kernels;
    TracedCall *calls;
    DeviceCommand *commands;
    size_t function_count, context_count, queue_count, program_count, kernel_count, call_count,
        command_count;
    Transfers transfers[DIRECTIONS];
    Folded folded_launches, folded_transfers[DIRECTIONS];
} Computed;

void computed_clear(Computed *computed);
