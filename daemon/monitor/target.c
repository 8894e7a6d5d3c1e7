/* SPDX-License-Identifier: MIT */
#include "daemon/monitor/target.h"

#include "daemon/detect/naming.h"
#include "daemon/monitor/monitor.h"

/* Reading a process's identity can block, so a job does it. That job can outlive its target, and
 * `target` is then NULL. */
struct Naming {
    Job job;
    Target *target;
    Process process;
    Identity identity;
    pid_t launchers[LAUNCHERS_MAX];
};

void process_handle_close(ProcessHandle *handle) {
    closep(&handle->pidfd);
}

int process_handle_open(ProcessHandle *handle, pid_t pid, Reason *why) {
    handle->time_ns = clock_ns(CLOCK_MONOTONIC);
    handle->pidfd = process_open_pidfd(pid);

    int error = errno;
    int r = process_read(pid, &handle->process, NULL, why);
    if (r >= 0 && handle->pidfd < 0)
        return reason_set_errno(why, REASON_NO_SUCH_PROCESS, error, "%d", pid);
    return r;
}

Watch *target_active_watch(const Target *target) {
    return target->watch && !watch_has_ended(target->watch) ? target->watch : NULL;
}

Watch *target_watch_of(const Target *target, uid_t caller) {
    Watch *watch = target_active_watch(target);

    return watch && (caller == 0 || watch_request(watch)->owner == caller) ? watch : NULL;
}

ReasonCode target_idle_code(const Target *target) {
    return target->watch ? watch_end_reason(target->watch)->code : target->skipped.code;
}

bool target_is_no_game(const Target *target) {
    return target->watch && watch_status(target->watch).is_no_game;
}

void target_explain(const Target *target, uid_t caller, Reason *why) {
    const Watch *watch = target->watch;

    if (!watch && target->skipped.code)
        *why = target->skipped;
    else if (!watch)
        reason_set_plain(why, REASON_NOT_ATTACHED);
    else if (caller != 0 && watch_request(watch)->owner != caller)
        reason_set_plain(why, REASON_TAKEN_OVER);
    else
        *why = *watch_end_reason(watch);
}

void target_end_previous(Target *target, ReasonCode code) {
    if (target->previous)
        watch_end(target->previous, code);
    target->previous = watch_unref(target->previous);
}

void target_settle_takeover(Target *target) {
    WatchStatus status = watch_status(target->watch);
    bool has_ended = watch_has_ended(target->watch);
    bool has_failed = status.recorder->state == RECORDER_FAILED;

    if (status.was_attached && (status.has_capture || (has_ended && !has_failed))) {
        target_end_previous(target, REASON_TAKEN_OVER);
    } else if (has_ended) {
        watch_unref(target->watch);
        target->watch = TAKE(target->previous);
        watch_reclaim_process(target->watch);
    }
}

/* A program that copies its own code dies of a copied probe. That cannot be foreseen, so only its
 * later runs can be spared. */
static void ignore_from_now_on(const Target *target) {
    const char *name = identity_name(&target->identity, &target->process);
    Reason why;

    if (policy_add_rule(&target->monitor->policy, target->process.owner, name, true, &why) < 0)
        monitor_log(target->monitor, &target->process,
                    &(WatchRequest){VIA_AUTO, target->process.owner}, &why);
    else
        preferences_keep(target->monitor->policy.preferences, target->process.owner);
}

void target_remove(Target *target, ReasonCode code) {
    target_end_previous(target, code);
    if (target->watch)
        watch_end(target->watch, code);
    if (target_idle_code(target) == REASON_PROBE_KILLED_PROGRAM)
        ignore_from_now_on(target);
    watch_unref(target->watch);
    if (target->naming)
        target->naming->target = NULL;
    TAILQ_REMOVE(&target->monitor->targets, target, link);
    sd_event_source_disable_unref(target->exit_source);
    closep(&target->pidfd);
    free(target);
}

static bool awaits_identity(const Target *target) {
    return target->naming && policy_needs_identity(&target->monitor->policy, &target->process,
                                                   &target->identity.origin);
}

