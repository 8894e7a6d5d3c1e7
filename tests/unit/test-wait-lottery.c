/* SPDX-License-Identifier: MIT */
/* The choice of the waits that a profile records. */
#include "tests/unit/unit.h"

#include "bpf/wait-lottery.h"
#include "daemon/common/clock.h"

#define RECORDS_PER_S 500
#define INTERVAL_NS (NS_PER_S / RECORDS_PER_S)
#define BURST (RECORDS_PER_DOUBLING * DOUBLINGS_MAX)

typedef struct Trial {
    WaitBudget budget;
    uint64_t now_ns;
    unsigned short seed[3];
} Trial;

/* A Place is a function that waits. */
typedef struct Place {
    double true_ns, recorded_ns;
    int waits, records;
} Place;

static uint32_t draw(Trial *trial) {
    return (uint32_t)jrand48(trial->seed);
}

static WaitLottery start_thread(Trial *trial) {
    uint32_t place = draw(trial), point = draw(trial);

    return lottery_begin(place, point, draw(trial));
}

static void wait_in(Trial *trial, WaitLottery *thread, Place *place, uint64_t wait_ns) {
    uint64_t now_ns = trial->now_ns += wait_ns;
    bool foreseen =
        lottery_would_choose(thread, wait_ns, budget_step(&trial->budget, INTERVAL_NS, now_ns));
    uint64_t total_ns =
        lottery_draw(thread, &trial->budget, INTERVAL_NS, wait_ns, now_ns, draw(trial));

    assert_true(foreseen ? total_ns >= wait_ns : total_ns == 0);
    place->true_ns += (double)wait_ns;
    place->recorded_ns += (double)total_ns;
    place->waits++;
    place->records += total_ns > 0;
}

static void assert_near(const Place *place, int percent) {
    assert_in_range((int)(1000 * place->recorded_ns / place->true_ns), 1000 - 10 * percent,
                    1000 + 10 * percent);
}

static void assert_within_budget(const Trial *trial, int records) {
    assert_in_range(records, 1, 1.02 * (double)trial->now_ns / INTERVAL_NS + BURST);
}

static void a_main_loops_waits_are_all_recorded(void **state) {
    Trial trial = {};
    WaitLottery thread = start_thread(&trial);
    Place place = {};

    for (int frame = 0; frame < 1000; frame++) {
        for (int i = 0; i < 6; i++)
            wait_in(&trial, &thread, &place, 10 * NS_PER_US);
        wait_in(&trial, &thread, &place, 16 * NS_PER_MS);
    }
    assert_int_equal(place.records, place.waits);
}

static void rare_long_waits_are_exact_among_many_short_ones(void **state) {
    Trial trial = {};
    WaitLottery thread = start_thread(&trial);
    Place often = {}, seldom = {};

    for (int round = 0; round < 100; round++) {
        for (int i = 0; i < 10000; i++)
            wait_in(&trial, &thread, &often, 5 * NS_PER_US);
        wait_in(&trial, &thread, &seldom, 10 * NS_PER_MS);
    }
    assert_near(&often, 1);
    assert_true(seldom.recorded_ns == seldom.true_ns);
    assert_within_budget(&trial, often.records + seldom.records);
}

static void no_period_keeps_time_with_the_choice(void **state) {
    for (uint64_t period_ns = 125 * NS_PER_US; period_ns <= 2 * INTERVAL_NS; period_ns *= 2) {
        Trial trial = {};
        WaitLottery thread = start_thread(&trial);
        Place first = {}, second = {};

        while (trial.now_ns < 60 * NS_PER_S) {
            wait_in(&trial, &thread, &first, period_ns / 4);
            wait_in(&trial, &thread, &second, period_ns / 4 * 3);
        }
        assert_near(&first, 3);
        assert_near(&second, 3);
    }
}

static void threads_that_wait_only_once_count_and_pay(void **state) {
    Trial trial = {};
    Place place = {};

    for (int i = 0; i < 1000000; i++) {
        WaitLottery thread = start_thread(&trial);

        wait_in(&trial, &thread, &place, 50 * NS_PER_US);
    }
    assert_near(&place, 3);
    assert_within_budget(&trial, place.records);
}

static void a_surcharge_thins_the_records_and_keeps_the_sums(void **state) {
    Trial trial = {{.surcharge = 15}};
    WaitLottery thread = start_thread(&trial);
    Place place = {};

    while (trial.now_ns < 60 * NS_PER_S)
        wait_in(&trial, &thread, &place, 100 * NS_PER_US);
    assert_near(&place, 1);
    assert_within_budget(&trial, 16 * place.records);
}

UNIT_MAIN(TEST(a_main_loops_waits_are_all_recorded),
          TEST(rare_long_waits_are_exact_among_many_short_ones),
          TEST(no_period_keeps_time_with_the_choice),
          TEST(threads_that_wait_only_once_count_and_pay),
          TEST(a_surcharge_thins_the_records_and_keeps_the_sums))
