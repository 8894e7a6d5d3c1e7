/* SPDX-License-Identifier: MIT */
#include "daemon/attach/probe-registry.h"

#include <pthread.h>
#include <string.h>

#include "daemon/common/macros.h"

typedef struct Entry {
    const void *owner;
    Claim claim;
} Entry;

struct Ledger {
    pthread_mutex_t lock;
    Entry *entries;
    size_t count;
};

Ledger *ledger_new(void) {
    Ledger *ledger = calloc(1, sizeof(*ledger));

    if (ledger)
        pthread_mutex_init(&ledger->lock, NULL);
    return ledger;
}

void ledger_free(Ledger *ledger) {
    if (ledger)
        free(ledger->entries);
    free(ledger);
}

static bool same_place(const Claim *a, const Claim *b) {
    return a->offset == b->offset && a->inode == b->inode && a->device == b->device;
}

static int add(Ledger *ledger, const void *owner, const Claim *claim) {
    FOREACH_ARRAY (entry, ledger->entries, ledger->count) {
        if (!same_place(&entry->claim, claim))
            continue;
        if (memcmp(entry->claim.bytes, claim->bytes, MIN(entry->claim.length, claim->length)) != 0)
            return -ESTALE;
        if (entry->owner == owner)
            return 0;
    }

    Entry *entry = ARRAY_APPEND(ledger->entries, ledger->count);
    if (!entry)
        return -ENOMEM;
    *entry = (Entry){owner, *claim};
    return 0;
}

int ledger_claim(Ledger *ledger, const void *owner, const Claim *claim) {
    pthread_mutex_lock(&ledger->lock);
    int r = add(ledger, owner, claim);
    pthread_mutex_unlock(&ledger->lock);
    return r;
}

void ledger_release(Ledger *ledger, const void *owner) {
    size_t kept = 0;

    pthread_mutex_lock(&ledger->lock);
    FOREACH_ARRAY (entry, ledger->entries, ledger->count)
        if (entry->owner != owner)
            ledger->entries[kept++] = *entry;
    ledger->count = kept;
    pthread_mutex_unlock(&ledger->lock);
}
