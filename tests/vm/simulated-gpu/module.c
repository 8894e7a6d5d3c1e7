// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* A GPU for tests, which is only ever loaded in a guest. Linux's real scheduler feeds its rings, as
 * it does amdgpu's: one scheduler for each ring, which holds two jobs at a time. Behind each ring,
 * an engine works through the jobs in order, and a timer stands in for its interrupt. */
#include <drm/gpu_scheduler.h>
#include <linux/delay.h>
#include <linux/fs.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/platform_device.h>
#include <linux/slab.h>
#include <linux/uaccess.h>
#include <linux/version.h>

#include "interface.h"

/* The scheduler's interface keeps changing. This module builds for Debian's Linux 6.1 and 7.2. */
#define IS_OLD (LINUX_VERSION_MAJOR < 7)

#define JOBS_IN_A_RING 2
#define HISTORY_MAX 65536

static char *driver_name = "amdgpu";
module_param(driver_name, charp, 0);
MODULE_PARM_DESC(driver_name, "the driver that this one stands in for");

static const char *const ring_names[RING_COUNT] = {"gfx_0.0.0", "comp_1.0.0", "comp_1.1.0", "sdma0",
                                                   "vcn_dec_0", "gfx_low",    "gfx_high"};

struct engine {
    struct drm_gpu_scheduler scheduler;
    u64 context, seqno, busy_until_ns;
};

struct job {
    struct drm_sched_job base;
    struct simulated_job request;
};

/* dma_fence_free() needs the fence to come first. */
struct completion_fence {
    struct dma_fence base;
    struct hrtimer timer;
};

struct client {
    struct drm_sched_entity entities[RING_COUNT];
    struct dma_fence *end_of_frame;
};

static struct engine engines[RING_COUNT];
static struct platform_device *device;
static struct dma_fence *endless_fence;
static atomic_t jobs_alive;
static DEFINE_SPINLOCK(fence_lock);

static struct simulated_job history[HISTORY_MAX];
static size_t history_count;
static DEFINE_MUTEX(history_mutex);

static const char *fence_name(struct dma_fence *fence) {
    return SIMULATED_GPU_NAME;
}

static const struct dma_fence_ops fence_operations = {
    .get_driver_name = fence_name,
    .get_timeline_name = fence_name,
};

static void signal_and_put(struct dma_fence *fence) {
    dma_fence_signal(fence);
    dma_fence_put(fence);
}

static enum hrtimer_restart on_interrupt(struct hrtimer *timer) {
    signal_and_put(&container_of(timer, struct completion_fence, timer)->base);
    return HRTIMER_NORESTART;
}

static void interrupt_at(struct hrtimer *timer, u64 time_ns) {
#if IS_OLD
    hrtimer_init(timer, CLOCK_MONOTONIC, HRTIMER_MODE_ABS);
    timer->function = on_interrupt;
#else
    hrtimer_setup(timer, on_interrupt, CLOCK_MONOTONIC, HRTIMER_MODE_ABS);
#endif
    hrtimer_start(timer, time_ns, HRTIMER_MODE_ABS);
}

static struct dma_fence *run_job(struct drm_sched_job *base) {
    struct simulated_job *job = &container_of(base, struct job, base)->request;
    struct completion_fence *fence = kzalloc(sizeof(*fence), GFP_KERNEL);

    if (job->ring >= RING_GRAPHICS_LOW)
        job->ring = RING_GRAPHICS;

    struct engine *engine = &engines[job->ring];
    if (!fence)
        return ERR_PTR(-ENOMEM);

    mutex_lock(&history_mutex);
    dma_fence_init(&fence->base, &fence_operations, &fence_lock, engine->context, ++engine->seqno);
    dma_fence_get(&fence->base);
    job->start_ns = max(ktime_get_ns(), engine->busy_until_ns);
    job->end_ns = engine->busy_until_ns = job->start_ns + (u64)job->duration_us * NSEC_PER_USEC;
    if (history_count < HISTORY_MAX)
        history[history_count++] = *job;
    mutex_unlock(&history_mutex);

    if (job->flags & JOB_NEVER_ENDS)
        endless_fence = &fence->base;
    else
        interrupt_at(&fence->timer, job->end_ns);
    return &fence->base;
}

static void free_job(struct drm_sched_job *base) {
    drm_sched_job_cleanup(base);
    kfree(container_of(base, struct job, base));
    atomic_dec(&jobs_alive);
}

static const struct drm_sched_backend_ops scheduler_operations = {
    .run_job = run_job,
    .free_job = free_job,
};

static void free_client(struct client *client, int entities) {
    while (entities--)
        drm_sched_entity_destroy(&client->entities[entities]);
    dma_fence_put(client->end_of_frame);
    kfree(client);
}

