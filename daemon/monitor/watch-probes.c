/* SPDX-License-Identifier: MIT */
#include "daemon/monitor/watch-probes.h"

#include "daemon/monitor/watch-gaps.h"
#include "daemon/monitor/watch-log.h"

/* A process earns one prompt survey a second, and can save up so many. Beyond those it gets one
 * after each pause. So that plug-ins cannot use up the surveys that a driver needs, there are more
 * for a while after anything that bears on the probes. */
#define SURVEY_PRICE_NS NS_PER_S
#define SURVEYS_WITHOUT_PAUSE 200
#define SURVEYS_ON_ALERT 1000
#define SURVEY_PAUSE_US (100 * US_PER_MS)
#define ALERT_NS NS_PER_S

/* After so long without a frame or a call the breakpoints are looked at, and again each time that
 * the silence has doubled. */
#define CHECK_AFTER_NS (500 * NS_PER_MS)

/* For the threads of a process that is ending to be gone. */
#define THREAD_END_PAUSE_US (50 * US_PER_MS)

/* The pointers that a starting program may have fetched before its probes were in are looked up
 * only after this, because no probe can be placed meanwhile, and its start has no time for that. */
#define POINTERS_DELAY_US (150 * US_PER_MS)

/* After so long with a driver and no frame, the log says why. */
#define SILENCE_US (5 * US_PER_S)

/* For so long, a program that has made too many calls has no probes on them. */
#define BACK_OFF_US (10 * US_PER_S)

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

static int on_survey_due(sd_event_source *timer, uint64_t now, void *data) {
    Watch *watch = data;

    watch->survey_timer = sd_event_source_disable_unref(watch->survey_timer);
    watch_advance(watch);
    return 0;
}

static int on_pointers_due(sd_event_source *timer, uint64_t now, void *data) {
    Watch *watch = data;

    watch->pointers_timer = sd_event_source_disable_unref(watch->pointers_timer);
    watch->survey_wanted = watch->pointers_wanted = true;
    watch_advance(watch);
    return 0;
}

static void delay_survey(Watch *watch, uint64_t delay_us) {
    event_timer_set(watch->services->event, &watch->survey_timer, delay_us, on_survey_due, watch);
}

static void look_up_pointers_soon(Watch *watch) {
    event_timer_set(watch->services->event, &watch->pointers_timer, POINTERS_DELAY_US,
                    on_pointers_due, watch);
}

static bool can_afford_survey(const Watch *watch) {
    int64_t now_ns = clock_ns(CLOCK_MONOTONIC);
    int64_t limit = now_ns < watch->alert_until_ns ? SURVEYS_ON_ALERT : SURVEYS_WITHOUT_PAUSE;

    return watch->surveys_paid_until_ns - now_ns < limit * SURVEY_PRICE_NS;
}

static void want_survey_now(Watch *watch) {
    watch->survey_wanted = true;
    if (can_afford_survey(watch))
        watch->survey_timer = sd_event_source_disable_unref(watch->survey_timer);
}

static void raise_alert(Watch *watch) {
    watch->alert_until_ns = clock_ns(CLOCK_MONOTONIC) + ALERT_NS;
    want_survey_now(watch);
}

/* Now, or 0 before the first frame. */
static int64_t time_in_capture(const Watch *watch) {
    return watch->lease.slot->last_present ? clock_ns(CLOCK_MONOTONIC) : 0;
}

void watch_note_driver(Watch *watch, unsigned apis) {
    if (gaps_note_apis(watch, apis, time_in_capture(watch)))
        look_up_pointers_soon(watch);
    raise_alert(watch);
}

void watch_note_mapping(Watch *watch) {
    want_survey_now(watch);
    watch_advance(watch);
}

void watch_note_thread_ended(Watch *watch, pid_t thread) {
    if (watch->end.code || thread != watch->thread || watch->thread_ended)
        return;

    /* The kernel side has marked the time unless the whole process is ending, and moving the probes
     * of such a one would hold up others'. */
    if (!watch->lease.slot->orphaned_at && !watch->survey_wanted)
        delay_survey(watch, THREAD_END_PAUSE_US);
    watch->thread_ended = true;
    watch->survey_wanted = true;
    watch_advance(watch);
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
        watch->pointers_wanted = true;
    if (notices & (NOTICE_NEW_POINTERS | NOTICE_BREAKPOINT_MISSING))
        raise_alert(watch);
    if (notices & NOTICE_CALLS)
        watch->survey_wanted = true;
    if (watch->lease.slot->calls.backed_off && !watch->back_off_timer)
        event_timer_set(watch->services->event, &watch->back_off_timer, BACK_OFF_US,
                        on_back_off_over, watch);
    if (notices & NOTICE_CHILD_TRAPPED && watch_has_killed(watch))
        watch_end(watch, REASON_PROBE_KILLED_PROGRAM);
    if (notices & NOTICE_DEBUGGER)
        watch_tell_plain(watch, REASON_DEBUGGER_ATTACHED);
    if (notices & (NOTICE_EXEC | NOTICE_USER_CHANGED))
        watch_end(watch, notices & NOTICE_EXEC ? REASON_PROGRAM_REPLACED : REASON_USER_CHANGED);
    watch_advance(watch);
}

