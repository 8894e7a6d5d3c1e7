/* SPDX-License-Identifier: MIT */
/* A watch's life from its creation to its last reference, and the recorders that it starts. */
#include <assert.h>
#include <fcntl.h>

#include "daemon/common/paths.h"
#include "daemon/monitor/watch-private.h"

/* The recorder of someone else's process runs in this group, because looking up the owner's group
 * could hang. */
#define NO_GROUP 65534

/* The pause before a failed recorder is replaced doubles with each failure. After a calm time it is
 * the shortest again. */
#define RETRY_PAUSE_MIN_US (100 * US_PER_MS)
#define RETRY_PAUSE_MAX_US (20 * US_PER_S)
#define RETRY_CALM_NS (60 * NS_PER_S)

static bool has_capture(const Watch *watch) {
    return watch->capture_state >= CAPTURE_OPEN;
}

static bool has_file(const Watch *watch) {
    return has_capture(watch) && watch->capture_state != CAPTURE_DISCARDED;
}

static bool awaits_retry(const Watch *watch) {
    return watch->capture_state == CAPTURE_FAILED || watch->capture_state == CAPTURE_INTERRUPTED;
}

static int on_timer(sd_event_source *source, uint64_t now, void *data) {
    Watch *watch = data;
    WatchTimer timer = 0;

    while (watch->timers[timer] != source)
        timer++;
    watch_cancel_timer(watch, timer);
    if (timer == TIMER_DURATION)
        watch_end(watch, REASON_TIME_UP);
    else if (timer == TIMER_SCREENS)
        watch_read_screens(watch);
    else
        watch_handle_probe_timer(watch, timer);
    watch_advance(watch);
    return 0;
}

void watch_set_timer(Watch *watch, WatchTimer timer, uint64_t delay_us) {
    event_timer_set(watch->services->event, &watch->timers[timer], delay_us, on_timer, watch);
}

void watch_cancel_timer(Watch *watch, WatchTimer timer) {
    watch->timers[timer] = sd_event_source_disable_unref(watch->timers[timer]);
}

static void attach_if_placed(Watch *watch) {
    if (watch->state != WATCH_PLACING || watch->probe_state != PROBES_PLACED)
        return;

    watch_change_state(watch, &watch->state, WATCH_ATTACHED);
    watch_log_attached(watch);
    watch->was_attached = true;
    watch->info.resumed_ns = clock_ns(CLOCK_MONOTONIC);
    if (watch->request.duration_us)
        watch_set_timer(watch, TIMER_DURATION, watch->request.duration_us);
}

void watch_set_end(Watch *watch, const Reason *reason) {
    const volatile Slot *slot = watch->lease.slot;

    if (watch_has_ended(watch))
        return;

    watch->end = *reason;
    if (watch_has_killed(watch))
        reason_set(&watch->end, REASON_PROBE_KILLED_PROGRAM, "%s", watch->info.name);
    else if (reason->code == REASON_PROGRAM_ENDED &&
             (watch->probe_state == PROBES_PENDING ||
              (slot->vulkan_can_present && !watch->surveyed.seen_apis && !slot->presents)))
        reason_set(&watch->end, REASON_ENDED_DURING_ATTACH, "%d", watch->info.pid);
    else if (reason->code == REASON_PROGRAM_ENDED && watch->surveyed.blind.code && !slot->presents)
        watch->end = watch->surveyed.blind;
    if (watch->end.code == REASON_IGNORED || watch->end.code == REASON_AUTO_OFF)
        watch->is_private = watch->request.via == VIA_AUTO;

    /* A program that ends before its name has been read keeps the name that /proc gave. */
    attach_if_placed(watch);

    watch_change_state(watch, &watch->state, WATCH_FINISHING);
    watch_change_state(watch, &watch->probe_state, PROBES_DISABLED);
    lease_disable(&watch->lease, watch->pidfd);
    gpu_scheduler_remove(watch->services->gpu_scheduler, &watch->gpu_client);
    gaps_conclude(watch);
    for (WatchTimer timer = 0; timer < TIMER_COUNT; timer++)
        watch_cancel_timer(watch, timer);
}

void watch_end_because(Watch *watch, const Reason *reason) {
    watch_set_end(watch, reason);
    watch_advance(watch);
}

