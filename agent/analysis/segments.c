/* SPDX-License-Identifier: MIT */
#include "agent/analysis/segments.h"

#include "agent/analysis/stack.h"

typedef int Order(const void *, const void *);

static int compare_states(const void *a, const void *b) {
    return COMPARE(((const Segment *)a)->state, ((const Segment *)b)->state);
}

static int compare_causes(const void *left, const void *right) {
    const Segment *a = left, *b = right;

    return COMPARE(a->chain.length > 1, b->chain.length > 1)
               ?: COMPARE(chain_end(&a->chain)->cause, chain_end(&b->chain)->cause);
}

static int compare_functions(const void *a, const void *b) {
    return COMPARE(((const Segment *)a)->function, ((const Segment *)b)->function);
}

static int compare_stacks(const void *left, const void *right) {
    const Chain *a = &((const Segment *)left)->chain, *b = &((const Segment *)right)->chain;

    return COMPARE(a->length, b->length) ?: COMPARE(chain_end(a)->stack, chain_end(b)->stack);
}

static int compare_segments(const void *a, const void *b) {
    return compare_states(a, b) ?: compare_causes(a, b) ?: compare_functions(a, b) ?: compare_stacks(a, b);
}

static int compare_starts(const void *a, const void *b) {
    return COMPARE(((const Segment *)a)->start_ns, ((const Segment *)b)->start_ns);
}

static Segments sorted(Segment *items, size_t count) {
    Segments segments = {items, count};

    if (count)
        qsort(items, count, sizeof(Segment), compare_segments);
    FOREACH_ARRAY (segment, items, count)
        segments.time_ns += segment->time_ns;
    return segments;
}

Segments segments_sort(CriticalPath *path) {
    return sorted(path->segments, path->count);
}

/* Returns the run of segments that @order does not tell from @key. */
static Segments alike(Segments segments, const Segment *key, Order *order) {
    Segments run = {};

    FOREACH_ARRAY (segment, segments.items, segments.count)
        if (order(segment, key) == 0) {
            run.items = run.items ?: segment;
            run.count++;
            run.time_ns += segment->time_ns;
        }
    return run;
}

Segments segments_in_state(Segments segments, ThreadState state) {
    return alike(segments, &(Segment){.state = state}, compare_states);
}

Segments segments_of_cause(Segments segments, Cause cause, bool in_waker) {
    Segment key = {.chain = {{{.cause = cause}, {.cause = cause}}, 1 + in_waker}};

    return alike(segments, &key, compare_causes);
}

/* Returns the run of alike segments that has the most time. */
static Segments heaviest(Segments segments, Order *order) {
    Segments run = {segments.items}, most = run;

    FOREACH_ARRAY (segment, segments.items, segments.count) {
        if (order(run.items, segment) != 0)
            run = (Segments){segment};
        run.count++;
        if ((run.time_ns += segment->time_ns) > most.time_ns)
            most = run;
    }
    return most;
}

const Segment *segments_typical(Segments of_one_cause) {
    return heaviest(heaviest(of_one_cause, compare_functions), compare_stacks).items;
}

Segments segments_earliest(Segments of_one_cause, double time_ns) {
    Segment *items = of_one_cause.items;
    size_t count = 0;

    qsort(items, of_one_cause.count, sizeof(Segment), compare_starts);
    while (count < of_one_cause.count && time_ns > 0)
        time_ns -= items[count++].time_ns;

    /* The last segment is dropped if most of it lies beyond that time. */
    return sorted(items, count - (count > 1 && -time_ns > items[count - 1].time_ns / 2));
}

static double time_within(const CaptureEvidence *evidence, Segments segments, FunctionId function) {
    double time_ns = 0;

    FOREACH_ARRAY (segment, segments.items, segments.count)
        FOREACH_CALL (call, evidence, chain_end(&segment->chain)->stack)
            if (call->function == function) {
                time_ns += segment->time_ns;
                break;
            }
    return time_ns;
}

StackId segments_find_function(const CaptureEvidence *evidence, Segments segments, StackId stack,
                               double least_ns) {
    while (stack) {
        const StackCall *call = stack_named_call(evidence, stack);

        if (time_within(evidence, segments, call->function) >= least_ns)
            break;
        stack = segments.time_ns >= SPREAD_MIN_NS && stack_own_call(evidence, call->caller)
                    ? call->caller
                    : 0;
    }
    return stack;
}
