/* SPDX-License-Identifier: MIT */
/* What the kernel side knows of a process's late frames, and the records that it sends to the
 * process's unwinder. They have a ring of their own, so that no stack ever costs a frame. */
#pragma once

#include <linux/types.h>

/* What makes a thread take a sample: name, perf type, perf config. The first is always on. */
/* clang-format off */
#define COUNTERS(X) \
    X("cpu-clock", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK) \
    X("cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES) \
    X("instructions", PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS) \
    X("cache-misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES) \
    X("branch-misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES) \
    X("page-faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS)
/* clang-format on */
#define COUNTER_CLOCK 0
#define COUNTER_COUNT 6

typedef union SampleCookie {
    __u64 value;
    struct {
        __u32 counter, slot;
    };
} SampleCookie;

/* A prime, so that samples do not keep step with frames. */
#define SAMPLES_PER_S 499

typedef enum StallState {
    STALL_NONE,
    STALL_OVERDUE, /* the watchdog has barked */
    STALL_OPEN,    /* the daemon has turned the clocks and the scheduler's tracepoints on */
} StallState;

typedef enum WatchdogState {
    WATCHDOG_RUNNING,
    WATCHDOG_PARKED, /* until the next present */
    WATCHDOG_WANTED, /* the daemon is to start it */
} WatchdogState;

#define PACE_BLOCKS 3
#define PACE_BLOCK_FRAMES 4

/* The thread that ends a frame. */
typedef struct Presenter {
    __u64 task; /* which may be gone, and another's by now */
    __u32 pid;  /* to tell: as the kernel knows it */
    __u32 id;
} Presenter;

/* Frames that are watched for a late one: a process's presents, or those of one frame domain. */
typedef struct Beat {
    __u64 since;                    /* when the running frame began, or 0 */
    __u64 longest[PACE_BLOCKS + 1]; /* the frame of each block, the running block's first */
    __u64 overdue_since;            /* `since` when the watchdog last barked */
    Presenter presenter;
    __u32 frames;

    __u32 domain;
    __u64 frame_id, used_at;
} Beat;

#define BEAT_PRESENTS 0
#define BEATS 5

/* Part of a Slot. */
typedef struct Stalls {
    /* Set by the daemon. */
    __u32 serial;  /* of the capture, or 0 while it takes no evidence */
    __u32 profile; /* samples are taken between stalls too */

    /* Set by the probes. */
    Beat beats[BEATS];
    __u64 vulkan_table;

    /* Whose frame the stall or the checkup is about. */
    Presenter presenter;
    __u32 beat;

    __u32 state;
    __u32 watchdog;
    __u64 watchdog_due;
    __u64 opened_at;
    __u64 sampled_until; /* if that is set, the stall goes on only to show how its waits end */
    __u32 checkup_due, checkups;
    __u64 next_checkup;

    __s64 allowance; /* the CPU time that evidence may still cost */
    __u64 allowance_at;
    __u64 copies_until; /* see may_copy() */
    __u32 dropped;      /* records that did not fit */
    __u32 dropped_before;
} Stalls;

/* What a thread of the daemon wants of its run of the snapshot program. */
typedef struct SnapshotOrder {
    __u32 slot;
    __u32 checkup;
} SnapshotOrder;

typedef enum EvidenceKind {
    EVIDENCE_SAMPLE,    /* the thread runs; `value` is what `counter` has counted for this sample */
    EVIDENCE_ASLEEP,    /* it stops, to wait */
    EVIDENCE_PREEMPTED, /* it stops, and could go on */
    EVIDENCE_WOKEN,     /* by a thread if `value` is set, which is `other` if of this process */
    EVIDENCE_RUNS,
    EVIDENCE_STILL_ASLEEP, /* it was found so by a snapshot */
    EVIDENCE_STILL_RUNNABLE,
    EVIDENCE_RIVAL,   /* `name` runs in its place; that is empty for another user's */
    EVIDENCE_USAGE,   /* `value` is its time so far on a CPU, and `window` that waiting for one */
    EVIDENCE_CHECKUP, /* follows the usage of all threads; `value` is Stalls.vulkan_table */
    EVIDENCE_WINDOW,  /* the open stall is over; `value` of its records were dropped, and the last
                         `other` microseconds were not sampled */
} EvidenceKind;

#define THREAD_NAME_SIZE 16

typedef struct Evidence {
    __u64 time;
    __u64 window; /* Stalls.opened_at, or 0 between stalls */
    __u64 value;
    __u32 tid, other;
    __u32 switches; /* a stack stays right for as long as this does not change */
    __u32 major_faults;
    __s32 syscall; /* that it is in, or negative */
    __u8 kind, counter;
    __u8 is_32bit; /* it runs i386 code */
    __u8 io_wait;  /* it waits for a disk */
    char name[THREAD_NAME_SIZE];
    __u32 same_stack; /* as it had in its last record with one */
    __u32 dropped;    /* Stalls.dropped */
} Evidence;

/* The kernel's struct pt_regs. */
typedef struct UserRegisters {
    __u64 r15, r14, r13, r12, bp, bx, r11, r10, r9, r8, ax, cx, dx, si, di;
    __u64 syscall, ip, cs, flags, sp, ss;
} UserRegisters;

#define STACK_CHUNK 2048
#define STACK_BYTES_MAX 65536

/* A record may go on like this, then with a WineFrame, and then with the thread's stack from `base`
 * upwards. */
typedef struct StackEvidence {
    Evidence head;
    UserRegisters registers;
    __u64 base;
} StackEvidence;

/* Wine runs its Unix side on a stack of its own, at whose top it keeps the registers of the Windows
 * side: its struct syscall_frame, which begins like this from Wine 6 on. */
typedef struct WineRegisters {
    __u64 ax, bx, cx, dx, si, di, r8, r9, r10, r11, r12, r13, r14, r15;
    __u64 ip, cs, flags, sp, ss, bp;
} WineRegisters;

typedef struct WineFrame {
    __u64 address; /* or 0, and then the rest means nothing */
    __u64 split;   /* after so many bytes the copy goes on with the Windows side's stack, */
    __u64 base;    /* from here upwards */
    WineRegisters registers;
} WineFrame;

#define STACK_HEAD_BYTES (sizeof(StackEvidence) + sizeof(WineFrame))
