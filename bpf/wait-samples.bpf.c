/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * Records where the threads of a profiled process wait. These programs are attached only while
 * there is a profile.
 *
 * Every wait is timed, but only a sample of them is sent (wait-lottery.h). The choice is made when
 * a wait ends, because only then is its length known. The thread is not current yet at that moment,
 * so its stack is copied a moment later, before it returns to its own code.
 *
 * A task iterator *sweeps* the threads: at the start for the waits that have begun already, and at
 * the end for those that are still open. In between it copies the stacks of long waits early, since
 * the end of the process may end them, and a runtime's names are gone by then.
 */
#include "bpf/wait-lottery.h"
#include "bpf/waiting.h"

/* Each budget of a process pays for one record in this time. */
#define WAIT_INTERVAL_NS (1000 * MS / 500)
#define WAKER_INTERVAL_NS (1000 * MS / 100)

#define EARLY_COPY_AGE_NS (100 * MS)

/*
 * The unwinder lags if the ring is fuller than the first number of eighths. Far fewer waits are
 * then chosen, and each stands for more. Above the second they go without their stacks, which
 * leaves room for their times.
 */
#define LAGGING_EIGHTHS 3
#define LAGGING_SURCHARGE 15
#define STACKLESS_EIGHTHS 7

/* These are __TASK_STOPPED, __TASK_TRACED and TASK_FROZEN. */
#define STATES_OF_A_STOP 0x800c
#define JOBCTL_TRAP_FREEZE (1UL << 23)

/*
 * What is kept for each thread of a profiled process. Other tasks have none, which is the quickest
 * way to tell them apart. It is never allocated in the scheduler, whose locks forbid that.
 */
typedef struct Waiter {
    __u32 slot, serial; /* the capture that it belongs to */
    __u64 exec_id;
    WaitLottery lottery;

    /* This group is about the current wait. */
    __u64 since;    /* when it began, or 0 if it is not timed */
    __u32 switches; /* the thread's count of context switches in it */
    bool asleep, has_early_copy, woken_by_thread;
    __u32 waker;
    __u64 woken_at;

    /* A chosen wait lacks its stack while `owed_key` is set. The others say where it was. */
    __u64 owed_key, owed_ip;
    bool owed_in_syscall;
} Waiter;

TASK_STORAGE(Waiter) waiters SEC(".maps");

/* Most tasks have no storage of any map, and looking at that spares them the call. */
static __always_inline Waiter *waiter_of(struct task_struct *task) {
    return task->bpf_storage ? bpf_task_storage_get(&waiters, task, NULL, 0) : NULL;
}

static __always_inline __u32 switches_of(const struct task_struct *task) {
    return task->nvcsw + task->nivcsw;
}

/* Returns the slot whose capture @waiter belongs to, or NULL if that capture or program is over. */
static __always_inline Slot *slot_of_waiter(const Waiter *waiter, const struct task_struct *task) {
    Slot *slot = bpf_map_lookup_elem(&slots, &(__u32){waiter->slot});

    return slot && waiter->serial && slot->stalls.serial == waiter->serial &&
                   waiter->exec_id == task->self_exec_id
               ? slot
               : NULL;
}

/* Returns the Waiter of @task in the profile of @slot, which is made if it has none. */
static __always_inline Waiter *enrol(struct task_struct *task, const Slot *slot, __u32 index) {
    Waiter *waiter = bpf_task_storage_get(&waiters, task, NULL, BPF_LOCAL_STORAGE_GET_F_CREATE);

    if (waiter && waiter->serial != slot->stalls.serial) {
        *waiter = (Waiter){index, .exec_id = task->self_exec_id, .switches = -1,
                           .lottery = lottery_begin(bpf_get_prandom_u32(), bpf_get_prandom_u32(),
                                                    bpf_get_prandom_u32())};
        barrier();
        waiter->serial = slot->stalls.serial;
    }
    return waiter;
}

/*
 * The main thread and those that present have a budget of their own, so that a busy pool of workers
 * cannot crowd out the waits of a frame.
 */
static __always_inline WaitBudget *budget_of(Stalls *stalls, const struct task_struct *task) {
    __u32 pid = task->pid;
    bool leads = pid == (__u32)task->tgid;

#pragma clang loop unroll(full)
    for (int i = 0; i < TRACK_COUNT; i++)
        leads = leads || stalls->tracks[i].presenter.pid == pid;
    return leads ? &stalls->leading_waits : &stalls->other_waits;
}

/* A profile's records are not charged to the allowance of a stall that happens to be open. */
static __always_inline bool sample_thread(ThreadSample *sample, struct task_struct *task,
                                          Slot *slot, const Waiter *waiter) {
    if (!task->mm || !thread_sample_fill(sample, task, slot, waiter->slot))
        return false;
    sample->record.head.window = 0;
    return true;
}

static __always_inline bool send_stack(ThreadSample *sample, EvidenceKind kind, __u64 key,
                                       bool from_outside) {
    sample->record.head.kind = kind;
    sample->record.head.value = key;
    if (!ring_is_above(sample, STACKLESS_EIGHTHS))
        return thread_sample_send_stack(sample, from_outside);
    __sync_fetch_and_add(&sample->stalls->dropped, 1);
    return false;
}

