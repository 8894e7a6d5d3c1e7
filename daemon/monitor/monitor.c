/* SPDX-License-Identifier: MIT */
#include "daemon/monitor/monitor.h"

#include "daemon/attach/gpu-scheduler.h"
#include "daemon/attach/probe-registry.h"
#include "daemon/base/rights.h"
#include "daemon/common/paths.h"
#include "daemon/detect/traits.h"
#include "daemon/sampling/stall-sampler.h"
#include "daemon/screens/flip-counter.h"

Target *monitor_find_target(const Monitor *monitor, pid_t pid) {
    Target *target;

    TAILQ_FOREACH (target, &monitor->targets, link)
        if (target->process.pid == pid)
            break;
    return target;
}

/* A process that lives on as another program, or as another user's, is judged afresh. */
static void rescan_target(Target *target, ReasonCode code) {
    detector_scan(target->monitor->detector, target->process.pid);
    target_remove(target, code);
}

/* Returns the innermost run that @process belongs to, or NULL. */
static const Run *find_run(const Monitor *monitor, const Process *process) {
    pid_t pid = TAILQ_EMPTY(&monitor->runs) ? 0 : process->pid;
    const Run *run;

    for (int depth = 0; pid && depth < PROCESS_ANCESTORS_MAX; depth++, pid = process_parent(pid))
        TAILQ_FOREACH (run, &monitor->runs, link)
            if (run->pid == pid && (run->uid == 0 || run->uid == process->owner))
                return run;
    return NULL;
}

static bool in_tree(const Monitor *monitor, pid_t pid) {
    return lineage_descends_from(detector_lineage(monitor->detector), pid,
                                 monitor->services.config->only_tree);
}

static bool may_leave_alone(const Monitor *monitor, const Process *process) {
    const Target *target = monitor_find_target(monitor, process->pid);

    return policy_may_leave_alone(&monitor->policy, process,
                                  target && !target->naming ? &target->identity : NULL);
}

void monitor_log(Monitor *monitor, const Process *process, const WatchRequest *request,
                 const Reason *why) {
    bool is_private = request->via == VIA_AUTO && may_leave_alone(monitor, process);

    metrics_count_failure(monitor->services.metrics, request->owner, why->code);
    log_add(monitor->services.log,
            &(LogSubject){request->owner, request->via, process->pid, process->executable,
                          request->run, is_private},
            why);
}

/* Decides about a process that has loaded a driver and has no target yet. */
static void discover(Monitor *monitor, pid_t pid, unsigned apis, bool found_running) {
    const Config *config = monitor->services.config;
    _cleanup_(process_handle_close) ProcessHandle handle = {.pidfd = -1};
    Target *target;
    Reason why;

    /* Most Java programs never draw, and neither do most that run under Valgrind or QEMU. */
    bool only_in_run = !(apis & ~(1U << API_JVM | API_BIT_TRANSLATOR));

    /* Without any run, only the debug log has a use for reading such a process. */
    bool is_pointless =
        only_in_run && TAILQ_EMPTY(&monitor->runs) && !log_is_debugging(&monitor->services);

    if (monitor->stopping || is_pointless || !in_tree(monitor, pid))
        return;

    /* A process that has already ended leaves no name or user, so only its pid is logged. */
    if (process_handle_open(&handle, pid, &why) < 0) {
        if (why.code != REASON_OUT_OF_RESOURCES)
            reason_set(&why, REASON_ENDED_DURING_ATTACH, "%d", pid);
        if (!only_in_run)
            monitor_log(monitor, &(Process){.pid = pid},
                        &(WatchRequest){VIA_AUTO, config->private_uid}, &why);
        return;
    }

    const Run *run = find_run(monitor, &handle.process);
    WatchRequest request =
        run ? (WatchRequest){VIA_RUN,
                             run->uid,
                             run->id,
                             .found_running = found_running,
                             .counters = run->counters,
                             .input_latency = run->input_latency}
            : (WatchRequest){VIA_AUTO, handle.process.owner, .found_running = found_running};
    if (config->private && !run)
        return;
    if (only_in_run && !run) {
        monitor_debug(monitor, &handle.process, &request,
                      "a Java VM or a translator of code is passed over outside `gfxmon run`");
        return;
    }
    monitor_debug(monitor, &handle.process, &request, "it is a candidate, because %s",
                  found_running ? "a scan has found a driver in it"
                                : "it has just mapped a driver");

    if (target_new(&target, monitor, &handle, run ? run->pid : 0, &why) < 0) {
        monitor_log(monitor, &handle.process, &request, &why);
        return;
    }
    target->apis = apis;
    target_consider(target, &request);
}

