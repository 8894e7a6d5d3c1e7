/* SPDX-License-Identifier: MIT */
#include <string.h>

#include "daemon/bus/call.h"
#include "include/bus-names.h"

/* The caller's properties, or with @one the one that the call names. Answers the call if not. */
static cJSON *properties(Call *call, bool one) {
    const char *interface = call_argument(call, 0)->valuestring;

    if (interface[0] && strcmp(interface, MONITOR_INTERFACE) != 0) {
        call_refuse(call, DBUS_ERROR_UNKNOWN_INTERFACE, "named an interface without properties");
        return NULL;
    }

    _cleanup_(cJSON_Deletep) cJSON *all = value_of_properties(call->monitor, call->client->uid);
    cJSON *value =
        one ? cJSON_DetachItemFromObjectCaseSensitive(all, call_argument(call, 1)->valuestring)
            : TAKE(all);
    if (!value)
        call_refuse(call, DBUS_ERROR_UNKNOWN_PROPERTY, "named a property that does not exist");
    return value;
}

void method_get(Call *call) {
    cJSON *value = properties(call, true);

    if (value)
        call_reply(call, "v", value);
}

void method_get_all(Call *call) {
    cJSON *value = properties(call, false);

    if (value)
        call_reply(call, "a{sv}", value);
}

void method_set(Call *call) {
    _cleanup_(cJSON_Deletep) cJSON *old = properties(call, true);
    const cJSON *value = call_argument(call, 2);

    if (!old)
        return;

    if (strcmp(old->string, "AutoDetect") != 0 || call->monitor->services.config->private) {
        call_refuse(call, DBUS_ERROR_PROPERTY_READ_ONLY, "named a property that cannot be set");
    } else if (!cJSON_IsBool(value)) {
        call_refuse(call, DBUS_ERROR_INVALID_ARGS, "takes a boolean for AutoDetect");
    } else if (preferences_set_auto(call->monitor->policy.preferences, call->client->uid,
                                    cJSON_IsTrue(value)) < 0) {
        reason_out_of_memory(&call->why);
        call_give_up(call);
    } else {
        monitor_apply_policy(call->monitor);
        if (cJSON_IsTrue(value) != cJSON_IsTrue(old))
            server_emit_property(call->client->server, call->client->uid, old->string);
        call_settle(call);
    }
}

static void set_ignored(Call *call, bool ignore) {
    const char *pattern = call_argument(call, 0)->valuestring;

    if (!pattern[0] || strlen(pattern) >= RULE_PATTERN_SIZE) {
        call_refuse(call, DBUS_ERROR_INVALID_ARGS, "takes a name of 1 to 255 bytes");
    } else if (policy_set_ignored(&call->monitor->policy, call->client->uid, pattern, ignore,
                                  &call->why) < 0) {
        call_give_up(call);
    } else {
        monitor_apply_policy(call->monitor);
        call_settle(call);
    }
}

void method_ignore(Call *call) {
    set_ignored(call, true);
}

void method_unignore(Call *call) {
    set_ignored(call, false);
}

void method_list_rules(Call *call) {
    call_reply(call, "aa{sv}", value_of_rules(call->monitor, call->client->uid));
}

void method_reset(Call *call) {
    Preferences *preferences = call->monitor->policy.preferences;
    uid_t uid = call->client->uid;
    bool was_on = preferences_get_auto(preferences, uid);

    if (!log_erase(call->monitor->services.log, uid)) {
        reason_out_of_memory(&call->why);
        call_give_up(call);
        return;
    }
    preferences_reset(preferences, uid);
    monitor_apply_policy(call->monitor);
    if (preferences_get_auto(preferences, uid) != was_on)
        server_emit_property(call->client->server, uid, "AutoDetect");
    call_settle(call);
}

static void reply_when_reloaded(Call *call) {
    const Reloader *reloader = call->client->server->reloader;

    if (reloader->job.running)
        return;
    call->why = reloader->outcome;
    call->step = call->why.code == REASON_CONFIG_RELOADED ? call_settle : call_give_up;
}

void method_reload(Call *call) {
    if (call->client->uid != 0) {
        reason_set(&call->why, REASON_NOT_PRIVILEGED, "reloading the daemon's configuration");
        call_give_up(call);
    } else {
        reloader_start(call->client->server->reloader);
        call->step = reply_when_reloaded;
    }
}
