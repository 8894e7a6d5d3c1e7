/* SPDX-License-Identifier: MIT */
/* Finds the shape of a compiled method's frame from its first instructions. Mono sets up the whole
 * frame there: either it keeps a frame pointer, or it lowers the stack pointer once. Its own
 * unwinding data says no more, and lies where no exported function leads. */
#pragma once

#include "daemon/helpers/unwind/core/cursor.h"

#define PROLOGUE_BYTES_MAX 128

typedef struct FrameShape {
    bool has_frame_pointer; /* then the other members do not matter */
    int64_t bytes;          /* between the stack pointer and the return address */
    int64_t saved_bp;       /* how far below the return address the caller's %rbp is, or 0 */
} FrameShape;

/* Returns the frame as it is once the first @size bytes of a method have run. */
FrameShape prologue_read(const uint8_t *bytes, size_t size);

/* Moves @cursor to the caller of a frame of that @shape. */
bool prologue_leave(FrameShape shape, Cursor *cursor);
