/* SPDX-License-Identifier: MIT */
/*
 * An interpreter may keep a thread's calls in a linked list on its heap, where they change within
 * microseconds. Such a list is copied together with the thread's stack.
 *
 * The unwinder knows the interpreter, and describes the list in a CallListPlan. The daemon hands
 * that to the BPF programs unread, and they follow it without knowing what the bytes mean. A plan
 * can only make them read a bounded amount of the process's own memory, so any plan is harmless.
 */
#pragma once

#include <linux/types.h>

#define CALL_LIST_THREADS_MAX 512
#define LISTED_CALLS_MAX 256
#define CALL_LIST_BLOCK_WORDS 10

/* A pointer that is followed lies within the first so many words of its block. */
#define CALL_LIST_POINTER_WORDS 8

/* Members that end in `_word` count words within a block. The other offsets count bytes. */
typedef struct CallListPlan {
    __u64 root;         /* the address of the pointer to the list of threads' owner; 0 for none */
    __u32 first_thread; /* in that owner */

    __u32 next_thread, thread_pointer; /* in a thread; the second is compared with its %fs */
    __u32 top;                         /* in a thread: the pointer to its innermost node */
    __u32 is_indirect, indirect_top;   /* `top` points to a holder, which has that pointer here */

    __u32 next_word, object_word; /* in a node */
    __u32 object_block;           /* where the part of the object begins that is copied */
    __u32 name_word;              /* in that part */
    __u32 name_hash;              /* in the name */
} CallListPlan;

typedef struct ListedCall {
    __u64 address; /* of the node */
    __u64 node[CALL_LIST_BLOCK_WORDS];

    /* These tell the node's object from a later one at the same address. */
    __u64 object[CALL_LIST_BLOCK_WORDS];
    __u64 name_hash;
} ListedCall;

/* A CallListCopy follows the copy of the stack, in a record that has no WineFrame.address. */
typedef struct CallListCopy {
    __u64 top;          /* the value of the thread's member `top` */
    ListedCall calls[]; /* the innermost first */
} CallListCopy;

/* The lowest bits of the pointer to an object may be tags. */
#define CALL_LIST_UNTAG(pointer) ((pointer) & ~7ULL)
