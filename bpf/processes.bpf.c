/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * Follows the life of a watched process through tracepoints: when it is stopped or frozen, when it
 * execs, when the thread that its probes are tied to exits, and when and how the process ends.
 */
#include "bpf/slots.h"

#define SIGHUP 1
#define SIGINT 2
#define SIGTRAP 5
#define SIGTERM 15
#define SIGCONT 18
#define SIGSTOP 19
#define SIGTTOU 22 /* the stop signals are SIGSTOP to SIGTTOU */

/*
 * SIGNAL_CLD_STOPPED | SIGNAL_CLD_CONTINUED. A SIGCONT sets one of these flags only if it ends a
 * stop. The tracepoint runs under the signal lock, before the woken process can clear the flag.
 */
#define SIGNAL_STOP_ENDED 0x30

#define SIGNAL_GROUP_EXIT 0x4

/* A bit for each signal that dumps core by default: SIGQUIT to SIGFPE, SIGSEGV, SIGXCPU, SIGXFSZ
 * and SIGSYS. */
#define CORE_SIGNALS 0x830009f8U

#define SHUTDOWN_MAX_NS 10000000000ULL

static __always_inline bool asks_to_end(__u32 signal) {
    return signal == SIGHUP || signal == SIGINT || signal == SIGTERM;
}

static __always_inline bool is_shutting_down(const Slot *slot) {
    return slot->asked_to_end_at && bpf_ktime_get_ns() - slot->asked_to_end_at < SHUTDOWN_MAX_NS;
}

/*
 * Notes when and how the process ended. A program that handles a signal, cleans up and then raises
 * the signal again began to end at the first signal.
 */
static __always_inline void note_exit(Slot *slot, __u32 code) {
    if (slot->exited_at)
        return;
    slot->exit_code = code;
    slot->exited_at =
        asks_to_end(code) && is_shutting_down(slot) ? slot->asked_to_end_at : bpf_ktime_get_ns();
}

/*
 * This misses an exec by a thread other than the main one, because the slot stays behind with the
 * old main thread. same_program() catches that case at the next probe.
 */
SEC("tp_btf/sched_process_exec")
int BPF_PROG(on_exec, struct task_struct *task) {
    __u32 index = 0;
    Slot *slot = slot_of_task(task, &index);

    if (slot)
        slot_disable(slot, index, NOTICE_EXEC);
    return 0;
}

SEC("tp_btf/sched_process_exit")
int BPF_PROG(on_thread_end, struct task_struct *task) {
    __u32 index = 0;
    Slot *slot = slot_of_task(task, &index);

    if (!slot)
        return 0;
    if (task->signal->flags & SIGNAL_GROUP_EXIT)
        note_exit(slot, task->signal->group_exit_code);
    if (slot->probed_thread != thread_id(task))
        return 0;
    if (task->signal->live.counter > 0 && !(task->signal->flags & SIGNAL_GROUP_EXIT))
        slot->orphaned_at = bpf_ktime_get_ns();
    else
        slot->ending = true;
    return 0;
}

/*
 * Notes the code behind a breakpoint that has raised SIGTRAP. A real uprobe raises no signal, so
 * this may be a copy of one that the program has made. A child that was forked without an exec
 * inherits such copies.
 */
static __always_inline void note_breakpoint(Slot *slot, struct task_struct *task) {
    struct task_struct *parent = task->real_parent;
    const UserRegisters *registers = (const void *)bpf_task_pt_regs(task);
    __u64 address = 0;
    __u32 after, index = 0;
    __u8 instruction;

    bpf_probe_read_kernel(&address, sizeof(address), &registers->ip);
    if (task->ptrace || !READ_USER(instruction, address - 1) || instruction != BREAKPOINT_OPCODE ||
        !READ_USER(after, address))
        return;
    if (slot)
        slot->after_trap = after;

    if (parent->self_exec_id == task->self_exec_id && (slot = slot_of_task(parent, &index))) {
        slot->after_childs_trap = after;
        slot_notify(slot, index, NOTICE_CHILD_TRAPPED);
    }
}

/*
 * A crash is dated when its signal is delivered. Writing the core dump can take many seconds, which
 * must not count as a hang.
 */
SEC("tp_btf/signal_deliver")
int BPF_PROG(on_signal_taken, int number, void *info, struct k_sigaction *action) {
    if (number >= 32 || !(CORE_SIGNALS >> number & 1))
        return 0;

    struct task_struct *task = bpf_get_current_task_btf();
    __u32 index = 0;
    Slot *slot = slot_of_task(task, &index);
    if (number == SIGTRAP)
        note_breakpoint(slot, task);
    if (slot && !action->sa.sa_handler)
        note_exit(slot, number);
    return 0;
}

static __always_inline bool records_gaps(const Slot *slot) {
    return slot && slot->enabled && (!slot_only_counts(slot) || slot->presents);
}

/* A second stop signal does not move the start of the stop. */
static __always_inline void begin_stop(Slot *slot) {
    if (slot->stopped_at <= slot->last_present)
        slot->stopped_at = bpf_ktime_get_ns();
}

static __always_inline void end_stop(Slot *slot, __u32 index) {
    Event stop = {.time = bpf_ktime_get_ns(), .start = slot->stopped_at, .role = ROLE_STOPPED};
    void *ring = bpf_map_lookup_elem(&rings, &index);

    slot->stopped_at = 0;
    if (ring && stop.start)
        slot_emit(slot, ring, &stop, EVENT_SHORT_BYTES);
}

SEC("tp_btf/signal_generate")
int BPF_PROG(on_signal, int number, void *info, struct task_struct *task) {
    if (!asks_to_end(number) && (number < SIGCONT || number > SIGTTOU))
        return 0;

    __u32 index = 0;
    Slot *slot = slot_of_task(task, &index);
    if (!records_gaps(slot))
        return 0;

    if (asks_to_end(number) && !is_shutting_down(slot))
        slot->asked_to_end_at = bpf_ktime_get_ns();
    else if (number >= SIGSTOP)
        begin_stop(slot);
    else if (number == SIGCONT && task->signal->flags & SIGNAL_STOP_ENDED)
        end_stop(slot, index);
    return 0;
}

typedef struct Freezing {
    const void *group;
    bool begins;
} Freezing;

static long note_freezing(__u32 index, const Freezing *freezing) {
    Slot *slot = bpf_map_lookup_elem(&slots, &(__u32){index});

    if (!records_gaps(slot))
        return 0;

    const Stalls *stalls = &slot->stalls;
    const Presenter *presenter = &stalls->tracks[stalls->latest_track % TRACK_COUNT].presenter;
    struct task_struct *task = (struct task_struct *)presenter->task;
    if ((__u32)BPF_CORE_READ(task, pid) != presenter->pid ||
        BPF_CORE_READ(task, cgroups, dfl_cgrp) != freezing->group)
        return 0;

    if (freezing->begins)
        begin_stop(slot);
    else
        end_stop(slot, index);
    return 0;
}

/*
 * systemd and container engines pause a program by freezing its control group, without a signal.
 * The next two tracepoints fire for that group and each one below it, before their threads notice.
 */
SEC("tp_btf/cgroup_freeze")
int BPF_PROG(on_freeze, const void *group) {
    bpf_loop(SLOT_COUNT, note_freezing, &(Freezing){group, true}, 0);
    return 0;
}

SEC("tp_btf/cgroup_unfreeze")
int BPF_PROG(on_thaw, const void *group) {
    bpf_loop(SLOT_COUNT, note_freezing, &(Freezing){group, false}, 0);
    return 0;
}
