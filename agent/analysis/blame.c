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

/* A wait that nothing saw is put down to the driver only up to this many usual frames. */
#define INFERRED_FRAMES_MAX 2

/* Linux can take about this much CPU time to read from a disk once. */
#define READ_CPU_NS 5e4

/* A rival is looked for if waiting for a CPU has this share. */
#define RIVAL_SHARE_MIN 0.25

/* An account's items are first the causes in the presenting thread itself, and then the same causes
 * in a thread that it waited for. */
#define ITEMS (2 * (size_t)CAUSE_COUNT)

/* An Entry is the time that a frame lost to one item while its thread was in one state. */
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
    int64_t seen_from_ns;  /* when the first stall began, or else the end of the frame */
    bool sees_all_running; /* the samples are of the whole frame, not only of its stalls */
    Entry entries[THREAD_STATES][ITEMS];
} Account;

static double with_margin(double usual_ns) {
    return usual_ns * (1 + MARGIN_PART) + MARGIN_NS;
}

/* Enters what the evidence shows beyond a usual frame in @state, and returns its total. A stall can
 * end before its evidence begins. The evidence then shows the frame's ordinary work, which must not
 * get the blame. */
static double enter_evidence(Account *account, Segments all, ThreadState state) {
    Segments in_state = segments_in_state(all, state);
    double total_ns = 0;

    for (size_t item = 0; item < ITEMS; item++) {
        Segments seen = segments_of_cause(in_state, item % CAUSE_COUNT, item >= CAUSE_COUNT);
        double usual_ns = seen.count ? usual_part_ns(account->usual, account->path.evidence,
                                                     segments_typical(seen))
                                     : 0;

        if (seen.time_ns > with_margin(usual_ns)) {
            account->entries[state][item] = (Entry){seen.time_ns - usual_ns, seen, usual_ns};
            total_ns += seen.time_ns - usual_ns;
        }
    }
    return total_ns;
}

static bool covers(double seen_ns, double lost_ns) {
    return seen_ns > 0 && seen_ns >= fmin(lost_ns * COVER_MIN, COVER_ENOUGH_NS);
}

/* Makes the entries of @state add up to @lost_ns. What the @seen_ns of evidence do not speak for
 * goes to @otherwise. */
