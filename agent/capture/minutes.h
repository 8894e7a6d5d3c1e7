/* SPDX-License-Identifier: MIT */
/* What is left of the detail that a capture has folded: each subject's totals, of all minutes
 * together. docs/capture-format.md has the members' meanings. All are 0 if nothing was folded. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct Folded {
    int64_t count, measured, last_ns;
    double total, most, bytes, measured_bytes;
    bool bounded;
} Folded;
