/* SPDX-License-Identifier: MIT */
#include "agent/analysis/blame.h"

#include <math.h>
#include <string.h>

#include "agent/analysis/hitches.h"
#include "agent/analysis/segments.h"
#include "agent/analysis/stack.h"
#include "agent/analysis/vote.h"
#include "daemon/common/clock.h"

/* Evidence counts only as far as it exceeds a usual frame by MARGIN_PART plus MARGIN_NS. It speaks
 * for the unseen time too if it covers COVER_MIN of a state's lost time, or COVER_ENOUGH_NS. */
#define MARGIN_NS 2.5e6
#define MARGIN_PART 0.1
#define COVER_MIN 0.3
#define COVER_ENOUGH_NS 15e6

/* A function is named if, with its callees, it accounts for this share of the cause's extra
 * time. */
#define FUNCTION_SHARE_MIN 0.6

/* A rival is looked for if waiting for a CPU has this share. */
#define RIVAL_SHARE_MIN 0.25

/* The usual frame is estimated from up to this many checkups on each side of the late one, and
 * needs CHECKUPS_MIN in all. */
#define CHECKUPS_AROUND 16
#define CHECKUPS_MIN 4

/* An Entry is the time that a frame lost to one cause while its thread was in one state. */
typedef struct Entry {
    double lost_ns;
    Segments seen;   /* empty unless they show more than a usual frame */
    double usual_ns; /* the part of those that may be a usual frame's */
} Entry;

typedef struct Account {
    CriticalPath path;
    const Present *present;
    Usual usual;
    double lost_ns;
    bool sees_all_running; /* the samples are of the whole frame, not only of its stalls */
    Entry entries[THREAD_STATES][CAUSE_COUNT];
} Account;

static double usual_in_state(Usual usual, ThreadState state) {
    if (!usual.cpu_ns)
        return usual.frame_ns;
    return state == THREAD_RUNNING    ? usual.cpu_ns
           : state == THREAD_RUNNABLE ? usual.runnable_ns
                                      : fmax(usual.frame_ns - usual.cpu_ns - usual.runnable_ns, 0);
}

/* Returns the part of a usual frame that goes to the same thing as @segment, as far as the checkups
 * around the late frame tell. */
static double part_by_checkups(const Account *account, const Segment *segment) {
    const CaptureEvidence *evidence = account->path.evidence;
    size_t middle =
        SORTED_FIND(evidence->checkups, evidence->checkup_count, account->present->time_ns);
    size_t first = middle - MIN(middle, CHECKUPS_AROUND);
    size_t count = MIN(middle + CHECKUPS_AROUND, evidence->checkup_count) - first;
    bool is_work = chain_end(&segment->chain)->cause == CAUSE_CPU;
    double busy = 0, found = 1; /* starts at 1 to allow for sampling error */

    if (!account->usual.has_checkups || count < CHECKUPS_MIN ||
        is_work == (segment->chain.length == 1))
        return 1;
    for (size_t i = first; i < first + count; i++) {
        const Checkup *checkup = &evidence->checkups[i];

        busy += (double)checkup->busy_ns / fmax((double)(checkup->end_ns - checkup->start_ns), 1);
        found += stack_named_call(evidence, checkup->stack)->function == segment->function;
    }
    return (is_work ? busy : 2 * found) / (double)count;
}

/* Returns an upper bound on the time that a usual frame spends on the same thing as @segment. A
 * stall can end before its evidence begins. The evidence then shows the frame's ordinary work,
 * which must not get the blame. */
static double usual_part_ns(const Account *account, const Segment *segment) {
    Cause cause = chain_end(&segment->chain)->cause;

    if (cause == CAUSE_COMPILE || cause == CAUSE_IO || cause == CAUSE_GC)
        return 0;
    if (cause == CAUSE_SCHEDULING)
        return account->usual.runnable_ns;
    return fmin(usual_in_state(account->usual, segment->state),
                account->usual.frame_ns * part_by_checkups(account, segment));
}

static double with_margin(double usual_ns) {
    return usual_ns * (1 + MARGIN_PART) + MARGIN_NS;
}

/* Enters what the evidence shows beyond a usual frame in @state, and returns its total. */
static double enter_evidence(Account *account, Segments all, ThreadState state) {
    Segments in_state = segments_in_state(all, state);
    double total_ns = 0;

    for (Cause cause = 0; cause < CAUSE_COUNT; cause++) {
        Segments seen = segments_of_cause(in_state, cause);
        double usual_ns = seen.count ? usual_part_ns(account, segments_typical(seen)) : 0;

        if (seen.time_ns > with_margin(usual_ns)) {
            account->entries[state][cause] = (Entry){seen.time_ns - usual_ns, seen, usual_ns};
            total_ns += seen.time_ns - usual_ns;
        }
    }
    return total_ns;
}

static bool covers(double seen_ns, double lost_ns) {
    return seen_ns >= fmax(fmin(lost_ns * COVER_MIN, COVER_ENOUGH_NS), SEEN_MIN_NS);
}

