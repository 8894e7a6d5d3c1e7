/* SPDX-License-Identifier: MIT */
#include "daemon/detect/library-cache.h"

#include <pthread.h>
#include <string.h>

#include "daemon/common/hash.h"

/* A desktop has about a thousand libraries in use. Beyond this limit, the oldest are forgotten. */
#define ENTRIES_MAX 4096

typedef struct Entry {
    uint64_t file;
    uid_t uid;
    Library libraries;
} Entry;

struct LibraryCache {
    const Config *config;
    pthread_mutex_t lock;
    size_t count;
    Entry entries[ENTRIES_MAX];
};

LibraryCache *library_cache_new(const Config *config) {
    LibraryCache *cache = calloc(1, sizeof(*cache));

    if (cache) {
        cache->config = config;
        pthread_mutex_init(&cache->lock, NULL);
    }
    return cache;
}

void library_cache_free(LibraryCache *cache) {
    free(cache);
}

/* Inode numbers are reused, but hardly ever by a file with the same name and amount of code. */
static uint64_t fingerprint(const Mapping *mapping) {
    uint64_t hash = hash_add(HASH_START ^ mapping->device, &mapping->inode, sizeof(mapping->inode));

    return hash_add(hash ^ (mapping->end - mapping->start), mapping->name, strlen(mapping->name));
}

static bool look_up(LibraryCache *cache, uid_t uid, const Mapping *mapping, Library *libraries) {
    uint64_t file = fingerprint(mapping);

    *libraries = mapping->inode ? library_from_name(mapping->name) : 0;
    if (!mapping->inode || *libraries & LIBRARY_TRIGGERS)
        return true;

    LOCK_SCOPE(&cache->lock);
    FOREACH_ARRAY (entry, cache->entries, MIN(cache->count, ENTRIES_MAX))
        if (entry->file == file && entry->uid == uid) {
            *libraries |= entry->libraries;
            return true;
        }
    return false;
}

Library library_cache_lookup(LibraryCache *cache, uid_t uid, const Mapping *mapping) {
    Library libraries;

    look_up(cache, uid, mapping, &libraries);
    return libraries;
}

Library library_cache_classify(LibraryCache *cache, Inspector *inspector, int directory,
                               const Mapping *mapping) {
    Library libraries;
    Answer answer = {};

    if (look_up(cache, inspector->uid, mapping, &libraries))
        return libraries;

    /*
     * The result is cached even if the file is remote or the inspector fails, so that it is tried
     * once.
     */
    _cleanup_(closep) int fd = mapping_open(mapping, directory, cache->config->allow_remote_files);
    if (fd == -ENOENT)
        return libraries;
    if (fd >= 0 &&
        inspector_ask(inspector, &(Question){ASK_KINDS}, fd, -1, &answer, &(Reason){}) >= 0)
        libraries |= answer.sites.libraries;

    /*
     * A remote libGL or libEGL may be a whole driver that the program ships. Counting it as one
     * gets the program a watch, and so a reason in the log.
     */
    if (fd == -EREMOTE && library_is_libgl(mapping->name))
        libraries |= LIBRARY_GLX | LIBRARY_GLX_VENDOR;
    if (fd == -EREMOTE && libraries & LIBRARY_EGL)
        libraries |= LIBRARY_EGL_VENDOR;

    LOCK_SCOPE(&cache->lock);
    cache->entries[cache->count++ % ENTRIES_MAX] =
        (Entry){fingerprint(mapping), inspector->uid, libraries};
    return libraries;
}
