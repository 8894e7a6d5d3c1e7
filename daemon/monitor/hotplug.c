/* SPDX-License-Identifier: MIT */
#include "daemon/monitor/hotplug.h"

#include <bpf/libbpf.h>

#include "daemon/log/log.h"
#include "daemon/sampling/stall-sampler.h"

/* Opening the events is retried after this long, for as long as a CPU is not covered. */
#define RETRY_US US_PER_S

/* All of a CPU's perf events die together, so checking the detector's is enough to know of the
 * rest. */
static int cover_cpus(sd_event_source *timer, uint64_t now, void *data) {
    Hotplug *hotplug = data;
    const Services *services = hotplug->services;
    Feed *feed = detector_feed(hotplug->detector);
    Reason why;

    hotplug->retry_timer = sd_event_source_disable_unref(hotplug->retry_timer);
    unsigned failures = TAKE_AS(hotplug->failures, 0);
    if (feed_check_cpus(feed, &why) >= 0)
        return 0;

    int r = feed_reopen(feed);
    if (r >= 0) {
        stall_sampler_reopen_events(services->stall_sampler);
        return 0;
    }

    /* A CPU that is on its way down is still listed as online, so one failure is not logged. */
    hotplug->failures = failures + 1;
    if (hotplug->failures == 2)
        log_add(services->log, &(LogSubject){services->config->private_uid}, &why);
    event_timer_set(services->event, &hotplug->retry_timer, RETRY_US, cover_cpus, hotplug);
    return 0;
}

static int on_record(void *data, void *record, size_t size) {
    return 0;
}

static int on_change(sd_event_source *source, int fd, uint32_t events, void *data) {
    Hotplug *hotplug = data;

    ring_buffer__consume(hotplug->changes);
    hotplug->failures = 0;
    return cover_cpus(NULL, 0, hotplug);
}

int hotplug_check(const Hotplug *hotplug, Reason *why) {
    int error = stall_sampler_reopen_error(hotplug->services->stall_sampler);

    if (feed_check_cpus(detector_feed(hotplug->detector), why) < 0)
        return -ECANCELED;
    return error ? reason_set_errno(why, REASON_CPU_NOT_COVERED, error,
                                    "the events that take samples cannot be opened again")
                 : 0;
}

int hotplug_init(Hotplug *hotplug, const Services *services, Detector *detector, Reason *why) {
    int ring = bpf_system_cpu_changes(services->bpf);

    *hotplug = (Hotplug){services, detector, ring_buffer__new(ring, on_record, NULL, NULL)};
    if (!hotplug->changes ||
        sd_event_add_io(services->event, &hotplug->source, ring, EPOLLIN, on_change, hotplug) < 0)
        return reason_out_of_memory(why);

    /* The detector's events were opened before the BPF program that reports changes was loaded. */
    return cover_cpus(NULL, 0, hotplug);
}

void hotplug_finish(Hotplug *hotplug) {
    sd_event_source_disable_unref(hotplug->retry_timer);
    sd_event_source_disable_unref(hotplug->source);
    ring_buffer__free(hotplug->changes);
}
