/* SPDX-License-Identifier: MIT */
#include "daemon/helpers/record/frames/gpu-jobs.h"

#include <string.h>

#include "daemon/helpers/record/frames/timeline.h"

static const char *const explanations[] = {
    [GPU_DOUBT_MISSED_JOBS] = "it takes two presents in a row, each with GPU work of its own",
    [GPU_DOUBT_NO_RETURN] = "OpenGL submits work inside the present call, whose end was not seen",
    [GPU_DOUBT_THREADS] = "several threads draw windows, and a GPU job does not say whose it is",
};

/* Age 0 is the frame that collects jobs. */
static GpuFrame *frame_at(const GpuJobs *jobs, size_t age) {
    return &jobs->frames[(jobs->closed - age) % GPU_FRAMES_MAX];
}

static void forget(GpuFrame *frame) {
    free(frame->jobs);
    *frame = (GpuFrame){};
}

void gpu_jobs_clear(GpuJobs *jobs) {
    FOREACH_ARRAY (frame, jobs->frames, GPU_FRAMES_MAX)
        forget(frame);
    free(TAKE(jobs->frames));
}

static bool is_worth_a_note(Timeline *timeline, GpuDoubt doubt) {
    if (doubt <= timeline->gpu_jobs.noted || timeline->gpu_source == GPU_SOURCE_LAYER)
        return false;
    timeline->gpu_jobs.noted = doubt;
    return true;
}

static int compare_starts(const void *a, const void *b) {
    return COMPARE(((const GpuJob *)a)->start_ns, ((const GpuJob *)b)->start_ns);
}

/* Jobs on different rings run side by side, and such time counts once. */
static int64_t busy_ns(GpuFrame *frame) {
    int64_t total_ns = 0, counted_until_ns = 0;

    qsort(frame->jobs, frame->job_count, sizeof(GpuJob), compare_starts);
    FOREACH_ARRAY (job, frame->jobs, frame->job_count) {
        total_ns += MAX(job->end_ns - MAX(job->start_ns, counted_until_ns), 0);
        counted_until_ns = MAX(counted_until_ns, job->end_ns);
    }
    return total_ns;
}

/* If one call has presented to several swapchains, each of them gets the whole time. */
static void write_if_done(Timeline *timeline, GpuFrame *frame) {
    if (frame->unfinished)
        return;

    Optional gpu_ns = optional(busy_ns(frame));
    FOREACH_RECENT_PRESENT (present, &timeline->recent) {
        if (present->time_ns < frame->present_ns)
            break;
        if (present->time_ns == frame->present_ns)
            writer_add(timeline->writer, ROW(frame_values, .surface = present->surface,
                                             .time_ns = present->time_ns, .gpu_ns = gpu_ns));
    }
    forget(frame);
}

static bool is_pause(int64_t from_ns, int64_t to_ns) {
    return (int64_t)((uint64_t)to_ns - (uint64_t)from_ns) >= GPU_PAUSE_NS;
}

/* The daemon may have attached to the scheduler in the middle of a frame. So a frame's jobs are all
 * known only if the frame before it had one too, and neither of the two was a pause. */
static GpuDoubt find_doubt(Timeline *timeline, int64_t now_ns, bool is_on_time) {
    GpuJobs *jobs = &timeline->gpu_jobs;
    const GpuFrame *frame = frame_at(jobs, 0);
    int64_t opened_ns = TAKE_AS(jobs->closed_ns, now_ns);
    bool is_whole = frame->job_count && is_on_time && timeline->last_gap_ns <= opened_ns &&
                    !is_pause(opened_ns, now_ns);
    bool follows_whole = TAKE_AS(jobs->was_whole, is_whole);

    if (frame->job_count && jobs->crossed_ns && !is_pause(jobs->crossed_ns, now_ns))
        return GPU_DOUBT_THREADS;
    if (frame->job_count && !is_on_time)
        return GPU_DOUBT_NO_RETURN;
    return is_whole && follows_whole && !frame->is_incomplete ? GPU_DOUBT_NONE
                                                              : GPU_DOUBT_MISSED_JOBS;
}

/* @is_on_time is false for a GL frame whose return was not seen, and which the next present ends.
 */