/* Makes the entries of @state, which show @seen_ns, add up to @lost_ns. What they do not speak for
 * goes to @otherwise. */
static void settle(Account *account, ThreadState state, double seen_ns, double lost_ns,
                   Cause otherwise) {
    Entry *entries = account->entries[state];

    if (seen_ns > lost_ns || covers(seen_ns, lost_ns)) {
        FOREACH_ARRAY (entry, entries, CAUSE_COUNT)
            entry->lost_ns *= lost_ns / seen_ns;
    } else {
        entries[otherwise].lost_ns += lost_ns - seen_ns;
        entries[otherwise].seen = (Segments){};
    }
}

/* Gives each state the time that the frame spent in it beyond a usual frame. Together they can
 * exceed the lost time, because a frame limiter's sleep or a wait for vsync shrinks in a late
 * frame. The counts of an old capture may be a scheduler's tick short of what was seen. */
static void count_states(const Account *account, Segments all, double lost_ns[THREAD_STATES]) {
    const Present *present = account->present;
    double time_ns[THREAD_STATES] = {
        [THREAD_RUNNING] = present->cpu_us * (double)NS_PER_US,
        [THREAD_RUNNABLE] = present->runnable_us * (double)NS_PER_US,
    };

    for (ThreadState state = 0; state < THREAD_STATES && !present->has_exact_times; state++)
        time_ns[state] = fmax(time_ns[state], segments_in_state(all, state).time_ns);
    time_ns[THREAD_BLOCKED] =
        (double)frame_duration_ns(present) - time_ns[THREAD_RUNNING] - time_ns[THREAD_RUNNABLE];
    for (ThreadState state = 0; state < THREAD_STATES; state++)
        lost_ns[state] = fmax(time_ns[state] - usual_in_state(account->usual, state), 0);
}

static void divide_by_counts(Account *account, Segments all) {
    static const Cause plain[THREAD_STATES] = {
        [THREAD_RUNNING] = CAUSE_CPU, [THREAD_RUNNABLE] = CAUSE_SCHEDULING};
    double lost_ns[THREAD_STATES];

    count_states(account, all, lost_ns);
    for (ThreadState state = 0; state < THREAD_STATES; state++)
        settle(account, state, enter_evidence(account, all, state), lost_ns[state], plain[state]);
}

/* A hang, and an ITT frame that is submitted whole, have no counts. */
static void divide_by_evidence(Account *account, Segments all) {
    double seen_ns = 0;

    for (ThreadState state = 0; state < THREAD_STATES; state++)
        seen_ns += enter_evidence(account, all, state);
    if (!covers(seen_ns, account->lost_ns))
        account->entries[THREAD_BLOCKED][CAUSE_UNKNOWN] = (Entry){account->lost_ns - seen_ns};
}

/* Follows each stall as far as it overlaps the frame, and returns how much of the frame the stalls cover. */
static double follow_stalls(CriticalPath *path, uint32_t tid, Span frame) {
    const CaptureEvidence *evidence = path->evidence;
    size_t next = SORTED_FIND(evidence->stalls, evidence->stall_count, frame.start_ns);
    double seen_ns = 0;

    for (size_t i = next - (next > 0);
         i < evidence->stall_count && evidence->stalls[i].start_ns < frame.end_ns; i++) {
        Span span = {MAX(evidence->stalls[i].start_ns, frame.start_ns),
                     MIN(evidence->stalls[i].end_ns, frame.end_ns)};

        path_follow(path, tid, span);
        seen_ns += (double)MAX(span.end_ns - span.start_ns, 0);
    }
    return seen_ns;
}

/* A profile has samples outside the stalls too. They are added if the stalls alone do not show
 * where the thread ran for so long. */
static void add_other_samples(Account *account) {
    CriticalPath *path = &account->path;
    const Present *present = account->present;
    Segments running = segments_in_state(segments_sort(path), THREAD_RUNNING);
    double usual_ns = usual_in_state(account->usual, THREAD_RUNNING);
    size_t kept = 0, count = path->count;

    if (running.time_ns > with_margin(usual_ns) &&
        covers(running.time_ns - usual_ns, account->lost_ns))
        return;

    path_add_samples(path, present->tid, frame_span(present));
    account->sees_all_running = path->count - count > running.count;
    for (size_t i = 0; i < path->count; i++)
        if (account->sees_all_running ? i >= count || path->segments[i].state != THREAD_RUNNING
                                      : i < count)
            path->segments[kept++] = path->segments[i];
    path->count = kept;
}

/* A thread waits for a CPU in the middle of a compile only because it compiles. If the compile
 * would have made the frame late by itself, the two causes split that wait. */
static void share_wait_with_compile(double shares[CAUSE_COUNT], const Account *account) {
    double usual_ms = account->usual.frame_ns / NS_PER_MS;

    if (frame_stands_out(usual_ms + shares[CAUSE_COMPILE] * account->lost_ns / NS_PER_MS, usual_ms))
        shares[CAUSE_COMPILE] += shares[CAUSE_SCHEDULING] /= 2;
}

