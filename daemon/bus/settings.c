/* SPDX-License-Identifier: MIT */
/* The methods that read and change settings: the properties, the ignore list, Reset and Reload. */
#include "daemon/bus/call.h"

/* Returns the property that the call names or, for GetAll, all of the caller's. If there is no such
 * property, it answers the call and returns NULL. */
static cJSON *find_properties(Call *call) {
    const cJSON *name = call_argument(call, 1);
    const char *interface = call_argument(call, 0)->valuestring;

    if (interface[0] && strcmp(interface, MONITOR_INTERFACE) != 0) {
        call_refuse(call, DBUS_ERROR_UNKNOWN_INTERFACE, "named an interface without properties");
        return NULL;
    }

    _cleanup_(cJSON_Deletep) cJSON *all = value_of_properties(call->monitor, call->client->uid);
    cJSON *value =
        name ? cJSON_DetachItemFromObjectCaseSensitive(all, name->valuestring) : TAKE(all);
    if (!value)
        call_refuse(call, DBUS_ERROR_UNKNOWN_PROPERTY, "named a property that does not exist");
    return value;
}

void method_get(Call *call) {
    cJSON *value = find_properties(call);

    if (value)
        call_reply(call, value);
}

/* The policy is applied even if saving has failed: the change has then been undone, but may have
 * decided about a program meanwhile. */
static void apply_when_saved(Call *call) {
    const Preferences *preferences = call->monitor->policy.preferences;
    uid_t uid = call->client->uid;
    bool is_decided = preferences_are_saved(preferences, uid);

    if (!is_decided && !call->timed_out)
        return;

    monitor_apply_policy(call->monitor);
    if (preferences_get_auto(preferences, uid) != call->was_auto_on)
        server_emit_auto_detect(call->client->server, uid);

    if (!is_decided)
        reason_set(&call->why, REASON_DAEMON_NO_ANSWER, "it is still saving the setting");
    if (!is_decided || preferences_check_saved(preferences, uid, call->changed_ns, &call->why) < 0)
        call_give_up(call);
    else
        call_settle(call);
}

/* Call this before changing the caller's preferences. The call is answered once they are saved. */
static void begin_change(Call *call) {
    call->changed_ns = clock_ns(CLOCK_MONOTONIC);
    call->was_auto_on = preferences_get_auto(call->monitor->policy.preferences, call->client->uid);
    call_wait(call, apply_when_saved, WATCH_TIMEOUT_US);
}

static void set_auto(Call *call, bool on) {
    begin_change(call);
    if (preferences_set_auto(call->monitor->policy.preferences, call->client->uid, on) < 0)
        call_give_up_because(call, REASON_OUT_OF_RESOURCES, "changing the setting");
}

void method_set(Call *call) {
    _cleanup_(cJSON_Deletep) cJSON *old = find_properties(call);
    const cJSON *value = call_argument(call, 2);

    if (!old)
        return;

    if (strcmp(old->string, "AutoDetect") != 0 || call->monitor->services.config->private)
        call_refuse(call, DBUS_ERROR_PROPERTY_READ_ONLY, "named a property that cannot be set");
    else if (!cJSON_IsBool(value))
        call_refuse(call, DBUS_ERROR_INVALID_ARGS, "takes a boolean for AutoDetect");
    else
        set_auto(call, cJSON_IsTrue(value));
}

/* This serves both Ignore and Unignore. */
void method_ignore(Call *call) {
    bool ignore = dbus_message_has_member(call->message, "Ignore");
    const char *pattern = call_argument(call, 0)->valuestring;

    if (!pattern[0] || strlen(pattern) >= RULE_PATTERN_SIZE) {
        call_refuse(call, DBUS_ERROR_INVALID_ARGS, "takes a name of 1 to 255 bytes");
        return;
    }
    begin_change(call);
    if (monitor_set_ignored(call->monitor, call->client->uid, pattern, ignore, &call->why) < 0)
        call_give_up(call);
}

void method_list_rules(Call *call) {
    call_reply(call, value_of_rules(call->monitor, call->client->uid));
}

void method_reset(Call *call) {
    if (!log_erase(call->monitor->services.log, call->client->uid)) {
        call_give_up_because(call, REASON_OUT_OF_RESOURCES, "erasing your log");
        return;
    }
    begin_change(call);
    preferences_reset(call->monitor->policy.preferences, call->client->uid);
}

static void reply_when_reloaded(Call *call) {
    const Reload *reload = &call->monitor->reload;

    if (reload->job.running)
        return;
    call->why = reload->outcome;
    call->step = call->why.code == REASON_CONFIG_RELOADED ? call_settle : call_give_up;
}

void method_reload(Call *call) {
    if (call->client->uid != 0) {
        call_give_up_because(call, REASON_NOT_PRIVILEGED, "reloading the daemon's configuration");
    } else {
        monitor_reload(call->monitor);
        call->step = reply_when_reloaded;
    }
}
