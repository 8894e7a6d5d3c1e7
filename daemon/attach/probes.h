/* SPDX-License-Identifier: MIT */
/* The uprobes in one process. Placing and removing them can block for long: it is all for jobs. */
#pragma once

#include "daemon/attach/kernel.h"
#include "daemon/attach/sites.h"

#define PROBES_PER_PROCESS_MAX 128

typedef struct Probe {
    int file; /* borrowed */
    int program;
    bool on_return;
    uint64_t offset, cookie;
} Probe;

typedef struct Descriptors {
    int *fds;
    size_t count;
} Descriptors;

/* The kernel ties a per-process probe to one thread, and keeps its breakpoint in the code only
 * while that thread lives. A multi link is tied to the main thread, a perf event to any thread.
 *
 * With multi links, those do the counting, and once the main thread is gone perf events on another
 * thread keep the breakpoints. Without them, the perf events count too, and so nothing does from
 * the end of their thread until probes_move(). */
typedef struct Probes {
    const ProbeProgram *program;
    unsigned slot;
    pid_t pid;
    pid_t thread;
    bool holds_devices; /* a new Vulkan device waits for its probes */
    Probe *items;
    size_t count;
    Descriptors links, events, retired;
} Probes;

/* The @count probes of @batch differ only in their offsets and cookies. */
#define PROBES_AT_ONCE_MAX CALL_SITES_MAX
int probes_add(Probes *probes, const Probe *batch, size_t count);

/* Places probes for frames on @sites of the open file @file, which must stay open. For @stand_in,
 * see Slot. */
int probes_place(Probes *probes, int file, const Sites *sites, bool stand_in);

/* Ties the probes to @thread. */
int probes_move(Probes *probes, pid_t thread);

/* Closes what probes_move() has replaced. */
void probes_tidy(Probes *probes);

/* Takes over those of @other, only to remove them side by side with its own. */
void probes_adopt(Probes *probes, Probes *other);

/* Removes them all, which puts back the code that was there. */
void probes_remove(Probes *probes);
