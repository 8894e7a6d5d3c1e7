/* SPDX-License-Identifier: MIT */
#include "daemon/monitor/watch.h"

#include <fcntl.h>

#include "daemon/common/paths.h"
#include "daemon/monitor/watch-log.h"
#include "daemon/monitor/watch-probes.h"

/* For the recorder of someone else's process. Looking up the owner's group could hang. */
#define NO_GROUP 65534

/* The pause before a failed recorder is replaced. After a calm time it is the shortest again. */
#define RETRY_PAUSE_MIN_US (100 * US_PER_MS)
#define RETRY_PAUSE_MAX_US (20 * US_PER_S)
#define RETRY_CALM_NS (60 * NS_PER_S)

bool watch_has_killed(const Watch *watch) {
    const volatile Slot *slot = watch->lease.slot;

    return (slot->exit_code && slot->after_trap &&
            survey_has_breakpoint_before(watch->survey, slot->after_trap)) ||
           (slot->after_childs_trap &&
            survey_has_breakpoint_before(watch->survey, slot->after_childs_trap));
}

void watch_set_end(Watch *watch, const Reason *reason) {
    const volatile Slot *slot = watch->lease.slot;

    if (watch->end.code)
        return;

    watch->end = *reason;
    if (watch_has_killed(watch))
        reason_set(&watch->end, REASON_PROBE_KILLED_PROGRAM, "%s", watch->info.name);
    else if (reason->code == REASON_PROGRAM_ENDED &&
             (!watch->probed ||
              (slot->vulkan_can_present && !watch->sees_frames && !slot->presents)))
        reason_set(&watch->end, REASON_ENDED_DURING_ATTACH, "%d", watch->info.pid);
    else if (reason->code == REASON_PROGRAM_ENDED && watch->blind.code && !slot->presents)
        watch->end = watch->blind;

    watch->duration_timer = sd_event_source_disable_unref(watch->duration_timer);
    watch->outage.timer = sd_event_source_disable_unref(watch->outage.timer);
    watch_stop_probes(watch);
}

void watch_end_because(Watch *watch, const Reason *reason) {
    watch_set_end(watch, reason);
    watch_advance(watch);
}

void watch_end(Watch *watch, ReasonCode code) {
    Reason reason;

    reason_set_plain(&reason, process_has_exited(watch->pidfd) ? REASON_PROGRAM_ENDED : code);
    watch->hurried |= code == REASON_DAEMON_STOPPED || code == REASON_DETACHED;
    watch_end_because(watch, &reason);
}

void watch_clear(Watch *watch) {
    watch->cleared = true;
    watch_advance(watch);
}

void watch_describe(Watch *watch, const Identity *identity) {
    if (identity->name[0])
        COPY_STRING(watch->info.name, identity->name);
    watch->info.origin = identity->origin;
    watch->described = true;
    watch_clear(watch);
}

static int on_time_up(sd_event_source *timer, uint64_t now, void *watch) {
    watch_end(watch, REASON_TIME_UP);
    return 0;
}

static void start_helpers(Watch *watch) {
    const Process *process = &watch->process;
    SamplingPlan sampling = {*process, watch->pidfd, &watch->lease, watch->info.via != VIA_AUTO,
                             watch->counters};

    /* In a container, only the process's own uid can list its descriptors. */
    bool is_owners = watch->owner == process->owner;
    RecordingPlan recording = {
        .uid = watch->owner,
        .gid = watch->owner_gid,
        .gpu_uid = is_owners ? process->uid : watch->owner,
        .gpu_gid = is_owners ? process->gid : watch->owner_gid,
        .profile = sampling.profile,
        .ring = watch->lease.ring,
        .stat = watch->stat,
        .rows = watch->frames_only ? -1
                                   : sampling_start(&watch->sampling, watch->services, &sampling,
                                                    watch_advance, watch),
        .follows_failure = watch->outage.has_begun,
        .lost_before = watch->outage.lost_before,
    };

    recording_start(&watch->recording, watch->services, &watch->info, &recording, watch_advance,
                    watch);
}

static void start_recording(Watch *watch) {
    Reason note;

    if (watch->recording.started)
        return;

    char path[PATH_MAX];
    watch_capture_path(watch, path);
    watch->account = account_open(watch->services->metrics, &watch->info, &watch->process,
                                  watch->owner, watch->owner_gid, path);
    if (!watch->account)
        watch_tell_plain(watch, REASON_OUT_OF_RESOURCES);

    watch->info.counted_before = (int64_t)watch->lease.slot->counted;
    watch->lease.slot->late |= watch->info.counted_before > 0;
    if (!watch->attached)
        watch->info.resumed_ns = clock_ns(CLOCK_MONOTONIC);

    start_helpers(watch);
    if (watch->info.continues[0]) {
        reason_set(&note, REASON_RESUMED, "it follows capture %s", watch->info.continues);
        recording_add_note(&watch->recording, &note);
    }
    if (watch->frames_only) {
        reason_set_plain(&note, REASON_FRAMES_ONLY);
        recording_add_note(&watch->recording, &note);
    }
}

