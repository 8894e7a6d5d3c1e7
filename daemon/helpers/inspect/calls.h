/* SPDX-License-Identifier: MIT */
/* Where a file has its compute functions. */
#pragma once

#include "daemon/common/binary/image.h"

/* Adds those of the parts that @sites says the file plays, or a Vulkan loader's offsets of them. */
void calls_find(const Image *image, Sites *sites);

void calls_add_site(Sites *sites, const Code *code, size_t function);
