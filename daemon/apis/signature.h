/* SPDX-License-Identifier: MIT */
/*
 * Parses a row of the compute tables into a Signature. The daemon passes its CallPlan to the BPF
 * programs, and the recorder uses the parameters' meanings to read the resulting events.
 */
#pragma once

#include "daemon/apis/calls.h"

typedef enum Meaning {
    MEANS_NOTHING,
    MEANS_CONTEXT,
    MEANS_QUEUE,
    MEANS_PROGRAM,
    MEANS_KERNEL,
    MEANS_EVENT,
    MEANS_COMMAND_BUFFER, /* a command buffer */
    MEANS_BUFFER,
    MEANS_IMAGE,
    MEANS_MAPPING,
    MEANS_FORMAT,
    MEANS_IMAGE_SHAPE,
    MEANS_WIDTH, /* the next parameter is the height */
    MEANS_DEPTH,
    MEANS_INPUTS,
    MEANS_INPUT_COUNT,
    MEANS_FLAGS,
    MEANS_PROPERTIES,
    MEANS_BLOCKING,
    MEANS_SIZE,
    MEANS_REGION,
    MEANS_ORIGIN,
    MEANS_DIMENSIONS,
    MEANS_GLOBAL_SIZE,
    MEANS_LOCAL_SIZE,
    MEANS_GROUPS,     /* the first of three parameters: x, y and z */
    MEANS_GROUP_SIZE, /* the first of three parameters, too */
    MEANS_LOCAL_BYTES,
    MEANS_STRUCTURE,
    MEANS_PROFILING_INFO,
    MEANS_ALL,
    MEANS_STATUS,
    MEANS_DATA,
    MEANS_OUT,
    MEANINGS,
} Meaning;

/* The types of object that a program has to release. */
typedef enum ObjectType {
    OBJECT_NONE,
    OBJECT_CONTEXT,
    OBJECT_QUEUE,
    OBJECT_PROGRAM,
    OBJECT_KERNEL,
    OBJECT_BUFFER,
    OBJECT_IMAGE,
    OBJECT_SAMPLER,
    OBJECT_EVENT,
    OBJECT_TYPES,
} ObjectType;

extern const char *const object_type_names[OBJECT_TYPES];

typedef struct Parameter {
    const char *name; /* points into the table, and is not NUL-terminated */
    uint8_t length;
    char sign; /* the sign before the name, or 0 */
    uint8_t meaning;
    uint8_t fetched, fetch_count; /* where its fetched words are in an event, and how many */
} Parameter;

typedef struct Signature {
    const ComputeFunction *function;
    const CallTable *table;
    CallPlan plan;
    Parameter parameters[CALL_ARGUMENTS_MAX];
    /* The number of the first parameter with each meaning, counted from 1, or 0 for none. */
    uint8_t places[MEANINGS];
    bool returns_code, returns_object;
    ObjectType makes;
} Signature;

void signature_parse(Signature *signature, size_t number);
