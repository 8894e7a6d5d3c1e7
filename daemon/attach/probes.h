/* SPDX-License-Identifier: MIT */
/* The uprobes in one process. Placing and removing them can block for long: it is all for jobs. */
#pragma once

#include "daemon/apis/sites.h"
#include "daemon/attach/bpf.h"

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

/* No place has probes of both kinds. */
typedef enum ProbeKinds {
    PROBES_FOR_FRAMES = 1 << 0,
    PROBES_FOR_CALLS = 1 << 1,
} ProbeKinds;

/* The kernel ties a per-process probe to one thread: a multi link to the main thread, a perf event
 * to any. From that thread's end until probes_move() the probe is an orphan.
 *
 * An orphaned perf event counts nothing. An orphaned multi link goes on counting, but loses its
 * breakpoint as soon as a probe at the same place is removed from any process. So where multi links
 * count, perf events on a live thread are added only to keep the breakpoints. */
typedef struct Probes {
    const ProbeProgram *program;
    unsigned slot;
    pid_t pid;
    pid_t thread;
    bool holds_devices; /* a new Vulkan device waits for its probes */
    ProbeKinds kinds;   /* that it has */
    Probe *items;
    size_t count;
    Descriptors links, events, retired;
} Probes;

/* The @count probes of @batch differ only in their offsets and cookies. */
#define PROBES_AT_ONCE_MAX CALL_SITES_MAX
int probes_add(Probes *probes, const Probe *batch, size_t count);

/* Places probes for frames on @sites of the open file @file, which must stay open. Their cookies
 * begin as @of_file. */
int probes_place(Probes *probes, int file, const Sites *sites, Cookie of_file);

/* Sets the breakpoints of its probes at @offsets of @file anew. probes_tidy() is due after that. */
int probes_restore(Probes *probes, int file, const uint64_t *offsets, size_t count);

/* Ties the probes to @thread. probes_tidy() is due before the next move. */
int probes_move(Probes *probes, pid_t thread);

/* Closes what probes_move() has replaced, and what probes_restore() has needed. */
void probes_tidy(Probes *probes);

/* Takes over those of @other, only to remove them side by side with its own. */
void probes_adopt(Probes *probes, Probes *other);

/* Removes them all, which puts back the code that was there. */
void probes_remove(Probes *probes);

/* Between these two no removal begins, unless it has waited for over a second. */
void probes_hold_removals(void);
void probes_allow_removals(void);

/* Whether orphans of @kinds may have stopped counting since @since_ns, as far as that is the
 * daemon's own doing. For the loop too. */
bool probes_were_at_risk(const ProbeProgram *program, ProbeKinds kinds, int64_t since_ns);
