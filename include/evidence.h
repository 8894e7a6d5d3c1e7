/* SPDX-License-Identifier: MIT */
/*
 * The contract for stalls and samples: the watchdog's state for a process, and the records that the
 * BPF programs send to the process's unwinder. bpf/stalls.h says what a stall is. The records have
 * a ring of their own, so that a flood of stacks cannot crowd out a frame.
 */
#pragma once

#include <linux/types.h>

#include "include/call-list.h"

/*
 * The perf counters that can trigger samples: name, perf type, perf config. The first is always on.
 */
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

/* The rate is a prime, so that samples do not keep step with frames. */
#define SAMPLES_PER_S 499

typedef enum StallState {
    STALL_NONE,
    STALL_OVERDUE, /* the watchdog has found the frame overdue */
    STALL_OPEN,    /* the daemon has turned the clocks and the scheduler's tracepoints on */
} StallState;

/* What is known of the frame times of a series, in nanoseconds. bpf/pace.h keeps it. */
typedef struct FramePace {
    __s64 usual, median;     /* the 80th and 50th percentiles of the recent frames */
    __s64 settled;           /* the median, averaged over some seconds */
    __s64 shortest, longest; /* of the current block of frames */
    __u32 frames;
    __u32 followers; /* the presents of the current burst, after its first */
} FramePace;

/* The thread that presents a frame. */
typedef struct Presenter {
    __u64 task; /* its task_struct, which may have been freed and reused */
    __u32 pid;  /* its id in the initial pid namespace, to detect such reuse */
    __u32 id;
} Presenter;

/*
 * A series of frames that the watchdog times: the presents of one thread or surface, or the frames
 * of one ITT domain.
 */
typedef struct FrameTrack {
    __u64 since;         /* when the running frame began, or 0 */
    __u64 overdue_since; /* the value of `since` at the last stall */
    __u64 whole_since;   /* the value of `since` at the last frame that was to be seen whole */
    __u64 used_at;
    FramePace pace;
    Presenter presenter;

    __u64 surface;
    __u32 domain;
    __u64 frame_id;
} FrameTrack;

/* The tracks for presents come first, and the rest are for ITT domains. */
#define PRESENT_TRACKS 4
#define TRACK_COUNT 8

/* A limit to how many waits a profile records; see bpf/wait-lottery.h. */
typedef struct WaitBudget {
    __u64 spent_until; /* the records so far have used up what it pays until this time */
    __u64 surcharge;   /* each record counts as this many more, while the unwinder lags */
} WaitBudget;

/* The part of a Slot that is about stalls. */
typedef struct Stalls {
    /* The daemon sets this group. */
    __u32 serial;  /* identifies the capture; 0 while it takes no evidence */
    __u32 profile; /* samples are taken between stalls too */
    CallListPlan call_list;

    /* The probes set this group. */
    FrameTrack tracks[TRACK_COUNT];
    __u32 latest_track;     /* the one whose frame began last */
    __u64 track_changed_at; /* when `latest_track` last changed */
    __u64 vulkan_table;

    Presenter presenter; /* the thread that the current stall or checkup is about */
    __u32 late_tracks;   /* a bit for each track whose frame keeps the stall open */

    __u32 state;
    __u32 watchdog_wanted; /* the daemon is to start the timer */
    __u64 watchdog_due;
    __u64 opened_at;
    __u64 sampled_until; /* when sampling stopped; the stall stays open to see its waits end */
    __u32 checkup_due, checkups;
    __u64 next_checkup;
    __s32 checkup_cpu; /* the CPU that the snapshot is to take from the presenter, or -1 */

    __s64 allowance; /* the CPU time that evidence may still cost, in nanoseconds */
    __u64 allowance_at;
    __u64 copies_until; /* see may_copy() */
    __u32 dropped;      /* records that did not fit into the ring */
    __u32 dropped_before;

    WaitBudget leading_waits, other_waits, early_copies, wakers;
} Stalls;

/* What a thread of the daemon asks of a task iterator. */
typedef struct SnapshotRequest {
    __u32 slot;
    __u32 checkup, is_last_sweep;
} SnapshotRequest;

