/* SPDX-License-Identifier: MIT */
/* The functions of the OpenCL loader, of the PoCL runtime, and of gfxmon's own layer. */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_ext.h>

#include "daemon/apis/calls.h"
#include "daemon/common/macros.h"

#define ORDER " #num_events wait_list >event"
#define QUERY " %param_name =value_size value value_size_ret"

/* The loader's exports. clGetPlatformIDs must come first, because LAYER_FIRST_CALL refers to it. */
static const ComputeFunction functions[] = {
    {"clGetPlatformIDs", "#num_entries platforms num_platforms"},
    {"clGetPlatformInfo", "platform" QUERY},
    {"clGetDeviceIDs", "platform device_type #num_entries devices num_devices"},
    {"clGetDeviceInfo", "device" QUERY},
    {"clCreateSubDevices", "in_device properties #num_devices out_devices num_devices_ret"},
    {"clRetainDevice", "device"},
    {"clReleaseDevice", "device"},
    {"clSetDefaultDeviceCommandQueue", "context device queue"},
    {"clGetDeviceAndHostTimer", "device device_timestamp host_timestamp"},
    {"clGetHostTimer", "device host_timestamp"},
    {"clCreateContext", "properties #num_devices devices callback user_data errcode ->context",
     VERB_BEGIN},
    {"clCreateContextFromType", "properties device_type callback user_data errcode ->context",
     VERB_BEGIN},
    {"clRetainContext", "context", VERB_RETAIN},
    {"clReleaseContext", "context", VERB_RELEASE},
    {"clGetContextInfo", "context" QUERY},
    {"clSetContextDestructorCallback", "context callback user_data"},
    {"clCreateCommandQueueWithProperties", "context device queue_properties errcode ->queue",
     VERB_BEGIN},
    {"clRetainCommandQueue", "queue", VERB_RETAIN},
    {"clReleaseCommandQueue", "queue", VERB_RELEASE},
    {"clGetCommandQueueInfo", "queue" QUERY},
    {"clCreateBuffer", "context flags =size host_ptr errcode ->buffer", VERB_ALLOCATE},
    {"clCreateSubBuffer", "buffer flags %buffer_create_type buffer_create_info errcode ->buffer"},
    {"clCreateImage", "context flags image_format image_desc host_ptr errcode ->image",
     VERB_ALLOCATE},
    {"clCreatePipe",
     "context flags #pipe_packet_size #pipe_max_packets properties errcode ->buffer"},
    {"clCreateBufferWithProperties", "context properties flags =size host_ptr errcode ->buffer",
     VERB_ALLOCATE},
    {"clCreateImageWithProperties",
     "context properties flags image_format image_desc host_ptr errcode ->image", VERB_ALLOCATE},
    {"clRetainMemObject", "memobj", VERB_RETAIN},
    {"clReleaseMemObject", "memobj", VERB_RELEASE},
    {"clGetSupportedImageFormats",
     "context flags %image_type #num_entries image_formats num_image_formats"},
    {"clGetMemObjectInfo", "memobj" QUERY},
    {"clGetImageInfo", "image" QUERY},
    {"clGetPipeInfo", "pipe" QUERY},
    {"clSetMemObjectDestructorCallback", "memobj callback user_data"},
    {"clSVMAlloc", "context flags =size #alignment ->buffer"},
    {"clSVMFree", "context svm_ptr ->void", VERB_RELEASE},
    {"clCreateSamplerWithProperties", "context sampler_properties errcode ->sampler"},
    {"clRetainSampler", "sampler", VERB_RETAIN},
    {"clReleaseSampler", "sampler", VERB_RELEASE},
    {"clGetSamplerInfo", "sampler" QUERY},
    {"clCreateProgramWithSource", "context #count strings lengths errcode ->program"},
    {"clCreateProgramWithBinary",
     "context #num_devices devices lengths binaries binary_status errcode ->program"},
    {"clCreateProgramWithBuiltInKernels",
     "context #num_devices devices 'kernel_names errcode ->program"},
    {"clCreateProgramWithIL", "context il =length errcode ->program"},
    {"clRetainProgram", "program", VERB_RETAIN},
    {"clReleaseProgram", "program", VERB_RELEASE},
    {"clBuildProgram", "program #num_devices devices 'options callback user_data", VERB_BUILD},
    {"clCompileProgram",
     "program #num_devices devices 'options #num_input_headers input_headers header_include_names callback user_data",
     VERB_BUILD},
    {"clLinkProgram",
     "context #num_devices devices 'options #num_input_programs input_programs callback user_data errcode ->program",
     VERB_BUILD},
    {"clSetProgramReleaseCallback", "program callback user_data", VERB_OTHER, 0, ""},
    {"clSetProgramSpecializationConstant", "program #spec_id =spec_size spec_value"},
    {"clUnloadPlatformCompiler", "platform"},
    {"clGetProgramInfo", "program" QUERY},
    {"clGetProgramBuildInfo", "program device" QUERY},
    {"clCreateKernel", "program 'kernel_name errcode ->kernel", VERB_NAME},
    {"clCreateKernelsInProgram", "program #num_kernels kernels num_kernels_ret"},
    {"clCloneKernel", "kernel errcode ->kernel", VERB_NAME},
    {"clRetainKernel", "kernel", VERB_RETAIN},
    {"clReleaseKernel", "kernel", VERB_RELEASE},
    {"clSetKernelArg", "kernel #arg_index =arg_size arg_value"},
    {"clSetKernelArgSVMPointer", "kernel #arg_index arg_value"},
    {"clSetKernelExecInfo", "kernel %param_name =param_value_size param_value"},
    {"clGetKernelInfo", "kernel" QUERY},
    {"clGetKernelArgInfo", "kernel #arg_index" QUERY},
    {"clGetKernelWorkGroupInfo", "kernel device" QUERY},
    {"clGetKernelSubGroupInfo",
     "kernel device %param_name =input_value_size input_value =param_value_size param_value param_value_size_ret"},
    {"clWaitForEvents", "#num_events events", VERB_WAIT},
    {"clGetEventInfo", "event" QUERY},
    {"clCreateUserEvent", "context errcode ->event"},
    {"clRetainEvent", "event", VERB_RETAIN},
    {"clReleaseEvent", "event", VERB_RELEASE},
    {"clSetUserEventStatus", "event #execution_status"},
    {"clSetEventCallback", "event #command_exec_callback_type callback user_data"},
    {"clGetEventProfilingInfo", "event %profiling_info =value_size >value value_size_ret",
     VERB_ASK_TIME},
    {"clFlush", "queue"},
    {"clFinish", "queue", VERB_FINISH},
    {"clEnqueueReadBuffer", "queue buffer #blocking =offset =size ptr" ORDER, VERB_FROM_DEVICE,
     CL_COMMAND_READ_BUFFER},
    {"clEnqueueReadBufferRect",
     "queue buffer #blocking buffer_origin host_origin region =buffer_row_pitch =buffer_slice_pitch =host_row_pitch =host_slice_pitch ptr" ORDER,
     VERB_FROM_DEVICE, CL_COMMAND_READ_BUFFER_RECT},
    {"clEnqueueWriteBuffer", "queue buffer #blocking =offset =size ptr" ORDER, VERB_TO_DEVICE,
     CL_COMMAND_WRITE_BUFFER},
    {"clEnqueueWriteBufferRect",
     "queue buffer #blocking buffer_origin host_origin region =buffer_row_pitch =buffer_slice_pitch =host_row_pitch =host_slice_pitch ptr" ORDER,
     VERB_TO_DEVICE, CL_COMMAND_WRITE_BUFFER_RECT},
    {"clEnqueueFillBuffer", "queue buffer pattern =pattern_size =offset =size" ORDER,
     VERB_ON_DEVICE, CL_COMMAND_FILL_BUFFER},
    {"clEnqueueCopyBuffer", "queue src_buffer dst_buffer =src_offset =dst_offset =size" ORDER,
     VERB_ON_DEVICE, CL_COMMAND_COPY_BUFFER},
    {"clEnqueueCopyBufferRect",
     "queue src_buffer dst_buffer src_origin dst_origin region =src_row_pitch =src_slice_pitch =dst_row_pitch =dst_slice_pitch" ORDER,
     VERB_ON_DEVICE, CL_COMMAND_COPY_BUFFER_RECT},
    {"clEnqueueReadImage", "queue image #blocking origin region =row_pitch =slice_pitch ptr" ORDER,
     VERB_FROM_DEVICE, CL_COMMAND_READ_IMAGE},
    {"clEnqueueWriteImage",
     "queue image #blocking origin region =input_row_pitch =input_slice_pitch ptr" ORDER,
     VERB_TO_DEVICE, CL_COMMAND_WRITE_IMAGE},
    {"clEnqueueFillImage", "queue image fill_color origin region" ORDER, VERB_ON_DEVICE,
     CL_COMMAND_FILL_IMAGE},
    {"clEnqueueCopyImage", "queue src_image dst_image src_origin dst_origin region" ORDER,
     VERB_ON_DEVICE, CL_COMMAND_COPY_IMAGE},
    {"clEnqueueCopyImageToBuffer", "queue src_image dst_buffer src_origin region =dst_offset" ORDER,
     VERB_ON_DEVICE, CL_COMMAND_COPY_IMAGE_TO_BUFFER},
    {"clEnqueueCopyBufferToImage", "queue src_buffer dst_image =src_offset dst_origin region" ORDER,
     VERB_ON_DEVICE, CL_COMMAND_COPY_BUFFER_TO_IMAGE},
    {"clEnqueueMapBuffer", "queue buffer #blocking flags =offset =size" ORDER " errcode ->address",
     VERB_MAP, CL_COMMAND_MAP_BUFFER},
    {"clEnqueueMapImage",
     "queue image #blocking flags origin region image_row_pitch image_slice_pitch" ORDER
     " errcode ->address",
     VERB_MAP, CL_COMMAND_MAP_IMAGE},
    {"clEnqueueUnmapMemObject", "queue memobj mapped_ptr" ORDER, VERB_UNMAP,
     CL_COMMAND_UNMAP_MEM_OBJECT},
    {"clEnqueueMigrateMemObjects", "queue #num_mem_objects mem_objects flags" ORDER},
    {"clEnqueueNDRangeKernel", "queue kernel #work_dim global_offset global_size local_size" ORDER,
     VERB_LAUNCH, CL_COMMAND_NDRANGE_KERNEL},
    {"clEnqueueNativeKernel",
     "queue user_func args =cb_args #num_mem_objects mem_list args_mem_loc" ORDER},
    {"clEnqueueMarkerWithWaitList", "queue" ORDER},
    {"clEnqueueBarrierWithWaitList", "queue" ORDER},
    {"clEnqueueSVMFree", "queue #num_svm_pointers svm_pointers pfn_free_func user_data" ORDER,
     VERB_RELEASE_ALL},
    {"clEnqueueSVMMemcpy", "queue #blocking dst_ptr src_ptr =size" ORDER, VERB_COPY,
     CL_COMMAND_SVM_MEMCPY},
    {"clEnqueueSVMMemFill", "queue svm_ptr pattern =pattern_size =size" ORDER, VERB_ON_DEVICE,
     CL_COMMAND_SVM_MEMFILL},
    {"clEnqueueSVMMap", "queue #blocking flags svm_ptr =size" ORDER, VERB_MAP, CL_COMMAND_SVM_MAP},
    {"clEnqueueSVMUnmap", "queue svm_ptr" ORDER, VERB_UNMAP, CL_COMMAND_SVM_UNMAP},
    {"clEnqueueSVMMigrateMem", "queue #num_svm_pointers svm_pointers sizes flags" ORDER},
    {"clGetExtensionFunctionAddressForPlatform", "platform 'func_name ->address"},
    {"clSetCommandQueueProperty", "queue properties #enable old_properties", VERB_OTHER, 0, ""},
    {"clCreateImage2D",
     "context flags image_format =image_width =image_height =image_row_pitch host_ptr errcode ->image",
     VERB_ALLOCATE, 0, "clCreateImage"},
    {"clCreateImage3D",
     "context flags image_format =image_width =image_height =image_depth =image_row_pitch =image_slice_pitch host_ptr errcode ->image",
     VERB_ALLOCATE, 0, "clCreateImage"},
    {"clEnqueueMarker", "queue >event", VERB_OTHER, 0, "clEnqueueMarkerWithWaitList"},
    {"clEnqueueWaitForEvents", "queue #num_events event_list", VERB_OTHER, 0,
     "clEnqueueBarrierWithWaitList"},
    {"clEnqueueBarrier", "queue", VERB_OTHER, 0, "clEnqueueBarrierWithWaitList"},
    {"clUnloadCompiler", "", VERB_OTHER, 0, "clUnloadPlatformCompiler"},
    {"clGetExtensionFunctionAddress", "'func_name ->address", VERB_OTHER, 0,
     "clGetExtensionFunctionAddressForPlatform"},
    {"clCreateCommandQueue", "context device flags errcode ->queue", VERB_BEGIN, 0,
     "clCreateCommandQueueWithProperties"},
    {"clCreateSampler",
     "context #normalized_coords %addressing_mode %filter_mode errcode ->sampler", VERB_OTHER, 0,
     "clCreateSamplerWithProperties"},
    {"clEnqueueTask", "queue kernel" ORDER, VERB_LAUNCH, CL_COMMAND_NDRANGE_KERNEL,
     "clEnqueueNDRangeKernel"},
    {"clCreateFromGLBuffer", "context flags #bufobj errcode ->buffer"},
    {"clCreateFromGLTexture", "context flags %target #miplevel #texture errcode ->image"},
    {"clCreateFromGLRenderbuffer", "context flags #renderbuffer errcode ->image"},
    {"clGetGLObjectInfo", "memobj gl_object_type gl_object_name"},
    {"clGetGLTextureInfo", "memobj" QUERY},
    {"clEnqueueAcquireGLObjects", "queue #num_objects mem_objects" ORDER},
    {"clEnqueueReleaseGLObjects", "queue #num_objects mem_objects" ORDER},
    {"clCreateFromGLTexture2D", "context flags %target #miplevel #texture errcode ->image",
     VERB_OTHER, 0, "clCreateFromGLTexture"},
    {"clCreateFromGLTexture3D", "context flags %target #miplevel #texture errcode ->image",
     VERB_OTHER, 0, "clCreateFromGLTexture"},
    {"clGetGLContextInfoKHR", "properties" QUERY},
    {"clCreateEventFromGLsyncKHR", "context sync errcode ->event"},
    {"clCreateFromEGLImageKHR", "context egldisplay eglimage flags properties errcode ->image"},
    {"clEnqueueAcquireEGLObjectsKHR", "queue #num_objects mem_objects" ORDER},
    {"clEnqueueReleaseEGLObjectsKHR", "queue #num_objects mem_objects" ORDER},
    {"clCreateEventFromEGLSyncKHR", "context sync display errcode ->event"},
};

