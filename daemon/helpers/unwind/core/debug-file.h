/* SPDX-License-Identifier: MIT */
/* Finds the separate debug file of a running ELF file, in the places where GDB looks. libdwfl has
 * such a search too, but it would take the program's paths for the host's. */
#pragma once

#include "daemon/common/binary/image.h"

/* Opens the debug file of @image, which is mapped from @path. Returns -1 if there is none, or if
 * the image has DWARF of its own. */
int debug_file_open(const Image *image, const char *path);