static void survey_work(void *data) {
    Watch *watch = data;

    survey_run(watch->survey, watch->survey_pointers, &watch->surveyed);
}

static void follow_thread(Watch *watch, const SurveyResult *result) {
    char path[64];

    if (result->moved_ns) {
        gaps_end_unwatched(watch, result->moved_ns);
        watch->thread = result->thread;
        watch->thread_ended = false;

        /* The new thread's end may have been reported while the survey ran. */
        FORMAT(path, "/proc/%d/task/%d/exe", watch->info.pid, watch->thread);
        if (readlink(path, &(char){0}, 1) < 0)
            watch_note_thread_ended(watch, watch->thread);
    } else if (watch->thread_ended && !watch->survey_wanted) {
        /* The kernel reports a thread's end a moment before /proc shows it. */
        watch->survey_wanted = true;
        if (!watch->survey_timer)
            delay_survey(watch, US_PER_MS);
    }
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
    if (gaps_note_apis(watch, result->apis, watch->survey_asked_ns))
        look_up_pointers_soon(watch);
    gaps_note_survey(watch, result);
    if (watch->found_running && result->has_driver && watch->survey_count == 1)
        watch->lease.slot->late = true;

    FOREACH_ARRAY (problem, result->problems, result->fatal.code ? 0 : result->problem_count)
        if (problem != failure)
            watch_tell(watch, problem);
    if (failure) {
        watch_set_end(watch, failure);
        return;
    }

    watch->blind = result->blind;
    watch->no_returns = result->no_returns;
    watch->sees_frames = result->sees_frames;
    watch->probe_count = result->probe_count;
    watch->probe_kinds = result->probe_kinds;
    if (!TAKE_AS(watch->probed, true) && !watch->survey_pointers)
        look_up_pointers_soon(watch);
    if (result->has_driver && !TAKE_AS(watch->has_driver, true))
        event_timer_set(watch->services->event, &watch->silence_timer, SILENCE_US, on_silence,
                        watch);
    if (!can_afford_survey(watch))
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
    watch_advance(watch);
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
        watch_set_end(watch, &reason);
    }
    watch_advance(watch);
}

static void last_survey_work(void *data) {
    Watch *watch = data;

    survey_conclude(watch->survey);
}

static void release_work(void *data) {
    Watch *watch = data;

    survey_free(watch->survey);
    lease_disconnect_ring(&watch->lease);
}

static void release_done(void *data) {
    Watch *watch = data;

    watch->survey = NULL;
    watch_advance(watch);
}

static void release(Watch *watch) {
    const Services *services = watch->services;

    /* A survey can find the process's memory gone before the pidfd says that it has ended. */
    bool gone = watch->end.code == REASON_PROGRAM_ENDED ||
                watch->end.code == REASON_ENDED_DURING_ATTACH || process_has_exited(watch->pidfd);
    bool can_wait = gone && !watch->hurried && survey_is_slow_to_free(watch->survey);
    uint64_t delay_us = can_wait ? bpf_system_time_until_quiet_us(services->bpf) : 0;

    watch->survey_timer = sd_event_source_disable_unref(watch->survey_timer);
    if (!TAKE_AS(watch->last_surveyed, true))
        job_start(&watch->survey_job, services->jobs, last_survey_work, watch_advance, watch);
    else if (delay_us)
        delay_survey(watch, delay_us);
    else if (!remover_is_idle(&watch->remover))
        remover_add(&watch->remover, (Probes){}, true);
    else
        job_start(&watch->release_job, services->jobs, release_work, release_done, watch);
}

static int on_check_due(sd_event_source *timer, uint64_t now, void *data) {
    Watch *watch = data;

    watch->check_timer = sd_event_source_disable_unref(watch->check_timer);
    watch_advance(watch);
    return 0;
}

