/* SPDX-License-Identifier: MIT */
#include "agent/analysis/lock-calls.h"

#include <errno.h>
#include <fnmatch.h>

#include "agent/analysis/stack.h"

/* The part that a function plays in locking. */
typedef enum Part {
    PART_UNREAD,
    PART_AWAITS, /* it waits for a condition, and then takes the lock back */
    PART_TAKES,
    PART_RELEASES,
    PART_NONE,
} Part;

/* These are patterns for fnmatch() with FNM_EXTMATCH. The first that matches counts. */
static const struct {
    Part part;
    const char *pattern;
} patterns[] = {
    /* The C library, and its own locks such as malloc's */
    {PART_AWAITS, "*pthread_cond_*wait*"},
    {PART_TAKES, "*@(pthread|gthread|glibcxx)_@(*mutex|rwlock)_?(timed|clock)?(rd|wr)lock*"},
    {PART_TAKES, "@(*lll_*lock_wait*|mtx_?(timed)lock|_IO_flockfile|flockfile)"},
    {PART_RELEASES, "*@(pthread|gthread|glibcxx)_@(*mutex|rwlock)_unlock*"},

    /* Libraries that use futexes themselves */
    {PART_TAKES, "g_@(mutex|rw_lock_reader|rw_lock_writer)_lock*"},
    {PART_TAKES, "Q@(BasicMutex::lockInternal|ReadWriteLock::*[lL]ockFor*)*"},
    {PART_TAKES, "@(GOMP_@(critical|critical_name|atomic)_start|omp_set_?(nest_)lock|"
                 "__kmpc_critical*|gomp_mutex_lock*|simple_mtx_lock)"},
    {PART_AWAITS, "absl::*@(CondVar::Wait|Mutex::Await|Mutex::LockWhen)*"},
    {PART_TAKES, "absl::*Mutex::?(Reader)[Ll]ock*"},
    {PART_RELEASES, "absl::*Mutex::?(Reader)[Uu]nlock*"},

    /* Rust */
    {PART_TAKES, "*std::sys::*::@(lock|read|write)_contended*"},
    {PART_TAKES, "*parking_lot::raw_@(mutex|rwlock)::*::lock_*slow*"},
    {PART_RELEASES, "*parking_lot::raw_@(mutex|rwlock)::*::unlock_*slow*"},

    /* Windows programs under Wine */
    {PART_AWAITS, "RtlSleepConditionVariable*"},
    {PART_TAKES, "Rtl@(EnterCriticalSection|pWaitForCriticalSection|AcquireSRWLock*)"},

    /* Java */
    {PART_AWAITS, "@(ObjectMonitor::wait*|*$ConditionObject.await*)"},
    {PART_TAKES, "ObjectMonitor::@(enter*|EnterI)"},
    {PART_TAKES, "java.util.concurrent.locks.@(Reentrant*Lock*.@(lock|tryLock)*|"
                 "StampedLock.acquire@(Read|Write))"},

    /* Mono */
    {PART_AWAITS, "*System.Threading.Monitor.*Wait*"},
    {PART_TAKES, "@(*System.Threading.Monitor.*Enter*|*mono_monitor_*enter*)"},
};

int lock_calls_init(LockCalls *calls, const CaptureEvidence *evidence) {
    *calls = (LockCalls){evidence, calloc(evidence->function_count + 1, sizeof(*calls->parts)),
                         calloc(evidence->stack_count + 1, sizeof(*calls->of_stacks))};
    return calls->parts && calls->of_stacks ? 0 : -ENOMEM;
}

void lock_calls_clear(LockCalls *calls) {
    free(calls->parts);
    free(calls->of_stacks);
}

static Part part_of(LockCalls *calls, FunctionId function) {
    uint8_t *part = &calls->parts[function];

    FOREACH_ARRAY (row, patterns, COUNT_OF(patterns))
        if (*part == PART_UNREAD &&
            fnmatch(row->pattern, calls->evidence->functions[function].name, FNM_EXTMATCH) == 0)
            *part = row->part;
    return *part = *part ?: PART_NONE;
}

/* A lock's functions may be linked into the program, and then pass for its own code. So this looks
 * for the innermost own function that has no part in locking. */
static LockCall read_stack(LockCalls *calls, StackId stack) {
    const CaptureEvidence *evidence = calls->evidence;
    LockCall found = {stack_named_call(evidence, stack)};

    FOREACH_CALL (call, evidence, stack) {
        Part part = part_of(calls, call->function);

        if (part == PART_NONE && call == found.user &&
            evidence->functions[call->function].role == CODE_OWN)
            break;
        if (part != PART_NONE)
            found.user = stack_named_call(evidence, call->caller);

        /* The outermost counts: a monitor is built on a condition, and a condition on a mutex. */
        if (part == PART_TAKES || part == PART_AWAITS)
            found.takes_lock = part == PART_TAKES;
    }

    FOREACH_CALL (call, evidence, stack)
        if (&evidence->stacks[call->caller] == found.user)
            found.callee = call->function;
    return found;
}

const LockCall *lock_calls_read(LockCalls *calls, StackId stack) {
    LockCall *known = &calls->of_stacks[stack];

    if (!known->user)
        *known = read_stack(calls, stack);
    return known;
}
