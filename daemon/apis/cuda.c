/* SPDX-License-Identifier: MIT */
/* The functions of CUDA's driver API, which every CUDA runtime ends up calling. */
#include "daemon/apis/calls.h"
#include "daemon/common/macros.h"

/* Many functions have a twin for programs whose threads each have their own default stream. */
#define TWINS(name, suffix, ...) \
    {name, __VA_ARGS__}, {       \
        name suffix, __VA_ARGS__ \
    }
#define PLAIN(name, ...) TWINS(name, "_ptds", __VA_ARGS__)
#define STREAM(name, ...) TWINS(name, "_ptsz", __VA_ARGS__)

#define LAUNCH \
    "function #grid_x #grid_y #grid_z #block_x #block_y #block_z #shared_bytes stream parameters"

static const ComputeFunction functions[] = {
    {"cuInit", "#flags", VERB_BEGIN},
    {"cuDevicePrimaryCtxRetain", ">primary_context #device", VERB_BEGIN},
    {"cuCtxCreate_v2", ">context #flags #device", VERB_BEGIN},
    {"cuCtxCreate_v3", ">context parameters #count #flags #device", VERB_BEGIN},
    {"cuCtxCreate_v4", ">context parameters #flags #device", VERB_BEGIN},
    {"cuCtxDestroy_v2", "context", VERB_RELEASE},
    {"cuCtxSetCurrent", "context", VERB_SELECT},
    {"cuCtxPushCurrent_v2", "context", VERB_SELECT},
    {"cuCtxSynchronize", "", VERB_FINISH_ALL},
    {"cuCtxSynchronize_v2", "context", VERB_FINISH_ALL},

    {"cuModuleLoad", ">module path", VERB_BUILD},
    {"cuModuleLoadData", ">module code", VERB_BUILD},
    {"cuModuleLoadDataEx", ">module code #count jit_options values", VERB_BUILD},
    {"cuModuleLoadFatBinary", ">module code", VERB_BUILD},
    {"cuLibraryLoadData", ">library code", VERB_BUILD},
    {"cuModuleGetFunction", ">function module 'name", VERB_NAME},
    {"cuLibraryGetKernel", ">function library 'name", VERB_NAME},
    {"cuKernelGetFunction", ">function kernel", VERB_NAME},

    STREAM("cuLaunchKernel", LAUNCH " extra", VERB_LAUNCH),
    STREAM("cuLaunchCooperativeKernel", LAUNCH, VERB_LAUNCH),
    STREAM("cuLaunchKernelEx", "config function parameters extra", VERB_LAUNCH),
    STREAM("cuGraphLaunch", "graph_exec stream", VERB_LAUNCH_GRAPH),
    STREAM("cuStreamBeginCapture_v2", "stream #mode", VERB_GRAPH_BEGIN),
    STREAM("cuStreamBeginCaptureToGraph", "stream graph", VERB_GRAPH_BEGIN),
    STREAM("cuStreamEndCapture", "stream >graph", VERB_GRAPH_END),
    {"cuGraphInstantiateWithFlags", ">graph_exec graph flags", VERB_NAME},
    {"cuGraphInstantiate_v2", ">graph_exec graph", VERB_NAME},
    STREAM("cuGraphInstantiateWithParams", ">graph_exec graph parameters", VERB_NAME),

    {"cuMemAlloc_v2", ">buffer =size"},
    {"cuMemAllocManaged", ">buffer =size #flags"},
    {"cuMemAllocPitch_v2", ">buffer pitch =width =height #element_size"},
    STREAM("cuMemAllocAsync", ">buffer =size stream"),
    STREAM("cuMemAllocFromPoolAsync", ">buffer =size pool stream"),
    {"cuMemFree_v2", "buffer", VERB_RELEASE},
    STREAM("cuMemFreeAsync", "buffer stream", VERB_RELEASE),
    {"cuMemHostAlloc", ">host_memory =bytes #flags"},
    {"cuMemAllocHost_v2", ">host_memory =bytes"},
    {"cuMemFreeHost", "host_memory"},

    PLAIN("cuMemcpy", "to from =size", VERB_COPY),
    PLAIN("cuMemcpyHtoD_v2", "to from =size", VERB_TO_DEVICE),
    PLAIN("cuMemcpyDtoH_v2", "to from =size", VERB_FROM_DEVICE),
    PLAIN("cuMemcpyDtoD_v2", "to from =size", VERB_ON_DEVICE),
    PLAIN("cuMemcpyPeer", "to to_context from from_context =size", VERB_ON_DEVICE),
    PLAIN("cuMemcpy2D_v2", "copy_2d", VERB_COPY),
    PLAIN("cuMemcpy2DUnaligned_v2", "copy_2d", VERB_COPY),
    PLAIN("cuMemcpy3D_v2", "copy_3d", VERB_COPY),
    PLAIN("cuMemsetD8_v2", "to #value =size", VERB_ON_DEVICE),
    STREAM("cuMemcpyAsync", "to from =size stream", VERB_COPY),
    STREAM("cuMemcpyHtoDAsync_v2", "to from =size stream", VERB_TO_DEVICE),
    STREAM("cuMemcpyDtoHAsync_v2", "to from =size stream", VERB_FROM_DEVICE),
    STREAM("cuMemcpyDtoDAsync_v2", "to from =size stream", VERB_ON_DEVICE),
    STREAM("cuMemcpyPeerAsync", "to to_context from from_context =size stream", VERB_ON_DEVICE),
    STREAM("cuMemcpy2DAsync_v2", "copy_2d stream", VERB_COPY),
    STREAM("cuMemcpy3DAsync_v2", "copy_3d stream", VERB_COPY),
    STREAM("cuMemsetD8Async", "to #value =size stream", VERB_ON_DEVICE),

    {"cuStreamCreate", ">stream #stream_flags"},
    {"cuStreamCreateWithPriority", ">stream #stream_flags #priority"},
    {"cuStreamDestroy_v2", "stream", VERB_RELEASE},
    STREAM("cuStreamSynchronize", "stream", VERB_FINISH),
    STREAM("cuStreamWaitEvent", "stream event #flags"),
    {"cuEventCreate", ">event #flags"},
    {"cuEventDestroy_v2", "event", VERB_RELEASE},
    STREAM("cuEventRecord", "event stream", VERB_QUEUE_MARKER),
    STREAM("cuEventRecordWithFlags", "event stream #flags", VERB_QUEUE_MARKER),
    {"cuEventSynchronize", "event", VERB_WAIT},
};

