/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * Wakes the daemon when a CPU goes offline or comes online. Uevents would not do: Linux sends none
 * for the CPUs that a suspend takes offline, and none at all reaches the service's sandbox.
 */
#include "bpf/linux.h"

/* CO-RE replaces this with the value that the running Linux kernel has. */
enum cpuhp_state {
    CPUHP_AP_PERF_ONLINE
};

/* A record only wakes the daemon, which then checks every CPU. So a full ring loses nothing. */
struct {
    __uint(type, BPF_MAP_TYPE_RINGBUF);
    __uint(max_entries, 4096);
} cpu_changes SEC(".maps");

/*
 * The step CPUHP_AP_PERF_ONLINE ends a CPU's perf events on the way down, and allows new ones on
 * the way up.
 */
SEC("tp_btf/cpuhp_exit")
int BPF_PROG(on_hotplug_step, unsigned cpu, int state, unsigned step) {
    if (step == bpf_core_enum_value(enum cpuhp_state, CPUHP_AP_PERF_ONLINE))
        bpf_ringbuf_output(&cpu_changes, &cpu, sizeof(cpu), 0);
    return 0;
}
