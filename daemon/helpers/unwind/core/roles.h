/* SPDX-License-Identifier: MIT */
/* Sorts code by its role: the program's own, a driver, a shader compiler, the display system or a
 * system library. The rules that explain a stutter go by these roles. */
#pragma once

#include "daemon/common/binary/image.h"
#include "include/capture-format.h"

/* Returns the role of a library. The executable itself is always the program's own code. */
CodeRole role_of_file(const char *path);

/* Tells whether a driver's function is part of its shader compiler. @name may be NULL. */
bool role_is_compiler(const Image *image, const char *name, uint64_t start, uint64_t end);
