/* SPDX-License-Identifier: MIT */
/* Makes a capture from a text, so that a fuzzer changes its rows and not SQLite's pages. The tables
 * have the schema's columns, but neither types nor keys, as in a forged file.
 *
 * A line "[table]" is followed by its rows, whose cells have a "|" between them. A cell is empty
 * for NULL, a whole number, milliseconds such as "16m", "^N" for the last number below 2 to the N,
 * a fraction, or else a text. What is no table is passed over. */
#pragma once

#include <stddef.h>
#include <stdint.h>

void tables_write(const char *path, const uint8_t *text, size_t size);
