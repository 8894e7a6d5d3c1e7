/* SPDX-License-Identifier: MIT */
/* Whose code a file or a function is. */
#pragma once

#include "daemon/common/binary/image.h"
#include "include/capture-format.h"

/* For a library. The executable is always the program's own. */
CodeRole role_of_file(const char *path);

/* Whether a driver's function is part of its shader compiler. @name may be NULL. */
bool role_is_compiler(const Image *image, const char *name, uint64_t start, uint64_t end);
