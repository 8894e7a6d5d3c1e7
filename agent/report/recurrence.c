/* SPDX-License-Identifier: MIT */
#include "agent/report/recurrence.h"

#include <libgen.h>
#include <string.h>

#include "agent/history/store.h"

/* Fewer compile stutters than this may come and go by chance. */
#define STUTTERS_MIN 3

/* Compiles are gone if at most the first share of them is left, and last if the second is. */
#define GONE_SHARE_MAX 0.25
#define LASTING_SHARE_MIN 0.5

/* A run that is shorter than this share of another may not have reached the same scenes. */
#define LENGTH_SHARE_MIN 0.5

/* These are a run and its neighbours in time. One that does not exist has an empty id. */
typedef struct Neighbours {
    RunRecord earlier, previous, run, next;
} Neighbours;

static bool is_comparable(const RunRecord *a, const RunRecord *b) {
    return strcmp(a->id, b->id) != 0 && strcasecmp(a->program, b->program) == 0 &&
           strcmp(b->setup.texts[ASPECT_DEPTH], DEPTH_OF_LOGS) != 0 && !b->continues[0] &&
           !setup_differs(&a->setup, &b->setup, ASPECT_CPU) &&
           !setup_differs(&a->setup, &b->setup, ASPECT_GPUS);
}

static int consider(void *data, const RunRecord *record) {
    Neighbours *runs = data;
    int64_t start_ns = record->start_unix_ns;

    if (!is_comparable(&runs->run, record))
        return 0;
    if (start_ns > runs->run.start_unix_ns) {
        if (!runs->next.id[0] || start_ns < runs->next.start_unix_ns)
            runs->next = *record;
    } else if (start_ns > runs->previous.start_unix_ns) {
        runs->earlier = TAKE_AS(runs->previous, *record);
    } else if (start_ns > runs->earlier.start_unix_ns) {
        runs->earlier = *record;
    }
    return 0;
}

static double compiles_of(const RunRecord *run) {
    return run->stutters[CAUSE_COMPILE];
}

/* A translator such as DXVK makes the shaders that the driver gets, so it counts with the build. */
static bool has_other_build(const RunRecord *a, const RunRecord *b) {
    return setup_differs(&a->setup, &b->setup, ASPECT_BUILD) ||
           setup_differs(&a->setup, &b->setup, ASPECT_TRANSLATORS);
}

static bool has_same_software(const RunRecord *a, const RunRecord *b) {
    return !setup_differs(&a->setup, &b->setup, ASPECT_DRIVER) && !has_other_build(a, b);
}

/* A stutter or dip of unknown cause may be a compile that was not seen, and so may any in a run
 * without stacks. */
static bool are_gone(const RunRecord *first, const RunRecord *second) {
    return second->id[0] && compiles_of(first) >= STUTTERS_MIN &&
           has_same_software(first, second) && !second->dips[CAUSE_COMPILE] &&
           second->dips[CAUSE_UNKNOWN] <= first->dips[CAUSE_UNKNOWN] &&
           compiles_of(second) <= GONE_SHARE_MAX * compiles_of(first) &&
           second->stutters[CAUSE_UNKNOWN] - first->stutters[CAUSE_UNKNOWN] <
               LASTING_SHARE_MIN * compiles_of(first) &&
           second->figures[RUN_DURATION] >= LENGTH_SHARE_MIN * first->figures[RUN_DURATION];
}

/* A long row of compiles is a dip, and may have no stutters at all. */
static bool has_compiles(const RunRecord *run, double stutters_min) {
    return run->dips[CAUSE_COMPILE] || compiles_of(run) >= fmax(stutters_min, STUTTERS_MIN);
}

static bool have_lasted(const RunRecord *first, const RunRecord *second) {
    return has_compiles(first, 0) && has_compiles(second, LASTING_SHARE_MIN * compiles_of(first)) &&
           has_same_software(first, second);
}

static Recurrence judge(const Neighbours *runs) {
    const RunRecord *run = &runs->run, *previous = &runs->previous;

    if (are_gone(run, &runs->next))
        return (Recurrence){RECURRENCE_GONE_LATER, compiles_of(&runs->next)};
    if (are_gone(previous, run))
        return (Recurrence){RECURRENCE_GONE_NOW, compiles_of(previous)};
    if (setup_differs(&previous->setup, &run->setup, ASPECT_DRIVER))
        return (Recurrence){RECURRENCE_NEW_DRIVER};
    if (has_other_build(previous, run))
        return (Recurrence){RECURRENCE_NEW_BUILD};
    if (have_lasted(&runs->earlier, previous) && have_lasted(previous, run))
        return (Recurrence){RECURRENCE_LASTING};
    return (Recurrence){};
}

Recurrence recurrence_of_compiles(const Summary *summary) {
    const CaptureHead *head = &summary->capture->head;
    _cleanup_(freep) Neighbours *runs = calloc(1, sizeof(*runs));
    char path[PATH_MAX];

    if (!runs || !head->frames || head->part.end_ns || head->info.via == VIA_IMPORT)
        return (Recurrence){};

    RunRecord *run = &runs->run;
    COPY_STRING(run->id, head->info.id);
    program_key_make(run->program, &head->info);
    setup_describe(&run->setup, summary);
    run->start_unix_ns = head->info.start_unix_ns;
    run->figures[RUN_DURATION] = summary->duration_s;
    record_count_causes(run, summary);

    COPY_STRING(path, head->path);
    return history_store_read(dirname(path), head->info.name, consider, runs, &(Reason){}) < 0
               ? (Recurrence){}
               : judge(runs);
}
