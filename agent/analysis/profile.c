/* SPDX-License-Identifier: MIT */
#include "agent/analysis/profile.h"

#include <math.h>
#include <string.h>

#include "agent/analysis/stack.h"
#include "daemon/common/clock.h"
#include "daemon/common/text.h"

/* A wait is followed through this many threads that wait for each other. */
#define WAKERS_MAX 8

/* A Piece is some of the selected time. If it consists of frames, thread `tid` ends them. */
typedef struct Piece {
    Span span;
    uint32_t tid;
} Piece;

/* A ThreadCursor says how far the frames have been followed in one thread. */
typedef struct ThreadCursor {
    int64_t done_ns;
    size_t next_wait;
} ThreadCursor;

typedef struct Selector {
    Profile *profile;
    const Capture *capture;
    const Selection *selection;
    const Crew *crew; /* NULL if every thread counts */
    Piece *pieces;    /* in the order of their starts; they may overlap */
    size_t piece_count;
    uint32_t *slots; /* a hash table of the buckets: each is an index plus one, or 0 */
    size_t slot_count;
    ThreadCursor *cursors; /* one for each thread of the index, if there is a crew */
    bool out_of_memory;
} Selector;

static void selector_clear(Selector *selector) {
    free(selector->pieces);
    free(selector->cursors);
    free(selector->slots);
}

static Span overlap(Span a, Span b) {
    return (Span){MAX(a.start_ns, b.start_ns), MIN(a.end_ns, b.end_ns)};
}

/* Consecutive frames of one thread share a piece. */
static void add_piece(Selector *selector, Span span, uint32_t tid) {
    Piece *last = selector->piece_count ? &selector->pieces[selector->piece_count - 1] : NULL;

    if (span.end_ns <= span.start_ns)
        return;
    if (last && last->span.end_ns == span.start_ns && last->tid == tid)
        last->span.end_ns = span.end_ns;
    else if ((last = ARRAY_APPEND(selector->pieces, selector->piece_count)))
        *last = (Piece){span, tid};
    selector->out_of_memory |= !last;
}

static bool has_stutter(const SurfaceSummary *surface) {
    FOREACH_ARRAY (hitch, surface->hitches.items, surface->hitches.count)
        if (hitch_is_stutter(hitch))
            return true;
    return false;
}

static void choose_frames(Selector *selector, Span span) {
    const Selection *selection = selector->selection;
    const SurfaceSummary *surface = selection->surface;
    const Series *series = surface->series;
    bool by_stutters = has_stutter(surface);

    for (size_t i = 0; i < series->count; i++) {
        Span frame = frame_span(&series->presents[i]);
        double time_ms = frame_time_ms(&series->presents[i]);

        if (isnan(time_ms) || frame.end_ns <= span.start_ns || frame.start_ns >= span.end_ns)
            continue;

        const Hitch *hitch = hitches_of_frame(&surface->hitches, i);
        bool slow = by_stutters ? hitch != NULL : time_ms > surface->stats.p95_ms;
        if ((hitch && !hitch_is_stutter(hitch)) ||
            (selection->frames != FRAMES_EVERY && slow != (selection->frames == FRAMES_SLOW)))
            continue;

        selector->profile->frames++;
        add_piece(selector, overlap(frame, span), series->presents[i].tid);
    }
    SORTED_SORT(selector->pieces, selector->piece_count);
}

/* A wait may reach beyond the part that was read, or into the time that is folded. */
static void choose_time(Selector *selector) {
    const Selection *selection = selector->selection;
    const CaptureHead *head = &selector->capture->head;
    const Present *frame = selection->frame;
    Span span = {selection->span.start_ns, selection->span.end_ns ?: INT64_MAX};
    Span kept = {MAX(MAX(head->info.start_ns, head->detail_ns), head->part.start_ns),
                 MIN(head->part.end_ns ?: INT64_MAX, head->end_ns ?: INT64_MAX)};

    if (selector->profile->is_wall)
        span = overlap(span, kept);
    if (frame)
        add_piece(selector, frame_span(frame), frame->tid);
    else if (selection->frames)
        choose_frames(selector, span);
    else
        add_piece(selector, span, 0);
}

static int compare_buckets(const void *left, const void *right) {
    const Bucket *a = left, *b = right;

    return COMPARE(a->tid, b->tid) ?: COMPARE(a->stack, b->stack) ?: COMPARE(a->kind, b->kind) ?: COMPARE(a->omission, b->omission);
}