/* Going on at the size limit would delete the capture that has reached it. Whoever attached and got
 * no capture is told that the attach has failed. */
static bool can_resume(const Watch *watch) {
    return !watch->end.code && watch->recording.status.failure.code != REASON_DISK_LIMIT &&
           (watch->info.via != VIA_ATTACH || watch->announced || watch->info.continues[0]);
}

static int on_retry_due(sd_event_source *timer, uint64_t now, void *data) {
    Watch *watch = data;

    watch->outage.timer = sd_event_source_disable_unref(watch->outage.timer);
    watch_advance(watch);
    return 0;
}

static void close_account(Watch *watch) {
    if (watch->account)
        account_close(TAKE(watch->account), watch->has_file);
}

/* The recorder has failed and is gone. From now on, events wait in the ring for the next one. */
static void interrupt(Watch *watch) {
    const Reason *failure = &watch->recording.status.failure;
    int64_t now_ns = clock_ns(CLOCK_MONOTONIC);
    volatile Slot *slot = watch->lease.slot;
    Outage *outage = &watch->outage;

    if (!TAKE_AS(outage->has_begun, true)) {
        watch_tell(watch, failure);
        metrics_count_failure(watch->services->metrics, watch->owner, failure->code);
    }
    outage->pause_us = outage->pause_us && now_ns - outage->failed_ns < RETRY_CALM_NS
                           ? MIN(2 * outage->pause_us, RETRY_PAUSE_MAX_US)
                           : RETRY_PAUSE_MIN_US;
    outage->is_waiting = true;
    outage->failed_ns = watch->info.resumed_ns = now_ns;
    outage->lost_before = slot->lost;
    event_timer_set(watch->services->event, &outage->timer, outage->pause_us, on_retry_due, watch);

    FOREACH_ARRAY (name, slot->names_sent, NAMES_REMEMBERED)
        *name = 0;
    close_account(watch);
    if (watch->announced)
        watch->listener(watch->listener_data, watch);
}

static void resume(Watch *watch) {
    if (watch->announced) {
        COPY_STRING(watch->info.continues, watch->info.id);
        watch->outage.has_earlier = true;
    }
    capture_id_generate(watch->info.id);
    watch->outage.is_waiting = watch->announced = watch->has_file = watch->told_no_returns = false;
    watch->told_notes = watch->told_deleted = 0;
    watch->recording.started = false;
    start_recording(watch);
    recording_add_late_start(&watch->recording);
}

static void become_attached(Watch *watch) {
    watch_tell_attached(watch);
    watch->attached = true;
    watch->info.resumed_ns = clock_ns(CLOCK_MONOTONIC);
    if (watch->duration_us && !watch->end.code)
        event_timer_set(watch->services->event, &watch->duration_timer, watch->duration_us,
                        on_time_up, watch);
}

static void conclude(Watch *watch) {
    const RecorderStatus *status = &watch->recording.status;

    if (status->state == RECORDER_DISCARDED)
        watch->has_file = false;
    watch_tell_end(watch);
    metrics_count_failure(watch->services->metrics, watch->owner,
                          status->failure.code ?: watch->end.code);
    close_account(watch);

    /* Those who wait for the watch to end hear of it with the last capture that there is. */
    if (!watch->announced && watch->outage.has_earlier) {
        COPY_STRING(watch->info.id, watch->info.continues);
        watch->announced = watch->has_file = true;
    }
    watch->concluded = true;
    if (watch->announced)
        watch->listener(watch->listener_data, watch);
}

static void advance_recording(Watch *watch) {
    Recording *recording = &watch->recording;
    const volatile Slot *slot = watch->lease.slot;

    /* A program that ends at once keeps the name that /proc gave. */
    bool named = watch->described || watch->end.code;

    /* A watch that ends in an outage has one last try, for the events that have waited. Not so if
     * the daemon stops, because the next one has been told which capture to go on from. */
    if (watch->outage.is_waiting && watch->end.code != REASON_DAEMON_STOPPED) {
        if (watch->outage.timer || !sampling_is_over(&watch->sampling))
            return;
        resume(watch);
    }

    if (named && watch->probed && !watch->attached)
        become_attached(watch);
    if (watch->attached && watch_only_counts(watch) && !TAKE_AS(watch->told_desktop, true))
        watch_tell_plain(watch, REASON_DESKTOP_PROGRAM);

    /* Auto-detect makes no file for a program that neither draws nor computes. Events wait in the
     * ring. */
    if (named && (slot->last_present || slot->calls.computing ||
                  (watch->info.via != VIA_AUTO && watch->attached)))
        start_recording(watch);

    if (watch->account)
        account_update(watch->account, &recording->status, recording->heard_ns);
    if (recording->started) {
        if (slot->late)
            recording_add_late_start(recording);
        if (watch->no_returns.code &&
            (slot->calls.computing ||
             (watch->end.code && slot->calls.hits && !slot->calls.draws)) &&
            !TAKE_AS(watch->told_no_returns, true))
            recording_add_note(recording, &watch->no_returns);

        bool has_failed = recording->status.state == RECORDER_FAILED;
        if (has_failed && !can_resume(watch))
            watch_set_end(watch, &recording->status.failure);
        watch_tell_news(watch);
        if (watch->end.code || has_failed)
            sampling_stop(&watch->sampling);
        if (watch->end.code)
            recording_finish(recording, watch->end.code, slot);
        else if (has_failed && recording_is_over(recording))
            interrupt(watch);

        if (recording->status.state == RECORDER_RECORDING && !watch->announced) {
            watch->announced = watch->has_file = true;
            watch->outage.has_begun = false;
            watch->listener(watch->listener_data, watch);
        }
    }

    if (watch->end.code && (!recording->started || recording_is_over(recording)))
        conclude(watch);
}

