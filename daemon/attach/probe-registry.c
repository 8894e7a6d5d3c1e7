/* SPDX-License-Identifier: MIT */
#include "daemon/attach/probe-registry.h"

#include <pthread.h>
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
    ProbeRegistry *probe_registry = calloc(1, sizeof(*probe_registry));

    if (probe_registry)
        pthread_mutex_init(&probe_registry->lock, NULL);
    return probe_registry;
}

void probe_registry_free(ProbeRegistry *probe_registry) {
    if (probe_registry)
        free(probe_registry->entries);
    free(probe_registry);
}

static bool same_place(const Claim *a, const Claim *b) {
    return a->offset == b->offset && a->inode == b->inode && a->device == b->device;
}

static int add(ProbeRegistry *probe_registry, const void *owner, const Claim *claim) {
    FOREACH_ARRAY (entry, probe_registry->entries, probe_registry->count) {
        if (!same_place(&entry->claim, claim))
            continue;
        if (memcmp(entry->claim.bytes, claim->bytes, MIN(entry->claim.length, claim->length)) != 0)
            return -ESTALE;
        if (entry->owner == owner)
            return 0;
    }

    Entry *entry = ARRAY_APPEND(probe_registry->entries, probe_registry->count);
    if (!entry)
        return -ENOMEM;
    *entry = (Entry){owner, *claim};
    return 0;
}

int probe_registry_claim(ProbeRegistry *probe_registry, const void *owner, const Claim *claim) {
    pthread_mutex_lock(&probe_registry->lock);
    int r = add(probe_registry, owner, claim);
    pthread_mutex_unlock(&probe_registry->lock);
    return r;
}

void probe_registry_release(ProbeRegistry *probe_registry, const void *owner) {
    size_t kept = 0;

    pthread_mutex_lock(&probe_registry->lock);
    FOREACH_ARRAY (entry, probe_registry->entries, probe_registry->count)
        if (entry->owner != owner)
            probe_registry->entries[kept++] = *entry;
    probe_registry->count = kept;
    pthread_mutex_unlock(&probe_registry->lock);
}