void watch_end(Watch *watch, ReasonCode code) {
    Reason reason;

    reason_set_plain(&reason, process_has_exited(watch->pidfd) ? REASON_PROGRAM_ENDED : code);
    watch->removal_urgent |= code == REASON_DAEMON_STOPPED || code == REASON_DETACHED;
    watch_end_because(watch, &reason);
}

void watch_permit(Watch *watch) {
    if (watch->state == WATCH_NAMING) {
        watch->is_private = false;
        watch_change_state(watch, &watch->state, WATCH_PLACING);
    }
    watch_advance(watch);
}

void watch_insist(Watch *watch) {
    watch->is_insisted_on = true;
}

void watch_set_identity(Watch *watch, const Identity *identity) {
    if (identity->name[0])
        COPY_STRING(watch->info.name, identity->name);
    watch->info.origin = identity->origin;
    watch->is_named = true;
    watch_permit(watch);
}

static void start_helpers(Watch *watch) {
    const WatchRequest *request = &watch->request;
    const Process *process = &watch->process;
    SamplingPlan sampling = {*process, watch->pidfd, &watch->lease, request->via != VIA_AUTO,
                             request->counters};

    /* In a container, only the process's own uid can list its descriptors. */
    bool is_owners = request->owner == process->owner;
    RecordingPlan recording = {
        .uid = request->owner,
        .gid = watch->owner_gid,
        .gpu_uid = is_owners ? process->uid : request->owner,
        .gpu_gid = is_owners ? process->gid : watch->owner_gid,
        .program_uid = process->uid,
        .program_gid = process->gid,
        .profile = sampling.profile,
        .machine = {process->pid, .named_uid = request->owner ?: process->owner},
        .ring = watch->lease.ring,
        .stat = watch->stat,
        .pidfd = watch->pidfd,
        .rows = request->frames_only ? -1
                                     : sampling_start(&watch->sampling, watch->services, &sampling,
                                                      watch_advance, watch),
        .follows_failure = watch->outage.has_begun,
        .lost_before = watch->outage.lost_before,
    };

    recording_start(&watch->recording, watch->services, &watch->info, &recording, watch_advance,
                    watch);
    if (sampling.profile && !watch_has_ended(watch))
        gpu_scheduler_add(watch->services->gpu_scheduler, &watch->gpu_client, watch->lease.slot,
                          watch_advance, watch);
}

static void start_capture(Watch *watch) {
    char path[PATH_MAX];
    Reason note;

    watch_change_state(watch, &watch->capture_state, CAPTURE_STARTING);
    watch_capture_path(watch, path);
    watch->account = account_open(watch->services->metrics, &watch->info, &watch->process,
                                  watch->request.owner, watch->owner_gid, path);
    if (!watch->account)
        watch_log_plain(watch, REASON_OUT_OF_RESOURCES);

    watch->lease.slot->late |= watch->info.counted_before > 0;
    if (!watch->was_attached)
        watch->info.resumed_ns = clock_ns(CLOCK_MONOTONIC);

    start_helpers(watch);
    if (watch->info.continues[0]) {
        reason_set(&note, REASON_RESUMED, "it follows capture %s", watch->info.continues);
        recording_add_note(&watch->recording, &note);
    }
    if (watch->request.input_latency) {
        reason_set(
            &note, REASON_NO_INPUT_LATENCY,
            "no key was pressed in the program, or it reads keys where no entry probe sees them: "
            "with xcb alone, through a Wayland dispatcher, or from a device");
        recording_add_note(&watch->recording, &note);
    }
    if (watch->request.frames_only) {
        reason_set_plain(&note, REASON_FRAMES_ONLY);
        recording_add_note(&watch->recording, &note);
    }
}

/* Auto-detect creates no file until the program draws or computes. Its first events wait in the
 * ring buffer meanwhile. */
static bool needs_capture(const Watch *watch) {
    const volatile Slot *slot = watch->lease.slot;

    return (watch->is_named || watch_has_ended(watch)) &&
           (slot->last_present || slot->calls.computing ||
            (watch->request.via != VIA_AUTO && watch->was_attached));
}

/* Discards the events of a desktop program that bpf/desktop.h has given up. */
static void skip_stale_events(Watch *watch) {
    const volatile WaitingFrames *waiting = &watch->lease.slot->waiting;
    int64_t presents = (int64_t)waiting->dropped_presents;

    if (presents > watch->info.counted_before &&
        lease_skip_events(&watch->lease, waiting->dropped_position) >= 0)
        watch->info.counted_before = presents;
}

