/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * Records where threads wait during a stall, and who wakes them. The scheduler's tracepoints see
 * what happens once the stall is open, and a task iterator takes a snapshot of the threads that
 * were waiting already.
 *
 * Copying a stack is the expensive part, and most waits are short or of no interest. So a thread
 * that waits for another thread has its stack copied when it is woken, and only if the wait was
 * long.
 */
#include "bpf/waiting.h"

#define LONG_WAIT_NS MS

/*
 * A thread that waits again within this time, with the same sp and ip, is assumed to have the same
 * stack. That does not hold in an interpreter, whose functions all wait at the same sp and ip.
 */
#define SAME_STACK_NS (2 * MS)

/*
 * The rate limit and the burst size for copying the stacks of threads other than the presenting
 * one.
 */
#define COPY_INTERVAL_NS (MS / 2)
#define COPIES_AT_ONCE 32

#define THREAD_STATES 4096
#define SYS_FUTEX_TIME64_I386 422
#define SYS_FUTEX_WAITV 449

/*
 * What is remembered about a thread, in a table indexed by its id. A collision costs only an extra
 * copy of a stack.
 */
typedef struct ThreadState {
    __u32 tid, serial;
    __u64 slept_at, cpu_ns;
    __u64 copied_at, sp, ip;
    __u32 switches; /* its count of context switches at the last copy */
} ThreadState;

struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(max_entries, THREAD_STATES);
    __type(key, __u32);
    __type(value, ThreadState);
} thread_states SEC(".maps");

static __always_inline ThreadState *state_of(const ThreadSample *sample) {
    __u32 tid = sample->record.head.tid;
    ThreadState *state = bpf_map_lookup_elem(&thread_states, &(__u32){tid % THREAD_STATES});

    if (state && (state->tid != tid || state->serial != sample->stalls->serial))
        *state = (ThreadState){tid, sample->stalls->serial};
    return state;
}

static __always_inline bool is_presenter(const ThreadSample *sample) {
    return sample->record.head.tid == sample->stalls->presenter.id;
}

/* Returns whether the thread waits on a futex with no timeout, which is the fourth argument. */
static __always_inline bool only_a_thread_can_wake(const ThreadSample *sample) {
    const StackEvidence *record = &sample->record;
    __s32 call = record->head.syscall;

    if (!is_in_syscall(&record->head, SYSCALL_FUTEX) && call != SYS_FUTEX_WAITV &&
        !(record->head.is_32bit && call == SYS_FUTEX_TIME64_I386))
        return false;
    return !(record->head.is_32bit ? record->registers.si : record->registers.r10);
}

/*
 * Applies the rate limit, as a leaky bucket: each copy moves Stalls.copies_until forward, which may
 * be only one burst ahead.
 */
static __always_inline bool may_copy(ThreadSample *sample) {
    __u64 now = sample->record.head.time, until = sample->stalls->copies_until;

    if (is_presenter(sample))
        return true;
    if (until > now + COPIES_AT_ONCE * COPY_INTERVAL_NS)
        return false;
    sample->stalls->copies_until = (until > now ? until : now) + COPY_INTERVAL_NS;
    return true;
}

static __always_inline bool has_copy(const ThreadSample *sample, const ThreadState *state) {
    return state->copied_at && state->switches == sample->record.head.switches;
}

static __always_inline void send(ThreadSample *sample, ThreadState *state, bool with_stack,
                                 bool from_outside) {
    const StackEvidence *record = &sample->record;

    refine_syscall(sample);
    if (with_stack && !has_copy(sample, state) && may_copy(sample)) {
        if (thread_sample_send_stack(sample, from_outside)) {
            state->copied_at = record->head.time;
            state->sp = record->registers.sp;
            state->ip = record->registers.ip;
            state->switches = record->head.switches;
            return;
        }

        /*
         * A fast disk answers before the copy is done. A checkup still reports that wait, without a
         * stack.
         */
        if (record->head.window || !record->head.io_wait)
            return;
    }
    thread_sample_send(sample);
}

static __always_inline bool thread_sample_stall(ThreadSample *sample, struct task_struct *task) {
    __u32 index = 0;
    Slot *slot = open_stall < SLOT_COUNT ? slot_of_task(task, &index) : NULL;

    return slot && slot->stalls.state == STALL_OPEN &&
           thread_sample_init(sample, task, slot, index);
}

static __always_inline void switch_out(ThreadSample *sample, bool asleep) {
    StackEvidence *record = &sample->record;
    ThreadState *state = state_of(sample);

    if (!state)
        return;
    state->slept_at = record->head.time;
    record->head.kind = asleep ? EVIDENCE_ASLEEP : EVIDENCE_PREEMPTED;
    record->head.same_stack =
        !sample->stalls->call_list.root && record->head.time - state->copied_at < SAME_STACK_NS &&
        record->registers.sp == state->sp && record->registers.ip == state->ip;
    if (record->head.same_stack)
        state->switches = record->head.switches;
    send(sample, state, is_presenter(sample) || !asleep || !only_a_thread_can_wake(sample), false);
}

