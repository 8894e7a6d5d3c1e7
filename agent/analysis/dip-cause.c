/* SPDX-License-Identifier: MIT */
#include "agent/analysis/dip-cause.h"

#include <string.h>

#include "agent/analysis/growth.h"
#include "agent/analysis/stack.h"
#include "agent/analysis/summary.h"
#include "agent/analysis/vote.h"

/* Frames depend on a thread or a GPU that is busy for this part of the dip. */
#define BUSY_MIN 0.7

/* Less growth than this factor may be noise. */
#define GROWTH_MIN 1.1

/* The stacks of this many frames are read, and this many of those must agree. */
#define WITNESSES_MAX 12
#define WITNESSES_MIN 2

/* The time that one thread takes in each frame. */
typedef struct ThreadTimes {
    double running_ms, runnable_ms;
} ThreadTimes;

typedef struct ThreadChange {
    uint32_t tid;
    ThreadTimes usual, dip;
} ThreadChange;

typedef struct Inquiry {
    Dip *dip;
    const DipContrast *contrast;
    const Capture *capture;
    ThreadChange presenter, busiest;
    double needed; /* the part of the lost time that a cause must explain */
    Blame witness; /* what most of the frames with stacks show; zeros if they disagree */
} Inquiry;

static ThreadTimes times_of_frames(const Stretch *sums) {
    return (ThreadTimes){sums->cpu_ms / sums->frames, sums->runnable_ms / sums->frames};
}

static double demand_ms(ThreadTimes times) {
    return times.running_ms + times.runnable_ms;
}

static ThreadTimes times_of_readings(const ReadingSeries *running, const Readings *readings,
                                     const Picks *picks, double frame_ms) {
    const ReadingSeries *runnable =
        readings_find_beside(readings, READING_THREAD_RUNNABLE, running);

    return (ThreadTimes){picks_mean(picks, points_of(running), 0) * frame_ms / 100,
                         picks_mean(picks, points_of(runnable), 0) * frame_ms / 100};
}

/* Finds the thread besides the presenting one that wanted a CPU for the most of the dip. */
static ThreadChange find_busiest(const Inquiry *inquiry) {
    const DipContrast *contrast = inquiry->contrast;
    const Readings *readings = &inquiry->capture->readings;
    ThreadChange busiest = {};

    FOREACH_READING_SERIES (running, readings, READING_THREAD_RUNNING) {
        if (running->tid == inquiry->presenter.tid ||
            !(picks_mean(&contrast->picks, points_of(running), 0) > 0))
            continue;

        ThreadTimes times =
            times_of_readings(running, readings, &contrast->picks, inquiry->dip->frame_ms);
        if (demand_ms(times) > demand_ms(busiest.dip))
            busiest = (ThreadChange){running->tid,
                                     times_of_readings(running, readings, &contrast->usual_picks,
                                                       inquiry->dip->usual_ms),
                                     times};
    }
    return busiest;
}

/* A watch has stacks only of the frames that were late, which in a dip are its first few. Returns
 * the number of frames that it has put into @frames. */
static size_t choose_witnesses(const Inquiry *inquiry, size_t frames[WITNESSES_MAX]) {
    const CaptureEvidence *evidence = &inquiry->capture->evidence;
    const Series *series = inquiry->contrast->stretches->series;
    const Stretch *sums = &inquiry->contrast->dip;
    Span span = inquiry->dip->span;
    bool is_profile = capture_is_profile(inquiry->capture);
    size_t stall = SORTED_FIND(evidence->stalls, evidence->stall_count, span.start_ns), count = 0;
    size_t first = is_profile ? sums->first : stall;
    size_t end =
        is_profile ? sums->end : SORTED_FIND(evidence->stalls, evidence->stall_count, span.end_ns);

    for (size_t i = first; i < end; i += howmany(end - first, WITNESSES_MAX)) {
        size_t frame =
            is_profile ? i
                       : SORTED_FIND(series->presents, series->count, evidence->stalls[i].start_ns);

        if (frame >= sums->first && frame < sums->end &&
            !frame_stands_out(frame_time_ms(&series->presents[frame]), inquiry->dip->frame_ms))
            frames[count++] = frame;
    }
    return count;
}

static bool same_cause(const Blame *a, const Blame *b) {
    return chain_end(&a->chain)->cause == chain_end(&b->chain)->cause;
}

static bool same_place(const Blame *a, const Blame *b) {
    return same_cause(a, b) && a->function && a->function == b->function;
}

