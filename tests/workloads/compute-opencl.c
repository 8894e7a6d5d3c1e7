/* SPDX-License-Identifier: MIT */
/* compute-opencl STEP...: the steps of steps.h and those below, which make just the calls named.
 * A launch is a clEnqueueNDRangeKernel in one dimension, without an event unless one is named.
 * scale has the global size 4096 and the local size 64. spin (about 2 ms, 1024 bytes of __local)
 * and slow (about 100 ms) have 64 and 64, so that their time does not depend on the number of CPUs.
 * Transfers are of 1 MiB at most.
 *
 *   platform=N   open uses this platform, counted from 0, instead of the first
 *   device=N     open uses this device of its platform, likewise
 *   profiling    later queues have CL_QUEUE_PROFILING_ENABLE
 *   unordered    later queues have CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE
 *   properties   later queues come from clCreateCommandQueueWithProperties. The list is NULL,
 *                unless one of the two steps above has given it something to hold.
 *   open         clGetPlatformIDs, clGetDeviceIDs, clCreateContext, clCreateCommandQueue,
 *                clCreateBuffer (1 MiB), clCreateProgramWithSource (3 strings), clBuildProgram
 *                (-DFACTOR=3), and clCreateKernel and clSetKernelArg for scale, spin and slow
 *   twin         clCreateProgramWithSource (1 string), clBuildProgram, clCreateKernel,
 *                clSetKernelArg: another spin, three times as long, takes the place of the first
 *   scale=N      N launches of scale, clFinish
 *   spin=N       N launches of spin, clFinish
 *   tiny=N       N launches of scale with the sizes 1 and 1, clFinish
 *   odd=N        N launches of scale with the sizes 4095 and 7, clFinish
 *   backlog=N    N launches of slow, clFlush
 *   fail=N       N launches of scale with the sizes 4096 and 7: CL_INVALID_WORK_GROUP_SIZE
 *   timed=N      N times: a launch of spin with an event, clWaitForEvents,
 *                2 clGetEventProfilingInfo, clReleaseEvent. Prints the sum of END - START in ns.
 *   feed=N       N times: a blocking clEnqueueWriteBuffer of 1 MiB, a launch of scale. clFinish.
 *   threads=N    in each of 2 threads: a queue as in open, N launches of scale, clFinish
 *   finish=N     N clFinish
 *   old          clEnqueueBarrier
 *   write=N      a blocking clEnqueueWriteBuffer of N bytes
 *   read=N       a blocking clEnqueueReadBuffer of N bytes
 *   copy=N       clCreateBuffer (1 MiB) the first time, clEnqueueCopyBuffer of N bytes
 *   rect         a blocking clEnqueueReadBufferRect of 16x8x2 bytes
 *   image        clCreateImage (32x16, RGBA, float), blocking clEnqueueWriteImage and
 *                clEnqueueReadImage
 *   map-read=N   a blocking clEnqueueMapBuffer of N bytes, clEnqueueUnmapMemObject, clFinish
 *   map-write=N  likewise, with CL_MAP_WRITE
 *   host=N       clCreateBuffer of N bytes with CL_MEM_COPY_HOST_PTR, clReleaseMemObject
 *   leak         clCreateBuffer of 4096 bytes, which close leaves alone
 *   behave       2 clGetCommandQueueInfo, a launch of scale with an event, clWaitForEvents,
 *                clGetEventProfilingInfo, clGetEventInfo, clReleaseEvent, a blocking
 *                clEnqueueReadBuffer of the 16384 bytes that scale writes. Prints the lines
 *                "properties BITS", "array SIZE ITEM...", "profiling RESULT", "type COMMAND" and
 *                "checksum SUM", in decimal.
 *   floor=N      no call but N of do_nothing(), for an empty probe. Prints the mean in ns.
 *   arguments=N  N clSetKernelArg. Prints the mean in ns.
 *   storm=N      N launches in 0 dimensions, which give CL_INVALID_WORK_DIMENSION, with work in
 *                between that makes it about a million a second. Prints the total in ns.
 *   coroutine    load libboost_context; a launch of scale, clFinish
 *   seccomp      from here on, system call 335 (uretprobe) in any thread kills the process
 *   close        one clReleaseKernel, clReleaseProgram, clReleaseMemObject, clReleaseCommandQueue
 *                or clReleaseContext for each object that is left
 */
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <dlfcn.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "tests/workloads/steps.h"

#define ITEMS 4096
#define GROUP 64
#define CHOICES_MAX 64
#define STORM_ROUNDS 960
#define URETPROBE_CALL 335