/* Returns the slot of the bucket that is like @key, or else the empty slot for it. */
static uint32_t *find_slot(const Selector *selector, const Bucket *key) {
    uint64_t hash = ((uint64_t)key->tid << 32 | key->stack) * UINT64_C(0x9e3779b97f4a7c15);

    for (hash = (hash >> 32) + key->kind;; hash++) {
        uint32_t *slot = &selector->slots[hash & (selector->slot_count - 1)];

        if (!*slot || compare_buckets(&selector->profile->buckets[*slot - 1], key) == 0)
            return slot;
    }
}

static bool make_room(Selector *selector) {
    const Profile *profile = selector->profile;

    if (selector->out_of_memory || 2 * profile->count < selector->slot_count)
        return !selector->out_of_memory;

    free(selector->slots);
    selector->slot_count = MAX(4 * selector->slot_count, 64);
    selector->slots = calloc(selector->slot_count, sizeof(*selector->slots));
    selector->out_of_memory = !selector->slots;
    for (uint32_t i = 0; selector->slots && i < profile->count; i++)
        *find_slot(selector, &profile->buckets[i]) = i + 1;
    return selector->slots;
}

static void add(Selector *selector, const Bucket *more) {
    Profile *profile = selector->profile;
    uint32_t *slot = make_room(selector) ? find_slot(selector, more) : NULL;

    if (slot && *slot) {
        profile->buckets[*slot - 1].samples += more->samples;
        profile->buckets[*slot - 1].weight += more->weight;
    } else if (slot && ARRAY_APPEND(profile->buckets, profile->count)) {
        profile->buckets[profile->count - 1] = *more;
        *slot = profile->count;
    } else {
        selector->out_of_memory = true;
    }
}

static void add_sample(Selector *selector, const Sample *sample, Omission omission, double times) {
    double weight = sample->counter == COUNTER_CLOCK ? SAMPLE_NS / NS_PER_MS : sample->count;

    if (sample->counter == selector->selection->counter && sample->stack)
        add(selector, &(Bucket){sample->tid, sample->stack, TIME_RUNNING, omission, .samples = 1,
                                .weight = weight * times});
}

static void add_wait(Selector *selector, const IndexedThread *thread, const IndexedWait *wait,
                     Span part, Omission omission, double times) {
    add(selector, &(Bucket){thread->tid, wait->stack, wait->kind, omission,
                            .weight = times * wait->weight * (double)(part.end_ns - part.start_ns) /
                                      NS_PER_MS});
}

static void add_samples(Selector *selector) {
    const CaptureEvidence *evidence = &selector->capture->evidence;
    const Crew *crew = selector->crew;
    size_t next = 0;

    FOREACH_ARRAY (piece, selector->pieces, selector->piece_count)
        for (next = SORTED_FIND_FROM(evidence->samples, evidence->sample_count, next,
                                     piece->span.start_ns);
             next < evidence->sample_count && evidence->samples[next].time_ns < piece->span.end_ns;
             next++) {
            const Sample *sample = &evidence->samples[next];
            bool counts = !crew || crew_has(crew, thread_index_find(crew->index, sample->tid),
                                            sample->time_ns);

            add_sample(selector, sample, counts ? OMIT_NOTHING : OMIT_UNRELATED, 1);
        }
}

/* Returns the first wait of @thread that overlaps @rest, or NULL. The overlap becomes @part, and
 * @rest is cut to what comes after it. @next is where the last search in this thread ended. */
static const IndexedWait *next_wait(const IndexedThread *thread, size_t *next, Span *rest,
                                    Span *part) {
    if (rest->start_ns >= rest->end_ns)
        return NULL;
    if (*next && thread->waits[*next - 1].end_ns > rest->start_ns)
        *next = 0;
    *next = SORTED_FIND_FROM(thread->waits, thread->wait_count, *next, rest->start_ns + 1);

    const IndexedWait *wait = *next < thread->wait_count ? &thread->waits[*next] : NULL;
    if (!wait || wait->start_ns >= rest->end_ns)
        return NULL;
    *part = overlap(*rest, (Span){wait->start_ns, wait->end_ns});
    rest->start_ns = part->end_ns;
    return wait;
}