static const char *name_result(int32_t code) {
    switch (code) {
        NAME_CASE(CL_SUCCESS)
        NAME_CASE(CL_DEVICE_NOT_FOUND)
        NAME_CASE(CL_DEVICE_NOT_AVAILABLE)
        NAME_CASE(CL_COMPILER_NOT_AVAILABLE)
        NAME_CASE(CL_MEM_OBJECT_ALLOCATION_FAILURE)
        NAME_CASE(CL_OUT_OF_RESOURCES)
        NAME_CASE(CL_OUT_OF_HOST_MEMORY)
        NAME_CASE(CL_PROFILING_INFO_NOT_AVAILABLE)
        NAME_CASE(CL_MEM_COPY_OVERLAP)
        NAME_CASE(CL_IMAGE_FORMAT_MISMATCH)
        NAME_CASE(CL_IMAGE_FORMAT_NOT_SUPPORTED)
        NAME_CASE(CL_BUILD_PROGRAM_FAILURE)
        NAME_CASE(CL_MAP_FAILURE)
        NAME_CASE(CL_MISALIGNED_SUB_BUFFER_OFFSET)
        NAME_CASE(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)
        NAME_CASE(CL_COMPILE_PROGRAM_FAILURE)
        NAME_CASE(CL_LINKER_NOT_AVAILABLE)
        NAME_CASE(CL_LINK_PROGRAM_FAILURE)
        NAME_CASE(CL_DEVICE_PARTITION_FAILED)
        NAME_CASE(CL_KERNEL_ARG_INFO_NOT_AVAILABLE)
        NAME_CASE(CL_INVALID_VALUE)
        NAME_CASE(CL_INVALID_DEVICE_TYPE)
        NAME_CASE(CL_INVALID_PLATFORM)
        NAME_CASE(CL_INVALID_DEVICE)
        NAME_CASE(CL_INVALID_CONTEXT)
        NAME_CASE(CL_INVALID_QUEUE_PROPERTIES)
        NAME_CASE(CL_INVALID_COMMAND_QUEUE)
        NAME_CASE(CL_INVALID_HOST_PTR)
        NAME_CASE(CL_INVALID_MEM_OBJECT)
        NAME_CASE(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR)
        NAME_CASE(CL_INVALID_IMAGE_SIZE)
        NAME_CASE(CL_INVALID_SAMPLER)
        NAME_CASE(CL_INVALID_BINARY)
        NAME_CASE(CL_INVALID_BUILD_OPTIONS)
        NAME_CASE(CL_INVALID_PROGRAM)
        NAME_CASE(CL_INVALID_PROGRAM_EXECUTABLE)
        NAME_CASE(CL_INVALID_KERNEL_NAME)
        NAME_CASE(CL_INVALID_KERNEL_DEFINITION)
        NAME_CASE(CL_INVALID_KERNEL)
        NAME_CASE(CL_INVALID_ARG_INDEX)
        NAME_CASE(CL_INVALID_ARG_VALUE)
        NAME_CASE(CL_INVALID_ARG_SIZE)
        NAME_CASE(CL_INVALID_KERNEL_ARGS)
        NAME_CASE(CL_INVALID_WORK_DIMENSION)
        NAME_CASE(CL_INVALID_WORK_GROUP_SIZE)
        NAME_CASE(CL_INVALID_WORK_ITEM_SIZE)
        NAME_CASE(CL_INVALID_GLOBAL_OFFSET)
        NAME_CASE(CL_INVALID_EVENT_WAIT_LIST)
        NAME_CASE(CL_INVALID_EVENT)
        NAME_CASE(CL_INVALID_OPERATION)
        NAME_CASE(CL_INVALID_GL_OBJECT)
        NAME_CASE(CL_INVALID_BUFFER_SIZE)
        NAME_CASE(CL_INVALID_MIP_LEVEL)
        NAME_CASE(CL_INVALID_GLOBAL_WORK_SIZE)
        NAME_CASE(CL_INVALID_PROPERTY)
        NAME_CASE(CL_INVALID_IMAGE_DESCRIPTOR)
        NAME_CASE(CL_INVALID_COMPILER_OPTIONS)
        NAME_CASE(CL_INVALID_LINKER_OPTIONS)
        NAME_CASE(CL_INVALID_DEVICE_PARTITION_COUNT)
        NAME_CASE(CL_INVALID_PIPE_SIZE)
        NAME_CASE(CL_INVALID_DEVICE_QUEUE)
        NAME_CASE(CL_INVALID_SPEC_ID)
        NAME_CASE(CL_MAX_SIZE_RESTRICTION_EXCEEDED)
        NAME_CASE(CL_PLATFORM_NOT_FOUND_KHR)
    default:
        return NULL;
    }
}

const CallTable opencl_calls = {LIBRARY_OPENCL, functions, COUNT_OF(functions), name_result};

/* PoCL reads its clock in these two functions, if the queue was created for profiling. */
static const ComputeFunction pocl_functions[] = {
    {"pocl_update_event_running", "event", VERB_RUNNING},
    {"pocl_update_event_complete", "_ _ event", VERB_COMPLETE},
};

const CallTable pocl_calls = {LIBRARY_POCL, pocl_functions, COUNT_OF(pocl_functions)};

static const ComputeFunction marker = {MARKER_FUNCTION, "report 'text", VERB_REPORT};

const CallTable layer_calls = {LIBRARY_OPENCL_LAYER, &marker, 1};
