/* SPDX-License-Identifier: MIT */
/* Which parts each mapped file plays. Names tell for the usual libraries. Any other file is shown
 * to an inspector once, and its answer is kept in memory, for that user alone. For jobs. */
#pragma once

#include "daemon/base/config.h"
#include "daemon/detect/inspector.h"
#include "daemon/detect/maps.h"

typedef struct LibraryCache LibraryCache;

LibraryCache *library_cache_new(const Config *config);
void library_cache_free(LibraryCache *library_cache);

/* What is known of @mapping without opening it. */
Library library_cache_lookup(LibraryCache *library_cache, uid_t uid, const Mapping *mapping);

/* The same, but looks into a file that is new. @directory is the process's in /proc. */
Library library_cache_classify(LibraryCache *library_cache, Inspector *inspector, int directory,
                               const Mapping *mapping);