/* At the size limit, a new capture would delete the one that has reached it. An attach that never
 * got a capture is not retried either: its caller is told that it has failed. */
static bool can_resume(const Watch *watch) {
    return watch->recording.status.failure.code != REASON_DISK_LIMIT &&
           (watch->request.via != VIA_ATTACH || has_capture(watch) || watch->info.continues[0]);
}

static void close_account(Watch *watch) {
    if (watch->account)
        account_close(TAKE(watch->account), has_file(watch));
}

/* Begins the pause after a recorder has failed. Events wait in the ring buffer for the next one. */
static void interrupt(Watch *watch) {
    const Reason *failure = &watch->recording.status.failure;
    int64_t now_ns = clock_ns(CLOCK_MONOTONIC);
    volatile Slot *slot = watch->lease.slot;
    Outage *outage = &watch->outage;

    watch_change_state(watch, &watch->capture_state,
                       has_capture(watch) ? CAPTURE_INTERRUPTED : CAPTURE_FAILED);
    if (!TAKE_AS(outage->has_begun, true)) {
        watch_log(watch, failure);
        metrics_count_failure(watch->services->metrics, watch->request.owner, failure->code);
    }
    outage->pause_us = outage->pause_us && now_ns - outage->failed_ns < RETRY_CALM_NS
                           ? MIN(2 * outage->pause_us, RETRY_PAUSE_MAX_US)
                           : RETRY_PAUSE_MIN_US;
    outage->failed_ns = watch->info.resumed_ns = now_ns;
    outage->lost_before = slot->lost;
    watch_set_timer(watch, TIMER_RETRY, outage->pause_us);

    /* The next recorder knows none of the names that the BPF programs have sent. */
    FOREACH_ARRAY (name, slot->names_sent, NAMES_REMEMBERED)
        *name = 0;
    close_account(watch);
    if (has_capture(watch))
        watch->listener(watch->listener_data, watch);
}

static void resume(Watch *watch) {
    if (has_capture(watch)) {
        COPY_STRING(watch->info.continues, watch->info.id);
        watch->outage.has_earlier = true;
    }
    capture_id_generate(watch->info.id);
    watch->noted_no_returns = false;
    watch->noted_obstacle = OBSTACLE_NONE;
    watch->screens = (WatchScreens){};
    watch->logged_notes = watch->logged_deletions = 0;
    start_capture(watch);
    recording_add_late_start(&watch->recording);
}

/* Until the watch ends, a program without frames may yet present one. */
static void finish_recording(Watch *watch) {
    Reason note;

    if (watch_find_unseen_drawing(watch, &note) && note.code != watch->end.code)
        recording_add_note(&watch->recording, &note);
    if (watch_is_of_plain_program(watch)) {
        reason_set_plain(&note, REASON_NO_GRAPHICS);
        recording_add_note(&watch->recording, &note);
    }
    recording_finish(&watch->recording, watch->end.code, watch->lease.slot);
}

/* Passes news between the watch and its recorder, and acts on the recorder's status. */
static void advance_recorder(Watch *watch) {
    const volatile Slot *slot = watch->lease.slot;
    Recording *recording = &watch->recording;
    bool has_failed = recording->status.state == RECORDER_FAILED;
    Reason note;

    if (watch->account)
        account_update(watch->account, &recording->status, recording->heard_ns);
    if (slot->late)
        recording_add_late_start(recording);
    if (watch->surveyed.no_returns.code &&
        (slot->calls.computing ||
         (watch_has_ended(watch) && slot->calls.hits && !slot->calls.draws)) &&
        !TAKE_AS(watch->noted_no_returns, true))
        recording_add_note(recording, &watch->surveyed.no_returns);
    if (return_obstacles_explain(&slot->returns, &watch->noted_obstacle, &note))
        recording_add_note(recording, &note);
    watch_advance_screens(watch);
    if (TAKE_AS(watch->gpu_client.has_news, false))
        recording_add_note(recording, &watch->gpu_client.note);
    gpu_scheduler_update(watch->services->gpu_scheduler);

    if (has_failed && !can_resume(watch))
        watch_set_end(watch, &recording->status.failure);
    watch_log_news(watch);
    if (watch_has_ended(watch) || has_failed)
        sampling_stop(&watch->sampling);
    if (watch_has_ended(watch))
        finish_recording(watch);
    else if (has_failed && recording_is_over(recording))
        interrupt(watch);

    if (watch->capture_state == CAPTURE_STARTING && recording->status.state == RECORDER_RECORDING) {
        watch_change_state(watch, &watch->capture_state, CAPTURE_OPEN);
        watch->outage.has_begun = false;
        watch->listener(watch->listener_data, watch);
    }
}

