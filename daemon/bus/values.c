/* SPDX-License-Identifier: MIT */
/* Turns the monitor's state into the dictionaries that docs/bus.md describes. */
#include "daemon/base/store.h"
#include "daemon/bus/call.h"
#include "daemon/common/paths.h"

static void add_path(cJSON *object, const char *key, const char *path) {
    /* A path that is not UTF-8 is left out, because an escaped one would lead nowhere. Clients then
     * use the default directories. */
    if (dbus_validate_utf8(path, NULL))
        cJSON_AddStringToObject(object, key, path);
}

static cJSON *value_of_process(pid_t pid, uid_t uid, const char *name, const char *executable) {
    cJSON *object = cJSON_CreateObject();

    cJSON_AddNumberToObject(object, "pid", pid);
    cJSON_AddNumberToObject(object, "uid", uid);
    if (name)
        cJSON_AddStringToObject(object, "name", name);
    cJSON_AddStringToObject(object, "executable", executable);
    return object;
}

static const char *state_name(const Watch *watch, const WatchStatus *status) {
    if (watch_has_ended(watch))
        return "finished";
    if (status->is_resuming)
        return "waiting";
    if (status->only_counts)
        return "counting";
    return status->recorder->frames || status->recorder->launches ? "recording" : "waiting";
}

cJSON *value_of_watch(const Watch *watch) {
    const WatchStatus status = watch_status(watch);
    const RecorderStatus *recorder = status.recorder;
    const CaptureInfo *info = watch_info(watch);
    cJSON *object =
        value_of_process(info->pid, watch_request(watch)->owner, info->name, info->executable);
    char path[PATH_MAX];

    cJSON_AddStringToObject(object, "state", state_name(watch, &status));
    json_add_origin(object, &info->origin);
    cJSON_AddStringToObject(object, "via", via_name(info->via));
    json_add_apis(object, recorder->apis ?: status.apis);
    cJSON_AddNumberToObject(object, "frames",
                            (double)(status.only_counts ? status.presents : recorder->frames));
    cJSON_AddNumberToObject(object, "launches", (double)recorder->launches);
    cJSON_AddNumberToObject(object, "lost_events", (double)recorder->lost);
    if (info->run[0])
        cJSON_AddStringToObject(object, "run", info->run);
    if (status.has_capture)
        cJSON_AddStringToObject(object, "id", info->id);
    if (info->continues[0])
        cJSON_AddStringToObject(object, "continues", info->continues);
    if (status.is_resuming)
        cJSON_AddTrueToObject(object, "resuming");
    if (status.has_file) {
        watch_capture_path(watch, path);
        add_path(object, "path", path);
    }

    if (watch_has_ended(watch) || status.is_resuming) {
        json_add_reason(object, recorder->state == RECORDER_FAILED ? &recorder->failure
                                                                   : watch_end_reason(watch));
    } else if (recorder->frames) {
        cJSON_AddNumberToObject(object, "fps", recorder->pace.fps);
        cJSON_AddItemToObject(object, "recent_ms",
                              cJSON_CreateFloatArray(recorder->pace.worst_ms, PACE_STEPS));
    }
    return object;
}

static unsigned loaded_apis(const Target *target) {
    return target->apis | (target->watch ? watch_status(target->watch).apis : 0);
}

static cJSON *value_of_unwatched(const Target *target, uid_t caller) {
    const Process *process = &target->process;
    cJSON *object =
        value_of_process(process->pid, process->owner, identity_name(&target->identity, process),
                         process->executable);
    Reason reason;

    target_explain(target, caller, &reason);
    cJSON_AddStringToObject(object, "state", "unwatched");
    json_add_origin(object, &target->identity.origin);
    json_add_apis(object, loaded_apis(target));
    json_add_reason(object, &reason);
    return object;
}

cJSON *value_of_programs(const Monitor *monitor, uid_t caller) {
    cJSON *programs = cJSON_CreateArray();
    const Target *target;

    TAILQ_FOREACH (target, &monitor->targets, link) {
        const Watch *watch = target_watch_of(target, caller);

        if (programs && watch)
            cJSON_AddItemToArray(programs, value_of_watch(watch));
        else if (programs && (caller == 0 || target->process.owner == caller) &&
                 loaded_apis(target))
            cJSON_AddItemToArray(programs, value_of_unwatched(target, caller));
    }
    return programs;
}

static void add_rule(cJSON *rules, const char *pattern, bool ignore, const char *source) {
    cJSON *rule = json_add_object(rules);

    cJSON_AddStringToObject(rule, "pattern", pattern);
    cJSON_AddBoolToObject(rule, "ignore", ignore);
    cJSON_AddStringToObject(rule, "source", source);
}

cJSON *value_of_rules(const Monitor *monitor, uid_t caller) {
    const Rules *configured = &monitor->services.config->rules;
    const Rules *own = preferences_get_rules(monitor->policy.preferences, caller);
    cJSON *rules = cJSON_CreateArray();

    for (const BuiltInList *list = built_in_lists; list->title; list++)
        for (const char *const *pattern = list->patterns; *pattern; pattern++)
            add_rule(rules, *pattern, true, "built-in");
    FOREACH_ARRAY (rule, configured->items, configured->count)
        add_rule(rules, rule->pattern, rule->ignore, "configuration");
    FOREACH_ARRAY (rule, own->items, own->count)
        add_rule(rules, rule->pattern, rule->ignore, "user");
    return rules;
}

cJSON *value_of_log_entry(uid_t uid, const LogEntry *entry) {
    cJSON *object = value_of_process(entry->pid, uid, NULL, entry->executable);
    char time[TEXT_TIME_SIZE];

    text_from_time(time, entry->time_ns);
    cJSON_AddStringToObject(object, "time", time);
    cJSON_AddStringToObject(object, "level", level_name(reason_info(entry->reason.code)->level));
    cJSON_AddStringToObject(object, "via", via_name(entry->via));
    if (entry->run[0])
        cJSON_AddStringToObject(object, "run", entry->run);
    json_add_reason(object, &entry->reason);
    return object;
}

cJSON *value_of_properties(const Monitor *monitor, uid_t caller) {
    const Config *config = monitor->services.config;
    cJSON *object = cJSON_CreateObject();
    char path[PATH_MAX];

    cJSON_AddBoolToObject(object, "AutoDetect",
                          preferences_get_auto(monitor->policy.preferences, caller));
    cJSON_AddStringToObject(object, "Version", GFXMON_VERSION);
    cJSON_AddNumberToObject(object, "Pid", getpid());
    cJSON_AddNumberToObject(object, "OnlyTree", config->only_tree);
    path_of_user_state(path, config->state_directory, STATE_CAPTURES, caller);
    add_path(object, "CaptureDirectory", path);
    store_log_path(path, config, caller);
    add_path(object, "LogPath", path);
    return object;
}
