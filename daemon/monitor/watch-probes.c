/* SPDX-License-Identifier: MIT */
/* A watch's probes: when the process is surveyed to place them, and when they are removed. A survey
 * runs as a job, one at a time, whenever the process may have gained a library or lost a
 * breakpoint. */
#include "daemon/monitor/watch-private.h"

/* A process earns one immediate survey a second, and can save up SURVEYS_WITHOUT_PAUSE. Beyond
 * those, it gets one survey after each pause. Anything that bears on the probes raises the limit
 * for ALERT_NS, so that plug-ins cannot use up the surveys that a driver needs. */
#define SURVEY_PRICE_NS NS_PER_S
#define SURVEYS_WITHOUT_PAUSE 200
#define SURVEYS_ON_ALERT 1000
#define SURVEY_PAUSE_US (100 * US_PER_MS)
#define ALERT_NS NS_PER_S

/* The breakpoints are checked after this long without a frame or a call, and again each time that
 * the silence has doubled. */
#define CHECK_AFTER_NS (500 * NS_PER_MS)

/* If a thread ends with its whole process, this is time enough for the other threads to end. */
#define THREAD_END_PAUSE_US (50 * US_PER_MS)

/* A starting program may have fetched function pointers before its probes were placed. Looking them
 * up is put off this long, because it would hold up the probes that the start needs at once. */
#define POINTERS_DELAY_US (150 * US_PER_MS)

/* If a program has been watched, or has had a driver, for this long and shown no frame, the log
 * says why. */
#define SILENCE_US (5 * US_PER_S)

/* A program that has made too many compute calls has no probes on them for this long. */
#define BACK_OFF_US (10 * US_PER_S)

bool watch_has_killed(const Watch *watch) {
    const volatile Slot *slot = watch->lease.slot;

    return (slot->exit_code && slot->after_trap &&
            survey_has_breakpoint_before(watch->survey, slot->after_trap)) ||
           (slot->after_childs_trap &&
            survey_has_breakpoint_before(watch->survey, slot->after_childs_trap));
}

static bool can_afford_survey(const Watch *watch) {
    int64_t now_ns = clock_ns(CLOCK_MONOTONIC);
    int64_t limit = now_ns < watch->alert_until_ns ? SURVEYS_ON_ALERT : SURVEYS_WITHOUT_PAUSE;

    return watch->surveys_paid_until_ns - now_ns < limit * SURVEY_PRICE_NS;
}

static void want_survey_now(Watch *watch) {
    watch->survey_wanted = true;
    if (can_afford_survey(watch))
        watch_cancel_timer(watch, TIMER_SURVEY);
}

static void raise_alert(Watch *watch) {
    watch->alert_until_ns = clock_ns(CLOCK_MONOTONIC) + ALERT_NS;
    want_survey_now(watch);
}

/* The other timers need no action: watch_advance() sees that they have expired. */
void watch_handle_probe_timer(Watch *watch, WatchTimer timer) {
    if (timer == TIMER_POINTERS) {
        watch->survey_wanted = watch->pointers_wanted = true;
    } else if (timer == TIMER_SILENCE) {
        watch_explain_silence(watch);
    } else if (timer == TIMER_BACK_OFF) {
        watch->lease.slot->calls.backed_off = false;
        want_survey_now(watch);
    }
}

/* Returns the current time, or 0 before the first frame. */
static int64_t time_in_capture(const Watch *watch) {
    return watch->lease.slot->last_present ? clock_ns(CLOCK_MONOTONIC) : 0;
}

void watch_note_mapping(Watch *watch, unsigned apis) {
    if (gaps_note_apis(watch, apis, time_in_capture(watch)))
        watch_set_timer(watch, TIMER_POINTERS, POINTERS_DELAY_US);
    if (apis)
        raise_alert(watch);
    else
        want_survey_now(watch);
    watch_advance(watch);
}

/* Asks for a survey that ties the probes to another thread. */
static void want_other_thread(Watch *watch) {
    /* The BPF side sets orphaned_at unless the whole process is ending. In that case moving the
     * probes is pointless, and would hold up the probes of other processes. */
    if (!watch->lease.slot->orphaned_at && !watch->survey_wanted)
        watch_set_timer(watch, TIMER_SURVEY, THREAD_END_PAUSE_US);
    watch->thread_ended = watch->survey_wanted = true;
}

void watch_note_thread_ended(Watch *watch, pid_t thread) {
    if (watch_has_ended(watch) || thread != watch->thread || watch->thread_ended)
        return;
    want_other_thread(watch);
    watch_advance(watch);
}

