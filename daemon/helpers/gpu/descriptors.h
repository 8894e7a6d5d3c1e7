/* SPDX-License-Identifier: MIT */
/* Which of a process's descriptors are a GPU's. */
#pragma once

#include <stdint.h>

#include "daemon/common/macros.h"

/* NVIDIA's libraries open each device many times. Any more are left out. */
#define DESCRIPTORS_MAX 512

typedef enum NodeKind {
    NODE_CARD,
    NODE_RENDER,
    NODE_NVIDIA,
    NODE_ROCM, /* one for all of AMD's GPUs */
} NodeKind;

/* A file in /dev. */
typedef struct Node {
    NodeKind kind;
    unsigned minor;
} Node;

typedef struct Descriptor {
    int fd;
    Node node;
} Descriptor;

typedef struct Descriptors {
    int process; /* /proc/PID, which stays tied to the process even if its id is used again */
    int thread;  /* the directory that shows the descriptors, or -1 */
    pid_t pid;
    bool denied;
    bool searched; /* by the latest update */
    unsigned updates, next_search;
    Descriptor found[DESCRIPTORS_MAX];
    size_t count;
} Descriptors;

/* For the process whose /proc/PID/stat is open as @stat. Fails if that process is gone. @root
 * stands before every path: "" for this machine. */
int descriptors_init(Descriptors *descriptors, const char *root, int stat);
void descriptors_finish(Descriptors *descriptors);

/* To be called once a second. It checks those that it knows, and now and then looks for others. */
void descriptors_update(Descriptors *descriptors);

/* For the caller to close; or NULL. */
FILE *descriptors_open_info(const Descriptors *descriptors, int fd);

/* The process id in @stat, or 0 once that process is gone. */
pid_t stat_read_pid(int stat);
