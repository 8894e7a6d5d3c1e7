/* SPDX-License-Identifier: MIT */
/* sd-event, and a helper that sets a one-shot timer in a single call. */
#pragma once

#include <systemd/sd-event.h>

#include "daemon/common/clock.h"
#include "daemon/common/macros.h"

/* Makes *@timer call @handler once after @delay_us. An earlier timer in *@timer is cancelled. */
static inline int event_timer_set(sd_event *event, sd_event_source **timer, uint64_t delay_us,
                                  sd_event_time_handler_t handler, void *userdata) {
    *timer = sd_event_source_disable_unref(*timer);
    return sd_event_add_time_relative(event, timer, CLOCK_MONOTONIC, delay_us, US_PER_MS, handler,
                                      userdata);
}