static bool same_rival(const Blame *a, const Blame *b) {
    return a->rival && b->rival && strcmp(a->rival, b->rival) == 0;
}

static const Blame *majority(const Blame *blames, size_t count,
                             bool (*same)(const Blame *, const Blame *)) {
    Vote vote = {};

    while (vote_goes_on(&vote))
        for (size_t i = 0; i < count; i++)
            if (vote_cast(&vote, same(&blames[i], &blames[vote.leader])))
                vote.leader = i;
    return vote_is_won(&vote) && vote.in_favour >= WITNESSES_MIN ? &blames[vote.leader] : NULL;
}

/* Blames some of the dip's frames as if each were a stutter among the usual ones. */
static int hear_witnesses(Inquiry *inquiry) {
    const Series *series = inquiry->contrast->stretches->series;
    Usual usual = {.frame_ns = inquiry->dip->usual_ms * NS_PER_MS,
                   .cpu_ns = inquiry->presenter.usual.running_ms * NS_PER_MS,
                   .runnable_ns = inquiry->presenter.usual.runnable_ms * NS_PER_MS,
                   .has_checkups = true};
    size_t frames[WITNESSES_MAX], chosen = choose_witnesses(inquiry, frames), count = 0;
    Blame blames[WITNESSES_MAX];

    FOREACH_ARRAY (frame, frames, chosen) {
        if (!(frame_time_ms(&series->presents[*frame]) > inquiry->dip->usual_ms))
            continue;
        if (blame_find(&blames[count], inquiry->capture, &series->presents[*frame], usual) < 0)
            return -ENOMEM;
        count += chain_end(&blames[count].chain)->cause && blames[count].seen_ms > 0;
    }

    const Blame *placed = majority(blames, count, same_place);
    const Blame *agreed = placed ?: majority(blames, count, same_cause);
    const Blame *rivalled = majority(blames, count, same_rival);

    inquiry->witness = agreed ? *agreed : (Blame){.chain.length = 1};
    inquiry->witness.function = placed ? placed->function : 0;
    inquiry->witness.rival = rivalled ? rivalled->rival : NULL;
    return 0;
}

static bool explains(const Inquiry *inquiry, double rise_ms) {
    return rise_ms >= (inquiry->dip->frame_ms - inquiry->dip->usual_ms) * inquiry->needed;
}

/* Vsync rounds a frame up to the next refresh. So a time that has outgrown the usual frame explains
 * the dip, even if it grew by little. */
static bool growth_explains(const Inquiry *inquiry, double usual_ms, double dip_ms) {
    const Dip *dip = inquiry->dip;

    return explains(inquiry, dip_ms - usual_ms) ||
           (usual_ms < dip->usual_ms && dip_ms > dip->usual_ms && 2 * dip_ms >= dip->frame_ms &&
            dip_ms >= usual_ms * GROWTH_MIN);
}

static bool blame(const Inquiry *inquiry, unsigned cause, uint32_t tid, double usual,
                  double value) {
    Dip *dip = inquiry->dip;
    const ChainLink *end = chain_end(&inquiry->witness.chain);

    dip->cause = cause;
    dip->tid = tid;
    dip->usual_value = usual;
    dip->value = value;
    if (cause == end->cause && tid == end->tid && cause != CAUSE_SCHEDULING &&
        inquiry->witness.function)
        dip->stack = end->stack;
    return true;
}

static bool blame_witnessed(const Inquiry *inquiry) {
    const ChainLink *end = chain_end(&inquiry->witness.chain);

    return blame(inquiry, end->cause, end->tid, NAN, NAN);
}

static double growth_ms(const ThreadChange *thread) {
    return demand_ms(thread->dip) - demand_ms(thread->usual);
}

/* Returns how much longer the thread waited for a CPU in each frame. More work on an equally busy
 * machine means more waiting in proportion, and that part belongs to the work. */
static double starved_ms(const ThreadChange *thread) {
    double work = thread->dip.running_ms / thread->usual.running_ms;

    return fmax(thread->dip.runnable_ms -
                    thread->usual.runnable_ms * (isfinite(work) ? fmax(work, 1) : 1),
                0);
}

/* Returns how much longer the presenting thread was blocked in each frame. */
static double blocked_ms(const Inquiry *inquiry) {
    return inquiry->dip->frame_ms - inquiry->dip->usual_ms - growth_ms(&inquiry->presenter);
}