/* Fails if the policy forbids a watch. A target whose identity is still needed passes for now, and
 * is judged again when that is known. */
static int judge(const Target *target, Via via, bool force, Reason *why) {
    const Policy *policy = &target->monitor->policy;

    if (via == VIA_AUTO && !preferences_get_auto(policy->preferences, target->process.owner))
        return policy_check_ignored(policy, &target->process, &target->identity, why)
                   ?: reason_set_plain(why, REASON_AUTO_OFF);
    if (awaits_identity(target))
        return 0;
    if (!force && policy_check_anti_cheat(&target->process, &target->identity, why) < 0)
        return -ECANCELED;
    return via == VIA_AUTO ? policy_check_ignored(policy, &target->process, &target->identity, why)
                           : 0;
}

/* This is judge() for a watch that exists or has been asked for, with an entry in the debug log. */
static int judge_request(const Target *target, const WatchRequest *request, Reason *why) {
    int r = judge(target, request->via, request->force, why);

    monitor_debug(target->monitor, &target->process, request, "the policy %s%s",
                  r < 0                     ? "forbids a watch, with "
                  : awaits_identity(target) ? "waits for the program's name"
                                            : "allows a watch",
                  r < 0 ? reason_info(why->code)->name : "");
    return r;
}

/* Rules make the policy wait for the identity, so this is decided before any probe is placed. */
static bool is_insisted_on(const Target *target) {
    return policy_insists(&target->monitor->policy, &target->process, &target->identity);
}

static void give_identity(const Target *target, Watch *watch) {
    if (is_insisted_on(target))
        watch_insist(watch);
    watch_set_identity(watch, &target->identity);
}

static void identify_watch(const Target *target, Watch *watch) {
    Reason why;

    if (!watch || watch_has_ended(watch))
        return;
    if (judge_request(target, watch_request(watch), &why) < 0)
        watch_end_because(watch, &why);
    else
        give_identity(target, watch);
}

static void naming_work(void *data) {
    Naming *naming = data;
    Origin before = naming->identity.origin;

    naming_read(&naming->process, &naming->identity);
    memcpy(naming->identity.origin.launchers, before.launchers, sizeof(before.launchers));
    naming_complete_launchers(&naming->identity.origin, naming->launchers, naming->process.owner);
}

static void naming_done(void *data) {
    _cleanup_(freep) Naming *naming = data;
    Target *target = naming->target;

    if (!target)
        return;
    target->identity = naming->identity;
    target->naming = NULL;
    identify_watch(target, target->previous);
    identify_watch(target, target->watch);
}

/* The process's last fork may be among the waiting records, so those are handled before it goes. */
static int on_target_exit(sd_event_source *source, int fd, uint32_t events, void *data) {
    const Target *target = data;

    monitor_catch_up(target->monitor);
    return 0;
}

int target_new(Target **out, Monitor *monitor, ProcessHandle *handle, pid_t top, Reason *why) {
    unsigned count = 0;
    Target *other;

    TAILQ_FOREACH (other, &monitor->targets, link)
        count += other->process.owner == handle->process.owner;
    if (count >= TARGETS_PER_USER_MAX)
        return reason_set(why, REASON_TOO_MANY_PROGRAMS, "gfxmon keeps track of %d per user",
                          TARGETS_PER_USER_MAX);

    _cleanup_(freep) Target *target = calloc(1, sizeof(*target));
    _cleanup_(freep) Naming *naming = calloc(1, sizeof(*naming));
    if (!target || !naming ||
        sd_event_add_io(monitor->services.event, &target->exit_source, handle->pidfd, EPOLLIN,
                        on_target_exit, target) < 0)
        return reason_out_of_memory(why);

    target->monitor = monitor;
    target->process = handle->process;
    target->pidfd = TAKE_FD(handle->pidfd);
    target->seen_ns = handle->time_ns;
    lineage_find_launchers(detector_lineage(monitor->detector), &target->process, top,
                           &target->identity.origin, naming->launchers);
    TAILQ_INSERT_TAIL(&monitor->targets, target, link);

    naming->target = target;
    naming->process = target->process;
    naming->identity = target->identity;
    target->naming = TAKE(naming);
    job_start(&target->naming->job, monitor->services.jobs, naming_work, naming_done,
              target->naming);
    *out = TAKE(target);
    return 0;
}

