/* SPDX-License-Identifier: MIT */
/* Finds a function's slot in the Vulkan loader's dispatch tables, whose layout changes with each
 * version of the loader. */
#pragma once

#include "daemon/common/binary/image.h"

/* Returns the offset of the device function @name in a table, or 0 if @loader does not know it. */
uint32_t dispatch_find_slot(const Image *loader, const char *name);
