/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * Times a process's GPU jobs through two tracepoints of Linux's GPU scheduler.
 *
 * The scheduler hands a ring several jobs at once, and the ring works through them in order. So a
 * job begins when it is handed over or when the job before it ends, whichever is later. That job
 * may be another program's, and all that is kept of it is the time at which the ring became free.
 *
 * The scheduler is usually a module, whose types are known only while it is loaded. That is why
 * these programs are an object of their own, which the daemon loads when it needs them.
 */
#include "bpf/slots.h"

char LICENSE[] SEC("license") = "Dual MIT/GPL";

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct device_driver {
    const char *name;
};

struct device {
    struct device_driver *driver;
};

struct dma_fence {
    __s64 timestamp; /* when it was signalled, on CLOCK_MONOTONIC */
    __u64 context, seqno;
    int error;
};

struct drm_gpu_scheduler {
    const char *name;
    struct device *dev;
};

struct drm_sched_fence {
    struct dma_fence scheduled, finished;
    struct dma_fence *parent; /* the hardware's fence; NULL if the job never reached the ring */
    struct drm_gpu_scheduler *sched;
    void *owner;
};

struct drm_sched_job {
    struct drm_sched_fence *s_fence;
};

#pragma clang attribute pop

/* A GPU has up to a few dozen rings. */
#define GPU_RINGS_MAX 256
#define GPU_JOBS_MAX 16384

/* When each ring that a watched process has used finished its latest job, by its scheduler. */
struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(max_entries, GPU_RINGS_MAX);
    __type(key, __u64);
    __type(value, __u64);
} rings_free_since SEC(".maps");

/* Unlike a fence's address, these two numbers are never used again. */
typedef struct JobKey {
    __u64 context, seqno;
} JobKey;

typedef struct QueuedJob {
    __u64 time, slot;
} QueuedJob;

/* The watched processes' unfinished jobs. One that never finishes is pushed out in the end. */
struct {
    __uint(type, BPF_MAP_TYPE_LRU_HASH);
    __uint(max_entries, GPU_JOBS_MAX);
    __type(key, JobKey);
    __type(value, QueuedJob);
} gpu_jobs SEC(".maps");

static __always_inline JobKey job_key(const struct drm_sched_fence *fence) {
    return (JobKey){BPF_CORE_READ(fence, finished.context), BPF_CORE_READ(fence, finished.seqno)};
}

/* Returns the first seven characters of a string in Linux's memory, as one word. */
static __always_inline __u64 read_name(const char *name) {
    __u64 word = 0;

    bpf_probe_read_kernel_str(&word, sizeof(word), name);
    return word;
}

static __always_inline bool begins_with(__u64 word, const char *text, unsigned length) {
    for (unsigned i = 0; i < length; i++)
        if ((char)(word >> 8 * i) != text[i])
            return false;
    return true;
}

/*
 * Returns whether the scheduler's jobs make events, and follows its ring from here on if so. For a
 * driver or a ring that cannot be timed, it also sets *@untimed to its name.
 */
static __always_inline bool follow_ring(const struct drm_gpu_scheduler *scheduler, __u64 *untimed) {
    if (bpf_map_lookup_elem(&rings_free_since, &scheduler))
        return true;

    __u64 driver = read_name(BPF_CORE_READ(scheduler, dev, driver, name));
    if (!begins_with(driver, EXACT_GPU_DRIVER, sizeof(EXACT_GPU_DRIVER))) {
        *untimed = driver;
        return driver != 0;
    }

    /* amdgpu's rings have names such as gfx_0.0.0, comp_1.0.0, sdma0 and vcn_dec_0. */
    __u64 ring = read_name(BPF_CORE_READ(scheduler, name));
    if (!begins_with(ring, "gfx", 3) && !begins_with(ring, "comp", 4))
        return false;

    /* On GFX9, gfx_low and gfx_high take turns on one ring, and one can preempt the other. */
    if (begins_with(ring, "gfx_low", 7) || begins_with(ring, "gfx_hig", 7)) {
        *untimed = ring;
        return true;
    }
    bpf_map_update_elem(&rings_free_since, &scheduler, &(__u64){0}, BPF_NOEXIST);
    return true;
}

/*
 * amdgpu updates page tables and moves buffers with jobs of its own, which it submits from within
 * the program's system calls. Their owner is a small number, and that of a program's job is the
 * address of its GPU address space.
 */
static __always_inline bool is_drivers_own(const struct drm_sched_fence *fence) {
    return (__s64)BPF_CORE_READ(fence, owner) >= 0;
}

static __always_inline void emit(Slot *slot, __u32 index, Event *event, __u64 size) {
    void *ring = bpf_map_lookup_elem(&rings, &index);

    if (ring)
        slot_emit(slot, ring, event, size);
}

/* This runs in the system call that submits the job. */
SEC("raw_tp")
int BPF_PROG(on_job_queued, const struct drm_sched_job *job) {
    struct task_struct *task = bpf_get_current_task_btf();
    __u32 index = 0;
    Slot *slot = slot_of_task(task, &index);

    if (!slot || !slot->gpu_jobs_since || !slot->enabled || !same_program(slot, index, task))
        return 0;

    const struct drm_sched_fence *fence = BPF_CORE_READ(job, s_fence);
    Event event = {.time = bpf_ktime_get_ns(), .role = ROLE_GPU_QUEUED};
    JobKey key = job_key(fence);

    if (!follow_ring(BPF_CORE_READ(fence, sched), &event.handle))
        return 0;
    if (!event.handle) {
        if (is_drivers_own(fence))
            return 0;
        bpf_map_update_elem(&gpu_jobs, &key, &(QueuedJob){event.time, index}, BPF_ANY);
    }
    emit(slot, index, &event, EVENT_SHORT_BYTES);
    return 0;
}

/* This runs in the GPU's interrupt, for the jobs of every process. */
SEC("raw_tp")
int BPF_PROG(on_job_done, const struct drm_sched_fence *fence) {
    const struct drm_gpu_scheduler *scheduler = BPF_CORE_READ(fence, sched);
    __u64 *free_since = bpf_map_lookup_elem(&rings_free_since, &scheduler);
    const struct dma_fence *hardware;

    if (!free_since || !(hardware = BPF_CORE_READ(fence, parent)))
        return 0;

    Event event = {
        .time = BPF_CORE_READ(hardware, timestamp), .start = *free_since, .role = ROLE_GPU_DONE};
    JobKey key = job_key(fence);
    const QueuedJob *job = bpf_map_lookup_elem(&gpu_jobs, &key);

    *free_since = event.time;
    if (!job)
        return 0;

    __u32 index = job->slot;
    event.end = job->time;
    bpf_map_delete_elem(&gpu_jobs, &key);

    /* A job can outlive its process, whose slot may be another's by now. */
    Slot *slot = bpf_map_lookup_elem(&slots, &index);
    if (!slot || !slot->enabled || !slot->gpu_jobs_since || slot->gpu_jobs_since > event.end ||
        BPF_CORE_READ(hardware, error))
        return 0;

    __u64 handed_over = BPF_CORE_READ(fence, scheduled.timestamp);
    if (handed_over > event.start)
        event.start = handed_over;
    emit(slot, index, &event, sizeof(event));
    return 0;
}
