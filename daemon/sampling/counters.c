/* SPDX-License-Identifier: MIT */
#include "daemon/sampling/counters.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <sys/ioctl.h>

#include "daemon/base/perf-event.h"
#include "daemon/common/macros.h"

#define SOFTWARE_PERIOD 256

#define X(name, type, config) {type, config},
static const struct { uint32_t type, config; } kinds[COUNTER_COUNT] = {COUNTERS(X)};
#undef X

int counter_open(Counter *counter, int program, SampleCookie cookie) {
    LIBBPF_OPTS(bpf_link_create_opts, options, .perf_event.bpf_cookie = cookie.value);
    struct perf_event_attr attributes = {
        .type = kinds[cookie.counter].type,
        .config = kinds[cookie.counter].config,
        .freq = true,
        .sample_freq = SAMPLES_PER_S,
        .sample_type = PERF_SAMPLE_PERIOD,
        .disabled = true,
    };

    /*
     * Other software events get a fixed period. With a frequency, a sample in a burst of a rare
     * event would carry the period from before the burst.
     */
    if (attributes.type == PERF_TYPE_SOFTWARE && cookie.counter != COUNTER_CLOCK) {
        attributes.freq = false;
        attributes.sample_period = SOFTWARE_PERIOD;
        attributes.sample_type = 0;
    }

    *counter = (Counter){.program = program, .cookie = cookie};
    for (int cpu = 0; cpu < libbpf_num_possible_cpus(); cpu++) {
        _cleanup_(closep) int event = perf_event_open(attributes, -1, cpu);

        if (event == -ENODEV) /* the CPU is offline */
            continue;

        _cleanup_(closep) int link =
            event < 0 ? -1 : bpf_link_create(program, event, BPF_PERF_EVENT, &options);
        CpuEvent *place = link < 0 ? NULL : ARRAY_APPEND(counter->cpus, counter->count);
        if (!place)
            return -errno;
        *place = (CpuEvent){cpu, TAKE_FD(event), TAKE_FD(link)};
    }
    return counter->count ? 0 : -ENODEV;
}

int counter_reopen(Counter *counter) {
    _cleanup_(counter_close) Counter spare;
    int r = counter_open(&spare, counter->program, counter->cookie);

    if (r >= 0)
        spare = TAKE_AS(*counter, spare);
    return r;
}

void cpu_event_run(const CpuEvent *event, bool running) {
    ioctl(event->event, running ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

void counter_close(Counter *counter) {
    FOREACH_ARRAY (cpu, counter->cpus, counter->count) {
        closep(&cpu->link);
        closep(&cpu->event);
    }
    free(counter->cpus);
    *counter = (Counter){};
}
