/* SPDX-License-Identifier: MIT */
/*
 * Works out which memory to copy as a thread's stack. Under Wine a thread has two stacks, one for
 * its Windows code and one for its Unix code, and the copy covers both.
 */
#pragma once

#include "bpf/linux.h"
#include "include/evidence.h"

/*
 * If the top of a stack is unknown, or further away than STACK_SPAN_MAX, STACK_BYTES_DEFAULT are
 * copied.
 */
#define STACK_SPAN_MAX (8 << 20)
#define STACK_BYTES_DEFAULT 32768

/*
 * Offsets in a Windows thread's environment block (TEB), which %gs points to. Wine 10.5 moved the
 * pointer to its system call frame.
 */
#define TEB_STACK 0x08
#define TEB_WINE_FRAME 0x328
#define TEB_WINE_FRAME_LATER 0x378

/*
 * Half the size of Wine's Unix stack. Threads that a driver starts inherit %gs too, but their
 * stacks lie further from the frame than this.
 */
#define WINE_DEPTH_MAX (512 << 10)
#define WINE_BYTES_MAX (STACK_BYTES_MAX * 5 / 8)

typedef struct StackSpan {
    __u32 bytes, split; /* the size of the copy, and of its part from the current stack */
    __u64 wine_frame, windows_base;
} StackSpan;

/*
 * Reads @task's memory, with zeros for what cannot be read. With @from_outside, it works on any
 * task but may sleep. Without it, @task must share the memory of the running task.
 */
static __always_inline void read_thread(struct task_struct *task, bool from_outside, void *out,
                                        __u32 size, __u64 address) {
    if (from_outside)
        bpf_copy_from_user_task(out, size, (const void *)address, task, 0);
    else
        bpf_probe_read_user(out, size, (const void *)address);
}

static __always_inline __u32 bytes_between(__u64 base, __u64 top, __u32 most) {
    return top - base >= most ? most : (top - base + STACK_CHUNK) & ~(STACK_CHUNK - 1ULL);
}

static __always_inline bool span_under_wine(StackSpan *span, struct task_struct *task,
                                            bool from_outside, __u64 base) {
    struct {
        __u64 top, bottom;
    } windows;
    __u64 teb = task->thread.gsbase, frame, sp;

    if (!teb)
        return false;
    read_thread(task, from_outside, &windows, sizeof(windows), teb + TEB_STACK);
    if (base + STACK_CHUNK > windows.bottom && base < windows.top) {
        span->bytes = span->split = bytes_between(base, windows.top - 1, STACK_BYTES_MAX);
        return true;
    }

    read_thread(task, from_outside, &frame, sizeof(frame), teb + TEB_WINE_FRAME);
    if (frame - base > WINE_DEPTH_MAX)
        read_thread(task, from_outside, &frame, sizeof(frame), teb + TEB_WINE_FRAME_LATER);
    read_thread(task, from_outside, &sp, sizeof(sp), frame + offsetof(WineRegisters, sp));
    if (frame - base > WINE_DEPTH_MAX || !sp)
        return false;

    span->wine_frame = frame;
    span->windows_base = sp & ~(STACK_CHUNK - 1ULL);
    span->split = bytes_between(base, frame, WINE_BYTES_MAX);
    span->bytes = span->split +
                  bytes_between(span->windows_base, windows.top - 1, STACK_BYTES_MAX - span->split);
    return true;
}

/*
 * The main thread's stack ends at the program's arguments, and any other thread's at its TLS block.
 */
static __always_inline StackSpan stack_span(struct task_struct *task, bool from_outside,
                                            const StackEvidence *record) {
    __u64 top = task->pid == task->tgid ? task->mm->start_stack : task->thread.fsbase;
    StackSpan span = {};

    if (record->head.is_32bit || !span_under_wine(&span, task, from_outside, record->base))
        span.bytes = span.split = top - record->base > STACK_SPAN_MAX
                                      ? STACK_BYTES_DEFAULT
                                      : bytes_between(record->base, top, STACK_BYTES_MAX);
    return span;
}