static void on_notices(void *data, unsigned notices) {
    Watch *watch = data;

    if (notices & NOTICE_NEW_POINTERS)
        watch->pointers_wanted = true;
    if (notices & (NOTICE_NEW_POINTERS | NOTICE_BREAKPOINT_MISSING))
        raise_alert(watch);
    if (notices & NOTICE_CALLS ||
        (notices & NOTICE_RETURN_POINTS && watch->lease.slot->returns.under_wine))
        watch->survey_wanted = true;
    if (watch->lease.slot->calls.backed_off && !watch->timers[TIMER_BACK_OFF])
        watch_set_timer(watch, TIMER_BACK_OFF, BACK_OFF_US);
    if (notices & NOTICE_CHILD_TRAPPED && watch_has_killed(watch))
        watch_end(watch, REASON_PROBE_KILLED_PROGRAM);
    if (notices & NOTICE_DEBUGGER)
        watch_log_plain(watch, REASON_DEBUGGER_ATTACHED);
    if (notices & (NOTICE_EXEC | NOTICE_USER_CHANGED))
        watch_end(watch, notices & NOTICE_EXEC ? REASON_PROGRAM_REPLACED : REASON_USER_CHANGED);
    watch_advance(watch);
}

static void survey_work(void *data) {
    Watch *watch = data;

    survey_run(watch->survey, watch->survey_has_pointers, &watch->surveying);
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
            want_other_thread(watch);
    } else if (watch->thread_ended && !watch->survey_wanted) {
        /* Linux reports a thread's end a moment before /proc shows it, so try again. */
        watch->survey_wanted = true;
        if (!watch->timers[TIMER_SURVEY])
            watch_set_timer(watch, TIMER_SURVEY, US_PER_MS);
    }
}

/* Returns why the watch cannot go on, or NULL. While some frames can be seen, no problem is fatal,
 * because it may concern an API that the program does not use. Nor is seeing nothing fatal in a
 * program that is starting, which may yet map what is missing. */
static const Reason *find_failure(const Watch *watch, const SurveyResult *result) {
    if (result->fatal.code)
        return &result->fatal;
    if (!result->seen_apis)
        FOREACH_ARRAY (problem, result->problems, result->problem_count)
            if (reason_info(problem->code)->level == LEVEL_ERROR)
                return problem;
    if (result->blind.code && watch->request.found_running && watch->survey_count == 1)
        return &result->blind;
    return NULL;
}

static void take_survey(Watch *watch, const SurveyResult *result) {
    const Reason *failure = find_failure(watch, result);

    watch->apis |= result->apis;
    if (gaps_note_apis(watch, result->apis, watch->survey_asked_ns))
        watch_set_timer(watch, TIMER_POINTERS, POINTERS_DELAY_US);
    gaps_note_survey(watch, result);
    if (watch->request.found_running && result->has_driver && watch->survey_count == 1)
        watch->lease.slot->late = true;

    FOREACH_ARRAY (problem, result->problems, result->problem_count)
        if (problem != failure && !result->fatal.code)
            watch_log(watch, problem);
    if (failure) {
        watch->is_no_game = failure->code == REASON_IGNORED;
        watch_set_end(watch, failure);
        return;
    }

    watch->surveyed = *result;
    if (watch->probe_state == PROBES_PENDING) {
        watch_change_state(watch, &watch->probe_state, PROBES_PLACED);
        watch_set_timer(watch, TIMER_SILENCE, SILENCE_US);
        if (!watch->survey_has_pointers)
            watch_set_timer(watch, TIMER_POINTERS, POINTERS_DELAY_US);
    }
    if (result->has_driver && !TAKE_AS(watch->has_driver, true))
        watch_set_timer(watch, TIMER_SILENCE, SILENCE_US);
    if (!can_afford_survey(watch))
        watch_set_timer(watch, TIMER_SURVEY, SURVEY_PAUSE_US);
    follow_thread(watch, result);
}

static void survey_done(void *data) {
    Watch *watch = data;

    if (!watch_has_ended(watch))
        take_survey(watch, &watch->surveying);
    remover_add(&watch->remover, survey_take_old_probes(watch->survey),
                watch->lease.slot->calls.backed_off);
    watch_advance(watch);
}

static void start_survey(Watch *watch) {
    if (can_afford_survey(watch))
        watch->surveys_paid_until_ns =
            MAX(watch->surveys_paid_until_ns, clock_ns(CLOCK_MONOTONIC)) + SURVEY_PRICE_NS;
    survey_set_wishes(watch->survey, (SurveyWishes){watch->holds_shims, !watch->is_insisted_on,
                                                    watch->pictures_wanted});
    watch->survey_wanted = false;
    watch->survey_asked_ns = TAKE_AS(watch->asked_ns, 0);
    watch->survey_has_pointers = TAKE_AS(watch->pointers_wanted, false);
    watch->survey_count++;
    job_start(&watch->survey_job, watch->services->jobs, survey_work, survey_done, watch);
}

/* The BPF side notices a lost breakpoint only when a frame is overdue and it takes stacks, so a
 * silent program is surveyed now and then. The recorder's report calls this once a second; until
 * there is a recorder, a timer does. */
