/* SPDX-License-Identifier: MIT */
/*
 * The contract for compute calls. A CallPlan, which the daemon makes from the tables in
 * daemon/apis, tells the BPF program what to copy from a call. The program sends a CallEvent to the
 * recorder for each call and return, and DataEvents for strings and lists.
 */
#pragma once

#include <linux/types.h>

#define CALL_FUNCTIONS_MAX 320
#define CALL_ARGUMENTS_MAX 14
#define CALL_REGISTER_ARGUMENTS 6
#define CALL_WORDS_MAX 32
#define CALL_FETCHES_MAX 6

/* The lowest function numbers are Vulkan's, which are found through a device's dispatch table. */
#define VULKAN_CALLS 13

/*
 * Above this rate, auto-detect takes its probes out for a while. A burst of one second's calls is
 * allowed.
 */
#define WATCHED_CALLS_PER_S 10000
#define SLOW_CALL_WEIGHT 8

/* The BPF cookie of a probe on a compute call. */
typedef union CallCookie {
    __u64 value;
    struct {
        __u64 slot : 10;
        __u64 function : 9;
        __u64 generation : 2; /* see Calls.generation */
        __u64 paired : 1;     /* the function has a return probe too */
        __u64 is_slow : 1;    /* single-stepped, so it counts as SLOW_CALL_WEIGHT calls */

        /* These are the members of ProbePoint. */
        __u64 skip : 6;
        __u64 stack : 11;
        __u64 registers : 24;
    };
} CallCookie;

#define CALL_STACK_MAX 2047

/* A fetch follows a pointer argument, and appends words to the event. What cannot be read is 0. */
typedef enum FetchKind {
    FETCH_NONE,
    FETCH_WORDS,       /* the words that the argument points to */
    FETCH_POCL_QUEUE,  /* the serial number of the queue's last unfinished command */
    FETCH_POCL_KERNEL, /* a PoclKernel; the kernel's name becomes the call's data */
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

/*
 * The kinds of variable-length data that a call can have. The argument before a list is its count.
 */
typedef enum DataKind {
    DATA_NONE,
    DATA_STRING,
    DATA_STRINGS, /* strings to be joined; the next argument is the list of their lengths */
    DATA_HANDLES,
    DATA_SUBMITS,  /* the command buffers of each VkSubmitInfo */
    DATA_SUBMITS2, /* each VkCommandBufferSubmitInfo of each VkSubmitInfo2 */
} DataKind;

#define SUBMIT2_ITEM_BYTES 32
#define SUBMIT2_ITEM_HANDLE 16

enum {
    PLAN_BEGINS = 1 << 0,       /* a program has to make this call before it can compute */
    PLAN_LAUNCHES = 1 << 1,     /* the call launches a kernel, which starts the recording */
    PLAN_BINDS = 1 << 2,        /* the call counts only with VK_PIPELINE_BIND_POINT_COMPUTE */
    PLAN_INTERNAL = 1 << 3,     /* the function is the runtime's or the layer's, not the API's */
    PLAN_READS_OUTPUT = 1 << 4, /* its output argument is read even without a return probe */
};

typedef struct CallPlan {
    __u8 api, flags, argument_count, word_count;
    __u8 data_kind;
    __u8 data, out, status; /* the numbers of the arguments with these roles, from 1, or 0 */
    Fetch fetches[CALL_FETCHES_MAX];
} CallPlan;

/* Up to `role`, this has the layout of an Event. */
typedef struct CallHead {
    __u64 time;
    __u64 data; /* the bytes of data sent for this event; in a DataEvent, the offset of its piece */
    __u32 tid, lost;
    __u8 api, role;
    __u16 function;
    __u16 size; /* of the whole event */
    __u16 paired;
} CallHead;

/* The words of a ROLE_RETURN event. */
enum {
    RETURN_VALUE,
    RETURN_OUT,
    RETURN_STATUS,
    RETURN_WORDS,
};

typedef struct CallEvent {
    CallHead head;
    __u64 stack; /* the stack pointer, which matches a return to its call */
    __u64 words[CALL_WORDS_MAX];
} CallEvent;

#define DATA_PIECE_BYTES 1024
#define DATA_PIECES_MAX 2048

/* The value of CallHead.data when not all of the data could be read. */
#define DATA_BROKEN (1ULL << 32)

/*
 * A piece of a call's data. It is sent ahead of the return event or, without a return probe, ahead
 * of the entry event.
 */
typedef struct DataEvent {
    CallHead head;
    char bytes[DATA_PIECE_BYTES + 8];
} DataEvent;

/* The OpenCL layer passes a LayerReport to its marker function. */
#define OPENCL_LAYER "gfxmon-opencl.so"

typedef enum LayerKind {
    LAYER_HELLO,      /* the same number as ANNOTATION_HELLO, which both shims send */
    LAYER_FIRST_CALL, /* the clGetPlatformIDs() call that loaded the layer */
    LAYER_QUEUE,      /* a new queue; the text is the name of its device */
    LAYER_COMMAND,    /* the thread's current call made a command; the text is the kernel's name */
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
            __u64 event, wait_ns, run_ns; /* the time in the queue, and the time running */
        } done;
    };
} LayerReport;
