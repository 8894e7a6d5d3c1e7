/* SPDX-License-Identifier: MIT */
/* Finds the code at an address in Mono's own tables. Each application domain has one: an array of
 * chunks, each with up to 64 entries (MonoJitInfo), all sorted by where their code ends. Mono reads
 * a table without a lock, so it keeps it in order while it changes it. */
#pragma once

#include "daemon/common/binary/symbols.h"
#include "daemon/helpers/unwind/runtimes/mono/layout.h"

typedef struct TableEntry {
    uint64_t address;
    uint64_t owner; /* a method, or the description of a trampoline; 0 once the code is freed */
    Extent code;
} TableEntry;

/* Finds the table within the root domain, and completes @layout. This fails until Mono has
 * generated its first code. */
bool table_learn(Layout *layout);

bool table_find(const Layout *layout, uint64_t domain, uint64_t address, TableEntry *entry);

/* Tells whether @entry still reads as it did. */
bool table_entry_is_unchanged(const Layout *layout, const TableEntry *entry);
