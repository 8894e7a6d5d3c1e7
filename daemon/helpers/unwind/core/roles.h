/* SPDX-License-Identifier: MIT */
/* Sorts files by their role: the program's own code, a driver, a shader compiler, the display
 * system or a system library. The rules that explain a stutter go by these roles.
 *
 * A role follows from a file's name, or else from where it is installed. Overlays and layers count
 * as system libraries and not as drivers, because a wait in one is not a wait for the GPU: it may
 * be the overlay's frame limiter. */
#pragma once

#include "include/capture-format.h"

/* Returns the role of the file @path in a process that runs the file @program, which may be the
 * same, or empty if it is not known yet. */
CodeRole role_of_file(const char *path, const char *program);

/* Returns the translator, overlay or layer that ships a file of this name, or NULL. The name alone
 * is no proof: Wine's own Direct3D libraries have the same names as DXVK's. */
const char *translator_of_file(const char *path);
