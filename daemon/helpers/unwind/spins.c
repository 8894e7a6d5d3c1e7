/* SPDX-License-Identifier: MIT */
#include "daemon/helpers/unwind/spins.h"

#include "daemon/common/binary/memory.h"
#include "daemon/common/clock.h"

/* A spin has this many signs, and twice as many as looks without one. It is over after this many
 * looks in a row without one. */
#define SIGNS_MIN 3
#define MISSES_MAX 3

/* A spinning thread notices within this time that it may go on. */
#define NOTICE_NS (200 * NS_PER_US)

/* A thread that rests often may do so by chance when a spin ends. It is taken for the waker only if
 * the odds of that are at most one in this many. */
#define CHANCE_ODDS 4

static void add_part(Stall *stall, const Spin *spin, WaitKind kind, int64_t start_ns,
                     int64_t end_ns) {
    if (end_ns > start_ns)
        *(Wait *)must(ARRAY_APPEND(stall->waits, stall->wait_count)) = (Wait){
            end_ns, start_ns, end_ns, spin->stack, spin->thread, NULL, kind, stall->spin_count};
}

/* Adds a wait for each part of @spin in which its thread had a CPU. Where the thread had none, but
 * went on spinning afterwards, a CPU would not have helped it. */
static void add_waits(Stall *stall, const Spin *spin) {
    WaitKind kind = 2 * spin->clock_signs > spin->signs ? WAIT_CLOCK : WAIT_SPIN;
    int64_t from_ns = spin->start_ns,
            end_ns = MIN(spin->last_ns + SAMPLE_PERIOD_NS / 2, spin->next_ns);

    *(Spin *)must(ARRAY_APPEND(stall->spins, stall->spin_count)) = *spin;
    for (size_t i = spin->first_wait, count = stall->wait_count; i < count; i++) {
        Wait *wait = &stall->waits[i];

        if (wait->thread != spin->thread || wait->start_ns >= end_ns)
            continue;
        if (wait->end_ns <= spin->last_ns) {
            *wait = (Wait){wait->end_ns, wait->start_ns, wait->end_ns, spin->stack,
                           spin->thread, NULL,           WAIT_YIELD,   stall->spin_count};
            add_part(stall, spin, kind, TAKE_AS(from_ns, wait->end_ns), stall->waits[i].start_ns);
        } else {
            end_ns = wait->start_ns;
        }
    }
    add_part(stall, spin, kind, from_ns, end_ns);
}

void spins_end(Stall *stall, Timeline *thread, int64_t time_ns) {
    Spin spin = TAKE_AS(thread->spin, (Spin){});

    spin.next_ns = spin.next_ns ?: time_ns;
    if (spin.signs >= MAX(SIGNS_MIN, 2 * spin.misses))
        add_waits(stall, &spin);
}

void spins_take(Stall *stall, Timeline *thread, Observation seen) {
    int64_t time_ns = (int64_t)seen.record->time;
    Spin *spin = &thread->spin;

    if (!seen.shows) {
        thread->busy_ns = time_ns;
        spin->next_ns = spin->next_ns ?: time_ns;
        if (++spin->latest_misses == MISSES_MAX)
            spins_end(stall, thread, time_ns);
        return;
    }

    if (!spin->signs)
        *spin = (Spin){thread, .start_ns = MAX(time_ns - SAMPLE_PERIOD_NS / 2, thread->busy_ns),
                       .first_wait = stall->wait_count, .first_moment = stall->moment_count};
    spin->signs++;
    spin->clock_signs += seen.shows == WAIT_CLOCK;
    spin->misses += TAKE_AS(spin->latest_misses, 0);
    spin->last_ns = time_ns;
    spin->next_ns = 0;
    if (!spin->stack_votes)
        spin->stack = seen.stack ?: spin->stack;
    if (seen.stack)
        spin->stack_votes += seen.stack == spin->stack ? 1 : -1;
}

/* Returns the thread that worked for half of @spin or more and stopped when it ended, or NULL. Of
 * several, it returns the last to stop. */
static Timeline *find_waker(const Stall *stall, const Spin *spin, int64_t sampled_ns) {
    int64_t length_ns = MIN(spin->last_ns, sampled_ns) - spin->start_ns;
    int64_t from_ns = spin->last_ns - NOTICE_NS, until_ns = spin->next_ns + SAMPLE_PERIOD_NS;
    Timeline *waker = NULL;

    for (size_t i = spin->first_moment;
         i < stall->moment_count && stall->moments[i].time_ns <= until_ns; i++) {
        const Moment *moment = &stall->moments[i];
        typeof(moment->thread->tally) *tally = &moment->thread->tally;

        if (tally->during != spin)
            *tally = (typeof(*tally)){spin, .is_resting = true};
        tally->worked_ns += MIN(moment->worked_ns, moment->time_ns - spin->start_ns);
        if (TAKE_AS(tally->is_resting, !moment->worked_ns) || moment->worked_ns ||
            moment->thread == spin->thread)
            continue;
        if (moment->time_ns < from_ns)
            tally->rests++;
        else if (2 * tally->worked_ns >= length_ns &&
                 CHANCE_ODDS * tally->rests * (until_ns - from_ns) <= length_ns)
            waker = moment->thread;
    }
    return waker;
}

/* A thread that spins on the clock waits for a time, and not for another thread. */
void spins_find_wakers(Stall *stall, int64_t sampled_ns) {
    FOREACH_ARRAY (spin, stall->spins, stall->spin_count)
        if (2 * spin->clock_signs <= spin->signs)
            spin->waker = find_waker(stall, spin, sampled_ns);
    FOREACH_ARRAY (wait, stall->waits, stall->wait_count)
        if (wait->spin)
            wait->waker = stall->spins[wait->spin - 1].waker;
}
