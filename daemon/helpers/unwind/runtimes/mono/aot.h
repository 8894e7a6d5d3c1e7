/* SPDX-License-Identifier: MIT */
/* Mono can compile an assembly ahead of time into an ELF file such as mscorlib.dll.so, as
 * distributions do for the class library. Such an image has no .eh_frame, and its symbols run a
 * method's class, name and parameters together. Its DWARF data has the names as Mono spells them.
 * The methods of a stripped image have no names, but can still be stepped through. */
#pragma once

#include "daemon/helpers/unwind/runtimes/mono/methods.h"

/* Returns the method at @spot if that is in such an image, or NULL. Its addresses are the file's.
 * @images is a tree of what is known. */
const Method *aot_find(void **images, Space *space, const Spot *spot, int64_t time_ns);
