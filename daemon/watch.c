/* SPDX-License-Identifier: MIT */
#include "daemon/watch.h"

#include <fcntl.h>

#include "daemon/common/paths.h"
#include "daemon/helper.h"
#include "daemon/watch-log.h"

/* A process that keeps causing surveys gets one every so often. */
#define SURVEYS_WITHOUT_PAUSE 200
#define SURVEY_PAUSE_US (100 * US_PER_MS)

/* When a thread ends, the whole process usually is about to. */
#define THREAD_END_PAUSE_US (50 * US_PER_MS)

/* The pointers that a starting program may have fetched before its probes were in are looked up
 * only after this, because no probe can be placed meanwhile, and its start has no time for that. */
#define POINTERS_DELAY_US (150 * US_PER_MS)

/* After so long with a driver and no frame, the log says why. */
#define SILENCE_US (5 * US_PER_S)

/* For so long, a program that has made too many calls has no probes on them. */
#define BACK_OFF_US (10 * US_PER_S)

/* For the recorder of someone else's process. Looking up the owner's group could hang. */
#define NO_GROUP 65534

static void advance(void *data);

/* Marks the time from the end of the probes' thread, if they ended with it, until @until_ns. */
static void mark_unwatched(Watch *watch, int64_t until_ns) {
    volatile Slot *slot = watch->lease.slot;
    int64_t since_ns = (int64_t)__atomic_exchange_n(&slot->unwatched_since, 0, __ATOMIC_SEQ_CST);

    if (since_ns && watch->recording.started)
        recording_mark_unwatched(&watch->recording, since_ns, until_ns);
    else if (since_ns)
        slot->late = true;
}

static void end_with(Watch *watch, const Reason *reason) {
    const volatile Slot *slot = watch->lease.slot;

    if (watch->end.code)
        return;

    watch->end = *reason;
    if (reason->code == REASON_PROGRAM_ENDED &&
        (!watch->probed || (slot->vulkan_can_present && !watch->sees_frames && !slot->presents)))
        reason_set(&watch->end, REASON_ENDED_DURING_ATTACH, "%d", watch->info.pid);
    else if (reason->code == REASON_PROGRAM_ENDED && watch->blind.code && !slot->presents)
        watch->end = watch->blind;

    lease_disable(&watch->lease, watch->pidfd);
    mark_unwatched(watch, clock_ns(CLOCK_MONOTONIC));
    watch->duration_timer = sd_event_source_disable_unref(watch->duration_timer);
    watch->silence_timer = sd_event_source_disable_unref(watch->silence_timer);
    watch->survey_timer = sd_event_source_disable_unref(watch->survey_timer);
    watch->pointers_timer = sd_event_source_disable_unref(watch->pointers_timer);
    watch->back_off_timer = sd_event_source_disable_unref(watch->back_off_timer);
}

void watch_end_because(Watch *watch, const Reason *reason) {
    end_with(watch, reason);
    advance(watch);
}

void watch_end(Watch *watch, ReasonCode code) {
    Reason reason;

    reason_set_plain(&reason, process_has_exited(watch->pidfd) ? REASON_PROGRAM_ENDED : code);
    watch->hurried |= code == REASON_DAEMON_STOPPED || code == REASON_DETACHED;
    watch_end_because(watch, &reason);
}

void watch_clear(Watch *watch) {
    watch->cleared = true;
    advance(watch);
}

void watch_describe(Watch *watch, const Identity *identity) {
    if (identity->name[0])
        COPY_STRING(watch->info.name, identity->name);
    watch->info.origin = identity->origin;
    watch->described = true;
    watch_clear(watch);
}

static int on_silence(sd_event_source *timer, uint64_t now, void *data) {
    Watch *watch = data;

    if (watch->lease.slot->presents || watch->lease.slot->calls.computing ||
        watch_only_counts(watch))
        return 0;
    if (watch->blind.code)
        watch_end_because(watch, &watch->blind);
    else
        watch_tell_plain(watch, REASON_NEVER_PRESENTS);
    watch->told_silence = true;
    return 0;
}

static int on_time_up(sd_event_source *timer, uint64_t now, void *watch) {
    watch_end(watch, REASON_TIME_UP);
    return 0;
}

static int on_survey_due(sd_event_source *timer, uint64_t now, void *data) {
    Watch *watch = data;

    watch->survey_timer = sd_event_source_disable_unref(watch->survey_timer);
    advance(watch);
    return 0;
}

