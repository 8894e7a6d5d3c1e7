/* SPDX-License-Identifier: MIT */
/*
 * Moves a process's probes to a live thread after the thread that they were tied to has exited, and
 * finds out whether they kept counting meanwhile. The comment on Probes explains why they might
 * not.
 */
#include "daemon/attach/pass.h"

/*
 * A removal of other probes that is under way may take one of our breakpoints at any moment, and
 * the move would put it back without a trace. So the move waits for removals to end, and polls the
 * breakpoints meanwhile.
 */
#define POLLS_MAX 500
#define POLL_PAUSE_US 1000

/* Returns the state of the first breakpoint that is missing or unknown, or else BREAKPOINT_IN. */
static BreakpointState check_breakpoints(const Pass *pass, const Probes *probes) {
    FOREACH_ARRAY (probe, probes->items, probes->count) {
        BreakpointState state = breakpoint_check(pass, probe);

        if (state == BREAKPOINT_MISSING || state == BREAKPOINT_UNKNOWN)
            return state;
    }
    return BREAKPOINT_IN;
}

static bool was_at_risk(const Survey *survey, int64_t since_ns) {
    return probes_were_at_risk(survey->probes.program, survey->probes.kinds | survey->calls.kinds,
                               since_ns);
}

/*
 * Returns false if a breakpoint is missing. @whole_ns is set to the last time that all were in
 * place.
 */
static bool await_removals(const Pass *pass, int64_t *whole_ns) {
    const Survey *survey = pass->survey;

    for (int i = 0; i < POLLS_MAX; i++) {
        int64_t now_ns = clock_ns(CLOCK_MONOTONIC);
        BreakpointState state =
            check_breakpoints(pass, &survey->probes) ?: check_breakpoints(pass, &survey->calls);

        if (state != BREAKPOINT_IN)
            return state != BREAKPOINT_MISSING;
        *whole_ns = now_ns;
        if (!slot_has_begun(survey->slot) || !was_at_risk(survey, now_ns))
            break;
        usleep(POLL_PAUSE_US);
    }
    return true;
}

void move_probes(Pass *pass, pid_t thread) {
    Survey *survey = pass->survey;
    volatile Slot *slot = survey->slot;

    /* /proc can show a thread's exit a moment before the BPF program notes it in the slot. */
    int64_t whole_ns = (int64_t)slot->orphaned_at ?: clock_ns(CLOCK_MONOTONIC);

    probes_hold_removals();
    bool whole = survey->probes.program->multi_links && await_removals(pass, &whole_ns);
    uint64_t orphaned_ns = slot->orphaned_at;
    bool ending = slot->ending;

    /*
     * This comes first, so that an exit of @thread either fails the move or is noted in the slot.
     */
    slot->probed_thread = thread;
    int r = probes_move(&survey->probes, thread);
    if (r >= 0 || r == -ESRCH)
        r = probes_move(&survey->calls, thread) ?: r;
    if (r >= 0 || r == -ESRCH)
        r = probes_move(&survey->returns, thread) ?: r;
    whole = whole && !was_at_risk(survey, whole_ns);
    probes_allow_removals();

    pass->result->moved_ns = clock_ns(CLOCK_MONOTONIC);
    if (r < 0 && r != -ESRCH)
        reason_set_errno(pass_problem(pass), REASON_PROBE_REFUSED, r, "on thread %d", thread);

    if (!orphaned_ns && (ending || r == -ESRCH))
        return;
    if (!whole && slot_has_begun(slot))
        __sync_bool_compare_and_swap(&slot->unwatched_since, 0, whole_ns);
    __sync_bool_compare_and_swap(&slot->orphaned_at, orphaned_ns,
                                 r < 0 ? pass->result->moved_ns : 0);
}