SEC("tp_btf/sched_switch")
int BPF_PROG(on_switch, bool preempted, struct task_struct *previous, struct task_struct *next,
             unsigned previous_state) {
    ThreadSample sample;

    if (thread_sample_stall(&sample, previous))
        switch_out(&sample, !preempted && previous_state);
    if (thread_sample_stall(&sample, next)) {
        sample.record.head.kind = EVIDENCE_RUNS;
        thread_sample_send(&sample);
    }
    return 0;
}

SEC("tp_btf/sched_waking")
int BPF_PROG(on_waking, struct task_struct *task) {
    struct task_struct *waker = bpf_get_current_task_btf();
    bool same_process = waker->tgid == task->tgid;
    ThreadSample sample;
    ThreadState *state;

    /* A thread that is still on its CPU has not really slept. */
    if (!thread_sample_stall(&sample, task) || BPF_CORE_READ_BITFIELD_PROBED(task, on_cpu) ||
        !(state = state_of(&sample)))
        return 0;

    sample.record.head.kind = EVIDENCE_WOKEN;
    sample.record.head.value = is_real_waker(waker, ctx);
    if (same_process && sample.record.head.value)
        sample.record.head.other = thread_id(waker);
    send(&sample, state, same_process && sample.record.head.time - state->slept_at >= LONG_WAIT_NS,
         false);
    return 0;
}

static __always_inline void send_usage(ThreadSample *sample, ThreadState *state) {
    Evidence usage = sample->record.head;

    usage.kind = EVIDENCE_USAGE;
    usage.value = sample->task->se.sum_exec_runtime;
    usage.window = task_run_delay(sample->task);
    if (usage.value != state->cpu_ns &&
        bpf_ringbuf_output(sample->ring, &usage, sizeof(usage), BPF_RB_NO_WAKEUP) == 0)
        state->cpu_ns = usage.value;
}

/* The iterator calls this for each thread of one process, and finally with no task. */
SEC("iter.s/task")
int snapshot(struct bpf_iter__task *step) {
    const SnapshotRequest *request = snapshot_request();
    __u32 index = request ? request->slot : SLOT_COUNT;
    Slot *slot = bpf_map_lookup_elem(&slots, &index);
    struct task_struct *task = step->task;
    void *ring = evidence_ring(index);
    ThreadSample sample;
    ThreadState *state;

    if (!request || !slot || !ring)
        return 0;
    if (!task) {
        Evidence end = {bpf_ktime_get_ns(),        0,
                        slot->stalls.vulkan_table, slot->stalls.presenter.id,
                        .kind = EVIDENCE_CHECKUP,  .dropped = slot->stalls.dropped};

        /*
         * The first checkup wakes the unwinder, which has to read the Vulkan dispatch table while
         * the process lives.
         */
        if (request->checkup)
            bpf_ringbuf_output(ring, &end, sizeof(end),
                               slot->stalls.checkups == 1 ? BPF_RB_FORCE_WAKEUP : BPF_RB_NO_WAKEUP);
        return 0;
    }

    if (!thread_sample_init(&sample, task, slot, index) || !(state = state_of(&sample)))
        return 0;
    if (request->checkup)
        send_usage(&sample, state);

    /*
     * A checkup looks at the main thread too. If a translator's thread presents, that one only
     * waits for the program, whose pace is usually set on the main thread.
     */
    bool is_checked = request->checkup && !sample.record.head.window &&
                      (is_presenter(&sample) || task->pid == task->tgid);
    sample.record.head.value = task->pid == task->tgid;

    /*
     * A thread that reads from a fast disk or the page cache seldom leaves its CPU. The stack of a
     * running thread cannot be copied, but its system call tells what it is doing. It has run since
     * its last copy, so it gets a count of switches that no copy has yet.
     */
    if (BPF_CORE_READ_BITFIELD_PROBED(task, on_cpu)) {
        sample.record.head.kind = EVIDENCE_STILL_RUNNABLE;
        sample.record.head.switches++;
        if (!is_in_system_call(&sample))
            sample.record.head.syscall = -1;
        if (is_checked)
            thread_sample_send(&sample);
        return 0;
    }
    if (!is_checked && !is_presenter(&sample) &&
        (!sample.record.head.window || has_copy(&sample, state) ||
         (task->__state && only_a_thread_can_wake(&sample))))
        return 0;

    sample.record.head.kind = task->__state ? EVIDENCE_STILL_ASLEEP : EVIDENCE_STILL_RUNNABLE;
    send(&sample, state, true, true);
    return 0;
}
