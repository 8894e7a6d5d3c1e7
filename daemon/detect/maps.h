/* SPDX-License-Identifier: MIT */
/*
 * The executable mappings of a process, from /proc/PID/maps. Reading them takes the process's
 * memory lock, which the process can hold for ever, so it must be done in a job.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "daemon/detect/traits.h"

/* This is more than any program has. By default Linux allows 65,530 mappings of all kinds. */
#define MAPS_MAX 16384

typedef struct Mapping {
    uint64_t start, end, offset;
    uint64_t device, inode; /* 0 without a file; may differ from stat() on overlayfs and btrfs */
    bool writable;
    Trait traits;
    char name[64]; /* the file's name, cut short and not escaped */
} Mapping;

/* A perf record's report that a range of memory has become executable. */
typedef struct CodeChange {
    int64_t time_ns;
    uint64_t start, end;
    bool is_file;
} CodeChange;

typedef struct Maps {
    Mapping *items;
    size_t count;

    /*
     * These are the starts of files, where they are not executable. They show which file's code
     * lies behind them in anonymous memory, as under Wine.
     */
    Mapping *headers;
    size_t header_count;

    /* The name of a GLX, EGL or Vulkan library whose code has been replaced by a copy, or empty. */
    char copied[sizeof((Mapping){}.name)];
} Maps;

/* Reads the file "maps" in the /proc @directory. */
int maps_read(Maps *maps, int directory);
void maps_clear(Maps *maps);

const Mapping *maps_find(const Maps *maps, uint64_t address);

/* Returns the first mapping whose name has @trait, or NULL. */
const Mapping *maps_find_trait(const Maps *maps, Trait trait);

bool mapping_same_file(const Mapping *a, const Mapping *b);

/* The path of the link to the file of @mapping, relative to the process's /proc directory. */
#define MAPPING_LINK_SIZE 64
void mapping_link(char out[MAPPING_LINK_SIZE], const Mapping *mapping);

/*
 * Opens the very file that is mapped. Its path would not do: that may lead to another file, belong
 * to another mount namespace, or be deleted. Returns a descriptor, or -EREMOTE for a file on FUSE
 * or the network.
 */
int mapping_open(const Mapping *mapping, int directory, bool allow_remote);
