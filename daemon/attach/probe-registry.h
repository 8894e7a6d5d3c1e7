/* SPDX-License-Identifier: MIT */
/* The instructions under all of the daemon's probes.
 *
 * The kernel keeps one copy of the instruction for each probed place in a file, for as long as any
 * process has a probe there. If the file is overwritten meanwhile, a new probe at that place would
 * run the old instruction. For jobs. */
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
void probe_registry_free(ProbeRegistry *probe_registry);

/* Fails with -ESTALE if the place is probed with another instruction. */
int probe_registry_claim(ProbeRegistry *probe_registry, const void *owner, const Claim *claim);

/* Once @owner's probes are gone. */
void probe_registry_release(ProbeRegistry *probe_registry, const void *owner);