/* For the functions that give an object, and take a place for their result last. */
#define CREATE(function, ...)                                \
    ({                                                       \
        cl_int result;                                       \
        __auto_type object = function(__VA_ARGS__, &result); \
        expect(CL_SUCCESS, result, #function);               \
        object;                                              \
    })

/* One work-item goes through a chain of steps that no compiler can shorten or vectorise. */
#define BUSY_KERNEL(name, rounds)                              \
    "__kernel void " name "(__global uint *data) {\n"          \
    "    __local uint table[256];\n"                           \
    "    uint id = get_local_id(0), x = 1;\n"                  \
    "    for (uint i = id; i < 256; i += get_local_size(0))\n" \
    "        table[i] = i * 2654435761u;\n"                    \
    "    barrier(CLK_LOCAL_MEM_FENCE);\n"                      \
    "    for (uint i = 0; i < (id ? 1 : " rounds "); i++)\n"   \
    "        x = x * FACTOR + table[x >> 24] + i;\n"           \
    "    data[id] = x;\n"                                      \
    "}\n"

static const char *sources[] = {
    "__kernel void scale(__global uint *data) {\n"
    "    data[get_global_id(0)] = get_global_id(0) * FACTOR;\n"
    "}\n",
    BUSY_KERNEL("spin", "820000"),
    BUSY_KERNEL("slow", "41000000"),
};
static const char *twin_source = BUSY_KERNEL("spin", "2460000");

static cl_command_queue_properties queue_bits;
static bool with_properties;
static cl_uint platform_index, device_index;
static cl_device_id device;
static cl_context context;
static cl_command_queue queue;
static cl_kernel scale_kernel, spin_kernel, slow_kernel;
static cl_mem buffer, second_buffer;
static cl_uint host_data[MIB / sizeof(cl_uint)];

static void release_context(void *object) {
    CHECK(clReleaseContext(object));
    second_buffer = NULL;
}

static void release_queue(void *object) {
    CHECK(clReleaseCommandQueue(object));
}

static void release_memory(void *object) {
    CHECK(clReleaseMemObject(object));
}

static void release_program(void *object) {
    CHECK(clReleaseProgram(object));
}

static void release_kernel(void *object) {
    CHECK(clReleaseKernel(object));
}

static void choose_platform(long index) {
    platform_index = index % CHOICES_MAX;
}

static void choose_device(long index) {
    device_index = index % CHOICES_MAX;
}

static void profiling(long unused) {
    queue_bits |= CL_QUEUE_PROFILING_ENABLE;
}

static void unordered(long unused) {
    queue_bits |= CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
}

static void properties(long unused) {
    with_properties = true;
}

static cl_command_queue make_queue(void) {
    const cl_queue_properties list[] = {CL_QUEUE_PROPERTIES, queue_bits, 0};

    if (!with_properties)
        return CREATE(clCreateCommandQueue, context, device, queue_bits);
    return CREATE(clCreateCommandQueueWithProperties, context, device, queue_bits ? list : NULL);
}

static cl_mem make_buffer(size_t size) {
    return CREATE(clCreateBuffer, context, CL_MEM_READ_WRITE, size, NULL);
}

static cl_program make_program(cl_uint count, const char **strings) {
    cl_program program = CREATE(clCreateProgramWithSource, context, count, strings, NULL);

    CHECK(clBuildProgram(program, 1, &device, "-DFACTOR=3", NULL, NULL));
    return until_close(release_program, program);
}

static cl_kernel make_kernel(cl_program program, const char *name) {
    cl_kernel kernel = CREATE(clCreateKernel, program, name);

    CHECK(clSetKernelArg(kernel, 0, sizeof(buffer), &buffer));
    return until_close(release_kernel, kernel);
}

static void open_all(long unused) {
    cl_platform_id platforms[CHOICES_MAX] = {};
    cl_device_id devices[CHOICES_MAX] = {};
    cl_program program;

    CHECK(clGetPlatformIDs(platform_index + 1, platforms, NULL));
    CHECK(clGetDeviceIDs(platforms[platform_index], CL_DEVICE_TYPE_ALL, device_index + 1, devices,
                         NULL));
    device = devices[device_index];
    context = until_close(release_context, CREATE(clCreateContext, NULL, 1, &device, NULL, NULL));
    queue = until_close(release_queue, make_queue());
    buffer = until_close(release_memory, make_buffer(MIB));
    program = make_program(COUNT_OF(sources), sources);
    scale_kernel = make_kernel(program, "scale");
    spin_kernel = make_kernel(program, "spin");
    slow_kernel = make_kernel(program, "slow");
}

static void twin(long unused) {
    spin_kernel = make_kernel(make_program(1, &twin_source), "spin");
}

static cl_int launch(cl_command_queue on, cl_kernel kernel, size_t global, size_t local,
                     cl_event *event) {
    return clEnqueueNDRangeKernel(on, kernel, 1, NULL, &global, &local, 0, NULL, event);
}

static void batch(cl_command_queue on, cl_kernel kernel, size_t global, size_t local, long count) {
    for (long i = 0; i < count; i++)
        CHECK(launch(on, kernel, global, local, NULL));
    CHECK(clFinish(on));
}

static void scale(long count) {
    batch(queue, scale_kernel, ITEMS, GROUP, count);
}

static void spin(long count) {
    batch(queue, spin_kernel, GROUP, GROUP, count);
}

static void tiny(long count) {
    batch(queue, scale_kernel, 1, 1, count);
}

static void odd(long count) {
    batch(queue, scale_kernel, ITEMS - 1, 7, count);
}

static void backlog(long count) {
    for (long i = 0; i < count; i++)
        CHECK(launch(queue, slow_kernel, GROUP, GROUP, NULL));
    CHECK(clFlush(queue));
}

static void fail(long count) {
    for (long i = 0; i < count; i++)
        EXPECT(CL_INVALID_WORK_GROUP_SIZE, launch(queue, scale_kernel, ITEMS, 7, NULL));
}

static void timed(long count) {
    cl_ulong sum_ns = 0, start, end;
    cl_event event;

    for (long i = 0; i < count; i++) {
        CHECK(launch(queue, spin_kernel, GROUP, GROUP, &event));
        CHECK(clWaitForEvents(1, &event));
        CHECK(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof(start), &start,
                                      NULL));
        CHECK(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof(end), &end, NULL));
        CHECK(clReleaseEvent(event));
        sum_ns += end - start;
    }
    printf("%lu\n", sum_ns);
}