/* Returns the target for @pid. If that is an earlier process with the same pid, whose end has not
 * been handled yet, it is removed instead. */
static Target *find_living_target(Monitor *monitor, pid_t pid) {
    Target *target = monitor_find_target(monitor, pid);

    if (!target || !process_has_exited(target->pidfd))
        return target;
    target_remove(target, REASON_PROGRAM_ENDED);
    return NULL;
}

static void on_mapped(void *data, pid_t pid, unsigned apis) {
    Target *target = find_living_target(data, pid);

    if (!target) {
        if (apis)
            discover(data, pid, apis, false);
        return;
    }
    target->apis |= apis;
    if (target_active_watch(target))
        watch_note_mapping(target->watch, apis);
}

static void on_code(void *data, pid_t pid, const CodeChange *change) {
    const Target *target = monitor_find_target(data, pid);

    if (target && target_active_watch(target))
        watch_note_code(target->watch, change);

    /* Wine loads most DLLs into anonymous memory, so for Wine that counts as a mapping too. */
    if (target && !change->is_file && identity_is_wine(basename(target->process.executable)))
        on_mapped(data, pid, 0);
}

static void on_found(void *data, pid_t pid, unsigned apis) {
    if (!find_living_target(data, pid)) {
        discover(data, pid, apis, true);
        return;
    }

    /* A scan can mean that perf records were lost, among them this process's latest mappings. */
    on_mapped(data, pid, apis);
    on_code(data, pid, &(CodeChange){.is_file = true});
}

static void on_executed(void *data, pid_t pid, int64_t time_ns) {
    Target *target = monitor_find_target(data, pid);

    if (target && time_ns > target->seen_ns)
        rescan_target(target, REASON_PROGRAM_REPLACED);
}

static bool has_driver(void *data, pid_t pid) {
    return monitor_find_target(data, pid);
}

static void on_thread_ended(void *data, pid_t pid, pid_t thread) {
    Target *target = monitor_find_target(data, pid);

    if (target && target->watch)
        watch_note_thread_ended(target->watch, thread);
}

static const DetectorHandlers detector_handlers = {on_mapped,   on_code,         on_found,
                                                   on_executed, on_thread_ended, has_driver};

int monitor_open_process(Monitor *monitor, uid_t caller, pid_t pid, ProcessHandle *handle,
                         Reason *why) {
    monitor_catch_up(monitor);
    monitor_tidy(monitor);

    int r = process_handle_open(handle, pid, why);
    if (r >= 0)
        r = process_check_access(&handle->process, caller, why);
    if (r >= 0 && !monitor_find_target(monitor, pid) && !in_tree(monitor, pid))
        r = reason_set(why, REASON_OUTSIDE_TREE, "%d does not descend from %d", pid,
                       monitor->services.config->only_tree);
    return r;
}

static int attach(Monitor *monitor, ProcessHandle *handle, const WatchRequest *request,
                  Watch **watch, Reason *why) {
    const Process *process = &handle->process;
    Target *target = monitor_find_target(monitor, process->pid);

    if (monitor->stopping)
        return reason_set_plain(why, REASON_DAEMON_STOPPED);
    if (target && (target->process.uid != process->uid || target->process.euid != process->euid))
        target_remove(TAKE(target), REASON_USER_CHANGED);
    if (target && target_active_watch(target) && watch_request(target->watch)->via != VIA_AUTO)
        return reason_set(why, REASON_ALREADY_ATTACHED, "%d", process->pid);

    if (target)
        target->process = *process;
    int r = target ? 0 : target_new(&target, monitor, handle, 0, why);
    if (r >= 0)
        r = target_watch(target, request, why);
    if (r < 0)
        return r;

    *watch = watch_ref(target->watch);
    return 0;
}