void watch_advance(void *data) {
    Watch *watch = data;

    if (!watch->concluded)
        advance_recording(watch);
    watch_advance_probes(watch);
}

void watch_resume(Watch *watch) {
    if (!watch->end.code)
        lease_register_process(&watch->lease, watch->pidfd);
}

void watch_sync(Watch *watch) {
    watch_hurry_probes(watch);
    if (watch->recording.started)
        recording_sync(&watch->recording);
}

bool watch_only_counts(const Watch *watch) {
    return watch->lease.slot->desktop && !watch->lease.slot->last_present;
}

bool watch_is_recording(const Watch *watch) {
    return watch->attached && watch->announced && !watch->ring_job.running &&
           !sampling_is_starting(&watch->sampling);
}

bool watch_is_settled(const Watch *watch) {
    if (watch->end.code)
        return watch->concluded;
    return !watch_is_placing(watch) &&
           (!watch->recording.started || recording_is_settled(&watch->recording));
}

bool watch_capture_is_complete(const Watch *watch) {
    return watch->concluded || watch->outage.is_waiting;
}

bool watch_is_over(const Watch *watch) {
    return !watch->lease.slot;
}

void watch_capture_path(const Watch *watch, char out[PATH_MAX]) {
    char directory[PATH_MAX];

    path_of_user_state(directory, watch->services->config->state_directory, STATE_CAPTURES,
                       watch->owner);
    path_of_capture(out, directory, watch->info.id);
}

void watch_free(Watch *watch) {
    closep(&watch->pidfd);
    closep(&watch->stat);
    free(watch);
}

DEFINE_CLEANUP(Watch *, watch_free)

int watch_new(Watch **out, const Services *services, const Process *process, int pidfd,
              const WatchRequest *request, WatchListener *listener, void *data, Reason *why) {
    _cleanup_(watch_freep) Watch *watch = calloc(1, sizeof(*watch));
    char path[32];

    if (!watch)
        return reason_out_of_memory(why);

    FORMAT(path, "/proc/%d/stat", process->pid);
    *watch = (Watch){
        .info = {.via = request->via,
                 .pid = process->pid,
                 .start_ns = clock_ns(CLOCK_MONOTONIC),
                 .start_unix_ns = clock_ns(CLOCK_REALTIME),
                 .machine = services->machine},
        .owner = request->owner,
        .services = services,
        .listener = listener,
        .listener_data = data,
        .process = *process,
        .counters = request->counters,
        .owner_gid = request->owner == process->uid ? process->gid
                     : request->owner == 0          ? 0
                                                    : NO_GROUP,
        .duration_us = request->duration_us,
        .found_running = request->found_running,
        .force = request->force,
        .authorized = request->authorized,
        .frames_only = request->frames_only,
        .pidfd = fcntl(pidfd, F_DUPFD_CLOEXEC, 0),
        .stat = open(path, O_RDONLY | O_CLOEXEC),
        .remover = {services, watch_advance, watch},
        .survey_wanted = true,
        .holds_shims = request->via == VIA_RUN,
        .pointers_wanted = request->found_running,
        .thread = process->thread,
    };
    if (watch->stat < 0 && (errno == ENOENT || errno == ESRCH))
        return reason_set(why, REASON_ENDED_DURING_ATTACH, "%d", process->pid);
    if (watch->pidfd < 0 || watch->stat < 0 || capture_id_generate(watch->info.id) < 0)
        return reason_set_errno(why, REASON_OUT_OF_RESOURCES, errno, "opening the process");
    COPY_STRING(watch->info.run, request->run ?: "");
    COPY_STRING(watch->info.continues, request->continues ?: "");
    COPY_STRING(watch->info.name, process->name);
    COPY_STRING(watch->info.executable, process->executable);

    /* This fails if the process is gone, so `stat` is not of another that took its pid. */
    int r = watch_start_probes(watch, request, why);
    if (r < 0)
        return r;

    *out = TAKE(watch);
    return 0;
}
