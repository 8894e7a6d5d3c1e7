/* SPDX-License-Identifier: MIT */
/*
 * Times OpenCL launches and transfers on their device. Each command gets an event if the program
 * asked for none, and a callback reports the event's times when the command is done.
 */
#include <unistd.h>

#include "daemon/common/clock.h"
#include "daemon/shims/opencl/layer.h"

#define EXIT_WAIT_NS (20 * NS_PER_MS)

static _Atomic long unfinished;
static pid_t owner;

static void on_done(cl_event event, cl_int status, void *data) {
    static const cl_profiling_info names[] = {CL_PROFILING_COMMAND_QUEUED,
                                              CL_PROFILING_COMMAND_START, CL_PROFILING_COMMAND_END};
    cl_ulong times[3] = {};

    for (int i = 0; i < 3 && status == CL_COMPLETE; i++)
        status = next->clGetEventProfilingInfo(event, names[i], sizeof(*times), &times[i], NULL);
    gfxmon_mark(
        &(LayerReport){LAYER_DONE,
                       .done = {(uintptr_t)event, times[1] > times[0] ? times[1] - times[0] : 0,
                                status == CL_SUCCESS ? times[2] - times[1] : UINT64_MAX}},
        NULL);
    unfinished--;
}

/*
 * A driver may end a wait a moment before it runs the callback, so the exit waits briefly for
 * those.
 */
__attribute__((destructor)) static void wait_for_callbacks(void) {
    int64_t end_ns = clock_ns(CLOCK_MONOTONIC) + EXIT_WAIT_NS;

    while (unfinished > 0 && owner == getpid() && clock_ns(CLOCK_MONOTONIC) < end_ns)
        usleep(200);
}

static void describe_kernel(LayerReport *report, char name[NAME_SIZE], cl_command_queue queue,
                            cl_kernel kernel) {
    cl_device_id device = NULL;
    __u64 *local_bytes = &report->command.local_bytes, *multiple = &report->command.group_multiple;

    next->clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof(device), &device, NULL);
    next->clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, NAME_SIZE, name, NULL);
    next->clGetKernelInfo(kernel, CL_KERNEL_PROGRAM, sizeof(cl_program), &report->command.program,
                          NULL);
    next->clGetKernelWorkGroupInfo(kernel, device, CL_KERNEL_LOCAL_MEM_SIZE, sizeof(cl_ulong),
                                   local_bytes, NULL);
    next->clGetKernelWorkGroupInfo(kernel, device, CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE,
                                   sizeof(size_t), multiple, NULL);
}

/*
 * One wrapper serves all enqueue functions. On x86-64 each of their arguments takes one word, and a
 * callee ignores any extra ones.
 */
#define WORDS(w) \
    w##0, w##1, w##2, w##3, w##4, w##5, w##6, w##7, w##8, w##9, w##10, w##11, w##12, w##13
typedef void *Word;
typedef Word Enqueue(WORDS(Word a));

typedef enum CommandKind {
    COMMAND_TRANSFER,
    COMMAND_LAUNCH,
    COMMAND_MAP, /* a transfer that returns an address */
} CommandKind;

static Word enqueue(void *function, CommandKind kind, int event_place, WORDS(Word w)) {
    Word a[] = {WORDS(w)};
    char name[NAME_SIZE] = "";
    cl_event own = NULL;

    /* gfxmon may have detached since the layer was loaded. */
    bool is_watched = marker_is_probed();
    cl_event *event = a[event_place] = a[event_place] ?: is_watched ? &own : NULL;
    Word result = ((Enqueue *)function)(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9],
                                        a[10], a[11], a[12], a[13]);

    if (is_watched &&
        (kind == COMMAND_MAP ? result != NULL : (cl_int)(intptr_t)result == CL_SUCCESS) && *event) {
        LayerReport report = {LAYER_COMMAND, .command = {(uintptr_t)*event}};

        if (kind == COMMAND_LAUNCH)
            describe_kernel(&report, name, a[0], a[1]);
        gfxmon_mark(&report, kind == COMMAND_LAUNCH ? name : NULL);
        unfinished++;
        if (next->clSetEventCallback(*event, CL_COMPLETE, on_done, NULL) != CL_SUCCESS)
            unfinished--;
    }
    if (own)
        next->clReleaseEvent(own);
    return result;
}

/* The wrapped functions, each with the index of its event argument. */
#define COMMANDS(X)                            \
    X(clEnqueueNDRangeKernel, LAUNCH, 8)       \
    X(clEnqueueTask, LAUNCH, 4)                \
    X(clEnqueueReadBuffer, TRANSFER, 8)        \
    X(clEnqueueWriteBuffer, TRANSFER, 8)       \
    X(clEnqueueCopyBuffer, TRANSFER, 8)        \
    X(clEnqueueFillBuffer, TRANSFER, 8)        \
    X(clEnqueueReadBufferRect, TRANSFER, 13)   \
    X(clEnqueueWriteBufferRect, TRANSFER, 13)  \
    X(clEnqueueCopyBufferRect, TRANSFER, 12)   \
    X(clEnqueueReadImage, TRANSFER, 10)        \
    X(clEnqueueWriteImage, TRANSFER, 10)       \
    X(clEnqueueCopyImage, TRANSFER, 8)         \
    X(clEnqueueFillImage, TRANSFER, 7)         \
    X(clEnqueueCopyImageToBuffer, TRANSFER, 8) \
    X(clEnqueueCopyBufferToImage, TRANSFER, 8) \
    X(clEnqueueMapBuffer, MAP, 8)              \
    X(clEnqueueMapImage, MAP, 10)              \
    X(clEnqueueUnmapMemObject, TRANSFER, 5)    \
    X(clEnqueueSVMMemcpy, TRANSFER, 7)         \
    X(clEnqueueSVMMemFill, TRANSFER, 7)        \
    X(clEnqueueSVMMap, TRANSFER, 7)            \
    X(clEnqueueSVMUnmap, TRANSFER, 4)

#define X(name, kind, event_place)                                         \
    static Word layered_##name(WORDS(Word a)) {                            \
        return enqueue(next->name, COMMAND_##kind, event_place, WORDS(a)); \
    }
COMMANDS(X)
#undef X

void commands_install(cl_icd_dispatch *table) {
    owner = getpid();
#define X(name, kind, event_place) table->name = (void *)layered_##name;
    COMMANDS(X)
#undef X
}