/* The entry names the executable only if the caller may know it. */
static int log_refusal(Monitor *monitor, uid_t caller, pid_t pid, const Process *process,
                       bool is_private, const Reason *why) {
    const char *executable = caller == 0 || process->owner == caller ? process->executable : NULL;

    log_add(monitor->services.log,
            &(LogSubject){caller, VIA_ATTACH, pid, executable, .is_private = is_private}, why);
    return -ECANCELED;
}

void monitor_refuse_attach(Monitor *monitor, uid_t caller, const Process *process,
                           const Reason *why) {
    metrics_count_failure(monitor->services.metrics, caller, why->code);
    log_refusal(monitor, caller, process->pid, process, false, why);
}

int monitor_attach(Monitor *monitor, pid_t pid, const WatchRequest *request, Watch **watch,
                   Reason *why) {
    _cleanup_(process_handle_close) ProcessHandle handle = {.pidfd = -1};

    if (monitor_open_process(monitor, watch_request_rights(request), pid, &handle, why) < 0 ||
        attach(monitor, &handle, request, watch, why) < 0) {
        /* The usual fix for another user's process, sudo or polkit, would not help here. */
        if (request->input_latency &&
            (why->code == REASON_NOT_YOUR_PROCESS || why->code == REASON_PROCESS_PROTECTED))
            process_check_own(&handle.process, request->owner, why);
        handle.process.pid = pid;
        monitor_refuse_attach(monitor, request->owner, &handle.process, why);
        return -ECANCELED;
    }
    return 0;
}

int monitor_detach(Monitor *monitor, uid_t caller, pid_t pid, Watch **watch, Reason *why) {
    _cleanup_(process_handle_close) ProcessHandle handle = {.pidfd = -1};
    int r = monitor_open_process(monitor, caller, pid, &handle, why);
    Target *target = monitor_find_target(monitor, pid);

    *watch = watch_ref(target ? target_watch_of(target, caller) : NULL);
    if (!*watch) {
        if (r >= 0)
            reason_set(why, REASON_NOT_ATTACHED, "%d", pid);
        return log_refusal(monitor, caller, pid, &handle.process,
                           may_leave_alone(monitor, &handle.process), why);
    }

    target_end_previous(target, REASON_DETACHED);
    watch_end(*watch, REASON_DETACHED);
    checkpoint_update(&monitor->checkpoint);
    return 0;
}

int monitor_begin_run(Monitor *monitor, uid_t caller, pid_t pid, Run **out, Reason *why) {
    _cleanup_(process_handle_close) ProcessHandle handle = {.pidfd = -1};
    _cleanup_(freep) Run *run = calloc(1, sizeof(*run));

    if (monitor_open_process(monitor, caller, pid, &handle, why) < 0) {
        monitor_log(monitor, &(Process){.pid = pid}, &(WatchRequest){VIA_RUN, caller}, why);
        return -ECANCELED;
    }
    if (!run || capture_id_generate(run->id) < 0)
        return reason_out_of_memory(why);

    run->uid = caller;
    run->pid = pid;
    detector_follow(monitor->detector, pid);
    TAILQ_INSERT_HEAD(&monitor->runs, run, link);
    *out = TAKE(run);
    return 0;
}

int monitor_add_to_run(Monitor *monitor, const Run *run, pid_t pid, Reason *why) {
    _cleanup_(process_handle_close) ProcessHandle handle = {.pidfd = -1};

    if (monitor_open_process(monitor, run->uid, pid, &handle, why) < 0)
        return -ECANCELED;
    if (find_run(monitor, &handle.process) != run)
        return reason_set(why, REASON_OUTSIDE_TREE, "%d does not descend from %d", pid, run->pid);
    if (!monitor_find_target(monitor, pid))
        discover(monitor, pid, 0, false);
    return 0;
}