static void write_buffer(long size) {
    CHECK(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, size, host_data, 0, NULL, NULL));
}

static void read_buffer(long size) {
    CHECK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, size, host_data, 0, NULL, NULL));
}

static void feed(long count) {
    for (long i = 0; i < count; i++) {
        write_buffer(MIB);
        CHECK(launch(queue, scale_kernel, ITEMS, GROUP, NULL));
    }
    CHECK(clFinish(queue));
}

static void *work(void *count) {
    cl_command_queue own = make_queue();

    batch(own, scale_kernel, ITEMS, GROUP, *(long *)count);
    return own;
}

static void threads(long count) {
    pthread_t both[2];
    void *its_queue;

    FOREACH_ARRAY (thread, &both[0], COUNT_OF(both))
        CHECK(pthread_create(thread, NULL, work, &count));
    FOREACH_ARRAY (thread, &both[0], COUNT_OF(both)) {
        CHECK(pthread_join(*thread, &its_queue));
        until_close(release_queue, its_queue);
    }
}

static void finish(long count) {
    for (long i = 0; i < count; i++)
        CHECK(clFinish(queue));
}

static void old(long unused) {
    CHECK(clEnqueueBarrier(queue));
}

static void copy(long size) {
    if (!second_buffer)
        second_buffer = until_close(release_memory, make_buffer(MIB));
    CHECK(clEnqueueCopyBuffer(queue, buffer, second_buffer, 0, 0, size, 0, NULL, NULL));
}

static void rect(long unused) {
    const size_t origin[3] = {0}, region[3] = {16, 8, 2};

    CHECK(clEnqueueReadBufferRect(queue, buffer, CL_TRUE, origin, origin, region, 0, 0, 0, 0,
                                  host_data, 0, NULL, NULL));
}

static void image(long unused) {
    const size_t origin[3] = {0}, region[3] = {32, 16, 1};
    const cl_image_format format = {CL_RGBA, CL_FLOAT};
    const cl_image_desc shape = {CL_MEM_OBJECT_IMAGE2D, region[0], region[1]};
    cl_mem made = CREATE(clCreateImage, context, CL_MEM_READ_WRITE, &format, &shape, NULL);

    until_close(release_memory, made);
    CHECK(
        clEnqueueWriteImage(queue, made, CL_TRUE, origin, region, 0, 0, host_data, 0, NULL, NULL));
    CHECK(clEnqueueReadImage(queue, made, CL_TRUE, origin, region, 0, 0, host_data, 0, NULL, NULL));
}

static void map(cl_map_flags flags, long size) {
    void *data = CREATE(clEnqueueMapBuffer, queue, buffer, CL_TRUE, flags, 0, size, 0, NULL, NULL);

    CHECK(clEnqueueUnmapMemObject(queue, buffer, data, 0, NULL, NULL));
    CHECK(clFinish(queue));
}