/* Settles the capture of a watch that has ended and has no recorder left. */
static void conclude(Watch *watch) {
    const RecorderStatus *status = &watch->recording.status;
    bool is_discarded = watch->capture_state == CAPTURE_OPEN && status->state == RECORDER_DISCARDED;

    if (has_capture(watch))
        watch_change_state(watch, &watch->capture_state,
                           is_discarded ? CAPTURE_DISCARDED : CAPTURE_COMPLETE);
    watch_log_end(watch);
    metrics_count_failure(watch->services->metrics, watch->request.owner,
                          status->failure.code ?: watch->end.code);
    close_account(watch);

    /* If the last recorder created no file, clients hear of the end with the capture before. */
    if (!has_capture(watch) && watch->outage.has_earlier) {
        COPY_STRING(watch->info.id, watch->info.continues);
        watch_change_state(watch, &watch->capture_state, CAPTURE_COMPLETE);
    } else if (!has_capture(watch) && watch->capture_state != CAPTURE_NONE) {
        watch_change_state(watch, &watch->capture_state, CAPTURE_NONE);
    }
    watch_change_state(watch, &watch->state, WATCH_RELEASING);
    if (has_capture(watch))
        watch->listener(watch->listener_data, watch);
}

static void advance_capture(Watch *watch) {
    /* A watch that ends during an outage tries one more recorder, for the events that have waited.
     * It does not when the daemon stops: the checkpoint already names the capture to continue. */
    if (awaits_retry(watch) && watch->end.code != REASON_DAEMON_STOPPED) {
        if (watch->timers[TIMER_RETRY] || !sampling_is_over(&watch->sampling))
            return;
        resume(watch);
    }

    if (watch->is_named)
        attach_if_placed(watch);
    if (watch->was_attached && watch_only_counts(watch) && !TAKE_AS(watch->logged_desktop, true))
        watch_log_plain(watch, REASON_DESKTOP_PROGRAM);
    if (watch->capture_state == CAPTURE_NONE) {
        bool is_needed = needs_capture(watch);

        skip_stale_events(watch);
        if (is_needed)
            start_capture(watch);
    }

    bool has_recorder = watch->capture_state != CAPTURE_NONE;
    if (has_recorder && watch->state == WATCH_ATTACHED)
        watch_change_state(watch, &watch->state, WATCH_RECORDING);
    if (has_recorder)
        advance_recorder(watch);
    if (watch->state == WATCH_FINISHING && (!has_recorder || recording_is_over(&watch->recording)))
        conclude(watch);
}

void watch_advance(void *data) {
    Watch *watch = data;

    if (watch->state < WATCH_RELEASING)
        advance_capture(watch);
    watch_advance_probes(watch);
    if (watch->state == WATCH_RELEASING && watch->probe_state == PROBES_GONE &&
        sampling_is_over(&watch->sampling)) {
        lease_return(&watch->lease);
        watch_change_state(watch, &watch->state, WATCH_OVER);
    }
    watch_assert_invariants(watch);
}

void watch_note_code(Watch *watch, const CodeChange *change) {
    sampling_note_code(&watch->sampling, change);
}

void watch_reclaim_process(Watch *watch) {
    if (!watch_has_ended(watch))
        lease_register_process(&watch->lease, watch->pidfd);
}

void watch_sync(Watch *watch) {
    if (watch->timers[TIMER_POINTERS])
        on_timer(watch->timers[TIMER_POINTERS], 0, watch);
    if (watch->capture_state != CAPTURE_NONE)
        recording_sync(&watch->recording);
}

bool watch_add_mark(Watch *watch, int64_t time_ns, const char *text) {
    return watch->capture_state != CAPTURE_NONE && !watch_has_ended(watch) &&
           recording_add_mark(&watch->recording, time_ns, text);
}

WatchState watch_state(const Watch *watch) {
    return watch->state;
}

const WatchRequest *watch_request(const Watch *watch) {
    return &watch->request;
}

const CaptureInfo *watch_info(const Watch *watch) {
    return &watch->info;
}

