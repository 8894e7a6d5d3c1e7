/* SPDX-License-Identifier: MIT */
/*
 * The functions of the compute APIs, with their parameters and what each one does. Each API has a
 * file with a table. The BPF programs' plans and the recorder's reading of events both follow from
 * these tables, so tracing another function takes one row.
 */
#pragma once

#include <stdint.h>

#include "daemon/apis/apis.h"

typedef enum Verb {
    VERB_OTHER,
    VERB_RETAIN,
    VERB_RELEASE,
    VERB_RELEASE_ALL, /* releases each object of a list */
    VERB_BUILD,
    VERB_SELECT,         /* makes a context current for the thread */
    VERB_ASK_TIME,       /* asks for the time of an event */
    VERB_FINISH,         /* waits for a queue */
    VERB_FINISH_ALL,     /* waits for all queues of a context */
    VERB_WAIT,           /* waits for events or fences */
    VERB_QUEUE_MARKER,   /* makes an event stand for the work that is in a queue */
    VERB_BEGIN_COMMANDS, /* this and the next three record into a command buffer */
    VERB_BIND,
    VERB_DISPATCH,
    VERB_EXECUTE,
    VERB_SUBMIT,

    /* These are called by the layer or the runtime, not by the program. */
    VERB_REPORT,
    VERB_RUNNING,
    VERB_COMPLETE,

    /* The verbs from here on are probed in watch depth too, as are all of Vulkan's functions. */
    VERB_BEGIN,
    VERB_ALLOCATE,
    VERB_NAME, /* creates a kernel, or looks one up */
    VERB_GRAPH_BEGIN,
    VERB_GRAPH_END,
    VERB_LAUNCH,
    VERB_LAUNCH_GRAPH,
    VERB_TO_DEVICE,
    VERB_FROM_DEVICE,
    VERB_ON_DEVICE,
    VERB_COPY, /* a copy whose direction may be given in its structure */
    VERB_MAP,
    VERB_UNMAP,
} Verb;

/*
 * A row of a table. `parameters` lists their names, separated by spaces, and ends in "->TYPE" if
 * the function returns an object instead of an error code. A parameter's name gives it its meaning
 * (see signature.c), and one called "_" is not read. A parameter is a handle or an address unless a
 * sign before its name says otherwise:
 *
 *   #  a 32-bit number     %  a 32-bit constant     =  a size
 *   '  a string            >  where the function stores an object of this type
 */
typedef struct ComputeFunction {
    const char *name, *parameters;
    Verb verb;
    uint16_t command;      /* OpenCL: the type of the command that it enqueues */
    const char *successor; /* set if it is deprecated; empty if nothing replaces it */
} ComputeFunction;

typedef struct CallTable {
    Library library;
    const ComputeFunction *functions;
    size_t count;
    const char *(*name_result)(int32_t code); /* returns NULL for an unknown code */
    bool fails_above_zero;                    /* otherwise only negative codes are failures */
} CallTable;

extern const CallTable vulkan_calls, opencl_calls, pocl_calls, layer_calls, cuda_calls;

/* The functions of all tables are numbered from 0. These return NULL after the last. */
const ComputeFunction *call_at(size_t number);
const CallTable *call_table(size_t number);

Api call_api(size_t number);
bool call_is_internal(size_t number);
bool call_is_watched(size_t number);

#define NAME_CASE(constant) \
    case constant:          \
        return #constant;
