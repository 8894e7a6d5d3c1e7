/* SPDX-License-Identifier: MIT */
#include "agent/analysis/crew.h"

#include <string.h>

/* A thread is handed work if the crew wakes it this often, and causes this share of its wakes. */
#define WAKES_MIN 2
#define WAKES_SHARE_MIN 0.1

/* A thread that is waited for is in the crew if that happens in this share of the frames. */
#define WAITED_SHARE_MIN 0.25

/* Work is followed through this many hands. */
#define ROUNDS_MAX 6

/* Frames are concurrent if their times add up to this many times the time that they cover. */
#define CONCURRENT_FACTOR 1.25

/* These say who was seen to run a function, unless it was one thread outside the crew. That is
 * given as its place in the index plus one. */
#define RUN_BY_NONE 0
#define RUN_BY_CREW UINT32_MAX

/* A Tally is the evidence that a thread belongs to the crew. */
typedef struct Tally {
    double woken;      /* by the crew */
    double waited_for; /* by a thread that ends frames */
    size_t samples, familiar_samples;
} Tally;

typedef struct KnownStack {
    uint32_t runner;
    bool is_judged, is_familiar;
} KnownStack;

typedef struct Search {
    Crew *crew;
    const CaptureEvidence *evidence;
    Span *spans; /* the time that the frames cover */
    size_t span_count, frames;
    Tally *tallies;    /* one for each thread */
    uint32_t *runners; /* one for each function */
    KnownStack *stacks;
    bool uses_pool;
} Search;

static void search_clear(Search *search) {
    free(search->spans);
    free(search->tallies);
    free(search->runners);
    free(search->stacks);
}

/* Adds @span to @spans, whose starts are not later than its own. */
static int cover(Span **spans, size_t *count, Span span) {
    Span *last = *count ? &(*spans)[*count - 1] : NULL;

    if (last && span.start_ns <= last->end_ns)
        last->end_ns = MAX(last->end_ns, span.end_ns);
    else if ((last = ARRAY_APPEND(*spans, *count)))
        *last = span;
    return last ? 0 : -ENOMEM;
}

/* Threads with concurrent frames, as in a server, each work for their own. Where one frame follows
 * another, the threads that take turns to end them work for all of them. */
static int add_frames(Search *search, const Series *series) {
    const Crew *crew = search->crew;
    _cleanup_(freep) Span *frames = calloc(series->count + 1, sizeof(*frames));
    double total_ns = 0, covered_ns = 0;

    if (!frames)
        return -ENOMEM;
    FOREACH_ARRAY (frame, series->presents, series->count) {
        uint32_t place = thread_index_find(crew->index, frame->tid);

        if (frame->fate == FRAME_UNTIMED)
            continue;
        if (place != NO_THREAD)
            crew->members[place].ends_frames = true;
        frames[search->frames++] = frame_span(frame);
        total_ns += (double)frame_duration_ns(frame);
    }

    SORTED_SORT(frames, search->frames);
    FOREACH_ARRAY (frame, frames, search->frames)
        if (cover(&search->spans, &search->span_count, *frame) < 0)
            return -ENOMEM;
    FOREACH_ARRAY (span, search->spans, search->span_count)
        covered_ns += (double)(span->end_ns - span->start_ns);
    FOREACH_ARRAY (member, crew->members, crew->index->count)
        member->helps = member->ends_frames && total_ns < CONCURRENT_FACTOR * covered_ns;
    return 0;
}

static int add_tasks(const Crew *crew, const char *domain) {
    const CaptureAnnotations *annotations = &crew->index->capture->annotations;
    _cleanup_(freep) bool *of_domain = calloc(annotations->kind_count + 1, sizeof(*of_domain));
    bool has_any = false;

    if (!of_domain)
        return -ENOMEM;
    for (size_t i = 0; i < annotations->kind_count; i++)
        has_any |= of_domain[i] = strcmp(annotations->kinds[i].domain, domain) == 0;

    FOREACH_ARRAY (task, annotations->tasks, has_any ? annotations->task_count : 0) {
        uint32_t place =
            of_domain[task->kind] ? thread_index_find(crew->index, task->tid) : NO_THREAD;
        CrewMember *member = place == NO_THREAD ? NULL : &crew->members[place];

        if (member && !member->ends_frames &&
            cover(&member->tasks, &member->task_count, task->span) < 0)
            return -ENOMEM;
    }
    return 0;
}

static bool is_member(const Search *search, uint32_t place) {
    return search->crew->members[place].ends_frames || search->crew->members[place].helps;
}

/* Visits the elements of a sorted array that lie within the frames. */
#define FOREACH_IN_FRAMES(item, search, array, count)                                            \
    FOREACH_ARRAY (span, (search)->spans, (count) ? (search)->span_count : 0)                    \
        for (const typeof(*(array)) *item = (array) + SORTED_FIND(array, count, span->start_ns); \
             item < (array) + (count) && item->time_ns < span->end_ns; item++)

/* Returns whether a thread has joined. Only a wait of a frame's own thread brings in the waker,
 * because a shared worker is also woken by threads that have nothing to do with the frames. */
