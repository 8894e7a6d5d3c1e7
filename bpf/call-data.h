/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Sends a call's texts and lists, in pieces. */
#pragma once

#include "bpf/pocl.h"
#include "bpf/slots.h"

/* The length of a list of command buffers, and its address after that. */
#define SUBMIT_BYTES 72
#define SUBMIT_COUNT 40
#define SUBMIT2_BYTES 64
#define SUBMIT2_COUNT 32

#define UNTIL_NUL (~0ULL)

/* The callback has only this to go by. It is in a map, where the verifier does not follow values.
 */
typedef struct Sender {
    DataEvent piece;
    __u64 address, left;        /* of the run of bytes that is being sent */
    __u64 list, lengths, items; /* where the next runs are said to be, and how many there are */
    __u32 kind, slot;
} Sender;

static __always_inline void begin_next_run(Sender *sender) {
    bool is_second = sender->kind == DATA_SUBMITS2;

    sender->items--;
    if (sender->kind == DATA_STRINGS) {
        sender->address = word_at(sender->list);
        sender->left = (sender->lengths ? word_at(sender->lengths) : 0) ?: UNTIL_NUL;
        sender->list += sizeof(__u64);
        sender->lengths += sender->lengths ? sizeof(__u64) : 0;
        return;
    }

    __u64 count = sender->list + (is_second ? SUBMIT2_COUNT : SUBMIT_COUNT);
    sender->address = word_at(count + sizeof(__u64));
    sender->left = (__u32)word_at(count) * (is_second ? SUBMIT2_ITEM_BYTES : sizeof(__u64));
    sender->list += is_second ? SUBMIT2_BYTES : SUBMIT_BYTES;
}

/* For bpf_loop(), which ends when this gives 1. */
static long send_piece(__u32 turn, Sender **context) {
    Sender *sender = *context;
    DataEvent *piece = &sender->piece;
    Slot *slot = bpf_map_lookup_elem(&slots, &sender->slot);
    void *ring = bpf_map_lookup_elem(&rings, &sender->slot);
    __u64 size;

    if (!slot || !ring || (!sender->left && !sender->items))
        return 1;
    if (!sender->left)
        begin_next_run(sender);

    if (sender->left == UNTIL_NUL) {
        size = bpf_probe_read_user_str(piece->bytes, DATA_PIECE_BYTES + 1,
                                       (const void *)sender->address) -
               1;
        if (size < DATA_PIECE_BYTES)
            sender->left = 0;
    } else {
        size = sender->left;
        if (size > DATA_PIECE_BYTES)
            size = DATA_PIECE_BYTES;
        if (bpf_probe_read_user(piece->bytes, size, (const void *)sender->address) < 0)
            return 1;
        sender->left -= size;
    }
    barrier_var(size);
    if (size > DATA_PIECE_BYTES)
        return 1;

    piece->head.size = sizeof(CallHead) + size;
    slot_emit(slot, ring, (Event *)piece, sizeof(CallHead) + size);
    piece->head.data += size;
    sender->address += size;
    return 0;
}

/* Gives the CallHead.data of the event that is to follow. */
static __always_inline __u64 send_data(Sender *sender, const CallHead *head, DataKind kind,
                                       __u64 address, __u32 count, __u64 lengths) {
    bool is_one_run = kind == DATA_STRING || kind == DATA_HANDLES;

    if (!address)
        return 0;
    sender->piece.head = (CallHead){head->time, .tid = head->tid, .role = ROLE_DATA};
    sender->kind = kind;
    sender->address = sender->list = address;
    sender->left = kind == DATA_STRING ? UNTIL_NUL : is_one_run ? count * sizeof(__u64) : 0;
    sender->items = is_one_run ? 0 : count;
    sender->lengths = lengths;

    Sender *context = sender;
    bpf_loop(DATA_PIECES_MAX, send_piece, &context, 0);
    return sender->left || sender->items ? DATA_BROKEN : sender->piece.head.data;
}
