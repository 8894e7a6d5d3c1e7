/* SPDX-License-Identifier: MIT */
/* Finds out which of a process's file descriptors belong to a GPU. */
#pragma once

#include <stdint.h>

#include "daemon/common/macros.h"

/* NVIDIA's libraries open each device many times. Descriptors beyond this limit are left out. */
#define DESCRIPTORS_MAX 512

typedef enum NodeKind {
    NODE_CARD,
    NODE_RENDER,
    NODE_NVIDIA,
    NODE_ROCM, /* /dev/kfd, which serves all of AMD's GPUs */
} NodeKind;

/* A device file in /dev. */
typedef struct Node {
    NodeKind kind;
    unsigned minor;
} Node;

typedef struct Descriptor {
    int fd;
    Node node;
} Descriptor;

typedef struct Descriptors {
    int process; /* /proc/PID, which stays tied to the process even if its id is reused */
    int thread;  /* the directory that shows the descriptors, or -1 */
    pid_t pid;
    bool denied;
    bool searched; /* the latest update did a full search */
    unsigned updates, next_search;
    Descriptor found[DESCRIPTORS_MAX];
    size_t count;
} Descriptors;

/*
 * Starts on the process whose /proc/PID/stat is open as @stat, and fails if that process is gone.
 * @root is put before every path. It is "" except in tests.
 */
int descriptors_init(Descriptors *descriptors, const char *root, int stat);
void descriptors_finish(Descriptors *descriptors);

/*
 * Call this once a second. It checks the known descriptors, and now and then searches for new ones.
 */
void descriptors_update(Descriptors *descriptors);

/* Opens the fdinfo of @fd for the caller to close, or returns NULL. */
FILE *descriptors_open_info(const Descriptors *descriptors, int fd);

/* Returns the process id in @stat, or 0 once that process is gone. */
pid_t stat_read_pid(int stat);
