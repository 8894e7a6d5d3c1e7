/* SPDX-License-Identifier: MIT */
#include "daemon/attach/return-obstacles.h"

#include "daemon/common/macros.h"

static const char *const texts[] = {
    [OBSTACLE_NOT_REACHED] =
        "a call is timed only after an earlier one from the same thread and place and, outside "
        "Wine, only if the CPU or virtual machine has working debug registers",
    [OBSTACLE_CROWDED] =
        "the present call returns to code that also runs thousands of times a second for other "
        "reasons, and a breakpoint there would slow the program; a wrapper that does some work "
        "after the call would give it a place of its own",
    [OBSTACLE_NO_FREE_REGISTER] =
        "the program or a debugger uses all hardware breakpoints of the presenting thread; free "
        "one, and record again",
    [OBSTACLE_NO_PLACE_FOR_PROBE] =
        "Wine needs all debug registers, and the present call returns to code where a probe would "
        "not be safe; if an overlay has hooked the call, record without it",
    [OBSTACLE_REFUSED] = "Linux refused a breakpoint at the call's return address",
};

static ReturnObstacle find_greatest(const volatile Returns *returns) {
    for (ReturnObstacle obstacle = COUNT_OF(texts) - 1; obstacle > OBSTACLE_NOT_REACHED; obstacle--)
        if (returns->obstacles & 1U << obstacle)
            return obstacle;
    FOREACH_ARRAY (point, returns->points, RETURN_POINTS)
        if (point->claimed_at)
            return OBSTACLE_NOT_REACHED;
    return OBSTACLE_NONE;
}

bool return_obstacles_explain(const volatile Returns *returns, ReturnObstacle *noted, Reason *why) {
    ReturnObstacle obstacle = find_greatest(returns);

    if (TAKE_AS(*noted, obstacle) == obstacle)
        return false;
    reason_set_errno(why, REASON_NO_PRESENT_TIMES,
                     obstacle == OBSTACLE_REFUSED ? returns->error : 0, "%s", texts[obstacle]);
    return true;
}
