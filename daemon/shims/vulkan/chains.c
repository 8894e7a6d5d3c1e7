/* SPDX-License-Identifier: MIT */
#include "daemon/shims/vulkan/chains.h"

#include <stdatomic.h>
#include <stdlib.h>

/* A Chain is used again but never freed, so that any thread may walk this list at any time. An
 * unused one has no key, and a reserved one is its own key. */
static Chain *_Atomic chains;

Chain *chain_reserve(void) {
    Chain *chain;

    for (chain = chains; chain; chain = chain->next)
        if (atomic_compare_exchange_strong(&chain->key, &(void *){NULL}, chain))
            return chain;

    chain = calloc(1, sizeof(*chain));
    if (!chain)
        return NULL;
    chain->key = chain;
    while (!atomic_compare_exchange_weak(&chains, &chain->next, chain))
        continue;
    return chain;
}

void chain_publish(Chain *chain, const void *handle) {
    chain->key = *(void *const *)handle;
}

void chain_release(Chain *chain) {
    chain->key = NULL;
}

Chain *chain_of(const void *handle) {
    Chain *chain = chains;

    while (chain->key != *(void *const *)handle)
        chain = chain->next;
    return chain;
}
