/* SPDX-License-Identifier: MIT */
/*
 * Remembers which kinds of library each mapped file is. The usual libraries are known by their file
 * names. Any other file is shown to an inspector once, and the answer is kept in memory for that
 * user alone. The cache has a lock, so any job may use it.
 */
#pragma once

#include "daemon/base/config.h"
#include "daemon/detect/inspector.h"
#include "daemon/detect/maps.h"

typedef struct LibraryCache LibraryCache;

LibraryCache *library_cache_new(const Config *config);
void library_cache_free(LibraryCache *cache);

/* Returns what is known about @mapping without opening its file. */
Library library_cache_lookup(LibraryCache *cache, uid_t uid, const Mapping *mapping);

/*
 * Like library_cache_lookup(), but has an unknown file inspected. @directory is the process's in
 * /proc.
 */
Library library_cache_classify(LibraryCache *cache, Inspector *inspector, int directory,
                               const Mapping *mapping);