bool monitor_run_is_complete(const Monitor *monitor, const char *id) {
    FOREACH_ARRAY (watch, monitor->watches, monitor->watch_count)
        if (strcmp(watch_info(*watch)->run, id) == 0 && watch_state(*watch) < WATCH_RELEASING)
            return false;
    return log_is_written(monitor->services.log);
}

void monitor_end_run(Monitor *monitor, Run *run) {
    monitor_catch_up(monitor);
    FOREACH_ARRAY (watch, monitor->watches, monitor->watch_count)
        if (strcmp(watch_info(*watch)->run, run->id) == 0)
            watch_end(*watch, REASON_RUN_ENDED);
    TAILQ_REMOVE(&monitor->runs, run, link);
    free(run);
}

int monitor_set_ignored(Monitor *monitor, uid_t uid, const char *pattern, bool ignore,
                        Reason *why) {
    bool needs_rule = ignore;
    const Target *target;

    /* A program that is known by its libraries is in no list that could be changed. */
    TAILQ_FOREACH (target, &monitor->targets, link)
        needs_rule |= target->process.owner == uid && target_is_no_game(target) &&
                      policy_fits(pattern, &target->process, &target->identity);
    return needs_rule ? policy_add_rule(&monitor->policy, uid, pattern, ignore, why)
                      : policy_unignore(&monitor->policy, uid, pattern, why);
}

void monitor_apply_policy(Monitor *monitor) {
    Target *target;

    monitor_catch_up(monitor);
    TAILQ_FOREACH (target, &monitor->targets, link)
        target_reconsider(target);
}

static void reload_work(void *data) {
    Reload *reload = &((Monitor *)data)->reload;

    config_init(&reload->fresh);
    reload->fresh.file = reload->config->file;
    if (config_read(&reload->fresh, &reload->outcome) >= 0)
        reason_set(&reload->outcome, REASON_CONFIG_RELOADED, "%s",
                   reload->config->file ?: DEFAULT_CONFIG_FILE);
}

static void reload_done(void *data) {
    Monitor *monitor = data;
    Reload *reload = &monitor->reload;

    log_add(monitor->services.log, &(LogSubject){}, &reload->outcome);
    if (reload->outcome.code == REASON_CONFIG_RELOADED) {
        bool auto_changed = reload->config->auto_detect != reload->fresh.auto_detect;

        config_adopt(reload->config, &reload->fresh);
        metrics_reconfigure(monitor->services.metrics);
        monitor_apply_policy(monitor);
        if (auto_changed && monitor->services.listener.auto_changed)
            monitor->services.listener.auto_changed(monitor->services.listener.data, EVERY_USER);
    }
    config_finish(&reload->fresh);
    if (TAKE_AS(reload->again, false))
        monitor_reload(monitor);
}

void monitor_reload(Monitor *monitor) {
    if (monitor->reload.job.running)
        monitor->reload.again = true;
    else
        job_start(&monitor->reload.job, monitor->services.jobs, reload_work, reload_done, monitor);
}

void monitor_catch_up(Monitor *monitor) {
    detector_catch_up(monitor->detector);
    bpf_system_catch_up(monitor->services.bpf);
    TAILQ_FOREACH_SAFE (target, &monitor->targets, link)
        if (process_has_exited(target->pidfd))
            target_remove(target, REASON_PROGRAM_ENDED);
}

void monitor_sync(Monitor *monitor, uid_t uid) {
    monitor_catch_up(monitor);
    FOREACH_ARRAY (watch, monitor->watches, monitor->watch_count)
        if (uid_is_among(watch_request(*watch)->owner, uid))
            watch_sync(*watch);
    log_flush(monitor->services.log, uid);
}

bool monitor_is_settled(const Monitor *monitor, uid_t uid) {
    const Target *target;

    if (uid == EVERY_USER && detector_is_scanning(monitor->detector))
        return false;
    TAILQ_FOREACH (target, &monitor->targets, link)
        if (uid_is_among(target->process.owner, uid) && target->naming)
            return false;
    FOREACH_ARRAY (watch, monitor->watches, monitor->watch_count)
        if (uid_is_among(watch_request(*watch)->owner, uid) && !watch_is_settled(*watch))
            return false;
    return log_is_written(monitor->services.log) &&
           preferences_are_saved(monitor->policy.preferences, uid);
}

