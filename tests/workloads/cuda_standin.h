/* SPDX-License-Identifier: MIT */
/* As much of the ABI of CUDA's driver as compute-cuda uses, so that building takes no toolkit. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define CUDA_SUCCESS 0
#define CUDA_ERROR_INVALID_VALUE 1
#define CUDA_ERROR_OUT_OF_MEMORY 2
#define CUDA_ERROR_INVALID_HANDLE 400
#define CU_GET_PROC_ADDRESS_LEGACY_STREAM 1
#define CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM 2
#define CU_MEMORYTYPE_HOST 1
#define CU_MEMORYTYPE_DEVICE 2

typedef unsigned CUresult, CUmemorytype, CUstreamCaptureMode, CUjit_option, CUlibraryOption,
    CUdriverProcAddressQueryResult;
typedef int CUdevice;
typedef unsigned long long CUdeviceptr;
typedef struct CUctx_st *CUcontext;
typedef struct CUstream_st *CUstream;
typedef struct CUmod_st *CUmodule;
typedef struct CUfunc_st *CUfunction;
typedef struct CUlib_st *CUlibrary;
typedef struct CUkern_st *CUkernel;
typedef struct CUgraph_st *CUgraph;
typedef struct CUgraphExec_st *CUgraphExec;

typedef struct {
    struct {
        size_t x, y;
        CUmemorytype type;
        void *host;
        CUdeviceptr device;
        void *array;
        size_t pitch;
    } from, to;
    size_t width, height;
} CUDA_MEMCPY2D;

typedef struct {
    unsigned grid[3], block[3], shared_size;
    CUstream stream;
    void *attributes;
    unsigned attribute_count;
} CUlaunchConfig;

CUresult cuGetProcAddress_v2(const char *name, void **function, int version, uint64_t flags,
                             CUdriverProcAddressQueryResult *status);
CUresult cuInit(unsigned flags);
CUresult cuDeviceGet(CUdevice *device, int ordinal);
CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device);
CUresult cuDevicePrimaryCtxRelease_v2(CUdevice device);
CUresult cuCtxSetCurrent(CUcontext context);
CUresult cuCtxSynchronize(void);
CUresult cuStreamCreate(CUstream *stream, unsigned flags);
CUresult cuStreamDestroy_v2(CUstream stream);
CUresult cuStreamSynchronize(CUstream stream);
CUresult cuStreamBeginCapture_v2(CUstream stream, CUstreamCaptureMode mode);
CUresult cuStreamEndCapture(CUstream stream, CUgraph *graph);
CUresult cuMemAlloc_v2(CUdeviceptr *address, size_t size);
CUresult cuMemFree_v2(CUdeviceptr address);
CUresult cuMemcpyHtoDAsync_v2(CUdeviceptr to, const void *from, size_t size, CUstream stream);
CUresult cuMemcpyDtoH_v2(void *to, CUdeviceptr from, size_t size);
CUresult cuMemcpyDtoD_v2(CUdeviceptr to, CUdeviceptr from, size_t size);
CUresult cuMemcpy2D_v2(const CUDA_MEMCPY2D *copy);
CUresult cuModuleLoadData(CUmodule *module, const void *image);
CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name);
CUresult cuModuleUnload(CUmodule module);
CUresult cuLibraryLoadData(CUlibrary *library, const void *image, CUjit_option *jit_options,
                           void **jit_values, unsigned jit_count, CUlibraryOption *options,
                           void **values, unsigned count);
CUresult cuLibraryGetKernel(CUkernel *kernel, CUlibrary library, const char *name);
CUresult cuLibraryUnload(CUlibrary library);
CUresult cuKernelGetFunction(CUfunction *function, CUkernel kernel);
CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_size,
                        CUstream stream, void **arguments, void **extra);
CUresult cuLaunchKernelEx(const CUlaunchConfig *config, CUfunction function, void **arguments,
                          void **extra);
CUresult cuGraphInstantiateWithFlags(CUgraphExec *runnable, CUgraph graph,
                                     unsigned long long flags);
CUresult cuGraphLaunch(CUgraphExec runnable, CUstream stream);
CUresult cuGraphExecDestroy(CUgraphExec runnable);
CUresult cuGraphDestroy(CUgraph graph);

/* The base name, the suffix of its version in CUDA 12.0, and that of its per-thread variant. */
#define CUDA_FUNCTIONS(F)               \
    F(cuInit, , )                       \
    F(cuDeviceGet, , )                  \
    F(cuDevicePrimaryCtxRetain, , )     \
    F(cuDevicePrimaryCtxRelease, _v2, ) \
    F(cuCtxSetCurrent, , )              \
    F(cuCtxSynchronize, , )             \
    F(cuStreamCreate, , )               \
    F(cuStreamDestroy, _v2, )           \
    F(cuStreamSynchronize, , _ptsz)     \
    F(cuStreamBeginCapture, _v2, _ptsz) \
    F(cuStreamEndCapture, , _ptsz)      \
    F(cuMemAlloc, _v2, )                \
    F(cuMemFree, _v2, )                 \
    F(cuMemcpyHtoDAsync, _v2, _ptsz)    \
    F(cuMemcpyDtoH, _v2, _ptds)         \
    F(cuMemcpyDtoD, _v2, _ptds)         \
    F(cuMemcpy2D, _v2, _ptds)           \
    F(cuModuleLoadData, , )             \
    F(cuModuleGetFunction, , )          \
    F(cuModuleUnload, , )               \
    F(cuLibraryLoadData, , )            \
    F(cuLibraryGetKernel, , )           \
    F(cuLibraryUnload, , )              \
    F(cuKernelGetFunction, , )          \
    F(cuLaunchKernel, , _ptsz)          \
    F(cuLaunchKernelEx, , _ptsz)        \
    F(cuGraphInstantiateWithFlags, , )  \
    F(cuGraphLaunch, , _ptsz)           \
    F(cuGraphExecDestroy, , )           \
    F(cuGraphDestroy, , )
