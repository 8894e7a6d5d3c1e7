/* SPDX-License-Identifier: MIT */
/* Keeps the detector and the sampling working on every CPU. A CPU's perf events die silently when
 * it goes offline, as all but one do in each suspend, and a CPU that was offline from the start has
 * none. So whenever a CPU has come online, the events are opened again. */
#pragma once

#include "daemon/base/services.h"
#include "daemon/detect/detector.h"

typedef struct Hotplug {
    const Services *services;
    Detector *detector;
    struct ring_buffer *changes;
    sd_event_source *source, *retry_timer;
    unsigned failures; /* how often in a row reopening has failed */
} Hotplug;

/* Call hotplug_finish() even if this fails. That also accepts a zeroed Hotplug. */
int hotplug_init(Hotplug *hotplug, const Services *services, Detector *detector, Reason *why);
void hotplug_finish(Hotplug *hotplug);

/* Fails unless every online CPU is covered at this moment. It repairs nothing. */
int hotplug_check(const Hotplug *hotplug, Reason *why);
