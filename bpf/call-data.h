/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * Sends the variable-length data of a compute call: a string, a program's source, or a list of
 * handles. The data is read from the program as one or more runs of bytes, and goes into the ring
 * in pieces, ahead of the call's own event.
 */
#pragma once

#include "bpf/pocl.h"
#include "bpf/slots.h"

/*
 * The sizes of VkSubmitInfo and VkSubmitInfo2, and where each keeps its count of command buffers.
 * The pointer to the command buffers follows the count.
 */
#define SUBMIT_BYTES 72
#define SUBMIT_COUNT 40
#define SUBMIT2_BYTES 64
#define SUBMIT2_COUNT 32

#define UNTIL_NUL (~0ULL)

/*
 * The whole state of the loop around send_piece(). It lives in a map, because the verifier does not
 * track the values there.
 */
typedef struct DataSender {
    DataEvent piece;
    __u64 address, left;        /* what remains of the run that is being sent */
    __u64 list, lengths, items; /* the arrays that describe the next runs, and how many remain */
    __u32 kind, slot;
} DataSender;

static __always_inline void begin_next_run(DataSender *sender) {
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

/* Sends one piece. This is a callback of bpf_loop(), which stops when it returns 1. */
static long send_piece(__u32 turn, DataSender **context) {
    DataSender *sender = *context;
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

/* Sends all pieces, and returns the CallHead.data for the event that follows them. */
static __always_inline __u64 send_data(DataSender *sender, const CallHead *head, DataKind kind,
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

    DataSender *context = sender;
    bpf_loop(DATA_PIECES_MAX, send_piece, &context, 0);
    return sender->left || sender->items ? DATA_BROKEN : sender->piece.head.data;
}
