/* SPDX-License-Identifier: MIT */
/* The functions of the compute APIs: their parameters, and what each does. A file has each API's.
 */
#pragma once

#include <stdint.h>

#include "daemon/apis/apis.h"

typedef enum Verb {
    VERB_OTHER,
    VERB_RETAIN,
    VERB_RELEASE,
    VERB_RELEASE_ALL, /* of a list */
    VERB_BUILD,
    VERB_SELECT,       /* a context, for the thread */
    VERB_ASK_TIME,     /* of an event */
    VERB_FINISH,       /* waits for a queue */
    VERB_FINISH_ALL,   /* for all of a context */
    VERB_WAIT,         /* for events or fences */
    VERB_QUEUE_MARKER, /* has an event stand for what is in a queue */
    VERB_START_ORDER,  /* of a command buffer, as are the next three */
    VERB_BIND,
    VERB_DISPATCH,
    VERB_EXECUTE,
    VERB_SUBMIT,

    /* No calls of the program's. */
    VERB_REPORT,
    VERB_RUNNING,
    VERB_COMPLETE,

    /* From here on, and all of Vulkan's, they are probed in watch depth too. */
    VERB_BEGIN,
    VERB_ALLOCATE,
    VERB_NAME, /* gives a kernel */
    VERB_GRAPH_BEGIN,
    VERB_GRAPH_END,
    VERB_LAUNCH,
    VERB_LAUNCH_GRAPH,
    VERB_TO_DEVICE,
    VERB_FROM_DEVICE,
    VERB_ON_DEVICE,
    VERB_COPY, /* its structure may say which way */
    VERB_MAP,
    VERB_UNMAP,
} Verb;

/* The parameters have a space between them, and may end in "->TYPE" if the function returns an
 * object and no code. A name gives a parameter its meaning (signature.c), and a sign before it says
 * what it is, if not a handle or an address:
 *
 *   #  a number of 32 bits     %  a constant of 32 bits     =  a size
 *   '  a string                >  where it puts an object of this type
 *
 * One called "_" is not read. */
typedef struct ComputeFunction {
    const char *name, *parameters;
    Verb verb;
    uint16_t command;      /* OpenCL: the type of the command that it enqueues */
    const char *successor; /* if it is deprecated; empty if nothing takes its place */
} ComputeFunction;

typedef struct CallTable {
    Library library;
    const ComputeFunction *functions;
    size_t count;
    const char *(*name_result)(int32_t code); /* gives NULL for one that it does not know */
    bool fails_above_zero;                    /* else only negative codes are failures */
} CallTable;

extern const CallTable vulkan_calls, opencl_calls, pocl_calls, layer_calls, cuda_calls;

/* Functions are numbered from 0. These give NULL after the last. */
const ComputeFunction *call_at(size_t number);
const CallTable *call_table(size_t number);

Api call_api(size_t number);
bool call_is_internal(size_t number);
bool call_is_watched(size_t number);

#define NAME_CASE(constant) \
    case constant:          \
        return #constant;
