/* SPDX-License-Identifier: MIT */
/*
 * A survey keeps one process's probes up to date with its libraries and function pointers. Its
 * watch runs it again whenever either may have changed, and each such pass does only what is new:
 *
 * - files.c opens the mapped libraries, and finds their functions by name;
 * - pointers.c finds the functions that are only reached through pointers;
 * - place.c and place-calls.c put probes on graphics and compute functions;
 * - place-returns.c puts probes where present calls return to, in a profile under Wine;
 * - place-pictures.c puts probes on the ways to show a picture without a present;
 * - move.c and restore.c mend probes that have lost their thread or their breakpoint.
 *
 * Root parses no library: it asks gfxmon-inspect, which runs as the user. These functions block, so
 * they must run in a job unless their comment says otherwise.
 */
#pragma once

#include "daemon/attach/probes.h"
#include "daemon/base/services.h"

#define SURVEY_PROBLEMS_MAX 4

typedef struct Survey Survey;

typedef struct SurveyPlan {
    Process process;
    int pidfd;          /* borrowed */
    uid_t rights;       /* the survey fails once this user may not watch the process any more */
    const Lease *lease; /* borrowed; without a lease, the survey places no probes */
    bool found_running;
    bool counts_desktop; /* see Slot.desktop */
    bool holds_devices;  /* see Probes.holds_devices */
    bool force;          /* probe the process even if it has anti-cheat */
    bool frames_only;    /* leave out compute calls and annotations, which copy program memory */
    bool profile;        /* probe LIBRARY_DISPLAY_CLIENTS too */
    bool input_latency;  /* see Slot.input_latency; without it, Xlib gets no probe */
} SurveyPlan;

/* These are the choices that can change from one pass to the next. */
typedef struct SurveyWishes {
    /* A shim waits for its probe, so putting that off keeps its program from starting before the
     * sampling has. */
    bool holds_shims;
    bool only_games; /* fail with IGNORED if the libraries show a compositor or a video player */
    bool pictures;   /* see place-pictures.c */
} SurveyWishes;

/* A span of time in which frames may have gone unseen. */
typedef struct UnwatchedSpan {
    int64_t from_ns, to_ns;
} UnwatchedSpan;

typedef struct SurveyResult {
    Reason fatal;                         /* why the process cannot be watched any longer */
    Reason problems[SURVEY_PROBLEMS_MAX]; /* why some frames may go unseen; each comes once */
    size_t problem_count;
    Reason blind;      /* why no frame will be seen unless the process maps more */
    Reason unseen;     /* a way of drawing that the libraries point to, and that no probe can see */
    Reason no_returns; /* why a profile's calls have no results */
    unsigned apis;     /* the APIs with a driver or a VM loaded, or with a probed front end */
    bool has_driver;
    unsigned seen_apis; /* the APIs whose present function has a probe */
    size_t probe_count;
    ProbeKinds probe_kinds;
    pid_t thread;         /* the thread that the probes are tied to */
    int64_t moved_ns;     /* when the probes were moved to that thread, or 0 */
    int64_t restored_ns;  /* when missing breakpoints were put back, or 0 */
    unsigned placed_apis; /* the APIs that got a probe on a present function in this pass */
    int64_t placed_ns;    /* when the last of those probes was placed */
} SurveyResult;

Survey *survey_new(const Services *services, const SurveyPlan *plan);

/* Sets what the next passes are to do. The event loop may call this between passes. */
void survey_set_wishes(Survey *survey, SurveyWishes wishes);

/*
 * Runs one pass. With @pointers, it also has the inspector search the process's memory for function
 * pointers.
 */
void survey_run(Survey *survey, bool pointers, SurveyResult *result);

/*
 * Hands over the probes that have been replaced or have done their job. Removing them takes long,
 * and must not hold up a pass.
 */
Probes survey_take_old_probes(Survey *survey);

/*
 * Saves what the process's last Vulkan devices have shown in the cache on disk. If this program was
 * too quick for its probes, the next one with the same driver will not be.
 */
void survey_save_findings(Survey *survey);

/*
 * Lists the graphics and compute libraries, and the functions found in them. The names are not
 * escaped.
 */
#define SURVEY_LIST_SIZE 400
void survey_list(const Survey *survey, char libraries[SURVEY_LIST_SIZE],
                 char functions[SURVEY_LIST_SIZE]);

/*
 * Returns whether the survey has ever placed a breakpoint in front of these four @bytes of code.
 * That tells a copy of our breakpoint from the program's own. The event loop may call this even
 * during a pass.
 */
bool survey_has_breakpoint_before(const Survey *survey, uint32_t bytes);

/* Returns whether the survey has perf events to close; see bpf_system_time_until_quiet_us(). */
bool survey_is_slow_to_free(const Survey *survey);

/* Removes all probes, and frees the survey. */
void survey_free(Survey *survey);