/* The kernel side misses the loss of a breakpoint unless a frame is overdue and it takes stacks.
 * A recorder's report each second brings the watch here, and before the first frame a timer. */
static void check_silence(Watch *watch) {
    const volatile Slot *slot = watch->lease.slot;
    int64_t now_ns = clock_ns(CLOCK_MONOTONIC);
    int64_t active_ns =
        MAX((int64_t)MAX(slot->last_present, slot->calls.paid_until), watch->info.start_ns);
    int64_t due_ns = active_ns + MAX(2 * (watch->checked_ns - active_ns), CHECK_AFTER_NS);

    if (!watch->has_driver || (!watch->recording.started && slot->presents))
        return;
    if (now_ns >= due_ns) {
        watch->checked_ns = now_ns;
        watch->survey_wanted = true;
    } else if (!watch->recording.started && !watch->check_timer) {
        event_timer_set(watch->services->event, &watch->check_timer,
                        (due_ns - now_ns) / NS_PER_US + 1, on_check_due, watch);
    }
}

static void start_survey(Watch *watch) {
    if (can_afford_survey(watch))
        watch->surveys_paid_until_ns =
            MAX(watch->surveys_paid_until_ns, clock_ns(CLOCK_MONOTONIC)) + SURVEY_PRICE_NS;
    survey_hold_shims(watch->survey, watch->holds_shims);
    watch->survey_wanted = false;
    watch->survey_asked_ns = TAKE_AS(watch->asked_ns, 0);
    watch->survey_pointers = TAKE_AS(watch->pointers_wanted, false);
    watch->survey_count++;
    job_start(&watch->survey_job, watch->services->jobs, survey_work, survey_done, watch);
}

void watch_advance_probes(Watch *watch) {
    if (!watch->end.code) {
        gaps_add_late_probes(watch);
        check_silence(watch);
        if (watch->survey_wanted && !watch->asked_ns)
            watch->asked_ns = time_in_capture(watch);
    }
    if (watch->survey_job.running || watch->release_job.running)
        return;

    if (watch->holds_shims && watch_is_recording(watch)) {
        watch->holds_shims = false;
        watch->survey_wanted |= !!(watch->apis & library_apis(LIBRARY_SHIMS));
    }

    if (!watch->end.code && watch->cleared && watch->survey_wanted && !watch->survey_timer) {
        start_survey(watch);
    } else if (watch->end.code && watch->survey && !watch->ring_job.running) {
        release(watch);
    } else if (watch->concluded && !watch->survey && watch->lease.slot &&
               sampling_is_over(&watch->sampling)) {
        lease_return(&watch->lease);
    }
}

void watch_hurry_probes(Watch *watch) {
    if (watch->pointers_timer)
        on_pointers_due(NULL, 0, watch);
}

bool watch_is_placing(const Watch *watch) {
    return !watch->described || watch->ring_job.running || watch->survey_job.running ||
           watch->survey_wanted;
}

void watch_stop_probes(Watch *watch) {
    lease_disable(&watch->lease, watch->pidfd);
    gaps_conclude(watch);
    watch->silence_timer = sd_event_source_disable_unref(watch->silence_timer);
    watch->survey_timer = sd_event_source_disable_unref(watch->survey_timer);
    watch->pointers_timer = sd_event_source_disable_unref(watch->pointers_timer);
    watch->back_off_timer = sd_event_source_disable_unref(watch->back_off_timer);
    watch->check_timer = sd_event_source_disable_unref(watch->check_timer);
}

int watch_start_probes(Watch *watch, const WatchRequest *request, Reason *why) {
    const Services *services = watch->services;
    int r = lease_take(&watch->lease, services->bpf, &watch->process, watch->pidfd,
                       request->via != VIA_AUTO, on_notices, watch, why);
    if (r < 0)
        return r;

    watch->survey = survey_new(
        services, &(SurveyPlan){watch->process, watch->pidfd, watch_request_rights(request),
                                &watch->lease, .found_running = request->found_running,
                                .counts_desktop = request->via == VIA_AUTO,
                                .holds_devices = request->via == VIA_RUN, .force = request->force,
                                .frames_only = request->frames_only});
    if (!watch->survey) {
        lease_disable(&watch->lease, watch->pidfd);
        lease_return(&watch->lease);
        return reason_out_of_memory(why);
    }

    job_start(&watch->ring_job, services->jobs, ring_work, ring_done, watch);
    return 0;
}
