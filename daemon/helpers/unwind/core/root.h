/* SPDX-License-Identifier: MIT */
/* Finds files as the watched program sees them. A program in a container has other files than the
 * host under the same paths, and a sandboxed one must not have a file read that is hidden from
 * it. */
#pragma once

#include "daemon/common/macros.h"

/* This works like plain_file_find(), but @path may also be one that Linux gives for a mapping. */
int root_find(int root, int cwd, const char *path);

/* Opens a regular file of the unwinder's process for reading, or returns -1. */
int root_open(const char *format, ...) _printf_(1);
