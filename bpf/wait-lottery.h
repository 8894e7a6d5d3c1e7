/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * Chooses which waits of a profile are recorded, so that their number is bounded and their sums
 * are right.
 *
 * A wait that lasts a whole *step* or longer is always chosen. A shorter one is chosen with the
 * probability of its length divided by the step, and then stands for a whole step of waiting. The
 * short waits of a thread are laid end to end, and each step of that line has one point at a random
 * place; a wait is chosen if it covers a point. So a thread's total is off by about one step
 * however long it is recorded, and no loop can keep time with the points.
 *
 * The step follows from a WaitBudget. It is a few microseconds while waits are rarer than the
 * budget allows, and grows until the chosen ones are as rare as that.
 *
 * This file uses nothing of BPF, so that a unit test can include it.
 */
#pragma once

#include <stdbool.h>

#include "include/evidence.h"

#define WAIT_STEP_MIN_NS 4096ULL

/* The step doubles for each so many records that a budget is overdrawn by, up to about 4 s. */
#define RECORDS_PER_DOUBLING 32
#define DOUBLINGS_MAX 20

/* A place on a thread's line is a number of steps, with this many bits behind the binary point. */
#define PLACE_BITS 32

typedef struct WaitLottery {
    __u64 place, next_point;
} WaitLottery;

/* Returns the step for a @budget that pays for one record in each @interval_ns. */
static inline __u64 budget_step(const WaitBudget *budget, __u64 interval_ns, __u64 now) {
    __u64 until = budget->spent_until, doubling_ns = RECORDS_PER_DOUBLING * interval_ns;
    __u64 debt_ns = until > now ? until - now : 0;

    if (debt_ns >= DOUBLINGS_MAX * doubling_ns)
        return WAIT_STEP_MIN_NS << DOUBLINGS_MAX;

    __u64 step = WAIT_STEP_MIN_NS << debt_ns / doubling_ns;
    return step + step * (debt_ns % doubling_ns) / doubling_ns;
}

static inline void budget_charge(WaitBudget *budget, __u64 interval_ns, __u64 now) {
    __u64 until = budget->spent_until, cost_ns = interval_ns * (1 + budget->surcharge);

    if (until < now)
        budget->spent_until = now + cost_ns;
    else if (until - now < interval_ns * RECORDS_PER_DOUBLING * DOUBLINGS_MAX)
        __sync_fetch_and_add(&budget->spent_until, cost_ns);
}

/* Returns the point of the step that follows @place, for a @random number of PLACE_BITS. */
static inline __u64 point_after(__u64 place, __u32 random) {
    return ((place >> PLACE_BITS) + 1) << PLACE_BITS | random;
}

/* A line begins at a random place, so that threads that end within one step pay their share. */
static inline WaitLottery lottery_begin(__u32 place, __u32 point, __u32 later_point) {
    return (WaitLottery){place, point >= place ? point : point_after(point, later_point)};
}

static inline __u64 place_after(const WaitLottery *lottery, __u64 wait_ns, __u64 step) {
    return lottery->place + (wait_ns << PLACE_BITS) / step;
}

static inline bool lottery_would_choose(const WaitLottery *lottery, __u64 wait_ns, __u64 step) {
    return wait_ns >= step || place_after(lottery, wait_ns, step) > lottery->next_point;
}

/*
 * Enters a wait that ends @now. Returns the time that it stands for, or 0 if it is not chosen.
 *
 * The budget is charged where a step ends, and not at its point. A step that depended on the points
 * would bias the sums.
 */
static inline __u64 lottery_draw(WaitLottery *lottery, WaitBudget *budget, __u64 interval_ns,
                                 __u64 wait_ns, __u64 now, __u32 random) {
    __u64 step = budget_step(budget, interval_ns, now), total_ns = 0;

    if (wait_ns >= step) {
        budget_charge(budget, interval_ns, now);
        return wait_ns;
    }

    __u64 place = place_after(lottery, wait_ns, step);
    if (place >> PLACE_BITS != lottery->place >> PLACE_BITS)
        budget_charge(budget, interval_ns, now);
    lottery->place = place;

    /* A wait that reaches into the next step can cover that one's point too. */
    if (lottery->next_point < place) {
        total_ns = step;
        lottery->next_point = point_after(lottery->next_point, random);
    }
    if (lottery->next_point < place) {
        total_ns += step;
        lottery->next_point = point_after(lottery->next_point, random * 2654435761U);
    }
    return total_ns;
}