static void add_waits_of_all_threads(Selector *selector) {
    const Selection *selection = selector->selection;
    const ThreadIndex *index = selection->waits;

    FOREACH_ARRAY (thread, index->threads, index->count) {
        int64_t done_ns = 0;
        size_t next = 0;

        FOREACH_ARRAY (piece, selector->pieces, selector->piece_count) {
            Span part, rest = {MAX(piece->span.start_ns, done_ns), piece->span.end_ns};

            for (const IndexedWait *wait; (wait = next_wait(thread, &next, &rest, &part));) {
                bool is_idle = !selection->with_idle && wait_is_idle(index, thread, wait);

                add_wait(selector, thread, wait, part, is_idle ? OMIT_IDLE : OMIT_NOTHING, 1);
            }
            done_ns = MAX(done_ns, piece->span.end_ns);
        }
    }
}

/* A Waiter is a thread that a frame depends on for some time. */
typedef struct Waiter {
    uint32_t place; /* in the index */
    Span span;
    double times;                /* the weights of the waits that led here, multiplied */
    const struct Waiter *behind; /* the thread that waits for this one, or NULL */
    unsigned depth;
} Waiter;

static bool is_in_line(const Waiter *waiter, uint32_t place) {
    return waiter && (waiter->place == place || is_in_line(waiter->behind, place));
}

/* add_samples() has left out what a thread ran outside the crew, and this takes it back. */
static void claim_samples(Selector *selector, const Waiter *waiter) {
    const IndexedThread *thread = &selector->crew->index->threads[waiter->place];

    if (selector->crew->members[waiter->place].helps)
        return;
    for (size_t i = SORTED_FIND(thread->samples, thread->sample_count, waiter->span.start_ns);
         i < thread->sample_count && thread->samples[i].time_ns < waiter->span.end_ns; i++)
        if (!crew_has(selector->crew, waiter->place, thread->samples[i].time_ns)) {
            add_sample(selector, &thread->samples[i], OMIT_UNRELATED, -1);
            add_sample(selector, &thread->samples[i], OMIT_NOTHING, waiter->times);
        }
}

/* A wall-clock profile counts each delay once. If the thread that is waited for runs the program's
 * code, what it does counts in place of the wait. A wait for a lock, a driver or a runtime counts
 * itself, because it names the call that the program's author can change. */
static bool is_delegated(const ThreadIndex *index, const IndexedWait *wait) {
    return (wait->kind == TIME_THREAD || wait->kind == TIME_IO) &&
           index->threads[wait->waker].runs_own_code;
}

/* Adds what @waiter did, and what the threads did that it waited for. */
static void follow(Selector *selector, const Waiter *waiter) {
    const ThreadIndex *index = selector->crew->index;
    const IndexedThread *thread = &index->threads[waiter->place];
    bool is_wall = selector->profile->is_wall;
    size_t *next = &selector->cursors[waiter->place].next_wait;
    Span part, rest = waiter->span;

    claim_samples(selector, waiter);
    for (const IndexedWait *wait; (wait = next_wait(thread, next, &rest, &part));) {
        IndexedWait seen = *wait;
        bool follows = wait->waker != NO_THREAD && waiter->depth < WAKERS_MAX;

        /* The waker waits for this thread already, so this thread has been woken. */
        if (follows && is_in_line(waiter, wait->waker)) {
            seen.kind = TIME_CPU;
            follows = false;
        }

        /* A holder that has frames of its own holds the lock for those. */
        if (follows)
            follows = is_wall ? is_delegated(index, wait)
                              : wait->kind != TIME_LOCK ||
                                    !selector->crew->members[wait->waker].ends_frames;
        if (is_wall)
            add_wait(selector, thread, &seen, part, follows ? OMIT_DELEGATED : OMIT_NOTHING,
                     waiter->times);
        if (follows)
            follow(selector, &(Waiter){wait->waker, part, waiter->times * wait->weight, waiter,
                                       waiter->depth + 1});
    }
}

/* Frames of one thread may overlap, and their common time counts once. */
static void follow_frame(Selector *selector, uint32_t place, Span span) {
    ThreadCursor *cursor = place == NO_THREAD ? NULL : &selector->cursors[place];

    if (!cursor || span.end_ns <= MAX(span.start_ns, cursor->done_ns))
        return;
    follow(selector, &(Waiter){place, {MAX(span.start_ns, cursor->done_ns), span.end_ns}, 1});
    cursor->done_ns = span.end_ns;
}

