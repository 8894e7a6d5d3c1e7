/* SPDX-License-Identifier: MIT */
#include "agent/analysis/crew.h"

#include <string.h>

#include "agent/analysis/stack.h"
#include "agent/analysis/vote.h"

/* A thread is handed work if the crew wakes it this often, and causes this share of its wakes. */
#define WAKES_MIN 2
#define WAKES_SHARE_MIN 0.1

/* A thread that is waited for is in the crew if that happens in this share of the frames. */
#define WAITED_SHARE_MIN 0.25

/* Work is followed through this many hands. */
#define ROUNDS_MAX 6

/* Frames are concurrent if their times add up to this many times the time that they cover. */
#define CONCURRENT_FACTOR 1.25

/* A frame is divided into this many equal phases. A thread keeps step with the frames if the
 * chi-square statistic of its phases reaches this value, as one in 100,000 does by chance, and if
 * the phase explains this share of the variation in what it runs. */
#define PHASES 8
#define CHI_SQUARE_MIN 35
#define EXPLAINED_SHARE_MIN 0.1

/* These say who was seen to run a function, unless it was one thread outside the crew. That is
 * given as its place in the index plus one. */
#define RUN_BY_NONE 0
#define RUN_BY_CREW UINT32_MAX

/* A Tally is the evidence that a thread belongs to the crew. */
typedef struct Tally {
    double woken;      /* by the crew */
    double waited_for; /* by a thread that ends frames */
    size_t samples, familiar_samples;

    Vote usual; /* on the function that it runs most */
    uint32_t in_phase[PHASES], usual_in_phase[PHASES];
    size_t changes; /* from that function to another, or back */
    bool was_in_usual;
} Tally;

typedef struct KnownStack {
    uint32_t runner;
    bool is_judged, is_familiar;
    FunctionId function; /* the one that it is named by, or 0 until that is needed */
} KnownStack;

typedef struct Search {
    Crew *crew;
    const CaptureEvidence *evidence;
    Span *frames; /* in the order of their starts */
    Span *spans;  /* the time that they cover */
    size_t frame_count, span_count;
    Tally *tallies;    /* one for each thread */
    uint32_t *runners; /* one for each function */
    KnownStack *stacks;
    bool uses_pool;
} Search;

static void search_clear(Search *search) {
    free(search->frames);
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
    Span *frames = search->frames = calloc(series->count + 1, sizeof(*frames));
    double total_ns = 0, covered_ns = 0;

    if (!frames)
        return -ENOMEM;
    FOREACH_ARRAY (frame, series->presents, series->count) {
        uint32_t place = thread_index_find(crew->index, frame->tid);

        if (frame->fate == FRAME_UNTIMED)
            continue;
        if (place != NO_THREAD)
            crew->members[place].ends_frames = true;
        frames[search->frame_count++] = frame_span(frame);
        total_ns += (double)frame_duration_ns(frame);
    }

    SORTED_SORT(frames, search->frame_count);
    FOREACH_ARRAY (frame, frames, search->frame_count)
        if (cover(&search->spans, &search->span_count, *frame) < 0)
            return -ENOMEM;
    FOREACH_ARRAY (span, search->spans, search->span_count)
        covered_ns += (double)(span->end_ns - span->start_ns);
    FOREACH_ARRAY (member, crew->members, crew->index->count)
        member->helps = member->ends_frames && total_ns < CONCURRENT_FACTOR * covered_ns;
    return 0;
}

static void add_starters(Crew *crew, const Series *series) {
    const CaptureAnnotations *annotations = &crew->index->capture->annotations;

    for (size_t i = SORTED_FIND(annotations->starters, annotations->starter_count, series->id);
         i < annotations->starter_count && annotations->starters[i].surface == series->id; i++) {
        uint32_t place = thread_index_find(crew->index, annotations->starters[i].tid);

        if (place == NO_THREAD || crew->members[place].ends_frames)
            continue;
        crew->members[place].helps = true;
        crew->starter = MIN(crew->starter, place);
    }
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
#define FOREACH_IN_FRAMES(item, search, array, count)                                           \
    for (size_t span = 0, next = 0; span < (search)->span_count; span++)                        \
        for (const typeof(*(array)) *item =                                                     \
                 (next = SORTED_FIND_FROM(array, count, next, (search)->spans[span].start_ns),  \
                 NULL);                                                                         \
             next < (count) && (item = &(array)[next])->time_ns < (search)->spans[span].end_ns; \
             next++)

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
             tally->waited_for >= MAX(WAKES_MIN, WAITED_SHARE_MIN * (double)search->frame_count)))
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

