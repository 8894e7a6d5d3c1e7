/* SPDX-License-Identifier: MIT */
/* The calls of compute APIs: what the kernel side is to read of each, and the events that it makes
 * of them. daemon/apis/ has the functions. */
#pragma once

#include <linux/types.h>

#define CALL_FUNCTIONS_MAX 320
#define CALL_ARGUMENTS_MAX 14
#define CALL_REGISTER_ARGUMENTS 6
#define CALL_WORDS_MAX 32
#define CALL_FETCHES_MAX 6

/* The first functions are Vulkan's, which are found in a device's dispatch table. */
#define VULKAN_CALLS 13

/* Past this, auto-detect takes its probes out for a while. A second's worth may come at once. */
#define WATCHED_CALLS_PER_S 10000
#define DEAR_CALL_WEIGHT 8

/* Each probe on a call carries one of these as its BPF cookie. */
typedef union CallCookie {
    __u64 value;
    struct {
        __u64 slot : 10;
        __u64 function : 9;
        __u64 generation : 2; /* see Calls */
        __u64 paired : 1;     /* its return has a probe too */
        __u64 dear : 1;       /* it counts as DEAR_CALL_WEIGHT calls */

        /* See ProbePoint. */
        __u64 skip : 6;
        __u64 stack : 11;
        __u64 registers : 24;
    };
} CallCookie;

#define CALL_STACK_MAX 2047

/* Words that follow the arguments in an event. What cannot be read is 0. */
typedef enum FetchKind {
    FETCH_NONE,
    FETCH_WORDS,       /* those that the argument points to */
    FETCH_POCL_QUEUE,  /* the serial number of its last unfinished command */
    FETCH_POCL_KERNEL, /* a PoclKernel; its name becomes the call's data */
    FETCH_POCL_EVENT,  /* a PoclEvent */
} FetchKind;

typedef struct PoclKernel {
    __u64 program, program_serial;
} PoclKernel;

typedef struct PoclEvent {
    __u64 serial, type, queue, queue_properties, context, kernel;
} PoclEvent;

typedef struct Fetch {
    __u8 kind, argument, at, count;
} Fetch;

/* Bytes of any length that belong to a call. A list follows its length among the arguments. */
typedef enum DataKind {
    DATA_NONE,
    DATA_STRING,
    DATA_STRINGS, /* joined; the list of their lengths follows */
    DATA_HANDLES,
    DATA_SUBMITS,  /* the command buffers of each VkSubmitInfo */
    DATA_SUBMITS2, /* each VkCommandBufferSubmitInfo of each VkSubmitInfo2 */
} DataKind;

#define SUBMIT2_ITEM_BYTES 32
#define SUBMIT2_ITEM_HANDLE 16

enum {
    PLAN_BEGINS = 1 << 0,      /* a program makes this call before it can compute */
    PLAN_LAUNCHES = 1 << 1,    /* it starts a recording */
    PLAN_BINDS = 1 << 2,       /* it counts only for VK_PIPELINE_BIND_POINT_COMPUTE */
    PLAN_INTERNAL = 1 << 3,    /* it is no call of the program's */
    PLAN_OUT_MATTERS = 1 << 4, /* even where there is no return probe */
};

typedef struct CallPlan {
    __u8 api, flags, argument_count, word_count;
    __u8 data_kind;
    __u8 data, out, status; /* arguments, counted from 1, or 0 */
    Fetch fetches[CALL_FETCHES_MAX];
} CallPlan;

/* Up to `role`, it is an Event. */
typedef struct CallHead {
    __u64 time;
    __u64 data; /* how many bytes the thread has sent for this event; of a piece, before it */
    __u32 tid, lost;
    __u8 api, role;
    __u16 function;
    __u16 size; /* of the whole event */
    __u16 paired;
} CallHead;

/* The words of a return. */
enum {
    RETURN_VALUE,
    RETURN_OUT,
    RETURN_STATUS,
    RETURN_WORDS,
};

typedef struct CallEvent {
    CallHead head;
    __u64 stack; /* the same in a call and its return */
    __u64 words[CALL_WORDS_MAX];
} CallEvent;

#define DATA_PIECE_BYTES 1024
#define DATA_PIECES_MAX 2048

/* CallHead.data where not all of it could be read. */
#define DATA_BROKEN (1ULL << 32)

/* A call's data goes ahead of its return or, if there is to be none, ahead of its entry. */
typedef struct DataEvent {
    CallHead head;
    char bytes[DATA_PIECE_BYTES + 8];
} DataEvent;

/* What the OpenCL layer passes to its marker. */
#define OPENCL_LAYER "gfxmon-opencl.so"

typedef enum LayerKind {
    LAYER_HELLO,      /* which both shims send as ANNOTATION_HELLO */
    LAYER_FIRST_CALL, /* the clGetPlatformIDs() that has loaded it */
    LAYER_QUEUE,      /* with the name of its device as the text */
    LAYER_COMMAND,    /* the thread's call has made it; the text is its kernel's name */
    LAYER_DONE,
} LayerKind;

typedef struct LayerReport {
    __u16 kind;
    union {
        struct {
            __u64 arguments[3], result, start_ago;
        } first;
        struct {
            __u64 is_cpu, compute_units;
        } queue;
        struct {
            __u64 event, local_bytes, group_multiple, program;
        } command;
        struct {
            __u64 event, wait_ns, run_ns; /* from its enqueuing to its start, and to its end */
        } done;
    };
} LayerReport;
