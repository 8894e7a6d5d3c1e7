/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * Times the present calls of a profile; include/return-points.h explains the method.
 *
 * The present probe calls expect_return(). A hardware breakpoint or a probe at the return address
 * calls reach_return().
 */
#include <linux/bpf_perf_event.h>

#include "bpf/return-points.h"

/*
 * A point may be taken over once it has had no present for this long. That also limits how often a
 * program can make the daemon set a breakpoint.
 */
#define UNUSED_NS 1000000000LL

#define STRAY_HIT_PRICE_NS (1000000000 / STRAY_HITS_PER_S)
#define STRAY_CREDIT_NS 250000000

/* Returns 0 if the word cannot be read. */
static __always_inline __u64 read_word(__u64 address, __u32 word_size) {
    __u64 word = 0;

    bpf_probe_read_user(&word, word_size == sizeof(__u32) ? sizeof(__u32) : sizeof(__u64),
                        (const void *)address);
    return word;
}

static __always_inline bool is_point_of(const ReturnPoint *point, __u32 tid, __u64 address) {
    return point->tid == tid && point->address == address;
}

static __always_inline bool is_served(const ReturnPoint *point) {
    return point->served_claim == point->claimed_at;
}

/* Returns the point of this thread and address, or else the least recently used of its group. */
static __always_inline ReturnPoint *find_point(Slot *slot, __u32 tid, __u64 address) {
    __u64 first = (__u64)(tid % RETURN_GROUPS) * RETURN_POINTS_PER_GROUP;

    /* The verifier does not know the range of a remainder. */
    barrier_var(first);
    if (first > RETURN_POINTS - RETURN_POINTS_PER_GROUP)
        return NULL;

    ReturnPoint *group = &slot->returns.points[first], *oldest = group;
    for (int i = 0; i < RETURN_POINTS_PER_GROUP; i++) {
        if (is_point_of(&group[i], tid, address))
            return &group[i];
        if (group[i].called_at < oldest->called_at)
            oldest = &group[i];
    }
    return oldest;
}

/* Several threads may want the same point, and only one gets it. */
static __always_inline bool take_if_unused(ReturnPoint *point, __u64 now) {
    __u64 used_at = point->called_at;

    return (__s64)(now - used_at) >= UNUSED_NS &&
           __sync_bool_compare_and_swap(&point->called_at, used_at, now);
}

__noinline int expect_return(__u32 index, __u64 time, __u32 tid, __u64 stack, __u32 word_size) {
    Slot *slot = bpf_map_lookup_elem(&slots, &index);
    __u64 address = read_word(stack, word_size);
    ReturnPoint *point = slot && (__s64)address > 0 ? find_point(slot, tid, address) : NULL;

    if (!point)
        return 0;

    if (is_point_of(point, tid, address)) {
        /* If the breakpoint came later than this call's end, a stray hit would pass for that. */
        point->stack = is_served(point) ? stack : 0;
        point->called_at = time;
    } else if (take_if_unused(point, time)) {
        point->stack = 0;
        point->strays = (StrayHits){};
        point->word_size = word_size;
        point->tid = tid;
        point->address = address;
        __sync_lock_test_and_set(&point->claimed_at, time);
        slot_notify(slot, index, NOTICE_RETURN_POINTS);
    }
    return 0;
}

/*
 * Returns whether the thread has just left the call that @point awaits. That call may have been
 * abandoned by a longjmp() or a switch of stacks. Then a later hit has another stack pointer, or
 * finds the return address overwritten by the calls in between.
 */
static __always_inline bool ends_call(const ReturnPoint *point, __u64 stack_pointer) {
    return point->stack && stack_pointer == point->stack + point->word_size &&
           read_word(point->stack, point->word_size) == point->address;
}

static __always_inline void count_stray_hit(Slot *slot, __u32 index, StrayHits *strays, __u64 now) {
    __u64 paid_until = strays->paid_until;

    paid_until = (paid_until > now ? paid_until : now) + STRAY_HIT_PRICE_NS;
    strays->paid_until = paid_until;
    if (paid_until - now <= STRAY_CREDIT_NS || strays->are_too_many)
        return;
    strays->are_too_many = true;
    slot_notify(slot, index, NOTICE_RETURN_POINTS);
}

__noinline int reach_return(__u32 index, __u64 time, __u32 tid, __u64 address,
                            __u64 stack_pointer) {
    Slot *slot = bpf_map_lookup_elem(&slots, &index);
    void *ring = bpf_map_lookup_elem(&rings, &index);
    ReturnPoint *point = slot && ring ? find_point(slot, tid, address) : NULL;

    if (!point)
        return 0;

    /* A hardware breakpoint has no point if that was claimed anew, and is about to be removed. */
    bool has_point = is_point_of(point, tid, address), is_probe = slot->returns.under_wine;
    if (has_point ? !is_served(point) : !is_probe)
        return 0;

    if (!has_point || !ends_call(point, stack_pointer)) {
        count_stray_hit(slot, index, is_probe ? &slot->returns.probe_strays : &point->strays, time);
        return 0;
    }

    /* If the ring is full, no frame is lost with this event, so it does not count in Slot.lost. */
    Event event = {time, .start = point->called_at, tid, slot->lost, .role = ROLE_PRESENT_END};
    point->stack = 0;
    bpf_ringbuf_output(ring, &event, EVENT_SHORT_BYTES, ring_wakeup(ring, EVENT_SHORT_BYTES));
    return 0;
}

/* The cookie of a hardware breakpoint is the number of its process's slot. */
SEC("perf_event")
int on_return_point(struct bpf_perf_event_data *hit) {
    __u64 now = bpf_ktime_get_ns();
    const struct task_struct *task = bpf_get_current_task_btf();
    __u32 index = bpf_get_attach_cookie(hit);
    Slot *slot = bpf_map_lookup_elem(&slots, &index);

    if (slot && slot->enabled && same_program(slot, index, task))
        reach_return(index, now, thread_id(task), hit->regs.rip, hit->regs.rsp);
    return 0;
}