static FunctionId function_of(Search *search, StackId stack) {
    KnownStack *known = &search->stacks[stack];

    return known->function = known->function ?: stack_named_call(search->evidence, stack)->function;
}

/* @frame is the last one that began before the sample. */
static void tally_sample(Search *search, Tally *tally, const Sample *sample, Span frame) {
    bool is_usual = function_of(search, sample->stack) == tally->usual.leader;

    tally->samples++;
    tally->familiar_samples += is_familiar(search, sample->stack);
    if (sample->time_ns >= frame.end_ns)
        return;

    size_t phase = (size_t)((double)(sample->time_ns - frame.start_ns) /
                            (double)(frame.end_ns - frame.start_ns) * PHASES) %
                   PHASES;
    tally->in_phase[phase]++;
    tally->usual_in_phase[phase] += is_usual;
    tally->changes += TAKE_AS(tally->was_in_usual, is_usual) != is_usual;
}

/* Samples of one long stay in a function are not independent, so no more of them count than twice
 * the number of changes. */
static bool keeps_step(const Tally *tally) {
    double count = 0, usual = 0, explained = 0;

    for (int phase = 0; phase < PHASES; phase++) {
        count += tally->in_phase[phase];
        usual += tally->usual_in_phase[phase];
    }
    if (usual == 0 || usual == count)
        return false;

    for (int phase = 0; phase < PHASES; phase++) {
        double excess = tally->usual_in_phase[phase] - tally->in_phase[phase] * usual / count;

        explained +=
            excess * excess / MAX(tally->in_phase[phase], 1) / (usual * (1 - usual / count));
    }
    return explained >= EXPLAINED_SHARE_MIN &&
           explained * MIN(count, 2 * (double)tally->changes) >= CHI_SQUARE_MIN;
}

/* Finds the workers that no thread wakes, by what they run and when. */
static void compare_samples(Search *search) {
    const CaptureEvidence *evidence = search->evidence;
    const ThreadIndex *index = search->crew->index;
    size_t frame = 0;

    FOREACH_IN_FRAMES(sample, search, evidence->samples, evidence->sample_count) {
        uint32_t place = thread_index_find(index, sample->tid);
        Tally *tally = &search->tallies[place];

        if (is_member(search, place)) {
            learn_stack(search, sample->stack, RUN_BY_CREW);
            continue;
        }
        if (tally->waited_for > 0)
            learn_stack(search, sample->stack, place + 1);
        tally->usual.round = 1;
        if (vote_cast(&tally->usual, function_of(search, sample->stack) == tally->usual.leader))
            tally->usual.leader = function_of(search, sample->stack);
    }
    FOREACH_IN_FRAMES(sample, search, evidence->samples, evidence->sample_count) {
        uint32_t place = thread_index_find(index, sample->tid);

        if (is_member(search, place))
            continue;
        frame =
            SORTED_FIND_FROM(search->frames, search->frame_count, frame, sample->time_ns + 1) - 1;
        tally_sample(search, &search->tallies[place], sample, search->frames[frame]);
    }
    for (uint32_t place = 0; place < index->count; place++) {
        const Tally *tally = &search->tallies[place];
        CrewMember *member = &search->crew->members[place];

        /* A thread's tasks say more exactly when it works for the frames. */
        member->helps |= 2 * tally->familiar_samples > tally->samples ||
                         (!member->task_count && keeps_step(tally));
    }
}

static bool has_outsider(const Search *search) {
    for (uint32_t place = 0; place < search->crew->index->count; place++)
        if (!is_member(search, place) && search->crew->index->threads[place].sample_count)
            return true;
    return false;
}

int crew_find(Crew *crew, const ThreadIndex *index, const Series *series) {
    const CaptureEvidence *evidence = &index->capture->evidence;
    _cleanup_(search_clear) Search search = {crew, evidence};

    *crew = (Crew){index, .starter = NO_THREAD};
    if (!index->threads)
        return 0;

    crew->members = calloc(index->count, sizeof(*crew->members));
    search.tallies = calloc(index->count, sizeof(*search.tallies));
    search.runners = calloc(evidence->function_count + 1, sizeof(*search.runners));
    search.stacks = calloc(evidence->stack_count + 1, sizeof(*search.stacks));
    if (!crew->members || !search.tallies || !search.runners || !search.stacks ||
        add_frames(&search, series) < 0 || (series->domain && add_tasks(crew, series->domain) < 0))
        return -ENOMEM;

    add_starters(crew, series);
    for (int round = 0; round < ROUNDS_MAX && has_outsider(&search) && follow_wakes(&search);)
        round++;
    if (has_outsider(&search))
        compare_samples(&search);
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