static int on_pointers_due(sd_event_source *timer, uint64_t now, void *data) {
    Watch *watch = data;

    watch->pointers_timer = sd_event_source_disable_unref(watch->pointers_timer);
    watch->survey_wanted = watch->pointers_wanted = true;
    advance(watch);
    return 0;
}

static void delay_survey(Watch *watch, uint64_t delay_us) {
    event_timer_set(watch->services->event, &watch->survey_timer, delay_us, on_survey_due, watch);
}

void watch_note_mapping(Watch *watch) {
    watch->survey_wanted = true;
    if (watch->survey_count < SURVEYS_WITHOUT_PAUSE)
        watch->survey_timer = sd_event_source_disable_unref(watch->survey_timer);
    advance(watch);
}

void watch_note_thread_ended(Watch *watch, pid_t thread) {
    if (watch->end.code || thread != watch->thread || watch->thread_ended)
        return;

    /* Multi links go on counting meanwhile; see Probes. Without them, the kernel side has marked
     * the time unless the whole process is ending, and moving its probes would hold up others'. */
    if (!watch->lease.slot->unwatched_since && !watch->survey_wanted)
        delay_survey(watch, THREAD_END_PAUSE_US);
    watch->thread_ended = true;
    watch->survey_wanted = true;
    advance(watch);
}

static int on_back_off_over(sd_event_source *timer, uint64_t now, void *data) {
    Watch *watch = data;

    watch->back_off_timer = sd_event_source_disable_unref(watch->back_off_timer);
    watch->lease.slot->calls.backed_off = false;
    watch_note_mapping(watch);
    return 0;
}

static void on_notices(void *data, unsigned notices) {
    Watch *watch = data;

    if (notices & NOTICE_NEW_POINTERS)
        watch->survey_wanted = watch->pointers_wanted = true;
    if (notices & NOTICE_CALLS)
        watch->survey_wanted = true;
    if (watch->lease.slot->calls.backed_off && !watch->back_off_timer)
        event_timer_set(watch->services->event, &watch->back_off_timer, BACK_OFF_US,
                        on_back_off_over, watch);
    if (notices & NOTICE_DEBUGGER)
        watch_tell_plain(watch, REASON_DEBUGGER_ATTACHED);
    if (notices & (NOTICE_EXEC | NOTICE_USER_CHANGED))
        watch_end(watch, notices & NOTICE_EXEC ? REASON_PROGRAM_REPLACED : REASON_USER_CHANGED);
    advance(watch);
}

static void survey_work(void *data) {
    Watch *watch = data;

    survey_run(watch->survey, watch->survey_pointers, &watch->surveyed);
}

static void start_recording(Watch *watch) {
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

    SamplingPlan plan = {watch->process, watch->pidfd, &watch->lease, watch->info.via != VIA_AUTO,
                         watch->counters};
    int rows = sampling_start(&watch->sampling, watch->services, &plan, advance, watch);
    recording_start(&watch->recording, watch->services, &watch->info, watch->owner,
                    watch->owner_gid, watch->lease.ring, watch->stat, rows, advance, watch);
    if (watch->info.continues[0]) {
        Reason reason;

        reason_set(&reason, REASON_RESUMED, "it follows capture %s", watch->info.continues);
        recording_add_note(&watch->recording, &reason);
    }
}

static void follow_thread(Watch *watch, const SurveyResult *result) {
    char path[64];

    if (result->moved_ns) {
        mark_unwatched(watch, result->moved_ns);
        watch->lease.slot->probed_thread = watch->thread = result->thread;
        watch->thread_ended = false;

        /* The new thread's end may have been reported while the survey ran. */
        FORMAT(path, "/proc/%d/task/%d/exe", watch->info.pid, watch->thread);
        if (readlink(path, &(char){0}, 1) < 0) {
            if (!kernel_probe_program(watch->services->kernel)->multi_links)
                watch->lease.slot->unwatched_since = result->moved_ns;
            watch_note_thread_ended(watch, watch->thread);
        }
    } else if (watch->thread_ended && !watch->survey_wanted) {
        /* The kernel reports a thread's end a moment before /proc shows it. */
        watch->survey_wanted = true;
        if (!watch->survey_timer)
            delay_survey(watch, US_PER_MS);
    }
}

