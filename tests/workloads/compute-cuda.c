/* SPDX-License-Identifier: MIT */
/* compute-cuda STEP...: uses the libcuda.so.1 beside it as a statically linked CUDA runtime would.
 * It has the steps of steps.h and those below, which make just the calls named. Those are base
 * names, and cuda_standin.h has their suffixes. Transfers are of 1 MiB at most.
 *
 *   per-thread  open fetches the _ptsz and _ptds variants
 *   open        dlopen(), dlsym() of cuGetProcAddress_v2, which it calls for each of the 30
 *               functions; cuInit, cuDeviceGet, cuDevicePrimaryCtxRetain, cuCtxSetCurrent,
 *               cuStreamCreate, cuMemAlloc (1 MiB)
 *   launch=N    N cuLaunchKernel of _Z5saxpyifPfS_ on the stream: grid 128x2x1, block 256x1x1, 512
 *               bytes shared. cuModuleLoadData and cuModuleGetFunction come before the first ever.
 *   library=N   cuLibraryLoadData, cuLibraryGetKernel (reduce), cuKernelGetFunction, and
 *               N cuLaunchKernelEx on the default stream: grid 4x1x1, block 33x1x1
 *   graph=N     cuStreamBeginCapture, launch=3, cuStreamEndCapture, cuGraphInstantiateWithFlags,
 *               N cuGraphLaunch on the stream
 *   upload=N    cuMemcpyHtoDAsync of N bytes on the stream
 *   download=N  cuMemcpyDtoH of N bytes
 *   copy=N      cuMemcpyDtoD of N bytes, from the start of the memory to its end
 *   plane       cuMemcpy2D of 100x10 bytes from the host to the device, with pitches of 128
 *   sync        cuStreamSynchronize
 *   sync-all    cuCtxSynchronize
 *   fail        cuMemAlloc of 1 TiB: CUDA_ERROR_OUT_OF_MEMORY
 *   leak        cuMemAlloc of 4096 bytes, which close leaves alone
 *   close       cuGraphExecDestroy and cuGraphDestroy for each graph, cuLibraryUnload for each
 *               library, cuModuleUnload if there is one; cuMemFree, cuStreamDestroy,
 *               cuDevicePrimaryCtxRelease
 */
#include <dlfcn.h>

#include "tests/workloads/cuda_standin.h"
#include "tests/workloads/steps.h"

#define CUDA_VERSION 12000
#define PTX_HEAD ".version 8.0\n.target sm_52\n.address_size 64\n"

#define MEMBER(name, version, variant) typeof(name##version) *name;
#define FETCH(name, version, variant) driver.name = fetch(get_address, #name);

static const char saxpy_image[] = PTX_HEAD
    ".visible .entry _Z5saxpyifPfS_(.param .u32 n, .param .f32 a, .param .u64 x, .param .u64 y)\n"
    "{ ret; }\n";
static const char reduce_image[] = PTX_HEAD ".visible .entry reduce(.param .u64 x)\n{ ret; }\n";

static struct { CUDA_FUNCTIONS(MEMBER) } driver;

static uint64_t fetch_flags = CU_GET_PROC_ADDRESS_LEGACY_STREAM;
static CUdevice device;
static CUstream stream;
static CUdeviceptr memory;
static CUfunction saxpy;
static char host_data[MIB];

static void release_module(void *object) {
    CHECK(driver.cuModuleUnload(object));
    saxpy = NULL;
}

static void release_library(void *object) {
    CHECK(driver.cuLibraryUnload(object));
}

static void release_graph(void *object) {
    CHECK(driver.cuGraphDestroy(object));
}

static void release_runnable(void *object) {
    CHECK(driver.cuGraphExecDestroy(object));
}

static void release_rest(void *unused) {
    CHECK(driver.cuMemFree(memory));
    CHECK(driver.cuStreamDestroy(stream));
    CHECK(driver.cuDevicePrimaryCtxRelease(device));
}

static void per_thread(long unused) {
    fetch_flags = CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM;
}

static void *fetch(typeof(cuGetProcAddress_v2) *get_address, const char *name) {
    void *function;

    CHECK(get_address(name, &function, CUDA_VERSION, fetch_flags, NULL));
    if (!function)
        errx(EXIT_FAILURE, "the driver has no %s", name);
    return function;
}

