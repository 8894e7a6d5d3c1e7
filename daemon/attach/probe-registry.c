/* SPDX-License-Identifier: MIT */
#include "daemon/attach/probe-registry.h"

#include <string.h>

#include "daemon/common/macros.h"

typedef struct Entry {
    const void *owner;
    Claim claim;
} Entry;

struct ProbeRegistry {
    pthread_mutex_t lock;
    Entry *entries;
    size_t count;
};

ProbeRegistry *probe_registry_new(void) {
    ProbeRegistry *registry = calloc(1, sizeof(*registry));

    if (registry)
        pthread_mutex_init(&registry->lock, NULL);
    return registry;
}

void probe_registry_free(ProbeRegistry *registry) {
    if (registry)
        free(registry->entries);
    free(registry);
}

static bool same_place(const Claim *a, const Claim *b) {
    return a->offset == b->offset && a->inode == b->inode && a->device == b->device;
}

int probe_registry_claim(ProbeRegistry *registry, const void *owner, const Claim *claim) {
    LOCK_SCOPE(&registry->lock);

    FOREACH_ARRAY (entry, registry->entries, registry->count) {
        if (!same_place(&entry->claim, claim))
            continue;
        if (memcmp(entry->claim.bytes, claim->bytes, MIN(entry->claim.length, claim->length)) != 0)
            return -ESTALE;
        if (entry->owner == owner)
            return 0;
    }

    Entry *entry = ARRAY_APPEND(registry->entries, registry->count);
    if (!entry)
        return -ENOMEM;
    *entry = (Entry){owner, *claim};
    return 0;
}

void probe_registry_release(ProbeRegistry *registry, const void *owner) {
    LOCK_SCOPE(&registry->lock);
    size_t kept = 0;

    FOREACH_ARRAY (entry, registry->entries, registry->count)
        if (entry->owner != owner)
            registry->entries[kept++] = *entry;
    registry->count = kept;
}
