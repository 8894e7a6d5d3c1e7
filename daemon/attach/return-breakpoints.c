/* SPDX-License-Identifier: MIT */
#include "daemon/attach/return-breakpoints.h"

#include <bpf/bpf.h>
#include <linux/hw_breakpoint.h>
#include <sys/ioctl.h>

#include "daemon/attach/return-obstacles.h"
#include "daemon/base/perf-event.h"

static bool has_thread(const ReturnBreakpoints *breakpoints, pid_t tid) {
    char path[64];

    FORMAT(path, "/proc/%d/task/%d", breakpoints->pid, tid);
    return access(path, F_OK) == 0 && !process_has_exited(breakpoints->pidfd);
}

/* Returns the breakpoint's BPF link, which keeps its perf event alive, or a negative errno. */
static int set_breakpoint(const ReturnBreakpoints *breakpoints, unsigned number) {
    const Lease *lease = breakpoints->lease;
    const volatile ReturnPoint *point = &lease->slot->returns.points[number];
    LIBBPF_OPTS(bpf_link_create_opts, options, .perf_event.bpf_cookie = lease->index);
    pid_t tid = (pid_t)point->tid;

    /* The program chooses the address. With exclude_kernel, Linux refuses any of its own. */
    const struct perf_event_attr attributes = {
        .type = PERF_TYPE_BREAKPOINT,
        .bp_type = HW_BREAKPOINT_X,
        .bp_addr = point->address,
        .bp_len = sizeof(long),
        .sample_period = 1,
        .exclude_kernel = true,
        .remove_on_exec = true,
        .disabled = true,
    };

    /*
     * The thread may end at any moment, and another process may get its id. Even a disabled event
     * takes a debug register, so this is checked beforehand too.
     */
    _cleanup_(closep) int event =
        has_thread(breakpoints, tid) ? perf_event_open(attributes, tid, -1) : -ESRCH;
    if (!has_thread(breakpoints, tid))
        return -ESRCH;
    if (event < 0)
        return event;

    _cleanup_(closep) int link = bpf_link_create(
        bpf_system_probe_program(lease->bpf)->return_point_fd, event, BPF_PERF_EVENT, &options);
    return link < 0 || ioctl(event, PERF_EVENT_IOC_ENABLE, 0) < 0 ? -errno : TAKE_FD(link);
}

/* Returns the claim that the point @number should have a breakpoint for, or 0. */
static uint64_t wanted_claim(const ReturnBreakpoints *breakpoints, unsigned number) {
    const volatile Slot *slot = breakpoints->lease->slot;
    const volatile ReturnPoint *point = &slot->returns.points[number];

    return slot->enabled && !slot->returns.under_wine && !point->strays.are_too_many
               ? point->claimed_at
               : 0;
}

static void update_breakpoint(ReturnBreakpoints *breakpoints, unsigned number) {
    volatile Returns *returns = &breakpoints->lease->slot->returns;
    volatile ReturnPoint *point = &returns->points[number];
    struct ReturnBreakpoint *item = &breakpoints->items[number];
    uint64_t claim = wanted_claim(breakpoints, number);

    if (claim == item->claim)
        return;
    if (TAKE_AS(item->claim, claim))
        closep(&item->link);
    if (point->strays.are_too_many)
        return_obstacles_add(returns, OBSTACLE_CROWDED);
    if (!claim)
        return;

    item->link = set_breakpoint(breakpoints, number);
    if (item->link >= 0)
        point->served_claim = claim;
    else if (item->link == -ENOSPC)
        return_obstacles_add(returns, OBSTACLE_NO_FREE_REGISTER);
    else if (item->link != -ESRCH)
        return_obstacles_add_error(returns, item->link);
}

static void work(void *breakpoints) {
    for (unsigned number = 0; number < RETURN_POINTS; number++)
        update_breakpoint(breakpoints, number);
}

static void done(void *data) {
    const ReturnBreakpoints *breakpoints = data;

    breakpoints->changed(breakpoints->data);
}

void return_breakpoints_advance(ReturnBreakpoints *breakpoints) {
    for (unsigned number = 0; number < RETURN_POINTS && !breakpoints->job.running; number++)
        if (wanted_claim(breakpoints, number) != breakpoints->items[number].claim)
            job_start(&breakpoints->job, breakpoints->services->jobs, work, done, breakpoints);
}

bool return_breakpoints_are_gone(const ReturnBreakpoints *breakpoints) {
    if (breakpoints->job.running)
        return false;
    FOREACH_ARRAY (item, breakpoints->items, RETURN_POINTS)
        if (item->claim)
            return false;
    return true;
}
