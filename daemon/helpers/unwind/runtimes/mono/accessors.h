/* SPDX-License-Identifier: MIT */
/* Mono has no table of its structures for debuggers, and they differ between versions and forks.
 * But it exports small functions such as mono_class_get_name(), whose instructions show where the
 * member or the variable lies. This decodes those functions from the library's file. */
#pragma once

#include "daemon/common/binary/image.h"

/* A Variable lies at `address` in the file, or `offset` bytes after what is pointed to from there.
 */
typedef struct Variable {
    uint64_t address; /* 0 if it was not found */
    bool is_indirect;
    int64_t offset;
} Variable;

/* Returns the offset of the first member of @bytes bytes that @function reads from the structure
 * which its first argument points to, or -1. */
int accessor_member(const Image *image, uint64_t function, size_t bytes);

/* Returns the variable whose value @function returns. */
Variable accessor_variable(const Image *image, uint64_t function);

/* Lists at most @count of the variables of @bytes bytes that @function reads, and returns their
 * number. */
size_t accessor_list_variables(const Image *image, uint64_t function, size_t bytes,
                               uint64_t *addresses, size_t count);