/* Tells whether the presenting thread's longer waits were for the busiest of the others. */
static bool awaits_busiest(const Inquiry *inquiry) {
    const Findings *found = &inquiry->contrast->dip.findings;
    const ThreadChange *busiest = &inquiry->busiest;
    double waits_ms = inquiry->dip->frame_ms - demand_ms(inquiry->presenter.dip);

    return busiest->tid && demand_ms(busiest->dip) >= waits_ms * BUSY_MIN &&
           (found->for_thread * 2 > findings_total(found->blocked) ||
            chain_end(&inquiry->witness.chain)->tid == busiest->tid ||
            thread_rasterises(inquiry->capture, busiest->tid));
}

/* What was seen to have the CPU is surer than which program's use of any CPU rose. */
static bool blame_scheduling(const Inquiry *inquiry) {
    const DipContrast *contrast = inquiry->contrast;
    const ThreadChange *presenter = &inquiry->presenter;
    const char *seen = inquiry->witness.rival;
    double own_ms = starved_ms(presenter);
    double other_ms = awaits_busiest(inquiry)
                          ? fmin(starved_ms(&inquiry->busiest), fmax(blocked_ms(inquiry), 0))
                          : 0;
    const ThreadChange *thread = own_ms >= other_ms ? presenter : &inquiry->busiest;

    if (2 * own_ms < growth_ms(presenter) && !explains(inquiry, other_ms))
        return false;
    if (!explains(inquiry, own_ms + other_ms) &&
        !growth_explains(inquiry, demand_ms(presenter->usual), demand_ms(presenter->dip)))
        return false;
    inquiry->dip->rival =
        seen && seen[0] ? seen
                        : picks_rival(&contrast->picks, &contrast->usual_picks, inquiry->capture) ?: seen;
    return blame(inquiry, CAUSE_SCHEDULING, thread->tid, thread->usual.runnable_ms,
                 thread->dip.runnable_ms);
}

/* The pressure is of the whole machine. It does not count where the program is seen to do something
 * other than wait for its pages, which looks like reading. */
static bool blame_memory(const Inquiry *inquiry) {
    double usual =
        picks_reading(&inquiry->contrast->usual_picks, inquiry->capture, READING_MEMORY_PRESSURE);
    double now =
        picks_reading(&inquiry->contrast->picks, inquiry->capture, READING_MEMORY_PRESSURE);

    return explains(inquiry, (now - usual) / 100 * inquiry->dip->frame_ms) &&
           (!inquiry->witness.function || chain_end(&inquiry->witness.chain)->cause == CAUSE_IO) &&
           blame(inquiry, DIP_MEMORY, 0, usual, now);
}

/* A clock gets the blame if half of the rise from @usual_ms to @dip_ms is due to it. */
static bool clock_explains(double usual_mhz, double mhz, double usual_ms, double dip_ms) {
    return dip_ms * (1 - mhz / usual_mhz) >= (dip_ms - usual_ms) / 2;
}

static double gpu_ms(const Inquiry *inquiry, const Stretch *sums, const Picks *picks) {
    return sums->gpu_frames * 2 > sums->frames
               ? sums->gpu_ms / sums->gpu_frames
               : picks_gpu_reading(picks, inquiry->capture, FIGURE_LOAD) / 100 *
                     stretch_frame_ms(sums);
}

/* A GPU that waits for work lowers its clock, so the clock counts only if the GPU is busy. */
static bool blame_gpu(const Inquiry *inquiry) {
    const DipContrast *contrast = inquiry->contrast;
    double usual_ms = gpu_ms(inquiry, &contrast->usual, &contrast->usual_picks);
    double dip_ms = gpu_ms(inquiry, &contrast->dip, &contrast->picks);
    double usual_mhz = picks_gpu_reading(&contrast->usual_picks, inquiry->capture, FIGURE_CLOCK);
    double mhz = picks_gpu_reading(&contrast->picks, inquiry->capture, FIGURE_CLOCK);
    const double *running = contrast->dip.findings.running;
    bool spins = running[CAUSE_PRESENT] * 4 > findings_total(running);

    if (!(dip_ms > inquiry->dip->usual_ms) || !growth_explains(inquiry, usual_ms, dip_ms) ||
        (dip_ms < inquiry->presenter.dip.running_ms && !spins))
        return false;
    if (dip_ms >= inquiry->dip->frame_ms * BUSY_MIN &&
        clock_explains(usual_mhz, mhz, usual_ms, dip_ms))
        return blame(inquiry, DIP_GPU_CLOCK, 0, usual_mhz, mhz);
    return blame(inquiry, DIP_GPU, 0, usual_ms, dip_ms);
}

