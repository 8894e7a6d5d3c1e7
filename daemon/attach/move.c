/* SPDX-License-Identifier: MIT */
/* Ties orphaned probes to a live thread, and finds out whether they kept counting; see Probes. */
#include "daemon/attach/pass.h"

/* A removal that is under way may take a breakpoint at any moment, and a move would put it back
 * without a trace. So the move waits for its end, and looks at the breakpoints meanwhile. */
#define LOOKS_MAX 500
#define LOOK_PAUSE_US 1000

typedef enum Breakpoints {
    BREAKPOINTS_IN,
    BREAKPOINTS_MISSING,
    BREAKPOINTS_UNKNOWN, /* the memory is gone, or closed to the daemon */
} Breakpoints;

static Breakpoints look_at_probe(const Pass *pass, const Probe *probe) {
    const Survey *survey = pass->survey;
    const Mapping *home = NULL;
    uint8_t stored, loaded;

    FOREACH_ARRAY (file, survey->files, survey->file_count)
        if (file->fd == probe->file)
            home = place_find_home(survey, file, probe->offset);
    if (!home || pread(probe->file, &stored, 1, (off_t)probe->offset) != 1)
        return BREAKPOINTS_IN;

    /* EIO is for a library that has been unloaded. */
    ssize_t n =
        pread(pass->memory, &loaded, 1, (off_t)(home->start - home->offset + probe->offset));
    if (n != 1)
        return n < 0 && errno == EIO ? BREAKPOINTS_IN : BREAKPOINTS_UNKNOWN;
    return loaded == stored ? BREAKPOINTS_MISSING : BREAKPOINTS_IN;
}

static Breakpoints look_at(const Pass *pass, const Probes *probes) {
    Breakpoints state = BREAKPOINTS_IN;

    for (size_t i = 0; i < probes->count && state == BREAKPOINTS_IN; i++)
        state = look_at_probe(pass, &probes->items[i]);
    return state;
}

/* Until then, whatever is missed shows as lateness; see Slot.begun. */
static bool has_begun(const volatile Slot *slot) {
    return slot->begun || slot->presents || slot->calls.hits;
}

static bool was_at_risk(const Survey *survey, int64_t since_ns) {
    return probes_were_at_risk(survey->probes.program, survey->probes.kinds | survey->calls.kinds,
                               since_ns);
}

/* False if a breakpoint is missing. @whole_ns becomes the last time that none was. */
static bool await_removals(const Pass *pass, int64_t *whole_ns) {
    const Survey *survey = pass->survey;

    for (int i = 0; i < LOOKS_MAX; i++) {
        int64_t now_ns = clock_ns(CLOCK_MONOTONIC);
        Breakpoints state = look_at(pass, &survey->probes) ?: look_at(pass, &survey->calls);

        if (state != BREAKPOINTS_IN)
            return state != BREAKPOINTS_MISSING;
        *whole_ns = now_ns;
        if (!has_begun(survey->slot) || !was_at_risk(survey, now_ns))
            break;
        usleep(LOOK_PAUSE_US);
    }
    return true;
}

void move_probes(Pass *pass, pid_t thread) {
    Survey *survey = pass->survey;
    volatile Slot *slot = survey->slot;

    /* /proc can show a thread's end a moment before the kernel side marks it. */
    int64_t whole_ns = (int64_t)slot->orphaned_at ?: clock_ns(CLOCK_MONOTONIC);

    probes_hold_removals();
    bool whole = survey->probes.program->multi_links && await_removals(pass, &whole_ns);
    uint64_t orphaned_ns = slot->orphaned_at;
    bool ending = slot->ending;

    /* First, so that the thread's end either fails the move or is marked by the kernel side. */
    slot->probed_thread = thread;
    int r = probes_move(&survey->probes, thread);
    if (r >= 0 || r == -ESRCH)
        r = probes_move(&survey->calls, thread) ?: r;
    whole = whole && !was_at_risk(survey, whole_ns);
    probes_allow_removals();

    pass->result->moved_ns = clock_ns(CLOCK_MONOTONIC);
    if (r < 0 && r != -ESRCH)
        reason_set_errno(pass_problem(pass), REASON_PROBE_REFUSED, r, "on thread %d", thread);

    if (!orphaned_ns && (ending || r == -ESRCH))
        return;
    if (!whole && has_begun(slot))
        __sync_bool_compare_and_swap(&slot->unwatched_since, 0, whole_ns);
    __sync_bool_compare_and_swap(&slot->orphaned_at, orphaned_ns,
                                 r < 0 ? pass->result->moved_ns : 0);
}
