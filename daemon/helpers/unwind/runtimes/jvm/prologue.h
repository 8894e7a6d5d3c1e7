/* SPDX-License-Identifier: MIT */
/* A sample can interrupt a compiled Java method while it builds its stack frame or takes it down.
 * These functions decode its instructions to find how much of the frame exists at that moment. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define PROLOGUE_BYTES_MAX 256

/* Returns how many bytes @code, the beginning of a method, has put on the stack. */
int64_t prologue_bytes_pushed(const uint8_t *code, size_t size);

/* If @code is the rest of an epilogue, this returns how many bytes it pops before it returns. For
 * any other code it returns -1. */
int64_t epilogue_bytes_left(const uint8_t *code, size_t size);
