/* SPDX-License-Identifier: MIT */
/* Stands in for NVIDIA's libcuda.so.1. It hands out handles and addresses, but runs and copies
 * nothing. cuInit sleeps for 100 ms, and cuLaunchKernel and cuLaunchKernelEx for 1 ms.
 * cuGetProcAddress_v2 gives the addresses of the exported symbols, and none of those calls another.
 * It is built without optimisation, which keeps them apart and gives each a prologue. */
#include <string.h>

#include "daemon/common/macros.h"
#include "tests/workloads/cuda_standin.h"

#define MEMORY_SIZE (1ULL << 33)
#define MEMORY_START 0x7e0000000000ULL
#define ALIGNMENT 512

/* Defines @name, which returns @result and has the parameters that follow. */
#define ONE(name, result, ...)   \
    CUresult name(__VA_ARGS__) { \
        return result;           \
    }

/* TWO() defines a function and its variant for the per-thread default stream. */
#define TWO(name, suffix, result, ...) \
    typeof(name) name##suffix;         \
    ONE(name, result, __VA_ARGS__)     \
    ONE(name##suffix, result, __VA_ARGS__)

static CUresult valid(bool is) {
    return is ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

static CUresult known(const void *handle) {
    return handle ? CUDA_SUCCESS : CUDA_ERROR_INVALID_HANDLE;
}

static CUresult make(void *place) {
    void *handle = calloc(1, 64);

    memcpy(place, &handle, sizeof(handle));
    return handle ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

static CUresult destroy(void *handle) {
    CUresult result = known(handle);

    free(handle);
    return result;
}

static CUresult take_ms(unsigned time_ms) {
    usleep(time_ms * 1000);
    return CUDA_SUCCESS;
}

static CUresult allocate(CUdeviceptr *address, size_t size) {
    static size_t used;

    if (size > MEMORY_SIZE - used)
        return CUDA_ERROR_OUT_OF_MEMORY;
    *address = MEMORY_START + used;
    used += roundup(size, ALIGNMENT);
    return CUDA_SUCCESS;
}

// clang-format off
ONE(cuInit, take_ms(100), unsigned flags)
ONE(cuDeviceGet, valid((*device = ordinal) == 0), CUdevice *device, int ordinal)
ONE(cuDevicePrimaryCtxRetain, make(context), CUcontext *context, CUdevice device)
ONE(cuDevicePrimaryCtxRelease_v2, valid(device == 0), CUdevice device)
ONE(cuCtxSetCurrent, CUDA_SUCCESS, CUcontext context)
ONE(cuCtxSynchronize, CUDA_SUCCESS, void)
ONE(cuStreamCreate, make(stream), CUstream *stream, unsigned flags)
ONE(cuStreamDestroy_v2, destroy(stream), CUstream stream)
TWO(cuStreamSynchronize, _ptsz, CUDA_SUCCESS, CUstream stream)
TWO(cuStreamBeginCapture_v2, _ptsz, known(stream), CUstream stream, CUstreamCaptureMode mode)
TWO(cuStreamEndCapture, _ptsz, make(graph), CUstream stream, CUgraph *graph)
ONE(cuMemAlloc_v2, allocate(address, size), CUdeviceptr *address, size_t size)
ONE(cuMemFree_v2, valid(address >= MEMORY_START), CUdeviceptr address)
TWO(cuMemcpyHtoDAsync_v2, _ptsz, valid(to && from),
    CUdeviceptr to, const void *from, size_t size, CUstream stream)
TWO(cuMemcpyDtoH_v2, _ptds, valid(to && from), void *to, CUdeviceptr from, size_t size)
TWO(cuMemcpyDtoD_v2, _ptds, valid(to && from), CUdeviceptr to, CUdeviceptr from, size_t size)
TWO(cuMemcpy2D_v2, _ptds, valid(copy->width <= copy->to.pitch), const CUDA_MEMCPY2D *copy)
ONE(cuModuleLoadData, make(module), CUmodule *module, const void *image)
ONE(cuModuleGetFunction, known(module) ?: make(function),
    CUfunction *function, CUmodule module, const char *name)
ONE(cuModuleUnload, destroy(module), CUmodule module)
ONE(cuLibraryLoadData, make(library),
    CUlibrary *library, const void *image, CUjit_option *jit_options, void **jit_values,
    unsigned jit_count, CUlibraryOption *options, void **values, unsigned count)
ONE(cuLibraryGetKernel, known(library) ?: make(kernel),
    CUkernel *kernel, CUlibrary library, const char *name)
ONE(cuLibraryUnload, destroy(library), CUlibrary library)
ONE(cuKernelGetFunction, known(kernel) ?: make(function), CUfunction *function, CUkernel kernel)
TWO(cuLaunchKernel, _ptsz, known(function) ?: take_ms(1),
    CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
    unsigned block_y, unsigned block_z, unsigned shared_size, CUstream stream, void **arguments,
    void **extra)
TWO(cuLaunchKernelEx, _ptsz, known(function) ?: take_ms(1),
    const CUlaunchConfig *config, CUfunction function, void **arguments, void **extra)
ONE(cuGraphInstantiateWithFlags, known(graph) ?: make(runnable),
    CUgraphExec *runnable, CUgraph graph, unsigned long long flags)
TWO(cuGraphLaunch, _ptsz, known(runnable), CUgraphExec runnable, CUstream stream)
ONE(cuGraphExecDestroy, destroy(runnable), CUgraphExec runnable)
ONE(cuGraphDestroy, destroy(graph), CUgraph graph)

#define ENTRY(name, version, variant) {#name, name##version, name##version##variant},

static const struct {
    const char *name;
    void *legacy, *per_thread;
} entries[] = {CUDA_FUNCTIONS(ENTRY)};
// clang-format on

/* The stand-in has one version of each function, whichever version is asked for. */
CUresult cuGetProcAddress_v2(const char *name, void **function, int version, uint64_t flags,
                             CUdriverProcAddressQueryResult *status) {
    bool per_thread = flags & CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM;

    *function = NULL;
    FOREACH_ARRAY (entry, entries, COUNT_OF(entries))
        if (strcmp(entry->name, name) == 0)
            *function = per_thread ? entry->per_thread : entry->legacy;
    if (status)
        *status = !*function;
    return CUDA_SUCCESS;
}
