/* SPDX-License-Identifier: MIT */
/* What the files that make up a survey share: its state, and that of one pass over the process. */
#pragma once

#include "daemon/attach/offsets.h"
#include "daemon/attach/probe-registry.h"
#include "daemon/attach/probes.h"
#include "daemon/attach/shadow-stack.h"
#include "daemon/attach/survey.h"
#include "daemon/detect/library-cache.h"

/* A bit for each of a file's sites. */
typedef uint64_t SiteSet;
_Static_assert(SITES_MAX <= 64, "a SiteSet has too few bits");

/* A mapped file that has, or should have, probes. */
typedef struct File {
    Mapping mapping;
    Library libraries;
    int fd;         /* -1 once it has proved unusable */
    Reason problem; /* why */
    bool told;
    struct stat st;
    KnownFile known;
    bool learned;                   /* known has more than the disk */
    SiteSet placed, hooked, barred; /* a barred one has no probe that works */
    size_t calls_known;             /* the most that the next has been */
    size_t calls_placed;            /* so many of its call sites have been dealt with */
} File;

/* Which compute calls get probes. */
typedef struct CallChoice {
    Library libraries;
    bool paired;
} CallChoice;

#define BREAKPOINTS_REMEMBERED 1024

struct Survey {
    const Services *services;
    SurveyPlan plan;
    Offsets offsets;
    volatile Slot *slot;             /* NULL if it only looks */
    Probes probes, calls, old_calls; /* the last are out of use, and wait to be removed */
    CallChoice choice;               /* that `calls` were placed by */
    Reason no_returns;               /* why there are no return probes, in profile depth */
    File *files;
    size_t file_count;
    Maps maps;                                    /* the last that could be read */
    DispatchEntries devices[VULKAN_DEVICES_KEPT]; /* those of the slot that have been dealt with */
    bool has_run, sought_devices, overflowed, holds_shims, tried_return_probe, reported_32bit;
    bool avoids_calls; /* its probes keep off `call` instructions; it stays as it is once one is
                          placed */

    /* See survey_has_breakpoint_before(). An entry is written before it is counted. */
    uint32_t after_breakpoints[BREAKPOINTS_REMEMBERED];
    _Atomic size_t breakpoint_count;
};

typedef struct Pass {
    Survey *survey;
    SurveyResult *result;
    int directory; /* in /proc, of a live thread */
    int memory;    /* or a negative errno */
    Inspector inspector;
    ShadowStack shadow_stack;
} Pass;

/* survey.c */

/* Where to put the next problem. Past the limit, the last one is replaced. */
Reason *pass_problem(Pass *pass);

/* Whatever was opened before this returns true is of the process that the owner may watch, and not
 * of a set-uid program that it has become or of another that has its pid by now. */
bool pass_check_process(Pass *pass);

/* Whether the process has a shadow stack, or is so young that it may be about to get one. */
bool pass_expects_shadow_stack(const Pass *pass);

/* files.c: which functions does each file have? */

/* The file of @mapping, until the next call, or NULL if it is unusable. Why is told once, and only
 * if it is @needed for frames. */
File *files_get(Pass *pass, const Mapping *mapping, bool needed);

/* Opens the mapped files that play a part. With @thorough, it looks into those that are new to the
 * library cache too. */
void files_gather(Pass *pass, bool thorough);

/* The parts that the files play: all, or only the usable ones. */
Library files_libraries(const Survey *survey, bool usable);

int file_ask(Pass *pass, const File *file, const Question *question, int memory, Answer *answer,
             Reason *why);

/* learn.c: which functions do the process's pointers lead to? */

void learn_from_memory(Pass *pass);
void learn_from_devices(Pass *pass, const DispatchEntries devices[VULKAN_DEVICES_KEPT]);
void learn_calls_from_devices(Pass *pass, const DispatchEntries devices[VULKAN_DEVICES_KEPT]);

/* Until then, whatever is missed shows as lateness; see Slot.begun. */
static inline bool slot_has_begun(const volatile Slot *slot) {
    return slot->begun || slot->presents || slot->calls.hits;
}

/* restore.c */

typedef enum BreakpointState {
    BREAKPOINT_IN,
    BREAKPOINT_OBSOLETE, /* its code has been unloaded or overwritten */
    BREAKPOINT_MISSING,
    BREAKPOINT_UNKNOWN, /* the memory is gone, or closed to the daemon */
} BreakpointState;

BreakpointState breakpoint_look_at(const Pass *pass, const Probe *probe);

/* Puts back those that are missing, and notes in the slot that frames may have been missed. */
void restore_breakpoints(Pass *pass);

/* move.c */

/* Ties the probes to @thread, and notes in the slot if frames may have been missed meanwhile. */
void move_probes(Pass *pass, pid_t thread);

/* place.c */

/* Where the byte at @offset of @file is mapped, or NULL. */
const Mapping *place_find_home(const Survey *survey, const File *file, uint64_t offset);

/* Probes the sites that have no probe, and checks that nothing has disturbed the others. */
void place_probes(Pass *pass);

/* The APIs whose ordinary present function has a probe that works, a bit each. */
unsigned place_seen_apis(const Survey *survey);

/* Whether a probe at @point of the function at @entry would work. It then has its place in the
 * probe registry. */
bool place_reserve(Pass *pass, const File *file, uint64_t entry, ProbePoint point);

/* place-calls.c: the same for compute functions */

/* With @thorough, it makes sure that return probes suit every file, and not only the program's. */
void place_calls(Pass *pass, bool thorough);