static bool follow_wakes(Search *search) {
    const ThreadIndex *index = search->crew->index;
    CrewMember *members = search->crew->members;
    bool has_grown = false;

    memset(search->tallies, 0, index->count * sizeof(*search->tallies));
    FOREACH_IN_FRAMES(wake, search, index->wakes, index->wake_count) {
        search->tallies[wake->woken].woken += is_member(search, wake->waker) ? wake->weight : 0;
        search->tallies[wake->waker].waited_for +=
            members[wake->woken].ends_frames ? wake->weight : 0;
    }
    for (uint32_t place = 0; place < index->count; place++) {
        const Tally *tally = &search->tallies[place];

        if (!is_member(search, place) &&
            (tally->woken >= MAX(WAKES_MIN, WAKES_SHARE_MIN * index->threads[place].wakes) ||
             tally->waited_for >= MAX(WAKES_MIN, WAITED_SHARE_MIN * (double)search->frames)))
            has_grown = members[place].helps = true;
    }
    return has_grown;
}

static bool is_in_pool_library(const StackFunction *function) {
    static const char *const libraries[] = {"libomp", "libiomp5", "libgomp", "libtbb"};

    FOREACH_ARRAY (library, libraries, function->role == CODE_SYSTEM ? COUNT_OF(libraries) : 0)
        if (strncmp(function->module, *library, strlen(*library)) == 0)
            return true;
    return false;
}

/* A function also counts as the crew's once two threads that frames waited for have run it. That
 * finds the threads that a program starts for one frame each. */
static void learn_stack(Search *search, StackId stack, uint32_t runner) {
    if (TAKE_AS(search->stacks[stack].runner, runner) == runner)
        return;
    FOREACH_CALL (call, search->evidence, stack) {
        uint32_t *known = &search->runners[call->function];

        *known = *known == RUN_BY_NONE || *known == runner ? runner : RUN_BY_CREW;
        search->uses_pool |= runner == RUN_BY_CREW &&
                             is_in_pool_library(&search->evidence->functions[call->function]);
    }
}

/* A stack is familiar if the crew runs all the program's functions in it, or if it is that of a
 * pool's worker, in which none of those functions has called the pool's library. */
static bool is_familiar(Search *search, StackId stack) {
    KnownStack *known = &search->stacks[stack];
    bool has_own = false, has_strange = false, is_worker = false;

    if (TAKE_AS(known->is_judged, true))
        return known->is_familiar;
    FOREACH_CALL (call, search->evidence, stack) {
        const StackFunction *function = &search->evidence->functions[call->function];

        has_own |= function->role == CODE_OWN;
        has_strange |= function->role == CODE_OWN && search->runners[call->function] != RUN_BY_CREW;
        is_worker = function->role != CODE_OWN && (is_worker || is_in_pool_library(function));
    }
    return known->is_familiar = (has_own && !has_strange) || (is_worker && search->uses_pool);
}

static void compare_code(Search *search) {
    const CaptureEvidence *evidence = search->evidence;
    const ThreadIndex *index = search->crew->index;

    FOREACH_IN_FRAMES(sample, search, evidence->samples, evidence->sample_count) {
        uint32_t place = thread_index_find(index, sample->tid);

        if (is_member(search, place))
            learn_stack(search, sample->stack, RUN_BY_CREW);
        else if (search->tallies[place].waited_for > 0)
            learn_stack(search, sample->stack, place + 1);
    }
    FOREACH_IN_FRAMES(sample, search, evidence->samples, evidence->sample_count) {
        uint32_t place = thread_index_find(index, sample->tid);

        if (!is_member(search, place)) {
            search->tallies[place].samples++;
            search->tallies[place].familiar_samples += is_familiar(search, sample->stack);
        }
    }
    for (uint32_t place = 0; place < index->count; place++)
        search->crew->members[place].helps |=
            2 * search->tallies[place].familiar_samples > search->tallies[place].samples;
}

int crew_find(Crew *crew, const ThreadIndex *index, const Series *series) {
    const CaptureEvidence *evidence = &index->capture->evidence;
    _cleanup_(search_clear) Search search = {crew, evidence};

    *crew = (Crew){index};
    if (!index->threads)
        return 0;

    crew->members = calloc(index->count, sizeof(*crew->members));
    search.tallies = calloc(index->count, sizeof(*search.tallies));
    search.runners = calloc(evidence->function_count + 1, sizeof(*search.runners));
    search.stacks = calloc(evidence->stack_count + 1, sizeof(*search.stacks));
    if (!crew->members || !search.tallies || !search.runners || !search.stacks ||
        add_frames(&search, series) < 0 || (series->domain && add_tasks(crew, series->domain) < 0))
        return -ENOMEM;

    for (int round = 0; round < ROUNDS_MAX && follow_wakes(&search);)
        round++;
    compare_code(&search);
    return 0;
}

void crew_clear(Crew *crew) {
    FOREACH_ARRAY (member, crew->members, crew->members ? crew->index->count : 0)
        free(member->tasks);
    free(crew->members);
    *crew = (Crew){};
}

bool crew_has(const Crew *crew, uint32_t place, int64_t time_ns) {
    const CrewMember *member = &crew->members[place];

    if (member->helps)
        return true;

    size_t next = SORTED_FIND(member->tasks, member->task_count, time_ns + 1);
    return next && time_ns < member->tasks[next - 1].end_ns;
}