/* Returns the cause with the largest share. */
static Cause add_up(double shares[CAUSE_COUNT], const Account *account) {
    double total_ns = 0;
    Cause most = CAUSE_UNKNOWN;

    for (Cause cause = 0; cause < CAUSE_COUNT; cause++)
        for (ThreadState state = 0; state < THREAD_STATES; state++) {
            shares[cause] += account->entries[state][cause].lost_ns;
            total_ns += account->entries[state][cause].lost_ns;
        }
    for (Cause cause = 0; cause < CAUSE_COUNT; cause++)
        shares[cause] = total_ns > 0 ? shares[cause] / total_ns : cause == CAUSE_UNKNOWN;
    share_wait_with_compile(shares, account);
    for (Cause cause = 0; cause < CAUSE_COUNT; cause++)
        most = shares[cause] > shares[most] ? cause : most;
    return most;
}

/* Finds the chain and the function of @cause, in the state that has most of its time. In a stall,
 * the frame's ordinary work either came before the evidence began or is its last part. So the usual
 * amount is taken off the end, and the function is looked for in the rest. */
static void find_place(Blame *blame, const Account *account, Cause cause) {
    const CaptureEvidence *evidence = account->path.evidence;
    const Entry *entry = &account->entries[0][cause];

    for (ThreadState state = 1; state < THREAD_STATES; state++)
        if (account->entries[state][cause].lost_ns > entry->lost_ns)
            entry = &account->entries[state][cause];
    blame->chain = (Chain){{{account->present->tid, cause}}, 1};
    blame->doubt = DOUBT_UNSEEN;
    if (!entry->seen.count)
        return;

    double extra_ns = entry->seen.time_ns - entry->usual_ns;
    double least_ns = extra_ns * FUNCTION_SHARE_MIN;
    if (account->sees_all_running && entry->seen.items->state == THREAD_RUNNING) {
        blame->chain = segments_typical(entry->seen)->chain;
        least_ns = fmax(least_ns, with_margin(entry->usual_ns));
    } else {
        blame->chain = segments_typical(segments_earliest(entry->seen, extra_ns))->chain;
    }

    StackId *stack = &blame->chain.links[blame->chain.length - 1].stack;
    Doubt doubt = *stack && entry->seen.time_ns >= SPREAD_MIN_NS ? DOUBT_SPREAD : DOUBT_UNSEEN;
    *stack = segments_find_function(evidence, entry->seen, *stack, least_ns);
    blame->doubt = *stack ? DOUBT_NONE : doubt;
    blame->function = stack_named_call(evidence, *stack)->function;
}

/* Returns the program that ran in the thread's place more often than all others together, or
 * NULL. */
static const char *find_rival(const CaptureEvidence *evidence, Span frame) {
    size_t first = SORTED_FIND(evidence->rivals, evidence->rival_count, frame.start_ns);
    size_t end = SORTED_FIND(evidence->rivals, evidence->rival_count, frame.end_ns);
    const Rival *rivals = evidence->rivals;
    Vote vote = {first};

    while (vote_goes_on(&vote))
        for (size_t i = first; i < end; i++)
            if (vote_cast(&vote, strcmp(rivals[i].name, rivals[vote.leader].name) == 0))
                vote.leader = i;
    return vote_is_won(&vote) ? rivals[vote.leader].name : NULL;
}

int blame_find(Blame *blame, const Capture *capture, const Present *present, Usual usual) {
    Span frame = frame_span(present);
    Account account = {{&capture->evidence},
                       present,
                       usual,
                       (double)frame_duration_ns(present) - usual.frame_ns};

    *blame = (Blame){.seen_ms = follow_stalls(&account.path, present->tid, frame) / NS_PER_MS};
    add_other_samples(&account);

    /* The CPU time in another tool's log includes waits. */
    if (capture->head.info.via != VIA_IMPORT && usual.cpu_ns &&
        (present->cpu_us || present->has_exact_times))
        divide_by_counts(&account, segments_sort(&account.path));
    else
        divide_by_evidence(&account, segments_sort(&account.path));

    find_place(blame, &account, add_up(blame->shares, &account));
    if (blame->shares[CAUSE_SCHEDULING] >= RIVAL_SHARE_MIN)
        blame->rival = find_rival(&capture->evidence, frame);
    path_clear(&account.path);
    return account.path.out_of_memory ? -ENOMEM : 0;
}

static int compare_shares(const void *a, const void *b, void *shares) {
    const Cause *x = a, *y = b;

    return COMPARE(((double *)shares)[*y], ((double *)shares)[*x]) ?: COMPARE(*x, *y);
}

size_t blame_rank(const Blame *blame, double least, Cause causes[CAUSE_COUNT]) {
    size_t count = 0;

    for (Cause cause = 0; cause < CAUSE_COUNT; cause++)
        if (blame->shares[cause] >= least)
            causes[count++] = cause;
    qsort_r(causes, count, sizeof(Cause), compare_shares, (void *)blame->shares);
    return count;
}
