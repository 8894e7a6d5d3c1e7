/* SPDX-License-Identifier: MIT */
/*
 * Confirms that a function begins at an address in a file that has no unwinding tables for it, as
 * Chromium's SwiftShader has none. A driver hands out pointers to its functions, so the file itself
 * must take that address somewhere.
 */
#pragma once

#include "daemon/common/binary/image.h"

/* Returns whether the file takes @address, and has the end of other code right before it. */
bool references_show_function(const Image *image, uint64_t address);