static void on_watch_changed(void *data, const Watch *watch) {
    Monitor *monitor = data;

    checkpoint_update(&monitor->checkpoint);
    if (monitor->services.listener.capture_changed)
        monitor->services.listener.capture_changed(monitor->services.listener.data, watch);
}

int target_watch(Target *target, const WatchRequest *request, Reason *why) {
    Monitor *monitor = target->monitor;
    unsigned count = 0;

    if (judge_request(target, request, why) < 0 ||
        process_check_access(&target->process, watch_request_rights(request), why) < 0 ||
        (request->input_latency && process_check_own(&target->process, request->owner, why) < 0))
        return -ECANCELED;

    FOREACH_ARRAY (other, monitor->watches, monitor->watch_count)
        count +=
            watch_request(*other)->owner == request->owner && watch_state(*other) != WATCH_OVER;
    if (count >= WATCHES_PER_USER_MAX)
        return reason_set(why, REASON_TOO_MANY_PROGRAMS, "the limit is %d per user",
                          WATCHES_PER_USER_MAX);

    char earlier[CAPTURE_ID_SIZE];
    WatchRequest completed = *request;
    checkpoint_take_capture(&monitor->checkpoint, target, request->owner, earlier);
    completed.continues = earlier;
    completed.frames_only = target->process.protected && watch_request_rights(request) != 0;

    Watch **entry = ARRAY_APPEND(monitor->watches, monitor->watch_count);
    if (!entry)
        return reason_out_of_memory(why);
    if (watch_new(entry, &monitor->services, &target->process, target->pidfd,
                  &target->identity.origin, &completed, on_watch_changed, monitor, why) < 0) {
        monitor->watch_count--;
        return -ECANCELED;
    }

    if (target_active_watch(target))
        target->previous = TAKE(target->watch);
    watch_unref(target->watch);
    target->watch = watch_ref(*entry);

    if (!target->naming)
        give_identity(target, target->watch);
    else if (!awaits_identity(target))
        watch_permit(target->watch);
    return 0;
}

void target_consider(Target *target, const WatchRequest *request) {
    Checkpoint *checkpoint = &target->monitor->checkpoint;
    ReasonCode left = checkpoint_take_end(checkpoint, target);
    Reason why;

    if (left)
        reason_write(&why, left, 0, "before gfxmond was restarted");
    else if (target_watch(target, request, &why) >= 0)
        return;
    target->watch = watch_unref(target->watch);
    target->skipped = why;
    if (left)
        checkpoint_update(checkpoint);

    /* gfxmon's own programs are ignored silently, because `gfxmon about` loads every driver. */
    if (why.code != REASON_IGNORED ||
        strncmp(target->process.name, "gfxmon", strlen("gfxmon")) != 0)
        monitor_log(target->monitor, &target->process, request, &why);
}

void target_reconsider(Target *target) {
    Watch *watch = target_active_watch(target);
    ReasonCode idle = target_idle_code(target);
    Reason why = {};

    /* Any user's change of a setting brings every target here, so only an effect is logged. */
    judge(target, VIA_AUTO, false, &why);
    if (watch && watch_request(watch)->via == VIA_AUTO && why.code) {
        monitor_debug(target->monitor, &target->process, watch_request(watch),
                      "the changed policy ends the watch, with %s", reason_info(why.code)->name);
        watch_end_because(watch, &why);
    } else if ((idle == REASON_AUTO_OFF || idle == REASON_IGNORED) && why.code != idle &&
               (!target_is_no_game(target) || is_insisted_on(target))) {
        target_consider(target,
                        &(WatchRequest){VIA_AUTO, target->process.owner, .found_running = true});
    }
}
