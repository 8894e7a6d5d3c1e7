/* SPDX-License-Identifier: MIT */
/* How much of a frame there is while HotSpot's compiled code builds it or takes it down. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define EDGE_BYTES_MAX 256

/* What @code, the beginning of a method, has put on the stack. */
int64_t edge_bytes_pushed(const uint8_t *code, size_t size);

/* What is above the stack pointer, if @code returns with no more than a `pop`; otherwise -1. */
int64_t edge_bytes_left(const uint8_t *code, size_t size);