static int open_client(struct inode *inode, struct file *file) {
    struct client *client = file->private_data = kzalloc(sizeof(*client), GFP_KERNEL);

    if (!client)
        return -ENOMEM;
    for (int ring = 0; ring < RING_COUNT; ring++) {
        struct drm_gpu_scheduler *scheduler = &engines[ring].scheduler;
        int r = drm_sched_entity_init(&client->entities[ring], DRM_SCHED_PRIORITY_NORMAL,
                                      &scheduler, 1, NULL);

        if (r) {
            free_client(client, ring);
            return r;
        }
    }
    return 0;
}

static int release_client(struct inode *inode, struct file *file) {
    free_client(file->private_data, RING_COUNT);
    return 0;
}

/* As in amdgpu, the owner of the driver's own jobs is a small number. */
static int init_job(struct job *job, struct client *client) {
    struct drm_sched_entity *entity = &client->entities[job->request.ring];
    void *owner = job->request.flags & JOB_IS_DRIVERS ? (void *)1 : client;

#if IS_OLD
    return drm_sched_job_init(&job->base, entity, owner);
#else
    return drm_sched_job_init(&job->base, entity, 1, owner, 0);
#endif
}

static void push_job(struct job *job, struct client *client) {
    struct dma_fence *previous = NULL;

    atomic_inc(&jobs_alive);
    job->request.pid = task_tgid_nr(current);
    drm_sched_job_arm(&job->base);
    if (job->request.flags & JOB_ENDS_FRAME)
        previous = xchg(&client->end_of_frame, dma_fence_get(&job->base.s_fence->finished));
    drm_sched_entity_push_job(&job->base);

    if (previous)
        dma_fence_wait(previous, false);
    dma_fence_put(previous);
}

/* One client's threads must not submit to the same ring at the same time. */
static long submit(struct file *file, unsigned command, unsigned long argument) {
    struct simulated_job request;

    if (command != SIMULATED_GPU_SUBMIT)
        return -ENOTTY;
    if (copy_from_user(&request, (void __user *)argument, sizeof(request)))
        return -EFAULT;
    if (request.ring >= RING_COUNT)
        return -EINVAL;

    struct job *job = kzalloc(sizeof(*job), GFP_KERNEL);
    if (!job)
        return -ENOMEM;
    job->request = request;

    int r = init_job(job, file->private_data);
    if (r)
        kfree(job);
    else
        push_job(job, file->private_data);
    return r;
}

static ssize_t read_history(struct file *file, char __user *buffer, size_t size, loff_t *offset) {
    mutex_lock(&history_mutex);
    ssize_t r =
        simple_read_from_buffer(buffer, size, offset, history, history_count * sizeof(*history));
    mutex_unlock(&history_mutex);
    return r;
}

static const struct file_operations file_operations = {
    .owner = THIS_MODULE,
    .open = open_client,
    .release = release_client,
    .unlocked_ioctl = submit,
    .read = read_history,
};

static struct miscdevice node = {
    .minor = MISC_DYNAMIC_MINOR,
    .name = SIMULATED_GPU_NAME,
    .fops = &file_operations,
};

static void stop_engines(int count) {
    while (count--)
        drm_sched_fini(&engines[count].scheduler);
}

static int probe(struct platform_device *gpu) {
    struct drm_sched_init_args arguments = {
        .ops = &scheduler_operations,
#if !IS_OLD
        .num_rqs = DRM_SCHED_PRIORITY_COUNT,
#endif
        .credit_limit = JOBS_IN_A_RING,
        .timeout = MAX_SCHEDULE_TIMEOUT,
        .dev = &gpu->dev,
    };
    int ring, r = 0;

    for (ring = 0; ring < RING_COUNT; ring++) {
        arguments.name = ring_names[ring];
        engines[ring].context = dma_fence_context_alloc(1);
        if ((r = drm_sched_init(&engines[ring].scheduler, &arguments)))
            break;
    }
    if (r || (r = misc_register(&node)))
        stop_engines(ring);
    return r;
}

static struct platform_driver driver;

static int __init load(void) {
    driver.driver.name = driver_name;
    device = platform_create_bundle(&driver, probe, NULL, 0, NULL, 0);
    return PTR_ERR_OR_ZERO(device);
}

static void __exit unload(void) {
    misc_deregister(&node);
    if (endless_fence)
        signal_and_put(endless_fence);
    while (atomic_read(&jobs_alive))
        msleep(20);
    stop_engines(RING_COUNT);
    platform_device_unregister(device);
    platform_driver_unregister(&driver);
}

module_init(load);
module_exit(unload);
MODULE_DESCRIPTION("A simulated GPU behind the real scheduler, for gfxmon's tests");
MODULE_LICENSE("Dual MIT/GPL");
