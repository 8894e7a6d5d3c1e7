/* SPDX-License-Identifier: MIT */
/*
 * Finds where a library calls a function of another. A probe there sees this library's calls only,
 * and serves where the calling function has no name that survives stripping.
 */
#pragma once

#include "daemon/apis/sites.h"
#include "daemon/common/binary/image.h"

/*
 * Adds a site for each `call` of the LOOKUP_IMPORT function number @function. Such a site has no
 * point for a process with a shadow stack, because the arguments are complete only at the `call`.
 */
void imports_find_calls(const Image *image, size_t function, Sites *sites);