static void become_attached(Watch *watch) {
    watch_tell_attached(watch);
    watch->attached = true;
    watch->info.resumed_ns = clock_ns(CLOCK_MONOTONIC);
    if (watch->duration_us && !watch->end.code)
        event_timer_set(watch->services->event, &watch->duration_timer, watch->duration_us,
                        on_time_up, watch);
}

/* Why the watch cannot go on, or NULL. Where some frames can be seen, a problem may concern an API
 * that is not used. A program that is starting may yet map what is missing. */
static const Reason *find_failure(const Watch *watch, const SurveyResult *result) {
    if (result->fatal.code)
        return &result->fatal;
    FOREACH_ARRAY (problem, result->problems, result->sees_frames ? 0 : result->problem_count)
        if (reason_info(problem->code)->level == LEVEL_ERROR)
            return problem;
    return result->blind.code && watch->found_running && watch->survey_count == 1 ? &result->blind
                                                                                  : NULL;
}

static void take_survey(Watch *watch, const SurveyResult *result) {
    const Reason *failure = find_failure(watch, result);

    watch->apis |= result->apis;
    if (watch->found_running && result->has_driver && watch->survey_count == 1)
        watch->lease.slot->late = true;

    FOREACH_ARRAY (problem, result->problems, result->fatal.code ? 0 : result->problem_count)
        if (problem != failure)
            watch_tell(watch, problem);
    if (failure) {
        end_with(watch, failure);
        return;
    }

    watch->blind = result->blind;
    watch->no_returns = result->no_returns;
    watch->sees_frames = result->sees_frames;
    watch->probe_count = result->probe_count;
    if (!TAKE_AS(watch->probed, true) && !watch->survey_pointers)
        event_timer_set(watch->services->event, &watch->pointers_timer, POINTERS_DELAY_US,
                        on_pointers_due, watch);
    if (result->has_driver && !TAKE_AS(watch->has_driver, true))
        event_timer_set(watch->services->event, &watch->silence_timer, SILENCE_US, on_silence,
                        watch);
    if (watch->survey_count >= SURVEYS_WITHOUT_PAUSE)
        delay_survey(watch, SURVEY_PAUSE_US);
    follow_thread(watch, result);
}

static void survey_done(void *data) {
    Watch *watch = data;
    SurveyResult result = watch->surveyed;

    if (!watch->end.code)
        take_survey(watch, &result);
    remover_add(&watch->remover, survey_take_old_probes(watch->survey),
                watch->lease.slot->calls.backed_off);
    advance(watch);
}

static void ring_work(void *data) {
    Watch *watch = data;

    watch->ring_error = lease_connect_ring(&watch->lease);
}

static void ring_done(void *data) {
    Watch *watch = data;
    Reason reason;

    if (watch->ring_error < 0) {
        reason_set_errno(&reason, REASON_PROBE_REFUSED, watch->ring_error,
                         "adding an event buffer");
        end_with(watch, &reason);
    }
    advance(watch);
}

static void last_survey_work(void *data) {
    Watch *watch = data;

    survey_conclude(watch->survey);
}

static void release_work(void *data) {
    Watch *watch = data;

    survey_free(watch->survey);
    lease_disconnect_ring(&watch->lease);
    helper_await_spawns();
}

static void release_done(void *data) {
    Watch *watch = data;

    watch->survey = NULL;
    advance(watch);
}

static void release(Watch *watch) {
    const Services *services = watch->services;

    /* A survey can find the process's memory gone before the pidfd says that it has ended. */
    bool gone = watch->end.code == REASON_PROGRAM_ENDED ||
                watch->end.code == REASON_ENDED_DURING_ATTACH || process_has_exited(watch->pidfd);
    uint64_t delay_us = gone && !watch->hurried ? kernel_time_until_quiet_us(services->kernel) : 0;

    watch->survey_timer = sd_event_source_disable_unref(watch->survey_timer);
    if (!TAKE_AS(watch->last_surveyed, true))
        job_start(&watch->survey_job, services->jobs, last_survey_work, advance, watch);
    else if (delay_us)
        delay_survey(watch, delay_us);
    else if (!remover_is_idle(&watch->remover))
        remover_add(&watch->remover, (Probes){}, true);
    else
        job_start(&watch->release_job, services->jobs, release_work, release_done, watch);
}

