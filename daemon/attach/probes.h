/* SPDX-License-Identifier: MIT */
/*
 * A set of uprobes in one process. They are uprobe_multi links where Linux has working ones, and
 * perf events elsewhere. Placing and removing them can block for a long time, so these functions
 * must run in a job.
 */
#pragma once

#include "daemon/apis/sites.h"
#include "daemon/attach/bpf.h"

#define PROBES_PER_PROCESS_MAX 128

typedef struct Probe {
    int file; /* a borrowed descriptor */
    int program;
    bool on_return;
    uint64_t offset, cookie;
} Probe;

typedef struct Descriptors {
    int *fds;
    size_t count;
} Descriptors;

/* No place in a file has probes of both kinds, so removing one kind cannot disturb the other. */
typedef enum ProbeKinds {
    PROBES_FOR_FRAMES = 1 << 0,
    PROBES_FOR_CALLS = 1 << 1,
} ProbeKinds;

/*
 * Linux ties a per-process probe to one thread: a multi link to the main thread, and a perf event
 * to any thread. From that thread's exit until probes_move(), the probe is an orphan.
 *
 * An orphaned perf event counts nothing. An orphaned multi link goes on counting, but loses its
 * breakpoint as soon as a probe at the same place is removed from any process. So where multi links
 * do the counting, perf events on a live thread are added only to keep the breakpoints in place.
 */
typedef struct Probes {
    const ProbeProgram *program;
    unsigned slot;
    pid_t pid;
    pid_t thread;
    bool holds_devices; /* a thread with a new Vulkan device waits for that device's probes */
    ProbeKinds kinds;   /* the kinds of probes in this set */
    Probe *items;
    size_t count;
    Descriptors links, events, retired;
} Probes;

/* Places the @count probes of @batch, which may differ only in their offsets and cookies. */
#define PROBES_AT_ONCE_MAX CALL_SITES_MAX
int probes_add(Probes *probes, const Probe *batch, size_t count);

/*
 * Places probes for frames on the @sites of @file, which must stay open. @of_file holds the fields
 * that all their cookies share.
 */
int probes_place(Probes *probes, int file, const Sites *sites, Cookie of_file);

/* Sets the breakpoints of the probes at @offsets of @file again. Call probes_tidy() afterwards. */
int probes_restore(Probes *probes, int file, const uint64_t *offsets, size_t count);

/* Ties the probes to @thread. Call probes_tidy() before the next move. */
int probes_move(Probes *probes, pid_t thread);

/* Closes the descriptors that probes_move() and probes_restore() have left over. */
void probes_tidy(Probes *probes);

/* Takes over the probes of @other, so that probes_remove() removes both sets in parallel. */
void probes_adopt(Probes *probes, Probes *other);

/* Removes all probes, which restores the program's code. */
void probes_remove(Probes *probes);

/* Between these two calls no removal begins, unless it has already waited for over a second. */
void probes_hold_removals(void);
void probes_allow_removals(void);

/*
 * Returns whether orphaned probes of @kinds may have stopped counting since @since_ns, as far as
 * the daemon's own removals are concerned. This does not block, so the event loop may call it.
 */
bool probes_were_at_risk(const ProbeProgram *program, ProbeKinds kinds, int64_t since_ns);
