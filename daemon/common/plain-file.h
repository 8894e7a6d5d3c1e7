/* SPDX-License-Identifier: MIT */
/* Opens files whose paths a watched program has chosen. Opening a device or a pipe can have
 * effects, so a path is first turned into a handle: a descriptor with O_PATH, which opens nothing.
 * Only the handle of a regular file is then opened. */
#pragma once

#include <fcntl.h>

#define AS_HANDLE (O_PATH | O_CLOEXEC)

/* Returns a handle of what @path means to a process with the directories @root and @cwd, or -1.
 * Neither a link nor ".." leads out of @root. */
int plain_file_find(int root, int cwd, const char *path);

/* Opens a regular file for reading, or returns -1. This takes over @handle, which may be -1. */
int plain_file_open(int handle);