static void settle(Account *account, ThreadState state, double seen_ns, double lost_ns,
                   Cause otherwise) {
    Entry *entries = account->entries[state];
    double entered_ns = 0;

    FOREACH_ARRAY (entry, entries, ITEMS)
        entered_ns += entry->lost_ns;
    if (entered_ns > lost_ns || covers(seen_ns, lost_ns)) {
        FOREACH_ARRAY (entry, entries, ITEMS)
            entry->lost_ns *= lost_ns / entered_ns;
        return;
    }
    if (lost_ns - entered_ns > entries[otherwise].lost_ns && otherwise != CAUSE_COMPILE)
        entries[otherwise].seen = (Segments){};
    entries[otherwise].lost_ns += lost_ns - entered_ns;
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

/* A wait that was under way when the evidence began is longer than it was seen to be. So it gets up
 * to @unexplained_ns of the time before that. A waker that runs shows only at its first sample. */
static void extend_first_wait(Account *account, double unexplained_ns) {
    double before_ns = (double)(account->seen_from_ns - account->present->start_ns);

    FOREACH_ARRAY (entry, account->entries[THREAD_BLOCKED], ITEMS)
        FOREACH_ARRAY (segment, entry->seen.items, entry->seen.count)
            if ((double)(segment->start_ns - account->seen_from_ns) <=
                (segment->chain.length > 1 ? SAMPLE_NS : 0)) {
                entry->lost_ns += fmax(fmin(unexplained_ns, before_ns), 0);
                return;
            }
}

/* Most games wait for the driver at the start of a frame, before it is overdue and so unseen. If
 * this thread is never found waiting for anything else, then a longer wait was for the driver
 * too. */
static bool has_waited_for_driver(const Account *account, Segments all, double lost_ns) {
    Segments blocked = segments_in_state(all, THREAD_BLOCKED);

    FOREACH_ARRAY (segment, blocked.items, blocked.count)
        if (chain_end(&segment->chain)->cause != CAUSE_PRESENT &&
            chain_end(&segment->chain)->cause != CAUSE_SCHEDULING)
            return false;
    return lost_ns <= account->usual.frame_ns * INFERRED_FRAMES_MAX &&
           usual_wait_is_for_driver(account->usual, account->path.evidence,
                                    account->present->time_ns);
}

/* Ordinary frames do not compile. So if the thread was mostly found compiling, even a few samples
 * speak for the rest of its running. */
static bool was_compiling(const Account *account, Segments all) {
    return account->entries[THREAD_RUNNING][CAUSE_COMPILE].seen.time_ns >
           segments_in_state(all, THREAD_RUNNING).time_ns / 2;
}

/* A fast disk's answers cost as much CPU time as waiting. So if a thread waits for one every few
 * microseconds, its running is part of the reading. */
static void give_work_to_reads(Account *account) {
    Entry *reads = &account->entries[THREAD_BLOCKED][CAUSE_IO];
    Entry *work = &account->entries[THREAD_RUNNING][CAUSE_CPU];

    if ((double)reads->seen.count * READ_CPU_NS > work->lost_ns)
        reads->lost_ns += TAKE_AS(work->lost_ns, 0);
}

static void divide_by_counts(Account *account, Segments all) {
    double lost_ns[THREAD_STATES], seen_ns[THREAD_STATES];

    count_states(account, all, lost_ns);
    for (ThreadState state = 0; state < THREAD_STATES; state++)
        seen_ns[state] = enter_evidence(account, all, state);
    extend_first_wait(account, lost_ns[THREAD_BLOCKED] - seen_ns[THREAD_BLOCKED]);

    settle(account, THREAD_RUNNING, seen_ns[THREAD_RUNNING], lost_ns[THREAD_RUNNING],
           was_compiling(account, all) ? CAUSE_COMPILE : CAUSE_CPU);
    settle(account, THREAD_RUNNABLE, seen_ns[THREAD_RUNNABLE], lost_ns[THREAD_RUNNABLE],
           CAUSE_SCHEDULING);
    settle(account, THREAD_BLOCKED, seen_ns[THREAD_BLOCKED], lost_ns[THREAD_BLOCKED],
           has_waited_for_driver(account, all, lost_ns[THREAD_BLOCKED]) ? CAUSE_PRESENT
                                                                        : CAUSE_UNKNOWN);
    give_work_to_reads(account);
}

/* A hang, and an ITT frame that is submitted whole, have no counts. */
static void divide_by_evidence(Account *account, Segments all) {
    double seen_ns = 0;

    for (ThreadState state = 0; state < THREAD_STATES; state++)
        seen_ns += enter_evidence(account, all, state);
    if (!covers(seen_ns, account->lost_ns))
        account->entries[THREAD_BLOCKED][CAUSE_UNKNOWN] = (Entry){account->lost_ns - seen_ns};
}

/* Follows each stall as far as it overlaps the frame, and returns how much of the frame the stalls
 * cover. */
static double follow_stalls(Account *account, Span frame) {
    const CaptureEvidence *evidence = account->path.evidence;
    size_t next = SORTED_FIND(evidence->stalls, evidence->stall_count, frame.start_ns);
    double seen_ns = 0;

    for (size_t i = next - (next > 0);
         i < evidence->stall_count && evidence->stalls[i].start_ns < frame.end_ns; i++) {
        Span span = {MAX(evidence->stalls[i].start_ns, frame.start_ns),
                     MIN(evidence->stalls[i].end_ns, frame.end_ns)};

        if (span.end_ns <= span.start_ns)
            continue;
        path_follow(&account->path, account->present->tid, span);
        seen_ns += (double)(span.end_ns - span.start_ns);
        account->seen_from_ns = MIN(account->seen_from_ns, span.start_ns);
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

/* Gives each item its part of the lost time. A thread waits for a CPU in the middle of a compile
 * only because it compiles. So if the compile would have made the frame late by itself, the two
 * split that wait. */
static void add_up(double parts[ITEMS], const Account *account) {
    double total_ns = 0, usual_ms = account->usual.frame_ns / NS_PER_MS;

    for (size_t item = 0; item < ITEMS; item++)
        for (ThreadState state = 0; state < THREAD_STATES; state++) {
            parts[item] += account->entries[state][item].lost_ns;
            total_ns += account->entries[state][item].lost_ns;
        }
    for (size_t item = 0; item < ITEMS; item++)
        parts[item] = total_ns > 0 ? parts[item] / total_ns : item == CAUSE_UNKNOWN;
    for (double *of = parts; of < parts + ITEMS; of += CAUSE_COUNT)
        if (frame_stands_out(usual_ms + of[CAUSE_COMPILE] * account->lost_ns / NS_PER_MS, usual_ms))
            of[CAUSE_COMPILE] += of[CAUSE_SCHEDULING] /= 2;
}

static size_t largest(const double *parts, size_t count) {
    size_t most = 0;

    for (size_t i = 1; i < count; i++)
        most = parts[i] > parts[most] ? i : most;
    return most;
}

/* Returns the item that the chain is to be about. */
static size_t set_shares(Blame *blame, const Account *account) {
    double parts[ITEMS] = {};

    add_up(parts, account);
    for (Cause cause = 0; cause < CAUSE_COUNT; cause++) {
        blame->shares[cause] = parts[cause] + parts[CAUSE_COUNT + cause];
        blame->own_shares[cause] += parts[cause];
        blame->own_shares[CAUSE_LOCK] += parts[CAUSE_COUNT + cause];
    }

    size_t own = largest(blame->own_shares, CAUSE_COUNT);
    size_t of_waker = CAUSE_COUNT + largest(&parts[CAUSE_COUNT], CAUSE_COUNT);
    return own == CAUSE_LOCK && parts[of_waker] > parts[CAUSE_LOCK] ? of_waker : own;
}

/* Finds the chain and the function of @item, in the state that has most of its time. In a stall,
 * the frame's ordinary work either came before the evidence began or is its last part. So the usual
 * amount is taken off the end, and the function is looked for in the rest. */
static void find_place(Blame *blame, const Account *account, size_t item) {
    const CaptureEvidence *evidence = account->path.evidence;
    const Entry *entry = &account->entries[0][item];
    Cause cause = item % CAUSE_COUNT;

    for (ThreadState state = 1; state < THREAD_STATES; state++)
        if (account->entries[state][item].lost_ns > entry->lost_ns)
            entry = &account->entries[state][item];
    blame->chain = (Chain){{{account->present->tid, cause}}, 1};
    blame->doubt = cause == CAUSE_PRESENT ? DOUBT_INFERRED : DOUBT_UNSEEN;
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

/* Returns what ran in the place of the program's threads more often than all others together, or
 * NULL. The program's own threads count only if @with_own. */
static const char *find_rival(const CaptureEvidence *evidence, Span frame, bool with_own) {
    size_t first = SORTED_FIND(evidence->rivals, evidence->rival_count, frame.start_ns);
    size_t end = SORTED_FIND(evidence->rivals, evidence->rival_count, frame.end_ns);
    const Rival *rivals = evidence->rivals;
    Vote vote = {first};

    while (vote_goes_on(&vote))
        for (size_t i = first; i < end; i++)
            if ((with_own || !rivals[i].is_own) &&
                vote_cast(&vote, strcmp(rivals[i].name, rivals[vote.leader].name) == 0))
                vote.leader = i;
    return vote_is_won(&vote) ? rivals[vote.leader].name : NULL;
}

int blame_find(Blame *blame, const Capture *capture, const Present *present, Usual usual) {
    Span frame = frame_span(present);
    Account account = {{&capture->evidence},
                       present,
                       usual,
                       (double)frame_duration_ns(present) - usual.frame_ns,
                       frame.end_ns};

    *blame = (Blame){.seen_ms = follow_stalls(&account, frame) / NS_PER_MS};
    add_other_samples(&account);

    /* The CPU time in another tool's log includes waits. */
    if (capture->head.info.via != VIA_IMPORT && usual.cpu_ns &&
        (present->cpu_us || present->has_exact_times))
        divide_by_counts(&account, segments_sort(&account.path));
    else
        divide_by_evidence(&account, segments_sort(&account.path));

    find_place(blame, &account, set_shares(blame, &account));
    if (blame->shares[CAUSE_SCHEDULING] >= RIVAL_SHARE_MIN)
        blame->rival =
            find_rival(&capture->evidence, frame,
                       2 * blame->own_shares[CAUSE_SCHEDULING] > blame->shares[CAUSE_SCHEDULING]);
    path_clear(&account.path);
    return account.path.out_of_memory ? -ENOMEM : 0;
}

static int compare_shares(const void *a, const void *b, void *shares) {
    const Cause *x = a, *y = b;

    return COMPARE(((double *)shares)[*y], ((double *)shares)[*x]) ?: COMPARE(*x, *y);
}

size_t shares_rank(const double shares[CAUSE_COUNT], double least, Cause causes[CAUSE_COUNT]) {
    size_t count = 0;

    for (Cause cause = 0; cause < CAUSE_COUNT; cause++)
        if (shares[cause] >= least)
            causes[count++] = cause;
    qsort_r(causes, count, sizeof(Cause), compare_shares, (void *)shares);
    return count;
}
