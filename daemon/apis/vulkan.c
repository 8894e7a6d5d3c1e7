/* SPDX-License-Identifier: MIT */
/* The Vulkan functions that compute work passes through. Those for frames are in apis.c. */
#include <vulkan/vulkan_core.h>

#include "daemon/apis/calls.h"
#include "daemon/common/macros.h"

#define GROUPS "#group_count_x #group_count_y #group_count_z ->void"

/* vkDeviceWaitIdle must come last, because bpf/devices.h tells tables apart by it. */
static const ComputeFunction functions[] = {
    {"vkQueueSubmit", "queue #count submits fence", VERB_SUBMIT},
    {"vkQueueSubmit2", "queue #count submits2 fence", VERB_SUBMIT},
    {"vkCreateComputePipelines", "device cache #count create_infos allocator >pipeline",
     VERB_BUILD},
    {"vkBeginCommandBuffer", "command_buffer begin_info", VERB_BEGIN_COMMANDS},
    {"vkCmdBindPipeline", "command_buffer #bind_point pipeline ->void", VERB_BIND},
    {"vkCmdDispatch", "command_buffer " GROUPS, VERB_DISPATCH},
    {"vkCmdDispatchBase", "command_buffer #base_x #base_y #base_z " GROUPS, VERB_DISPATCH},
    {"vkCmdDispatchIndirect", "command_buffer buffer =offset ->void", VERB_DISPATCH},
    {"vkCmdExecuteCommands", "command_buffer #count command_buffers ->void", VERB_EXECUTE},
    {"vkWaitForFences", "device #count fences #wait_all =timeout", VERB_WAIT},
    {"vkWaitSemaphores", "device wait_info =timeout", VERB_WAIT},
    {"vkQueueWaitIdle", "queue", VERB_FINISH},
    {"vkDeviceWaitIdle", "device", VERB_FINISH_ALL},
};

_Static_assert(COUNT_OF(functions) == VULKAN_CALLS, "VULKAN_CALLS must count these functions");

static const char *name_result(int32_t code) {
    switch (code) {
        NAME_CASE(VK_SUCCESS)
        NAME_CASE(VK_NOT_READY)
        NAME_CASE(VK_TIMEOUT)
        NAME_CASE(VK_PIPELINE_COMPILE_REQUIRED)
        NAME_CASE(VK_ERROR_OUT_OF_HOST_MEMORY)
        NAME_CASE(VK_ERROR_OUT_OF_DEVICE_MEMORY)
        NAME_CASE(VK_ERROR_INITIALIZATION_FAILED)
        NAME_CASE(VK_ERROR_DEVICE_LOST)
        NAME_CASE(VK_ERROR_UNKNOWN)
        NAME_CASE(VK_ERROR_INVALID_SHADER_NV)
        NAME_CASE(VK_ERROR_VALIDATION_FAILED_EXT)
    default:
        return NULL;
    }
}

const CallTable vulkan_calls = {LIBRARY_VULKAN, functions, COUNT_OF(functions), name_result};
