/* SPDX-License-Identifier: MIT */
/*
 * Copies the list of a thread's interpreted calls; see include/call-list.h. A record's size must be
 * known before it is written, so the list is followed twice: once to count, and once to copy. The
 * thread does not run meanwhile.
 */
#pragma once

#include "bpf/stack-span.h"

/* The CPU time that a listed call costs, in the BPF program and the unwinder together. */
#define LISTED_CALL_COST_NS 500

typedef struct CallListSpan {
    __u64 top, first;
    __u32 count;
} CallListSpan;

static __always_inline __u64 read_word(struct task_struct *task, bool from_outside, __u64 address) {
    __u64 word;

    read_thread(task, from_outside, &word, sizeof(word), address);
    return word;
}

static __always_inline __u64 first_node(const CallListPlan *plan, struct task_struct *task,
                                        bool from_outside, __u64 top) {
    return plan->is_indirect ? read_word(task, from_outside, top + plan->indirect_top) : top;
}

/*
 * Finds the list of @task, which is empty in most programs. An entry without a node does not
 * count, because a thread that is being created has its creator's %fs for a moment.
 */
static __always_inline CallListSpan call_list_span(const CallListPlan *plan, struct task_struct *task,
                                            bool from_outside) {
    CallListSpan span = {};

    if (!plan->root)
        return span;

    __u64 at = read_word(task, from_outside, plan->root);
    at = read_word(task, from_outside, at + plan->first_thread);
#pragma clang loop unroll(disable)
    for (int i = 0; i < CALL_LIST_THREADS_MAX && at; i++) {
        if (read_word(task, from_outside, at + plan->thread_pointer) == task->thread.fsbase) {
            span.top = read_word(task, from_outside, at + plan->top);
            if ((span.first = first_node(plan, task, from_outside, span.top)))
                break;
        }
        at = read_word(task, from_outside, at + plan->next_thread);
    }

#pragma clang loop unroll(disable)
    for (at = span.first; at && span.count < LISTED_CALLS_MAX; span.count++)
        at = read_word(task, from_outside, at + plan->next_word * sizeof(__u64));
    return span;
}

static __always_inline __u32 call_list_bytes(const CallListSpan *span) {
    return span->count ? sizeof(CallListCopy) + span->count * sizeof(ListedCall) : 0;
}

static __always_inline __u64 word_of(const __u64 *block, __u64 index) {
    barrier_var(index);
    return index < CALL_LIST_BLOCK_WORDS ? block[index] : 0;
}

/* Fills the rest of the record @space, from @offset on. */
static __always_inline void call_list_copy(const CallListPlan *plan, const CallListSpan *span,
                                       struct task_struct *task, bool from_outside,
                                       struct bpf_dynptr *space, __u32 offset) {
    CallListCopy *list = bpf_dynptr_data(space, offset, sizeof(CallListCopy));
    __u64 at = span->first;

    if (!list)
        return;
    list->top = span->top;

#pragma clang loop unroll(disable)
    for (__u32 i = 0; i < LISTED_CALLS_MAX; i++) {
        ListedCall *call = bpf_dynptr_data(space, offset + sizeof(CallListCopy) + i * sizeof(ListedCall),
                                          sizeof(ListedCall));

        if (!call)
            break;
        call->address = at;
        read_thread(task, from_outside, call->node, sizeof(call->node), at);
        read_thread(task, from_outside, call->object, sizeof(call->object),
                    CALL_LIST_UNTAG(word_of(call->node, plan->object_word)) + plan->object_block);
        read_thread(task, from_outside, &call->name_hash, sizeof(call->name_hash),
                    word_of(call->object, plan->name_word) + plan->name_hash);
        at = word_of(call->node, plan->next_word);
    }
}
