/* SPDX-License-Identifier: MIT */
#include "daemon/helpers/unwind/wait-samples.h"

#include "daemon/common/binary/memory.h"
#include "daemon/common/clock.h"
#include "daemon/common/names.h"
#include "daemon/helpers/unwind/wait-kinds.h"
#include "include/syscalls.h"

#define HELD_MAX 256

/* After a wake-up, the wait for a CPU gets a row of its own if it takes this long, and this part of
 * the whole wait. An idle CPU needs some of that time to wake up. */
#define CPU_WAIT_MIN_NS (250 * NS_PER_US)
#define CPU_WAIT_MIN_PARTS 32

static int64_t stack_for(KeyedStack stack, uint64_t key) {
    return stack.key == key ? stack.id : 0;
}

static void write_wait(const HeldWait *held, int64_t stack, Outbox *outbox) {
    const WaitEvidence *wait = &held->record;
    const Evidence *head = &wait->head;
    int64_t start_ns = (int64_t)wait->start, end_ns = (int64_t)head->time;
    int64_t woken_ns = !wait->asleep ? start_ns
                       : wait->woken ? MAX((int64_t)wait->woken, start_ns)
                                     : end_ns;
    double weight = (double)wait->total_ns / (double)(end_ns - start_ns);
    int64_t futex =
        wait->asleep && is_in_syscall(head, SYSCALL_FUTEX) ? (int64_t)wait->argument : 0;
    WaitKind kind = wait->woken ? kind_when_woken(head) : kind_of_wait(head);

    if (wait->asleep &&
        end_ns - woken_ns < MAX(CPU_WAIT_MIN_NS, (end_ns - start_ns) / CPU_WAIT_MIN_PARTS))
        woken_ns = end_ns;
    if (woken_ns > start_ns)
        outbox_add(outbox, ROW(wait_samples, .start_ns = start_ns, .end_ns = woken_ns,
                               .tid = head->tid, .weight = weight, .stack = stack,
                               .kind = wait_kind_names[kind], .waker = head->other,
                               .waker_stack = futex ? held->waker_stack : 0, .futex = futex));
    if (end_ns > woken_ns)
        outbox_add(outbox, ROW(wait_samples, .start_ns = woken_ns, .end_ns = end_ns,
                               .tid = head->tid, .weight = weight, .stack = stack, .futex = futex));
}

void wait_samples_flush(WaitSamples *samples, Outbox *outbox) {
    FOREACH_ARRAY (held, samples->held, samples->held_count)
        write_wait(held, stack_for(samples->stack, held->record.stack_key), outbox);
    free(TAKE(samples->held));
    samples->held_count = 0;
}

void wait_samples_take(WaitSamples *samples, const WaitEvidence *record, Outbox *outbox) {
    HeldWait wait = {*record, stack_for(samples->waker_stack, record->start)};

    if (samples->stack.key == record->stack_key) {
        write_wait(&wait, samples->stack.id, outbox);
        return;
    }
    if (samples->held_count == HELD_MAX ||
        (samples->held && samples->held->record.stack_key != record->stack_key))
        wait_samples_flush(samples, outbox);
    *(HeldWait *)must(ARRAY_APPEND(samples->held, samples->held_count)) = wait;
}

void wait_samples_take_stack(WaitSamples *samples, KeyedStack stack, Outbox *outbox) {
    samples->stack = stack;
    if (samples->held && samples->held->record.stack_key == stack.key)
        wait_samples_flush(samples, outbox);
}
