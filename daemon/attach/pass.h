/* SPDX-License-Identifier: MIT */
/*
 * The inside of a survey, shared by the files that implement it. A Survey lasts as long as the
 * process is watched, and a Pass for one call of survey_run(). survey.h has the idea.
 */
#pragma once

#include "daemon/attach/hazards.h"
#include "daemon/attach/offsets.h"
#include "daemon/attach/probe-registry.h"
#include "daemon/attach/probes.h"
#include "daemon/attach/survey.h"
#include "daemon/detect/library-cache.h"

/* A set of a file's sites, with a bit for each. */
typedef uint64_t SiteSet;
_Static_assert(SITES_MAX <= 64, "a SiteSet has too few bits");

/* A mapped file that has probes, or should have. */
typedef struct File {
    Mapping mapping;
    Library libraries;
    int fd;         /* -1 if the file is unusable */
    Reason problem; /* why it is unusable */
    bool was_reported;
    struct stat st;
    KnownFile known;
    bool has_unsaved;               /* `known` has sites that the cache on disk lacks */
    SiteSet placed, hooked, barred; /* a barred site has no working probe */
    size_t calls_known;             /* the highest value that calls_placed has had */
    size_t calls_placed;            /* how many of the call sites have been dealt with */
} File;

/* Which libraries' compute calls get probes, and whether those are paired with return probes. */
typedef struct CallChoice {
    Library libraries;
    bool paired;
} CallChoice;

/* The ReturnPoint.claimed_at of each of a slot's points. */
typedef struct ReturnClaims {
    uint64_t items[RETURN_POINTS];
} ReturnClaims;

#define BREAKPOINTS_REMEMBERED 1024

struct Survey {
    const Services *services;
    SurveyPlan plan;
    Offsets offsets;
    SurveyWishes wishes;
    volatile Slot *slot;          /* NULL if the survey places no probes */
    Probes probes, calls, unused; /* the unused ones wait to be removed */
    CallChoice choice;            /* the choice that `calls` were placed by */
    Reason no_returns;            /* why a profile has no return probes */
    Probes returns;               /* ordinary probes at the return addresses of presents */
    ReturnClaims return_claims;   /* the claims that have been dealt with */
    Probes pictures;              /* see place-pictures.c */
    File *files;
    size_t file_count;
    Maps maps;                                    /* the last maps that could be read */
    DispatchEntries devices[VULKAN_DEVICES_KEPT]; /* the slot's tables that have been resolved */
    bool has_run, searched_for_devices, overflowed, tried_return_probe, reported_32bit;
    /* This is set if a shadow stack is expected, and is fixed once the first probe is placed. */
    bool avoids_call_instructions;

    /*
     * For survey_has_breakpoint_before(), which takes no lock: an entry is written before it is
     * counted.
     */
    uint32_t after_breakpoints[BREAKPOINTS_REMEMBERED];
    _Atomic size_t breakpoint_count;
};

typedef struct Pass {
    Survey *survey;
    SurveyResult *result;
    int directory; /* the /proc directory of a live thread */
    int memory;    /* the process's /proc/PID/mem, or a negative errno */
    Inspector inspector;
    ShadowStack shadow_stack;
} Pass;

/* survey.c */

/*
 * Returns the place for the next problem of this pass. When all are used, the last is overwritten.
 */
Reason *pass_problem(Pass *pass);

/*
 * Checks that the process is still the one that the user may watch. If so, whatever was opened
 * before the check belongs to it, and not to a set-uid program that it has become or to another
 * process that has reused its pid.
 */
bool pass_check_process(Pass *pass);

/*
 * Returns whether the process has a shadow stack, or is so young that it may be about to get one.
 */
bool pass_expects_shadow_stack(const Pass *pass);

/* files.c */

/*
 * Returns the file behind @mapping, or NULL if it is unusable. The pointer is valid until the next
 * call. If the file is @needed for frames, the reason why it is unusable is reported once.
 */
File *files_get(Pass *pass, const Mapping *mapping, bool needed);

/*
 * Opens the mapped files that belong to an API. With @thorough, it also has the inspector classify
 * the files that the library cache does not know.
 */
void files_gather(Pass *pass, bool thorough);

/* Returns the Library bits of all files, or with @usable only of those that can be probed. */
Library files_libraries(const Survey *survey, bool usable);

/* Returns the kinds of library that files_gather() and place_probes() leave out. */
Library files_unwanted(const Survey *survey);

int file_ask(Pass *pass, const File *file, const Question *question, int memory, Answer *answer,
             Reason *why);

/* pointers.c */

void pointers_search_memory(Pass *pass);
void pointers_resolve_frames(Pass *pass, const DispatchEntries devices[VULKAN_DEVICES_KEPT]);
void pointers_resolve_calls(Pass *pass, const DispatchEntries devices[VULKAN_DEVICES_KEPT]);

/*
 * Returns whether the program has started to use an API. Before that, a time without probes is no
 * gap: whatever it misses shows as a late start. See Slot.begun.
 */
static inline bool slot_has_begun(const volatile Slot *slot) {
    return slot->begun || slot->presents || slot->calls.hits;
}

/* restore.c */

typedef enum BreakpointState {
    BREAKPOINT_IN,
    BREAKPOINT_OBSOLETE, /* the probed code has been unloaded or overwritten */
    BREAKPOINT_MISSING,
    BREAKPOINT_UNKNOWN, /* the process's memory is gone, or the daemon may not read it */
} BreakpointState;

BreakpointState breakpoint_check(const Pass *pass, const Probe *probe);

/* Puts missing breakpoints back, and notes in the slot that frames may have been missed. */
void restore_breakpoints(Pass *pass);

/* move.c */

/* Ties the probes to @thread, and notes in the slot if frames may have been missed meanwhile. */
void move_probes(Pass *pass, pid_t thread);

/* place.c */

/* Returns the mapping that holds the byte at @offset of @file, or NULL. */
const Mapping *place_find_mapping(const Survey *survey, const File *file, uint64_t offset);

/* Places probes on the sites that have none, and checks that nothing has disturbed the others. */
void place_probes(Pass *pass);

/* Returns the APIs whose ordinary present function has a working probe, a bit each. */
unsigned place_seen_apis(const Survey *survey);

/*
 * Returns whether a probe at @point of the function at @entry would work, and if so claims that
 * place in the probe registry.
 */
bool place_reserve(Pass *pass, const File *file, uint64_t entry, ProbePoint point);

/* place-calls.c */

/*
 * Places the probes on compute calls. With @thorough, it checks every mapped file for code that
 * return probes would break, and not only the executable.
 */
void place_calls(Pass *pass, bool thorough);

/* place-pictures.c */

/* Places the probes of ROLE_PICTURE, or retires them, as SurveyWishes.pictures says. */
void place_pictures(Pass *pass);

/* place-returns.c */

ReturnClaims place_copy_claims(const Survey *survey);

/* Under Wine, serves the @claims with probes, or removes those if they slow the program. */
void place_returns(Pass *pass, const ReturnClaims *claims);