typedef enum EvidenceKind {
    EVIDENCE_SAMPLE,    /* the thread is running; `value` is the period of `counter` */
    EVIDENCE_ASLEEP,    /* the thread leaves its CPU to wait */
    EVIDENCE_PREEMPTED, /* the thread leaves its CPU, but could go on */
    /*
     * The thread is woken. `value` is set if a thread woke it, and `other` is the id of that
     * thread if it belongs to the same process.
     */
    EVIDENCE_WOKEN,
    EVIDENCE_RUNS,
    EVIDENCE_STILL_ASLEEP, /* a snapshot found the thread asleep */
    EVIDENCE_STILL_RUNNABLE,
    /*
     * The task `name` has the thread's CPU. The name is empty for another user's task, and `value`
     * is set for a thread of the same process.
     */
    EVIDENCE_RIVAL,
    /* `value` is the thread's total time on a CPU, and `window` its total wait for one. */
    EVIDENCE_USAGE,
    EVIDENCE_CHECKUP, /* follows the usage of all threads; `value` is Stalls.vulkan_table */
    /*
     * The stall is over. `value` of its records were dropped, and its last `other` microseconds
     * were not sampled.
     */
    EVIDENCE_WINDOW,
    EVIDENCE_ALSO_LATE, /* the frame of another presenting thread has joined the stall */

    /* The rest are the waits of a profile. */
    EVIDENCE_WAIT,        /* a WaitEvidence */
    EVIDENCE_WAIT_STACK,  /* the stack of the thread's waits whose `stack_key` is `value` */
    EVIDENCE_WAKER_STACK, /* the thread ends the wait of thread `other` that began at `value` */
} EvidenceKind;

#define THREAD_NAME_SIZE 16

typedef struct Evidence {
    __u64 time;
    __u64 window; /* Stalls.opened_at, or 0 between stalls */
    __u64 value;
    __u32 tid, other;
    __u32 switches; /* context switches; a copied stack stays valid until this changes */
    __u32 major_faults;
    __s32 syscall; /* the system call that the thread is in, or negative */
    __u8 kind, counter;
    __u8 is_32bit; /* the thread runs i386 code */
    __u8 io_wait;  /* the thread waits for a disk */
    char name[THREAD_NAME_SIZE];
    __u32 same_stack; /* its stack is the one that was last copied */
    __u32 dropped;    /* Stalls.dropped */
} Evidence;

/* A wait that a profile has chosen. Its head is like an EVIDENCE_WOKEN, from the wait's end. */
typedef struct WaitEvidence {
    Evidence head;
    __u64 start, woken; /* `woken` is 0 if nothing has woken the thread */
    __u64 total_ns;     /* the length of all the waits that it stands for */
    __u64 stack_key;
    __u64 argument; /* the first of the system call */
    __u64 asleep;   /* otherwise the thread has waited only for a CPU */
} WaitEvidence;

/* The layout of Linux's struct pt_regs. */
typedef struct UserRegisters {
    __u64 r15, r14, r13, r12, bp, bx, r11, r10, r9, r8, ax, cx, dx, si, di;
    __u64 syscall, ip, cs, flags, sp, ss;
} UserRegisters;

#define STACK_CHUNK 2048
#define STACK_BYTES_MAX 65536

/*
 * A record with a stack. It is followed by a WineFrame, and then by the stack from `base` upwards.
 * A thread that runs an interpreter has a CallListCopy after that.
 */
typedef struct StackEvidence {
    Evidence head;
    UserRegisters registers;
    __u64 base;
} StackEvidence;

/*
 * The start of Wine's struct syscall_frame, from Wine 6 on. Wine runs its Unix side on a separate
 * stack, and saves the registers of the Windows side at the top of it.
 */
typedef struct WineRegisters {
    __u64 ax, bx, cx, dx, si, di, r8, r9, r10, r11, r12, r13, r14, r15;
    __u64 ip, cs, flags, sp, ss, bp;
} WineRegisters;

typedef struct WineFrame {
    __u64 address; /* of the syscall_frame; if this is 0, the rest means nothing */
    __u64 split;   /* the offset in the copy at which the Windows stack begins */
    __u64 base;    /* the address that the copy of the Windows stack starts from */
    WineRegisters registers;
} WineFrame;

#define STACK_HEAD_BYTES (sizeof(StackEvidence) + sizeof(WineFrame))
