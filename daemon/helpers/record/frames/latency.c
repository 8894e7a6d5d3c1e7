/* SPDX-License-Identifier: MIT */
#include "daemon/helpers/record/frames/latency.h"

#include <string.h>

#include "daemon/helpers/record/frames/clock-offset.h"
#include "include/messages.h"

/* A stamp that would be older than this when the program takes it is by some other clock. */
#define STAMP_AGE_MAX_MS 10000

/* A window that has not drawn for this long is idle, and is not taken to react to a key that
 * another window has answered already. */
#define IDLE_NS NS_PER_S

/* Converts the event's stamp, or returns 0. Servers that read real devices use CLOCK_MONOTONIC,
 * and a nested Weston uses CLOCK_REALTIME. */
static uint64_t stamp_ns(const Event *event) {
    static const clockid_t clocks[] = {CLOCK_MONOTONIC, CLOCK_REALTIME};

    FOREACH_ARRAY (clock, clocks, COUNT_OF(clocks)) {
        uint64_t taken_ns = event->time - clock_offset_ns(*clock);
        uint32_t age_ms = taken_ns / NS_PER_MS - event->value;

        if (age_ms <= STAMP_AGE_MAX_MS)
            return event->time - taken_ns % NS_PER_MS - age_ms * NS_PER_MS;
    }
    return 0;
}

static void add_press(Latency *latency, const Event *event, Writer *writer) {
    const Press press = {stamp_ns(event), event->time};

    if (!press.stamped_ns) {
        if (!TAKE_AS(latency->has_noted_clock, true))
            WRITER_NOTE(
                writer, REASON_NO_INPUT_LATENCY,
                "the display server's times are by an unknown clock, as on another machine");
        return;
    }

    /* Of a flood of presses between two frames, the earliest is the one that counts. */
    if (latency->count == PRESSES_KEPT && latency->presses[0].has_frame)
        memmove(latency->presses, latency->presses + 1, --latency->count * sizeof(press));
    if (latency->count < PRESSES_KEPT)
        latency->presses[latency->count++] = press;
}

void latency_take(Latency *latency, const Event *event, Writer *writer) {
    if (event->kind == MESSAGE_RELEASE)
        repeats_take_release(&latency->repeats, event->value);
    else if (event->kind == MESSAGE_PRESS || (event->kind == MESSAGE_PRESS_OR_REPEAT &&
                                              repeats_take_press(&latency->repeats, event->value)))
        add_press(latency, event, writer);
}

void latency_add_present(Latency *latency, const Surface *surface, const Event *event,
                         int64_t gap_ns, Writer *writer) {
    bool was_idle = event->time - surface->last.time > IDLE_NS;
    uint64_t earliest_ns = UINT64_MAX;

    FOREACH_ARRAY (press, latency->presses, latency->count)
        if (press->taken_ns > surface->last.time && press->taken_ns < event->time &&
            !(TAKE_AS(press->has_frame, true) && was_idle))
            earliest_ns = MIN(earliest_ns, press->stamped_ns);

    if (earliest_ns < event->time && earliest_ns >= (uint64_t)gap_ns)
        writer_add(writer,
                   ROW(frame_values, .surface = surface->track.id, .time_ns = (int64_t)event->time,
                       .latency_ns = optional((int64_t)(event->time - earliest_ns))));
}