static void check_silence(Watch *watch) {
    const volatile Slot *slot = watch->lease.slot;
    bool has_recorder = watch->capture_state != CAPTURE_NONE;
    int64_t now_ns = clock_ns(CLOCK_MONOTONIC);
    int64_t active_ns =
        MAX((int64_t)MAX(slot->last_present, slot->calls.paid_until), watch->info.start_ns);
    int64_t due_ns = active_ns + MAX(2 * (watch->checked_ns - active_ns), CHECK_AFTER_NS);

    if (!watch->has_driver || (!has_recorder && slot->presents))
        return;
    if (now_ns >= due_ns) {
        watch->checked_ns = now_ns;
        watch->survey_wanted = true;
    } else if (!has_recorder && !watch->timers[TIMER_CHECK]) {
        watch_set_timer(watch, TIMER_CHECK, (due_ns - now_ns) / NS_PER_US + 1);
    }
}

static void advance_surveys(Watch *watch) {
    gaps_add_late_probes(watch);
    check_silence(watch);
    watch_advance_silence(watch);
    if (watch->survey_wanted && !watch->asked_ns)
        watch->asked_ns = time_in_capture(watch);
    if (watch->survey_job.running)
        return;

    if (watch->holds_shims && watch_is_ready(watch)) {
        watch->holds_shims = false;
        watch->survey_wanted |= !!(watch->apis & library_apis(LIBRARY_SHIMS));
    }
    if (watch->state != WATCH_NAMING && watch->survey_wanted && !watch->timers[TIMER_SURVEY])
        start_survey(watch);
}

static void last_survey_work(void *data) {
    Watch *watch = data;

    survey_save_findings(watch->survey);
}

static void removal_work(void *data) {
    Watch *watch = data;

    survey_free(watch->survey);
    lease_disconnect_ring(&watch->lease);
}

static void removal_done(void *data) {
    Watch *watch = data;

    watch->survey = NULL;
    watch_change_state(watch, &watch->probe_state, PROBES_GONE);
    watch_advance(watch);
}

/* Probes in a process that is gone harm nobody, so a slow removal can wait for a quiet moment. */
static uint64_t removal_delay_us(const Watch *watch) {
    /* A survey can find the process's memory gone before the pidfd says that it has ended. */
    bool is_gone = watch->end.code == REASON_PROGRAM_ENDED ||
                   watch->end.code == REASON_ENDED_DURING_ATTACH ||
                   process_has_exited(watch->pidfd);

    if (!is_gone || watch->removal_urgent || !survey_is_slow_to_free(watch->survey))
        return 0;
    return bpf_system_time_until_quiet_us(watch->services->bpf);
}

static void advance_removal(Watch *watch) {
    Jobs *jobs = watch->services->jobs;
    uint64_t delay_us = removal_delay_us(watch);

    watch_cancel_timer(watch, TIMER_SURVEY);
    if (watch->probe_state == PROBES_DISABLED) {
        watch_change_state(watch, &watch->probe_state, PROBES_LINGERING);
        job_start(&watch->survey_job, jobs, last_survey_work, watch_advance, watch);
    } else if (delay_us) {
        watch_set_timer(watch, TIMER_SURVEY, delay_us);
    } else if (!remover_is_idle(&watch->remover)) {
        remover_add(&watch->remover, (Probes){}, true);
    } else {
        watch_change_state(watch, &watch->probe_state, PROBES_REMOVING);
        job_start(&watch->survey_job, jobs, removal_work, removal_done, watch);
    }
}

void watch_advance_probes(Watch *watch) {
    if (watch->probe_state < PROBES_REMOVING)
        return_breakpoints_advance(&watch->return_breakpoints);
    if (watch->probe_state < PROBES_DISABLED)
        advance_surveys(watch);
    else if (watch->probe_state < PROBES_REMOVING && !watch->survey_job.running &&
             !watch->ring_job.running && return_breakpoints_are_gone(&watch->return_breakpoints))
        advance_removal(watch);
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

int watch_start_probes(Watch *watch, Reason *why) {
    const Services *services = watch->services;
    const WatchRequest *request = &watch->request;
    int r = lease_take(&watch->lease, services->bpf, &watch->process, watch->pidfd,
                       request->via != VIA_AUTO, on_notices, watch, why);
    if (r < 0)
        return r;

    watch->survey = survey_new(
        services,
        &(SurveyPlan){watch->process, watch->pidfd, watch_request_rights(request), &watch->lease,
                      .found_running = request->found_running,
                      .counts_desktop = request->via == VIA_AUTO,
                      .holds_devices = request->via == VIA_RUN, .force = request->force,
                      .frames_only = request->frames_only, .profile = request->via != VIA_AUTO,
                      .input_latency = request->input_latency});
    if (!watch->survey) {
        lease_disable(&watch->lease, watch->pidfd);
        lease_return(&watch->lease);
        return reason_out_of_memory(why);
    }

    watch->remover = (Remover){services, watch_advance, watch};
    watch->return_breakpoints = (ReturnBreakpoints){services,     &watch->lease, watch->process.pid,
                                                    watch->pidfd, watch_advance, watch};
    watch->survey_wanted = true;
    watch->pointers_wanted = request->found_running;
    watch->holds_shims = request->via == VIA_RUN;
    watch->thread = watch->process.thread;
    job_start(&watch->ring_job, services->jobs, ring_work, ring_done, watch);
    return 0;
}