static int64_t first_seen_ns(const IndexedThread *thread) {
    return MIN(thread->sample_count ? thread->samples->time_ns : INT64_MAX,
               thread->wait_count ? thread->waits->start_ns : INT64_MAX);
}

/* A frame is followed in the thread that ends it. If that is started only during the frame, the
 * time before is followed in the thread that began it. */
static void follow_frames(Selector *selector) {
    const Crew *crew = selector->crew;

    selector->cursors = calloc(crew->index->count, sizeof(*selector->cursors));
    selector->out_of_memory |= !selector->cursors;
    FOREACH_ARRAY (piece, selector->pieces, selector->cursors ? selector->piece_count : 0) {
        uint32_t place = thread_index_find(crew->index, piece->tid);
        int64_t seen_ns =
            place == NO_THREAD ? INT64_MAX : first_seen_ns(&crew->index->threads[place]);

        follow_frame(selector, crew->starter, overlap(piece->span, (Span){0, seen_ns}));
        follow_frame(selector, place, piece->span);
    }
}

static bool is_thread(const CaptureEvidence *evidence, uint32_t tid, const char *word) {
    char id[16];

    FORMAT(id, "%u", tid);
    return !word || strcmp(word, id) == 0 ||
           text_matches(word, evidence_thread_name(evidence, tid));
}

/* A helper that is inlined from the standard library, such as a vector's operator[], would take the
 * time of all its callers. */
static StackId skip_inlined_helpers(const CaptureEvidence *evidence, StackId stack) {
    while (evidence->stacks[stack].is_inlined &&
           evidence->functions[evidence->stacks[stack].function].role == CODE_SYSTEM)
        stack = evidence->stacks[stack].caller;
    return stack;
}

static StackId find_owner(const Selector *selector, const Bucket *bucket) {
    const CaptureEvidence *evidence = selector->profile->evidence;
    const ThreadIndex *index = selector->selection->waits;

    if (!index || !index->threads)
        return skip_inlined_helpers(evidence, bucket->stack);
    if (bucket->kind != TIME_RUNNING)
        return index->waiters[bucket->stack];
    return stack_named_call(evidence, bucket->stack) - evidence->stacks;
}

/* Adds the buckets up, and drops those that are left out or not of the chosen threads. */
static void finish(Selector *selector) {
    Profile *profile = selector->profile;
    size_t count = TAKE_AS(profile->count, 0);
    uint32_t last_tids[OMISSIONS] = {};

    qsort(profile->buckets, count, sizeof(Bucket), compare_buckets);
    FOREACH_ARRAY (bucket, profile->buckets, count) {
        LeftOut *left_out = &profile->left_out[bucket->omission];

        /* Samples that were taken back leave only a rounding error. */
        if (bucket->weight < (bucket->omission ? 1e-6 : 0) ||
            !is_thread(profile->evidence, bucket->tid, selector->selection->thread))
            continue;
        bucket->owner = find_owner(selector, bucket);
        if (bucket->omission) {
            left_out->weight += bucket->weight;
            left_out->threads += TAKE_AS(last_tids[bucket->omission], bucket->tid) != bucket->tid;
            if (bucket->weight > left_out->heaviest.weight)
                left_out->heaviest = *bucket;
            continue;
        }
        profile->samples += bucket->samples;
        profile->whole_samples +=
            stack_is_whole(profile->evidence, bucket->stack) ? bucket->samples : 0;
        profile->weight += bucket->weight;
        profile->waiting += bucket->kind == TIME_RUNNING ? 0 : bucket->weight;
        profile->buckets[profile->count++] = *bucket;
    }
}

int profile_select(Profile *profile, const Capture *capture, const Selection *selection) {
    _cleanup_(selector_clear) Selector selector = {profile, capture, selection};

    *profile = (Profile){&capture->evidence, selection->waits && selection->waits->threads};
    if (selection->crew && selection->crew->members && (selection->frames || selection->frame))
        selector.crew = selection->crew;

    choose_time(&selector);
    add_samples(&selector);
    if (selector.crew)
        follow_frames(&selector);
    else if (selection->waits)
        add_waits_of_all_threads(&selector);
    if (selector.out_of_memory)
        return -ENOMEM;
    if (profile->count)
        finish(&selector);
    return 0;
}

void profile_clear(Profile *profile) {
    free(profile->buckets);
    *profile = (Profile){};
}
