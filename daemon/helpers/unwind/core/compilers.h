/* SPDX-License-Identifier: MIT */
/* Tells the shader compiler within a driver from the rest of it. */
#pragma once

#include "daemon/common/binary/image.h"

/* Tells whether a driver's function is part of its shader compiler. @name may be NULL. */
bool role_is_compiler(const Image *image, const char *name, uint64_t start, uint64_t end);
