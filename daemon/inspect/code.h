/* SPDX-License-Identifier: MIT */
/* What the first instructions of a function tell. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* How many bytes past the entry of the function at @code its probe belongs. */
unsigned code_probe_skip(const uint8_t *code, size_t size);

/* The offset in a table that the trampoline at @code jumps through, or 0. */
uint32_t code_table_offset(const uint8_t *code, size_t size);
