/* SPDX-License-Identifier: MIT */
/* What a process has mapped as code. Reading them takes the process's memory lock, which
 * it can hold for ever, so this is for jobs. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "daemon/detect/traits.h"

/* More than any program has; the kernel allows 65,530 mappings of all kinds by default. */
#define MAPS_MAX 16384

typedef struct Mapping {
    uint64_t start, end, offset;
    uint64_t device, inode; /* 0 if it is no file; on overlayfs and btrfs, not what stat() says */
    bool writable;
    Trait traits;
    char name[64]; /* the last part of the path, cut short, not escaped */
} Mapping;

/* The kernel's news that a range has become code. */
typedef struct CodeChange {
    int64_t time_ns;
    uint64_t start, end;
    bool is_file;
} CodeChange;

typedef struct Maps {
    Mapping *items;
    size_t count;

    /* Wine copies most Windows files' code into anonymous memory, and maps only their headers. */
    Mapping *headers;
    size_t header_count;
} Maps;

/* Reads the file "maps" in @directory. */
int maps_read(Maps *maps, int directory);
void maps_clear(Maps *maps);

const Mapping *maps_find(const Maps *maps, uint64_t address);

/* The first mapping whose name has @trait, or NULL. */
const Mapping *maps_find_trait(const Maps *maps, Trait trait);

bool mapping_same_file(const Mapping *a, const Mapping *b);

/* Opens the very file that is mapped: by its path it might be another, in another mount namespace,
 * or deleted. Gives a descriptor, or -EREMOTE for a file on FUSE or the network. */
int mapping_open(const Mapping *mapping, int directory, bool allow_remote);
