/* SPDX-License-Identifier: MIT */
/*
 * The layer's versions of the submit functions. They pass on a copy of each batch, with a timer's
 * two command buffers before and after the program's own. The batch keeps its semaphores and its
 * fence, and no submit is added, so the program's synchronisation stays as it is.
 */
#pragma once

#include "daemon/shims/vulkan/chains.h"

VkResult queue_submit(VkQueue queue, uint32_t count, const VkSubmitInfo *batches, VkFence fence);
VkResult queue_submit2(VkQueue queue, uint32_t count, const VkSubmitInfo2 *batches, VkFence fence);