static void close_frame(Timeline *timeline, int64_t now_ns, bool is_on_time) {
    GpuJobs *jobs = &timeline->gpu_jobs;
    GpuDoubt doubt = find_doubt(timeline, now_ns, is_on_time);

    if (is_worth_a_note(timeline, doubt))
        WRITER_NOTE(timeline->writer, REASON_NO_GPU_TIMES, "%s", explanations[doubt]);
    if (!doubt && timeline_claim_gpu(timeline, GPU_SOURCE_SCHEDULER))
        write_if_done(timeline, frame_at(jobs, 0));
    else
        forget(frame_at(jobs, 0));
    jobs->closed++;
    forget(frame_at(jobs, 0));
}

void gpu_jobs_take_present(Timeline *timeline) {
    const RecentPresent *present = recent_at(&timeline->recent, 0);
    const RecentPresent *before = recent_at(&timeline->recent, 1);
    GpuJobs *jobs = &timeline->gpu_jobs;

    if (!jobs->frames || (before && before->time_ns == present->time_ns))
        return;
    if (before && before->surface != present->surface && before->tid != present->tid)
        jobs->crossed_ns = present->time_ns;

    if (frame_at(jobs, 0)->present_ns)
        close_frame(timeline, present->time_ns, false);
    frame_at(jobs, 0)->present_ns = present->time_ns;
    if (present->api == API_VULKAN)
        close_frame(timeline, present->time_ns, true);
}

static void add_job(Timeline *timeline, const Event *event) {
    GpuJobs *jobs = &timeline->gpu_jobs;

    if (!jobs->frames) {
        jobs->closed_ns = (int64_t)event->time;
        if (!(jobs->frames = calloc(GPU_FRAMES_MAX, sizeof(GpuFrame))))
            return;
    }

    GpuFrame *frame = frame_at(jobs, 0);
    GpuJob *job = !event->handle && frame->job_count < GPU_JOBS_PER_FRAME_MAX
                      ? ARRAY_APPEND(frame->jobs, frame->job_count)
                      : NULL;
    if (job) {
        job->queued_ns = (int64_t)event->time;
        frame->unfinished++;
    } else {
        frame->is_incomplete = true;
    }

    if (!event->handle || !is_worth_a_note(timeline, GPU_DOUBT_OTHER_DRIVER))
        return;
    if (memcmp(&event->handle, "gfx_", strlen("gfx_")) == 0)
        WRITER_NOTE(timeline->writer, REASON_NO_GPU_TIMES, "%s",
                    "on this GPU, two of " EXACT_GPU_DRIVER "'s schedulers share the graphics "
                    "ring, so it takes a Vulkan program under `gfxmon run`");
    else
        WRITER_NOTE(timeline->writer, REASON_NO_GPU_TIMES,
                    "the %.7s driver does not show when the GPU begins a job, so it takes a Vulkan "
                    "program under `gfxmon run`",
                    (const char *)&event->handle);
}

static GpuJob *find_unfinished(const GpuFrame *frame, int64_t queued_ns) {
    FOREACH_ARRAY (job, frame->jobs, frame->job_count)
        if (job->queued_ns == queued_ns && !job->end_ns)
            return job;
    return NULL;
}

static void finish_job(Timeline *timeline, const Event *event) {
    int64_t start_ns = (int64_t)event->start, end_ns = (int64_t)event->time;

    /* If the scheduler's thread was preempted, it may have dated the start after the end. */
    if (start_ns <= 0 || end_ns < start_ns)
        return;

    for (size_t age = 0; age < GPU_FRAMES_MAX; age++) {
        GpuFrame *frame = frame_at(&timeline->gpu_jobs, age);
        GpuJob *job = find_unfinished(frame, (int64_t)event->end);

        if (!job)
            continue;
        job->start_ns = start_ns;
        job->end_ns = end_ns;
        frame->unfinished--;
        if (age > 0)
            write_if_done(timeline, frame);
        return;
    }
}

void gpu_jobs_take_event(Timeline *timeline, const Event *event) {
    const GpuJobs *jobs = &timeline->gpu_jobs;

    if (event->role == ROLE_GPU_QUEUED)
        add_job(timeline, event);
    else if (event->role == ROLE_GPU_DONE && jobs->frames)
        finish_job(timeline, event);
    else if (event->role == ROLE_PRESENT_END && jobs->frames &&
             frame_at(jobs, 0)->present_ns == (int64_t)event->start)
        close_frame(timeline, (int64_t)event->time, true);
}
