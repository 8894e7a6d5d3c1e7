/* SPDX-License-Identifier: MIT */
/* How many instructions of each kind a kernel's code has. Each counts once, also in a loop. */
#pragma once

#include <stddef.h>

typedef enum MixKind {
    MIX_VECTOR,
    MIX_SCALAR,
    MIX_GLOBAL, /* global and private memory, and images */
    MIX_CONSTANT,
    MIX_LOCAL,
    MIX_BRANCH,
    MIX_WAIT,
    MIX_KINDS,
} MixKind;

extern const char *const mix_names[MIX_KINDS];

typedef struct Mix {
    size_t counts[MIX_KINDS], total;
} Mix;

/* The first that fits a mnemonic counts. The last is "*". */
typedef struct MixRule {
    const char *pattern;
    MixKind kind;
} MixRule;

Mix mix_count(const char *assembly, const MixRule *rules);
