/* SPDX-License-Identifier: MIT */
/* Keeps the detector and the samples working on every CPU. A perf event for a CPU dies silently
 * when that CPU goes offline, as all but one do in each suspend, and a CPU that was offline has
 * none. So whenever a CPU has come online, the events are opened anew. */
#pragma once

#include "daemon/base/services.h"
#include "daemon/detect/detector.h"

typedef struct Hotplug Hotplug;

/* Free it even if this fails. */
int hotplug_new(Hotplug **hotplug, const Services *services, Detector *detector, Reason *why);
void hotplug_free(Hotplug *hotplug);

/* Fails unless every CPU that is online is covered at this moment. It repairs nothing. */
int hotplug_check(const Hotplug *hotplug, Reason *why);
