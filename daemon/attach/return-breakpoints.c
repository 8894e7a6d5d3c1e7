/* SPDX-License-Identifier: MIT */
#include "daemon/attach/return-breakpoints.h"

#include <bpf/bpf.h>
#include <linux/hw_breakpoint.h>
#include <sys/ioctl.h>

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
    const ReturnCookie cookie = {.slot = lease->index, .point = number};
    LIBBPF_OPTS(bpf_link_create_opts, options, .perf_event.bpf_cookie = cookie.value);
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
    _cleanup_(closep) int event = perf_event_open(attributes, tid, -1);

    /* The thread may have ended, and another process may have its id by now. */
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

    return slot->enabled && !slot->returns.under_wine && !point->is_crowded ? point->claimed_at : 0;
}

static void note_obstacle(ReturnBreakpoints *breakpoints, ReturnObstacle obstacle) {
    if (obstacle > breakpoints->obstacle)
        breakpoints->obstacle = obstacle;
}

static void update_breakpoint(ReturnBreakpoints *breakpoints, unsigned number) {
    volatile ReturnPoint *point = &breakpoints->lease->slot->returns.points[number];
    struct ReturnBreakpoint *item = &breakpoints->items[number];
    uint64_t claim = wanted_claim(breakpoints, number);

    if (claim == item->claim)
        return;
    if (TAKE_AS(item->claim, claim))
        closep(&item->link);
    if (point->is_crowded)
        note_obstacle(breakpoints, OBSTACLE_CROWDED);
    if (!claim)
        return;

    item->link = set_breakpoint(breakpoints, number);
    if (item->link >= 0) {
        point->served_claim = claim;
    } else if (item->link == -ENOSPC) {
        note_obstacle(breakpoints, OBSTACLE_NO_FREE_REGISTER);
    } else if (item->link != -ESRCH) {
        breakpoints->error = item->link;
        note_obstacle(breakpoints, OBSTACLE_REFUSED);
    }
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
    const volatile Slot *slot = breakpoints->lease->slot;

    if (slot->returns.under_wine && slot->last_present)
        note_obstacle(breakpoints, OBSTACLE_WINE);
    for (unsigned number = 0; number < RETURN_POINTS && !breakpoints->job.running; number++)
        if (wanted_claim(breakpoints, number) != breakpoints->items[number].claim) {
            note_obstacle(breakpoints, OBSTACLE_NOT_REACHED);
            job_start(&breakpoints->job, breakpoints->services->jobs, work, done, breakpoints);
        }
}

bool return_breakpoints_are_gone(const ReturnBreakpoints *breakpoints) {
    if (breakpoints->job.running)
        return false;
    FOREACH_ARRAY (item, breakpoints->items, RETURN_POINTS)
        if (item->claim)
            return false;
    return true;
}

bool return_breakpoints_explain(const ReturnBreakpoints *breakpoints, ReturnObstacle *noted,
                                Reason *why) {
    static const char *const texts[] = {
        [OBSTACLE_NOT_REACHED] =
            "a call is timed only after an earlier one from the same thread and place, and only if "
            "the CPU or virtual machine has working debug registers",
        [OBSTACLE_CROWDED] =
            "the present call returns to code that also runs thousands of times a second for other "
            "reasons, and a breakpoint there would slow the program; a wrapper that does some work "
            "after the call would give it a place of its own",
        [OBSTACLE_NO_FREE_REGISTER] =
            "the program or a debugger uses all hardware breakpoints of the presenting thread; "
            "free one, and record again",
        [OBSTACLE_REFUSED] = "Linux refused a hardware breakpoint",
        [OBSTACLE_WINE] = "it takes a debug register, and Wine needs all of those for the Windows "
                          "program",
    };
    ReturnObstacle obstacle = breakpoints->obstacle;

    if (TAKE_AS(*noted, obstacle) == obstacle)
        return false;
    reason_set_errno(why, REASON_NO_PRESENT_TIMES,
                     obstacle == OBSTACLE_REFUSED ? breakpoints->error : 0, "%s", texts[obstacle]);
    return true;
}