/* Sends the wait from @since until @now. It is built in the ring, as the BPF stack has no room. */
static __always_inline void send_wait(ThreadSample *sample, const Waiter *waiter, __u64 since,
                                      __u64 now, __u64 total_ns, __u64 stack_key) {
    WaitEvidence *wait = bpf_ringbuf_reserve(sample->ring, sizeof(*wait), 0);

    if (!wait) {
        __sync_fetch_and_add(&sample->stalls->dropped, 1);
        return;
    }
    refine_syscall(sample);
    wait->head = sample->record.head;
    wait->head.kind = EVIDENCE_WAIT;
    wait->head.time = now;
    wait->head.value = waiter->woken_by_thread;
    wait->head.other = waiter->waker;
    wait->start = since;
    wait->woken = waiter->woken_at;
    wait->total_ns = total_ns;
    wait->stack_key = stack_key;
    wait->argument = first_argument(&sample->record);
    wait->asleep = waiter->asleep;
    bpf_ringbuf_submit(wait, wakeup_for(sample));
}

static __always_inline void forget_waker(Waiter *waiter) {
    waiter->woken_at = waiter->waker = waiter->woken_by_thread = 0;
}

/* The time in which a thread is stopped, held by a debugger or frozen is no wait. */
static __always_inline void begin_wait(Waiter *waiter, const struct task_struct *task, __u32 state,
                                       __u64 now) {
    bool is_stopped = state & STATES_OF_A_STOP || (state && task->jobctl & JOBCTL_TRAP_FREEZE);

    waiter->switches = switches_of(task);
    waiter->asleep = state;
    waiter->has_early_copy = false;
    if (!waiter->owed_in_syscall)
        waiter->owed_key = 0;
    waiter->since = is_stopped ? 0 : now;
}

/*
 * Ends the wait for whoever calls this first, the scheduler or the last sweep. Returns when it
 * began, or 0 if it was not timed.
 */
static __always_inline __u64 claim_wait(Waiter *waiter, const struct task_struct *task, __u64 now) {
    __u64 since = __sync_lock_test_and_set(&waiter->since, 0);

    return waiter->switches == switches_of(task) && since < now ? since : 0;
}

static __always_inline void end_wait(Waiter *waiter, Slot *slot, struct task_struct *task,
                                     __u64 now) {
    __u64 since = claim_wait(waiter, task, now), total_ns = now - since;
    ThreadSample sample;

    if (!since)
        return;

    WaitBudget *budget = budget_of(&slot->stalls, task);
    if (!waiter->has_early_copy)
        total_ns = lottery_draw(&waiter->lottery, budget, WAIT_INTERVAL_NS, total_ns, now,
                                bpf_get_prandom_u32());
    if (!total_ns || !sample_thread(&sample, task, slot, waiter))
        return;
    budget->surcharge = ring_is_above(&sample, LAGGING_EIGHTHS) ? LAGGING_SURCHARGE : 0;

    /* Before Linux 6.16, all waits of one system call get their stack when it returns. */
    if (!waiter->has_early_copy && !waiter->owed_key) {
        waiter->owed_key = since;
        waiter->owed_ip = sample.record.registers.ip;
        waiter->owed_in_syscall = is_in_system_call(&sample);
    }
    send_wait(&sample, waiter, since, now, total_ns,
              waiter->has_early_copy ? since : waiter->owed_key);
}

SEC("tp_btf/sched_switch")
int BPF_PROG(time_waits, bool preempted, struct task_struct *previous, struct task_struct *next,
             unsigned previous_state) {
    Waiter *waiter = waiter_of(previous);
    __u64 now = 0;
    Slot *slot;

    if (waiter) {
        now = bpf_ktime_get_ns();
        begin_wait(waiter, previous, preempted ? 0 : previous_state, now);
    }

    waiter = waiter_of(next);
    if (waiter && (slot = slot_of_waiter(waiter, next))) {
        end_wait(waiter, slot, next, now ?: bpf_ktime_get_ns());
        forget_waker(waiter);
    }
    return 0;
}

/*
 * Copies the stack that a chosen wait lacks. The daemon attaches this to tracepoints that a thread
 * passes between getting its CPU and returning to its own code; see wait-sampler.c.
 */
SEC("raw_tp")
int copy_wait_stack(struct bpf_raw_tracepoint_args *context) {
    struct task_struct *task = bpf_get_current_task_btf();
    Waiter *waiter = waiter_of(task);
    ThreadSample sample;

    if (!waiter || !waiter->owed_key)
        return 0;

    /*
     * Only the tracepoint at the end of a system call passes the registers. A thread that did not
     * wait in that call has run its own code since.
     */
    bool is_late = context->args[0] == (__u64)bpf_task_pt_regs(task) && !waiter->owed_in_syscall;
    __u64 key = __sync_lock_test_and_set(&waiter->owed_key, 0);
    Slot *slot = slot_of_waiter(waiter, task);
    if (!is_late && slot && sample_thread(&sample, task, slot, waiter) &&
        sample.record.registers.ip == waiter->owed_ip)
        send_stack(&sample, EVIDENCE_WAIT_STACK, key, false);
    return 0;
}