const Reason *watch_end_reason(const Watch *watch) {
    return &watch->end;
}

WatchStatus watch_status(const Watch *watch) {
    WatchStatus status = {&watch->recording.status, watch->apis,        watch->surveyed.probe_count,
                          watch->was_attached,      has_capture(watch), has_file(watch)};

    status.is_no_game = watch->is_no_game;
    if (!watch_has_ended(watch)) {
        status.is_resuming = awaits_retry(watch);
        status.only_counts = watch_only_counts(watch);
        status.presents = watch->lease.slot->presents;
        status.calls = watch->lease.slot->calls.hits;
    }
    return status;
}

bool watch_only_counts(const Watch *watch) {
    return watch->lease.slot->desktop && !watch->lease.slot->last_present;
}

bool watch_is_ready(const Watch *watch) {
    return watch->state == WATCH_RECORDING && has_capture(watch) && !watch->ring_job.running &&
           !sampling_is_starting(&watch->sampling) && !watch->gpu_client.is_waiting;
}

bool watch_is_settled(const Watch *watch) {
    if (watch_has_ended(watch))
        return watch->state >= WATCH_RELEASING;
    return watch->is_named && !watch->ring_job.running && !watch->survey_job.running &&
           !watch->survey_wanted && !watch->return_breakpoints.job.running &&
           (watch->capture_state == CAPTURE_NONE || recording_is_settled(&watch->recording));
}

void watch_capture_path(const Watch *watch, char out[PATH_MAX]) {
    char directory[PATH_MAX];

    path_of_user_state(directory, watch->services->config->state_directory, STATE_CAPTURES,
                       watch->request.owner);
    path_of_capture(out, directory, watch->info.id);
}

static void watch_free(Watch *watch) {
    closep(&watch->pidfd);
    closep(&watch->stat);
    free(watch);
}

DEFINE_CLEANUP(Watch *, watch_free)

Watch *watch_ref(Watch *watch) {
    if (watch)
        watch->references++;
    return watch;
}

Watch *watch_unref(Watch *watch) {
    if (watch && --watch->references == 0) {
        assert(watch->state == WATCH_OVER);
        watch_free(watch);
    }
    return NULL;
}

int watch_new(Watch **out, const Services *services, const Process *process, int pidfd,
              const Origin *origin, const WatchRequest *request, WatchListener *listener,
              void *data, Reason *why) {
    _cleanup_(watch_freep) Watch *watch = calloc(1, sizeof(*watch));
    char path[32];

    if (!watch)
        return reason_out_of_memory(why);

    FORMAT(path, "/proc/%d/stat", process->pid);
    *watch = (Watch){
        .references = 1,
        .services = services,
        .listener = listener,
        .listener_data = data,
        .request = *request,
        .process = *process,
        .pidfd = fcntl(pidfd, F_DUPFD_CLOEXEC, 0),
        .stat = open(path, O_RDONLY | O_CLOEXEC),
        .info = {.via = request->via,
                 .pid = process->pid,
                 .origin = *origin,
                 .start_ns = clock_ns(CLOCK_MONOTONIC),
                 .start_unix_ns = clock_ns(CLOCK_REALTIME),
                 .machine = services->machine},
        .owner_gid = request->owner == process->uid ? process->gid
                     : request->owner == 0          ? 0
                                                    : NO_GROUP,
        .is_private = request->via == VIA_AUTO,
    };
    if (watch->stat < 0 && (errno == ENOENT || errno == ESRCH))
        return reason_set(why, REASON_ENDED_DURING_ATTACH, "%d", process->pid);
    if (watch->pidfd < 0 || watch->stat < 0 || capture_id_generate(watch->info.id) < 0)
        return reason_set_errno(why, REASON_OUT_OF_RESOURCES, errno, "opening the process");
    COPY_STRING(watch->info.name, process->name);
    COPY_STRING(watch->info.executable, process->executable);

    /* The request's strings are the caller's, so the watch keeps its own copies in `info`. */
    COPY_STRING(watch->info.run, TAKE(watch->request.run) ?: "");
    COPY_STRING(watch->info.continues, TAKE(watch->request.continues) ?: "");

    /* This fails if the process is gone, so `stat` cannot be of another that took its pid. */
    int r = watch_start_probes(watch, why);
    if (r < 0)
        return r;

    *out = TAKE(watch);
    return 0;
}