/* Running may be compiling, reading or spinning, which only stacks can show. */
static bool blame_work(const Inquiry *inquiry, const ThreadChange *thread) {
    const DipContrast *contrast = inquiry->contrast;
    const double *running = contrast->dip.findings.running;
    double usual_ms = thread->usual.running_ms, dip_ms = thread->dip.running_ms;
    double usual_mhz = picks_reading(&contrast->usual_picks, inquiry->capture, READING_CPU_CLOCK);
    double mhz = picks_reading(&contrast->picks, inquiry->capture, READING_CPU_CLOCK);
    Cause seen = chain_end(&inquiry->witness.chain)->cause;
    Cause spin = findings_most(running, fmax(findings_total(running) / 2, WITNESSES_MIN));

    if (!growth_explains(inquiry, demand_ms(thread->usual), demand_ms(thread->dip)) ||
        2 * starved_ms(thread) > growth_ms(thread))
        return false;
    if (clock_explains(usual_mhz, mhz, usual_ms, dip_ms))
        return blame(inquiry, DIP_CPU_CLOCK, thread->tid, usual_mhz, mhz);
    if (seen && seen != CAUSE_SCHEDULING &&
        (seen != CAUSE_CPU || chain_end(&inquiry->witness.chain)->tid != thread->tid))
        return blame_witnessed(inquiry);
    if (spin && thread == &inquiry->presenter)
        return blame(inquiry, spin, thread->tid, NAN, NAN);
    if (thread_rasterises(inquiry->capture, thread->tid))
        return blame(inquiry, DIP_GPU, thread->tid, usual_ms, dip_ms);
    return blame(inquiry, CAUSE_CPU, thread->tid, usual_ms, dip_ms);
}

/* The presenting thread was blocked for longer, perhaps by another thread whose work grew. */
static bool blame_wait(const Inquiry *inquiry) {
    const Dip *dip = inquiry->dip;
    const Findings *found = &inquiry->contrast->dip.findings;
    const ChainLink *seen = chain_end(&inquiry->witness.chain);
    const ThreadChange *presenter = &inquiry->presenter;
    double waits = findings_total(found->blocked);
    double usual_ms = dip->usual_ms - demand_ms(presenter->usual);
    double dip_ms = dip->frame_ms - demand_ms(presenter->dip);
    Cause wait = findings_most(found->blocked, fmax(waits * 0.6, WITNESSES_MIN));

    if (!explains(inquiry, dip_ms - usual_ms))
        return false;
    if (awaits_busiest(inquiry) && blame_work(inquiry, &inquiry->busiest))
        return true;
    if (seen->cause && seen->cause != CAUSE_SCHEDULING &&
        (seen->cause != CAUSE_CPU || seen->tid != presenter->tid))
        return blame_witnessed(inquiry);
    return presenter->tid ? blame(inquiry, wait, presenter->tid, usual_ms, dip_ms)
                          : blame(inquiry, wait, 0, NAN, NAN);
}

int dip_find_cause(Dip *dip, const DipContrast *contrast) {
    Inquiry inquiry = {dip,
                       contrast,
                       contrast->stretches->capture,
                       {stretch_presenter(&contrast->dip, contrast->stretches).tid,
                        times_of_frames(&contrast->usual), times_of_frames(&contrast->dip)}};

    dip->usual_value = dip->value = NAN;
    inquiry.busiest = find_busiest(&inquiry);
    if (hear_witnesses(&inquiry) < 0)
        return -ENOMEM;
    for (int parts = 2; parts <= 3; parts++) {
        inquiry.needed = 1.0 / parts;
        if (blame_memory(&inquiry) || blame_scheduling(&inquiry) || blame_gpu(&inquiry) ||
            blame_work(&inquiry, &inquiry.presenter) || blame_wait(&inquiry))
            break;
    }

    /* The ordinary work of a frame is on its stacks too, so the witnesses cannot say which grew. */
    if (dip->cause == CAUSE_CPU && dip->value > dip->usual_value &&
        growth_find(&dip->stack, contrast, dip->tid, dip->usual_value, dip->value) < 0)
        return -ENOMEM;
    dip->function = stack_named_call(&inquiry.capture->evidence, dip->stack)->function;
    return 0;
}
