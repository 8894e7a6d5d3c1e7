/* SPDX-License-Identifier: MIT */
#include "agent/analysis/growth.h"

#include "agent/analysis/stack.h"
#include "agent/analysis/summary.h"

/* A function is named if it has this part of the growth, going by this many samples. */
#define GROWTH_PART_MIN 0.5
#define SAMPLES_MIN 16

/* What a stall misses of its frame counts for no function, so stalls that miss more than this are
 * left out. */
#define UNSEEN_PART_MAX 0.5

typedef struct FunctionCount {
    double samples;     /* those that have the function anywhere on their stack */
    const Sample *last; /* keeps a recursive function from counting twice */
} FunctionCount;

typedef struct SampleCounts {
    const CaptureEvidence *evidence;
    uint32_t tid;
    double frames, samples;
    FunctionCount *functions;
} SampleCounts;

static void count_frame(SampleCounts *counts, const Present *frame) {
    const CaptureEvidence *evidence = counts->evidence;
    size_t first = SORTED_FIND(evidence->samples, evidence->sample_count, frame->start_ns);
    size_t end = SORTED_FIND(evidence->samples, evidence->sample_count, frame->time_ns);

    counts->frames++;
    for (size_t i = first; i < end; i++) {
        const Sample *sample = &evidence->samples[i];

        if (sample->tid != counts->tid || sample->counter != COUNTER_CLOCK)
            continue;
        counts->samples++;
        FOREACH_CALL (call, evidence, sample->stack) {
            FunctionCount *count = &counts->functions[call->function];

            count->samples += TAKE_AS(count->last, sample) != sample;
        }
    }
}

static void count_picks(SampleCounts *counts, const Stretches *stretches, const Picks *picks) {
    FOREACH_ARRAY (pick, picks->items, picks->count)
        for (size_t i = (*pick)->first; i < (*pick)->end; i++)
            if (!isnan(stretches->frame_ms[i]))
                count_frame(counts, &stretches->series->presents[i]);
}

static void count_stalls(SampleCounts *counts, const DipContrast *contrast) {
    const CaptureEvidence *evidence = counts->evidence;

    for (size_t i = contrast->dip.first; i < contrast->dip.end; i++) {
        const Present *frame = &contrast->stretches->series->presents[i];
        size_t stall = SORTED_FIND(evidence->stalls, evidence->stall_count, frame->start_ns);

        if (stall < evidence->stall_count &&
            !frame_stands_out(frame_time_ms(frame), stretch_frame_ms(&contrast->dip)) &&
            span_ns(evidence->stalls[stall]) >=
                span_ns(frame_span(frame)) * (1 - UNSEEN_PART_MAX) &&
            evidence->stalls[stall].start_ns < frame->time_ns)
            count_frame(counts, frame);
    }
}

/* Returns the time that the function takes in each frame, or @otherwise_ms without samples. */
static double time_in(const SampleCounts *counts, FunctionId function, double otherwise_ms) {
    return counts->samples >= SAMPLES_MIN
               ? counts->functions[function].samples * SAMPLE_NS / NS_PER_MS / counts->frames
               : otherwise_ms;
}

/* Returns the stack of one of its samples up to @function, if that is one to name: the program's
 * own, and not the outermost, such as main(), which would say nothing. */
static StackId stack_of(const SampleCounts *counts, FunctionId function) {
    const CaptureEvidence *evidence = counts->evidence;
    const Sample *sample = counts->functions[function].last;

    FOREACH_CALL (call, evidence, sample ? sample->stack : 0) {
        StackId stack = call - evidence->stacks;

        if (call->function == function && stack_named_call(evidence, stack) == call &&
            stack_own_call(evidence, call->caller))
            return stack;
    }
    return 0;
}

int growth_find(StackId *stack, const DipContrast *contrast, uint32_t tid, double usual_ms,
                double dip_ms) {
    const CaptureEvidence *evidence = &contrast->stretches->capture->evidence;
    size_t count = evidence->function_count + 1;
    _cleanup_(freep) FunctionCount *counts = calloc(2 * count, sizeof(*counts));

    *stack = 0;
    if (!counts)
        return -ENOMEM;

    SampleCounts dip = {evidence, tid, .functions = counts};
    SampleCounts usual = {evidence, tid, .functions = counts + count};

    if (capture_is_profile(contrast->stretches->capture)) {
        count_picks(&dip, contrast->stretches, &contrast->picks);
        count_picks(&usual, contrast->stretches, &contrast->usual_picks);
    } else {
        count_stalls(&dip, contrast);
    }

    /* The callers of a function that grew have grown too, so the deepest is taken. */
    for (FunctionId id = 1; id < count; id++) {
        double growth_ms = time_in(&dip, id, 0) - time_in(&usual, id, usual_ms);
        StackId found = growth_ms >= (dip_ms - usual_ms) * GROWTH_PART_MIN ? stack_of(&dip, id) : 0;

        if (found && (!*stack || evidence->stacks[found].depth > evidence->stacks[*stack].depth))
            *stack = found;
    }
    return 0;
}
