/* SPDX-License-Identifier: MIT */
/*
 * FNV-1a, for ids that must be the same for the same bytes. It is no defence against an attacker.
 */
#pragma once

#include <stdint.h>

#include "daemon/common/macros.h"

#define HASH_START UINT64_C(0xcbf29ce484222325)

static inline uint64_t hash_add(uint64_t hash, const void *data, size_t size) {
    FOREACH_ARRAY (byte, (const uint8_t *)data, size)
        hash = (hash ^ *byte) * UINT64_C(0x100000001b3);
    return hash;
}