void monitor_tidy(Monitor *monitor) {
    TAILQ_FOREACH_SAFE (target, &monitor->targets, link) {
        ReasonCode end = target->watch ? watch_end_reason(target->watch)->code : REASON_NONE;

        /* A watch learns of an exec or a change of user directly from the BPF side. */
        if (end == REASON_PROGRAM_REPLACED || end == REASON_USER_CHANGED)
            rescan_target(target, end);
        else if (target->watch && target->previous)
            target_settle_takeover(target);
    }

    size_t kept = 0;
    FOREACH_ARRAY (watch, monitor->watches, monitor->watch_count)
        if (watch_state(*watch) == WATCH_OVER)
            watch_unref(*watch);
        else
            monitor->watches[kept++] = *watch;
    monitor->watch_count = kept;
}

void monitor_stop(Monitor *monitor) {
    monitor->stopping = true;
    checkpoint_close(&monitor->checkpoint);
    if (monitor->services.metrics)
        metrics_stop(monitor->services.metrics);
    TAILQ_FOREACH_SAFE (target, &monitor->targets, link)
        target_remove(target, REASON_DAEMON_STOPPED);
    FOREACH_ARRAY (watch, monitor->watches, monitor->watch_count)
        watch_end(*watch, REASON_DAEMON_STOPPED);
}

bool monitor_is_idle(const Monitor *monitor) {
    return monitor->watch_count == 0 &&
           (!monitor->services.jobs || jobs_idle(monitor->services.jobs));
}

int monitor_init(Monitor *monitor, Config *config, sd_event *event, Reason *why) {
    Services *services = &monitor->services;

    *monitor = (Monitor){
        .services = {.config = config, .event = event}, .policy = {config}, .reload = {config}};
    TAILQ_INIT(&monitor->targets);
    TAILQ_INIT(&monitor->runs);
    machine_describe(&services->machine, "");

    if (jobs_new(&services->jobs, event) < 0 || !(services->log = log_new(services)) ||
        !(monitor->policy.preferences = preferences_load(services)) ||
        !(services->library_cache = library_cache_new(config)) ||
        !(services->probe_registry = probe_registry_new()) ||
        !(services->flip_counter = flip_counter_new(services)) ||
        !(services->metrics = metrics_new(services)))
        return reason_out_of_memory(why);

    if (rights_check(why) < 0)
        return -ECANCELED;

    /* The first scan runs while the BPF programs load. If both fail, BPF's reason is reported. */
    int r = detector_new(&monitor->detector, event, services->jobs, services->library_cache,
                         config->only_tree, &detector_handlers, monitor, why);
    if (r >= 0 && !config->private)
        detector_scan(monitor->detector, 0);

    Reason bpf_why;
    if (bpf_system_new(&services->bpf, event, &bpf_why) < 0) {
        *why = bpf_why;
        return -ECANCELED;
    }
    if (r >= 0 &&
        !(services->stall_sampler = stall_sampler_new(bpf_system_stall_programs(services->bpf))))
        r = reason_out_of_memory(why);
    if (r >= 0 && !(services->gpu_scheduler = gpu_scheduler_new(services)))
        r = reason_out_of_memory(why);
    return r < 0 ? r : hotplug_init(&monitor->hotplug, services, monitor->detector, why);
}

void monitor_finish(Monitor *monitor) {
    free(monitor->watches);
    metrics_free(monitor->services.metrics);
    hotplug_finish(&monitor->hotplug);
    detector_free(monitor->detector);
    stall_sampler_free(monitor->services.stall_sampler);
    flip_counter_free(monitor->services.flip_counter);
    gpu_scheduler_free(monitor->services.gpu_scheduler);
    bpf_system_free(monitor->services.bpf);
    library_cache_free(monitor->services.library_cache);
    probe_registry_free(monitor->services.probe_registry);
    preferences_free(monitor->policy.preferences);
    log_free(monitor->services.log);
    jobs_free(monitor->services.jobs);
}