static void map_read(long size) {
    map(CL_MAP_READ, size);
}

static void map_write(long size) {
    map(CL_MAP_WRITE, size);
}

static void host(long size) {
    _cleanup_(freep) void *data = calloc(1, size);

    release_memory(CREATE(clCreateBuffer, context, CL_MEM_COPY_HOST_PTR, size, data));
}

static void leak(long unused) {
    make_buffer(4096);
}

static void behave(long unused) {
    cl_command_queue_properties bits;
    cl_queue_properties list[16];
    cl_command_type type;
    cl_event event;
    cl_ulong end;
    cl_uint sum = 0;
    size_t size;

    CHECK(clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, sizeof(bits), &bits, NULL));
    CHECK(clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES_ARRAY, sizeof(list), list, &size));
    printf("properties %lu\narray %zu", bits, size);
    for (size_t i = 0; i < size / sizeof(*list); i++)
        printf(" %lu", list[i]);

    CHECK(launch(queue, scale_kernel, ITEMS, GROUP, &event));
    CHECK(clWaitForEvents(1, &event));
    printf("\nprofiling %d\n",
           clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof(end), &end, NULL));
    CHECK(clGetEventInfo(event, CL_EVENT_COMMAND_TYPE, sizeof(type), &type, NULL));
    CHECK(clReleaseEvent(event));

    read_buffer(ITEMS * sizeof(cl_uint));
    for (int i = 0; i < ITEMS; i++)
        sum = sum * 31 + host_data[i];
    printf("type %u\nchecksum %u\n", type, sum);
}

static void arguments(long count) {
    int64_t start_ns = clock_ns(CLOCK_MONOTONIC);

    for (long i = 0; i < count; i++)
        CHECK(clSetKernelArg(scale_kernel, 0, sizeof(buffer), &buffer));
    printf("%f\n", (double)(clock_ns(CLOCK_MONOTONIC) - start_ns) / (double)count);
}

static __attribute__((naked, noinline, used)) void do_nothing(void) {
    __asm__("nop\nret");
}

static void call_nothing(long count) {
    int64_t start_ns = clock_ns(CLOCK_MONOTONIC);

    for (long i = 0; i < count; i++)
        do_nothing();
    printf("%f\n", (double)(clock_ns(CLOCK_MONOTONIC) - start_ns) / (double)count);
}

static void storm(long count) {
    const size_t global = ITEMS, local = GROUP;
    int64_t start_ns = clock_ns(CLOCK_MONOTONIC);
    uint64_t chain = 3;

    for (long i = 0; i < count; i++) {
        EXPECT(CL_INVALID_WORK_DIMENSION, clEnqueueNDRangeKernel(queue, scale_kernel, 0, NULL,
                                                                 &global, &local, 0, NULL, NULL));
        for (int round = 0; round < STORM_ROUNDS; round++) {
            chain *= chain;
            __asm__ volatile("" : "+r"(chain));
        }
    }
    printf("%ld\n", clock_ns(CLOCK_MONOTONIC) - start_ns);
}

static void coroutine(long unused) {
    if (!dlopen("libboost_context.so", RTLD_NOW))
        errx(EXIT_FAILURE, "%s", dlerror());
    scale(1);
}

static void filter_calls(long unused) {
    struct sock_filter code[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, URETPROBE_CALL, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    const struct sock_fprog filter = {COUNT_OF(code), code};

    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L));
    CHECK(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC, &filter));
}

static const struct step steps[] = {
    {"platform", choose_platform},
    {"device", choose_device},
    {"profiling", profiling},
    {"unordered", unordered},
    {"properties", properties},
    {"open", open_all},
    {"twin", twin},
    {"scale", scale},
    {"spin", spin},
    {"tiny", tiny},
    {"odd", odd},
    {"backlog", backlog},
    {"fail", fail},
    {"timed", timed},
    {"feed", feed},
    {"threads", threads},
    {"finish", finish},
    {"old", old},
    {"write", write_buffer},
    {"read", read_buffer},
    {"copy", copy},
    {"rect", rect},
    {"image", image},
    {"map-read", map_read},
    {"map-write", map_write},
    {"host", host},
    {"leak", leak},
    {"behave", behave},
    {"arguments", arguments},
    {"floor", call_nothing},
    {"storm", storm},
    {"coroutine", coroutine},
    {"seccomp", filter_calls},
};

int main(int argc, char **argv) {
    return take_steps(steps, COUNT_OF(steps), argv + 1);
}