static void conclude(Watch *watch) {
    const RecorderStatus *status = &watch->recording.status;

    if (status->state == RECORDER_DISCARDED)
        watch->has_file = false;
    watch_tell_end(watch);
    metrics_count_failure(watch->services->metrics, watch->owner,
                          status->failure.code ?: watch->end.code);
    if (watch->account)
        account_close(TAKE(watch->account), watch->has_file);

    watch->concluded = true;
    if (watch->announced)
        watch->listener(watch->listener_data, watch);
}

static void advance_recording(Watch *watch) {
    Recording *recording = &watch->recording;
    const volatile Slot *slot = watch->lease.slot;

    /* A program that ends at once keeps the name that /proc gave. */
    bool named = watch->described || watch->end.code;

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
            recording_mark_late(recording);
        if (watch->no_returns.code &&
            (slot->calls.computing ||
             (watch->end.code && slot->calls.hits && !slot->calls.draws)) &&
            !TAKE_AS(watch->told_no_returns, true))
            recording_add_note(recording, &watch->no_returns);
        if (recording->status.state == RECORDER_FAILED)
            end_with(watch, &recording->status.failure);
        watch_tell_news(watch);
        if (watch->end.code) {
            sampling_stop(&watch->sampling);
            recording_finish(recording, watch->end.code, slot->lost);
        }

        if (recording->status.state == RECORDER_RECORDING && !watch->announced) {
            watch->announced = watch->has_file = true;
            watch->listener(watch->listener_data, watch);
        }
    }

    if (watch->end.code && (!recording->started || recording_is_over(recording)))
        conclude(watch);
}

/* Does whatever the watch's state calls for. Everything that changes that state ends here. */
static void advance(void *data) {
    Watch *watch = data;
    Jobs *jobs = watch->services->jobs;

    if (!watch->concluded)
        advance_recording(watch);

    if (watch->survey_job.running || watch->release_job.running)
        return;

    if (watch->holds_shims && watch_is_recording(watch)) {
        watch->holds_shims = false;
        watch->survey_wanted |= !!(watch->apis & library_apis(LIBRARY_SHIMS));
    }

    if (!watch->end.code && watch->cleared && watch->survey_wanted && !watch->survey_timer) {
        survey_hold_shims(watch->survey, watch->holds_shims);
        watch->survey_wanted = false;
        watch->survey_pointers = TAKE_AS(watch->pointers_wanted, false);
        watch->survey_count++;
        job_start(&watch->survey_job, jobs, survey_work, survey_done, watch);
    } else if (watch->end.code && watch->survey && !watch->ring_job.running) {
        release(watch);
    } else if (watch->concluded && !watch->survey && watch->lease.slot &&
               sampling_is_over(&watch->sampling)) {
        lease_return(&watch->lease);
    }
}

void watch_resume(Watch *watch) {
    if (!watch->end.code)
        lease_mark_process(&watch->lease, watch->pidfd);
}

void watch_sync(Watch *watch) {
    if (watch->pointers_timer)
        on_pointers_due(NULL, 0, watch);
    if (watch->recording.started)
        recording_sync(&watch->recording);
}

static bool is_placing(const Watch *watch) {
    return !watch->described || watch->ring_job.running || watch->survey_job.running ||
           watch->survey_wanted;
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
    return !is_placing(watch) &&
           (!watch->recording.started || recording_is_settled(&watch->recording));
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
        .pidfd = fcntl(pidfd, F_DUPFD_CLOEXEC, 0),
        .stat = open(path, O_RDONLY | O_CLOEXEC),
        .remover = {services, advance, watch},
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
    int r = lease_take(&watch->lease, services->kernel, process, pidfd, request->via != VIA_AUTO,
                       on_notices, watch, why);
    if (r < 0)
        return r;

    watch->survey = survey_new(
        services, &(SurveyPlan){*process, watch->pidfd, watch_request_rights(request),
                                &watch->lease, .found_running = request->found_running,
                                .counts_desktop = request->via == VIA_AUTO,
                                .holds_devices = request->via == VIA_RUN, .force = request->force});
    if (!watch->survey) {
        lease_disable(&watch->lease, pidfd);
        lease_return(&watch->lease);
        return reason_out_of_memory(why);
    }

    job_start(&watch->ring_job, services->jobs, ring_work, ring_done, watch);
    *out = TAKE(watch);
    return 0;
}