static const char *name_result(int32_t code) {
    static const char *const names[] = {
        [0] = "CUDA_SUCCESS",
        [1] = "CUDA_ERROR_INVALID_VALUE",
        [2] = "CUDA_ERROR_OUT_OF_MEMORY",
        [3] = "CUDA_ERROR_NOT_INITIALIZED",
        [4] = "CUDA_ERROR_DEINITIALIZED",
        [34] = "CUDA_ERROR_STUB_LIBRARY",
        [46] = "CUDA_ERROR_DEVICE_UNAVAILABLE",
        [100] = "CUDA_ERROR_NO_DEVICE",
        [101] = "CUDA_ERROR_INVALID_DEVICE",
        [200] = "CUDA_ERROR_INVALID_IMAGE",
        [201] = "CUDA_ERROR_INVALID_CONTEXT",
        [205] = "CUDA_ERROR_MAP_FAILED",
        [209] = "CUDA_ERROR_NO_BINARY_FOR_GPU",
        [214] = "CUDA_ERROR_ECC_UNCORRECTABLE",
        [218] = "CUDA_ERROR_INVALID_PTX",
        [221] = "CUDA_ERROR_JIT_COMPILER_NOT_FOUND",
        [222] = "CUDA_ERROR_UNSUPPORTED_PTX_VERSION",
        [300] = "CUDA_ERROR_INVALID_SOURCE",
        [301] = "CUDA_ERROR_FILE_NOT_FOUND",
        [400] = "CUDA_ERROR_INVALID_HANDLE",
        [401] = "CUDA_ERROR_ILLEGAL_STATE",
        [500] = "CUDA_ERROR_NOT_FOUND",
        [600] = "CUDA_ERROR_NOT_READY",
        [700] = "CUDA_ERROR_ILLEGAL_ADDRESS",
        [701] = "CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES",
        [702] = "CUDA_ERROR_LAUNCH_TIMEOUT",
        [703] = "CUDA_ERROR_LAUNCH_INCOMPATIBLE_TEXTURING",
        [704] = "CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED",
        [705] = "CUDA_ERROR_PEER_ACCESS_NOT_ENABLED",
        [708] = "CUDA_ERROR_PRIMARY_CONTEXT_ACTIVE",
        [709] = "CUDA_ERROR_CONTEXT_IS_DESTROYED",
        [710] = "CUDA_ERROR_ASSERT",
        [714] = "CUDA_ERROR_HARDWARE_STACK_ERROR",
        [715] = "CUDA_ERROR_ILLEGAL_INSTRUCTION",
        [716] = "CUDA_ERROR_MISALIGNED_ADDRESS",
        [717] = "CUDA_ERROR_INVALID_ADDRESS_SPACE",
        [718] = "CUDA_ERROR_INVALID_PC",
        [719] = "CUDA_ERROR_LAUNCH_FAILED",
        [720] = "CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE",
        [800] = "CUDA_ERROR_NOT_PERMITTED",
        [801] = "CUDA_ERROR_NOT_SUPPORTED",
        [803] = "CUDA_ERROR_SYSTEM_DRIVER_MISMATCH",
        [804] = "CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE",
        [900] = "CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED",
        [901] = "CUDA_ERROR_STREAM_CAPTURE_INVALIDATED",
        [999] = "CUDA_ERROR_UNKNOWN",
    };

    return (uint32_t)code < COUNT_OF(names) ? names[code] : NULL;
}

const CallTable cuda_calls = {LIBRARY_CUDA, functions, COUNT_OF(functions), name_result, true};