static void open_all(long unused) {
    void *library = dlopen("libcuda.so.1", RTLD_NOW);
    void *get_address = library ? dlsym(library, "cuGetProcAddress_v2") : NULL;
    CUcontext context;

    if (!get_address)
        errx(EXIT_FAILURE, "%s", dlerror());
    CUDA_FUNCTIONS(FETCH)
    CHECK(driver.cuInit(0));
    CHECK(driver.cuDeviceGet(&device, 0));
    CHECK(driver.cuDevicePrimaryCtxRetain(&context, device));
    CHECK(driver.cuCtxSetCurrent(context));
    CHECK(driver.cuStreamCreate(&stream, 0));
    CHECK(driver.cuMemAlloc(&memory, MIB));
    until_close(release_rest, NULL);
}

static void launch(long count) {
    void *arguments[] = {&(int){65536}, &(float){2}, &memory, &memory};
    CUmodule module;

    for (long i = 0; i < count; i++) {
        if (!saxpy) {
            CHECK(driver.cuModuleLoadData(&module, saxpy_image));
            CHECK(driver.cuModuleGetFunction(&saxpy, module, "_Z5saxpyifPfS_"));
            until_close(release_module, module);
        }
        CHECK(driver.cuLaunchKernel(saxpy, 128, 2, 1, 256, 1, 1, 512, stream, arguments, NULL));
    }
}

static void from_library(long count) {
    const CUlaunchConfig config = {.grid = {4, 1, 1}, .block = {33, 1, 1}};
    CUlibrary library;
    CUkernel kernel;
    CUfunction reduce;

    CHECK(driver.cuLibraryLoadData(&library, reduce_image, NULL, NULL, 0, NULL, NULL, 0));
    until_close(release_library, library);
    CHECK(driver.cuLibraryGetKernel(&kernel, library, "reduce"));
    CHECK(driver.cuKernelGetFunction(&reduce, kernel));
    for (long i = 0; i < count; i++)
        CHECK(driver.cuLaunchKernelEx(&config, reduce, (void *[]){&memory}, NULL));
}

static void graph(long count) {
    CUgraph captured;
    CUgraphExec runnable;

    CHECK(driver.cuStreamBeginCapture(stream, 0));
    launch(3);
    CHECK(driver.cuStreamEndCapture(stream, &captured));
    until_close(release_graph, captured);
    CHECK(driver.cuGraphInstantiateWithFlags(&runnable, captured, 0));
    until_close(release_runnable, runnable);
    for (long i = 0; i < count; i++)
        CHECK(driver.cuGraphLaunch(runnable, stream));
}

static void upload(long size) {
    CHECK(driver.cuMemcpyHtoDAsync(memory, host_data, size, stream));
}

static void download(long size) {
    CHECK(driver.cuMemcpyDtoH(host_data, memory, size));
}

static void copy(long size) {
    CHECK(driver.cuMemcpyDtoD(memory + MIB - size, memory, size));
}

static void plane(long unused) {
    const CUDA_MEMCPY2D area = {
        .from = {.type = CU_MEMORYTYPE_HOST, .host = host_data, .pitch = 128},
        .to = {.type = CU_MEMORYTYPE_DEVICE, .device = memory, .pitch = 128},
        .width = 100,
        .height = 10,
    };

    CHECK(driver.cuMemcpy2D(&area));
}

static void sync_stream(long unused) {
    CHECK(driver.cuStreamSynchronize(stream));
}

static void sync_all(long unused) {
    CHECK(driver.cuCtxSynchronize());
}

static void fail(long unused) {
    EXPECT(CUDA_ERROR_OUT_OF_MEMORY, driver.cuMemAlloc(&(CUdeviceptr){0}, MIB * MIB));
}

static void leak(long unused) {
    CHECK(driver.cuMemAlloc(&(CUdeviceptr){0}, 4096));
}

static const struct step steps[] = {
    {"per-thread", per_thread},
    {"open", open_all},
    {"launch", launch},
    {"library", from_library},
    {"graph", graph},
    {"upload", upload},
    {"download", download},
    {"copy", copy},
    {"plane", plane},
    {"sync", sync_stream},
    {"sync-all", sync_all},
    {"fail", fail},
    {"leak", leak},
};

int main(int argc, char **argv) {
    return take_steps(steps, COUNT_OF(steps), argv + 1);
}