/*
 * A thread that releases a contended lock wakes a waiter with a futex call, so its stack shows who
 * held the lock. That is copied for some of the waits that will be chosen, the longer the likelier.
 */
static __always_inline void copy_waker_stack(const Waiter *waiter, Slot *slot,
                                             struct task_struct *task, struct task_struct *waker) {
    Stalls *stalls = &slot->stalls;
    __u64 now = waiter->woken_at, since = waiter->since, wait_ns = now - since;
    __u64 step = budget_step(budget_of(stalls, task), WAIT_INTERVAL_NS, now);
    ThreadSample sample;

    if (!since ||
        !(waiter->has_early_copy || lottery_would_choose(&waiter->lottery, wait_ns, step)) ||
        bpf_get_prandom_u32() % budget_step(&stalls->wakers, WAKER_INTERVAL_NS, now) >
            (wait_ns > step ? wait_ns : step) ||
        !sample_thread(&sample, waker, slot, waiter) ||
        !is_in_syscall(&sample.record.head, SYSCALL_FUTEX) ||
        ring_is_above(&sample, LAGGING_EIGHTHS))
        return;
    budget_charge(&stalls->wakers, WAKER_INTERVAL_NS, now);
    sample.record.head.other = thread_id(task);
    send_stack(&sample, EVIDENCE_WAKER_STACK, since, false);
}

/* A thread can be woken before it has left its CPU, so beginning a wait keeps what this notes. */
SEC("tp_btf/sched_waking")
int BPF_PROG(note_waker, struct task_struct *task) {
    Waiter *waiter = waiter_of(task);
    Slot *slot = waiter ? slot_of_waiter(waiter, task) : NULL;

    if (!slot)
        return 0;

    struct task_struct *waker = bpf_get_current_task_btf();
    waiter->woken_at = bpf_ktime_get_ns();
    waiter->woken_by_thread = is_real_waker(waker, ctx);
    waiter->waker = waiter->woken_by_thread && waker->tgid == task->tgid ? thread_id(waker) : 0;
    if (waiter->waker)
        copy_waker_stack(waiter, slot, task, waker);
    return 0;
}

SEC("tp_btf/sched_process_fork")
int BPF_PROG(enrol_thread, struct task_struct *parent, struct task_struct *child) {
    __u32 index = 0;
    Slot *slot = slot_of_task(child, &index);

    if (slot && slot->enabled && slot->stalls.profile)
        enrol(child, slot, index);
    return 0;
}

/* Returns the Waiter of a thread that a sweep visits, or NULL if there is nothing more to do. */
static __always_inline Waiter *catch_up(struct task_struct *task, Slot *slot, __u32 index) {
    Waiter *waiter = slot->enabled ? enrol(task, slot, index) : waiter_of(task);

    if (!waiter || waiter->slot != index || !slot_of_waiter(waiter, task) ||
        BPF_CORE_READ_BITFIELD_PROBED(task, on_cpu))
        return NULL;
    if (waiter->switches != switches_of(task))
        begin_wait(waiter, task, task->__state, bpf_ktime_get_ns());
    return waiter;
}

/* Returns whether the stack of a wait that has lasted @age_ns is to be copied before it ends. */
static __always_inline bool wants_early_copy(const ThreadSample *sample, __u64 age_ns) {
    const WaitBudget *budget = &sample->stalls->early_copies;

    return age_ns >= EARLY_COPY_AGE_NS &&
           age_ns >= budget_step(budget, WAIT_INTERVAL_NS, sample->record.head.time) &&
           !ring_is_above(sample, LAGGING_EIGHTHS);
}

SEC("iter.s/task")
int sweep(struct bpf_iter__task *step) {
    const SnapshotRequest *request = snapshot_request();
    __u32 index = request ? request->slot : SLOT_COUNT;
    Slot *slot = bpf_map_lookup_elem(&slots, &index);
    struct task_struct *task = step->task;
    Waiter *waiter = request && slot && task ? catch_up(task, slot, index) : NULL;
    ThreadSample sample;

    if (!waiter)
        return 0;

    /* The copy is thrown away if the thread has run since it was sampled, so that comes first. */
    bool is_last = request->is_last_sweep;
    if ((waiter->has_early_copy && !is_last) || !sample_thread(&sample, task, slot, waiter))
        return 0;

    __u64 now = sample.record.head.time;
    __u64 since = is_last ? claim_wait(waiter, task, now) : waiter->since;
    if (!since || since >= now || (!is_last && !wants_early_copy(&sample, now - since)))
        return 0;

    if (is_last && task->__state)
        forget_waker(waiter);
    if (is_last)
        send_wait(&sample, waiter, since, now, now - since, since);
    if (!waiter->has_early_copy && send_stack(&sample, EVIDENCE_WAIT_STACK, since, true) &&
        waiter->since == since) {
        waiter->has_early_copy = true;
        budget_charge(&slot->stalls.early_copies, WAIT_INTERVAL_NS, now);
    }
    return 0;
}
