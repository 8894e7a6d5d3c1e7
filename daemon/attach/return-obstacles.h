/* SPDX-License-Identifier: MIT */
/*
 * Why a profile's presents may have no end. The breakpoints' job and the survey both enter what
 * they meet in the slot, and the watch makes the capture's note from that.
 */
#pragma once

#include "daemon/common/reason.h"
#include "include/return-points.h"

/* Each of these explains more than those before it. */
typedef enum ReturnObstacle {
    OBSTACLE_NONE, /* the process has not presented in a profile */
    OBSTACLE_NOT_REACHED,
    OBSTACLE_CROWDED,
    OBSTACLE_NO_FREE_REGISTER,
    OBSTACLE_NO_PLACE_FOR_PROBE,
    OBSTACLE_REFUSED, /* Returns.error has the errno */
} ReturnObstacle;

static inline void return_obstacles_add(volatile Returns *returns, ReturnObstacle obstacle) {
    __sync_fetch_and_or(&returns->obstacles, 1U << obstacle);
}

static inline void return_obstacles_add_error(volatile Returns *returns, int error) {
    returns->error = error;
    return_obstacles_add(returns, OBSTACLE_REFUSED);
}

/*
 * Makes the note that stands in place of the time in present if no frame has it. Returns false if
 * *@noted, which this updates, says that the caller has that note already.
 */
bool return_obstacles_explain(const volatile Returns *returns, ReturnObstacle *noted, Reason *why);
