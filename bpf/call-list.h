/* SPDX-License-Identifier: MIT */
/*
 * Copies the list of a thread's interpreted calls; see include/call-list.h. A record's size must be
 * known before it is written, so the list is followed twice: once to count, and once to copy. The
 * thread does not run meanwhile.
 *
 * The loops are callbacks of bpf_loop(), because plain ones are too much for the verifier of Linux
 * 6.1. They keep their variables in a ListReader, as the BPF stack has no room for more.
 */
#pragma once

#include "bpf/stack-span.h"

/* The CPU time that a listed call costs, in the BPF program and the unwinder together. */
#define LISTED_CALL_COST_NS 1000

typedef struct ListReader {
    const CallListPlan *plan;
    struct task_struct *outside; /* the thread if it is read from outside, or else NULL */
    __u64 at;                    /* the thread's entry or the node that a loop has reached */
    union {
        __u64 thread_pointer; /* while the entry is sought */
        __u64 top;            /* from then until the copying */
        struct bpf_dynptr *space;
    };
    union {
        __u64 word;
        __u64 offset; /* of the first call in `space` */
    };
} ListReader;

static __always_inline void list_read(const ListReader *reader, void *out, __u32 size,
                                      __u64 address) {
    struct task_struct *outside = reader->outside;

    read_thread(outside, outside, out, size, address);
}

static __always_inline __u64 list_word(ListReader *reader, __u64 address) {
    list_read(reader, &reader->word, sizeof(reader->word), address);
    return reader->word;
}

static __always_inline __u64 word_of(const __u64 *block, __u32 index) {
    return block[index % CALL_LIST_POINTER_WORDS];
}

static __always_inline __u64 first_node(ListReader *reader, __u64 top) {
    return reader->plan->is_indirect ? list_word(reader, top + reader->plan->indirect_top) : top;
}

/* An entry without a node is passed over: a new thread has its creator's %fs for a moment. */
static long seek_thread(__u32 number, ListReader *reader) {
    const CallListPlan *plan = reader->plan;

    if (list_word(reader, reader->at + plan->thread_pointer) == reader->thread_pointer &&
        first_node(reader, list_word(reader, reader->at + plan->top)))
        return 1;
    reader->at = list_word(reader, reader->at + plan->next_thread);
    if (!reader->at)
        return 1;
    return 0;
}

static long count_call(__u32 number, ListReader *reader) {
    reader->at = list_word(reader, reader->at + reader->plan->next_word * sizeof(__u64));
    if (!reader->at)
        return 1;
    return 0;
}

static long copy_call(__u32 number, ListReader *reader) {
    const CallListPlan *plan = reader->plan;
    ListedCall *call = bpf_dynptr_data(reader->space, reader->offset + number * sizeof(ListedCall),
                                       sizeof(ListedCall));

    if (!call)
        return 1;
    call->address = reader->at;
    list_read(reader, call->node, sizeof(call->node), call->address);
    list_read(reader, call->object, sizeof(call->object),
              CALL_LIST_UNTAG(word_of(call->node, plan->object_word)) + plan->object_block);
    list_read(reader, &call->name_hash, sizeof(call->name_hash),
              word_of(call->object, plan->name_word) + plan->name_hash);
    reader->at = word_of(call->node, plan->next_word);
    return 0;
}

/* Finds the list of @task, and returns how many of its calls are to be copied. */
static __always_inline __u32 call_list_find(ListReader *reader, const CallListPlan *plan,
                                            struct task_struct *task, bool from_outside) {
    if (!plan->root)
        return 0;

    *reader = (ListReader){plan, from_outside ? task : NULL, .thread_pointer = task->thread.fsbase};
    reader->at = list_word(reader, list_word(reader, plan->root) + plan->first_thread);
    if (bpf_loop(CALL_LIST_THREADS_MAX, seek_thread, reader, 0) == CALL_LIST_THREADS_MAX ||
        !reader->at)
        return 0;
    reader->top = list_word(reader, reader->at + plan->top);
    reader->at = first_node(reader, reader->top);
    return bpf_loop(LISTED_CALLS_MAX, count_call, reader, 0);
}

static __always_inline __u32 call_list_bytes(__u32 count) {
    return count ? sizeof(CallListCopy) + count * sizeof(ListedCall) : 0;
}

/* Copies the list that was found into the rest of the record @space, from @offset on. */
static __always_inline void call_list_copy(ListReader *reader, struct bpf_dynptr *space,
                                           __u32 offset) {
    bpf_dynptr_write(space, offset, &reader->top, sizeof(reader->top), 0);
    reader->at = first_node(reader, reader->top);
    reader->space = space;
    reader->offset = offset + sizeof(CallListCopy);
    bpf_loop(LISTED_CALLS_MAX, copy_call, reader, 0);
}
