/* SPDX-License-Identifier: MIT */
#include "tests/unit/unit.h"

#include "agent/digest/stutters.h"

static void a_stutter_whose_cause_came_late_is_not_counted_again(void **state) {
    StutterCount count = {{[CAUSE_UNKNOWN] = 2, [CAUSE_CPU] = 1}};

    stutters_settle(&count, (double[CAUSE_COUNT]){[CAUSE_CPU] = 1, [CAUSE_SLEEP] = 5});
    assert_int_equal(count.stutters[CAUSE_UNKNOWN], 2);
    assert_int_equal(count.stutters[CAUSE_CPU], 1);
    assert_int_equal(count.stutters[CAUSE_SLEEP], 3);
}

static void no_count_goes_down(void **state) {
    StutterCount count = {{[CAUSE_CPU] = 3}}, before = count;

    stutters_settle(&count, (double[CAUSE_COUNT]){[CAUSE_CPU] = 1, [CAUSE_IO] = 1});
    assert_memory_equal(count.stutters, before.stutters, sizeof(count.stutters));
}

UNIT_MAIN(TEST(a_stutter_whose_cause_came_late_is_not_counted_again), TEST(no_count_goes_down))
