/* SPDX-License-Identifier: MIT */
/*
 * Remembers the instruction under each of the daemon's probes.
 *
 * Linux keeps one copy of the instruction for each probed place in a file, for as long as any
 * process has a probe there. If the file is overwritten meanwhile, a new probe at that place would
 * run the old instruction and corrupt the program. So every place is claimed here first. The
 * registry has a lock, so any job may use it.
 */
#pragma once

#include <sys/types.h>

#include "daemon/apis/sites.h"

typedef struct ProbeRegistry ProbeRegistry;

typedef struct Claim {
    dev_t device;
    ino_t inode;
    uint64_t offset;
    uint8_t length;
    uint8_t bytes[INSTRUCTION_BYTES_MAX];
} Claim;

ProbeRegistry *probe_registry_new(void);
void probe_registry_free(ProbeRegistry *registry);

/*
 * Claims a place for @owner. Fails with -ESTALE if that place is probed with another instruction.
 */
int probe_registry_claim(ProbeRegistry *registry, const void *owner, const Claim *claim);

/* Drops the claims of @owner. Call this once its probes are gone. */
void probe_registry_release(ProbeRegistry *registry, const void *owner);
