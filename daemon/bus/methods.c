/* SPDX-License-Identifier: MIT */
/* What each method does. A method that has to wait sets the step that goes on with it. */
#include <string.h>

#include "daemon/bus/call.h"
#include "daemon/store.h"
#include "include/bus-names.h"

/* A recorder that is stopped, or a disk that hangs, must not hang every client too. */
#define SETTLE_TIMEOUT_US (2 * US_PER_S)
#define WATCH_TIMEOUT_US (20 * US_PER_S)

EMBED_FILE(introspection_xml, "include/org.gfxmon.Monitor1.xml");

static const cJSON *argument(const Call *call, int index) {
    return cJSON_GetArrayItem(call->arguments, index);
}

/* Logs and answers a call that is wrong in itself. */
static void refuse(Call *call, const char *error_name, const char *problem) {
    Reason why;

    reason_set(&why, REASON_BAD_REQUEST, "%s %s", dbus_message_get_member(call->message), problem);
    log_add(call->monitor->services.log, &(LogSubject){call->client->uid}, &why);
    call_fail(call, error_name, why.message);
}

static int on_timeout(sd_event_source *timer, uint64_t now, void *data) {
    Call *call = data;

    call->timed_out = true;
    return 0;
}

static void wait_for(Call *call, CallStep *step, uint64_t timeout_us) {
    call->step = step;
    event_timer_set(call->monitor->services.event, &call->timer, timeout_us, on_timeout, call);
}

static void reply_when_settled(Call *call) {
    if (call->timed_out || monitor_is_settled(call->monitor, call->client->uid))
        call_reply(call, "", NULL);
}

static void settle(Call *call) {
    monitor_sync(call->monitor, call->client->uid);
    wait_for(call, reply_when_settled, SETTLE_TIMEOUT_US);
}

/* So that whoever gets the error finds its entry in the log. */
static void fail_when_logged(Call *call) {
    if (call->timed_out || log_is_written(call->monitor->services.log))
        call_fail_with_reason(call, &call->why);
}

static void fail(Call *call) {
    wait_for(call, fail_when_logged, SETTLE_TIMEOUT_US);
}

static void fail_for_timeout(Call *call) {
    reason_set(&call->why, REASON_DAEMON_NO_ANSWER,
               "it is still waiting for the process, its files or its recorder");
    fail(call);
}

static void reply_when_recording(Call *call) {
    const Watch *watch = call->watch;

    if (watch->concluded && !(watch->attached && watch->has_file)) {
        call->why = watch->end;
        fail(call);
    } else if (watch->concluded || (!watch->end.code && watch_is_recording(watch))) {
        call_reply(call, "a{sv}", value_of_watch(watch));
    } else if (call->timed_out) {
        watch_end(call->watch, REASON_DAEMON_NO_ANSWER);
        fail_for_timeout(call);
    }
}

static void attach(Call *call) {
    double duration = json_number(argument(call, 1), "duration");

    /* Rounded up, because 0 means no limit. */
    if (monitor_attach(call->monitor, call->client->uid, call->pid,
                       duration > 0 ? (uint64_t)(duration * US_PER_S) + 1 : 0, &call->watch,
                       &call->why) < 0)
        fail(call);
    else
        wait_for(call, reply_when_recording, WATCH_TIMEOUT_US);
}

static void reply_when_over(Call *call) {
    if (watch_is_over(call->watch))
        call_reply(call, "a{sv}", value_of_watch(call->watch));
    else if (call->timed_out)
        fail_for_timeout(call);
}

static void detach(Call *call) {
    if (monitor_detach(call->monitor, call->client->uid, call->pid, &call->watch, &call->why) < 0)
        fail(call);
    else
        wait_for(call, reply_when_over, WATCH_TIMEOUT_US);
}

static void find_work(void *data) {
    Call *call = data;

    if (process_find(argument(call, 0)->valuestring, call->client->uid,
                     call->monitor->services.config->only_tree, &call->pid, &call->why) < 0)
        call->pid = 0;
}

static void find_done(void *data) {
    Call *call = data;

    if (call->pid) {
        call->step = call->with_pid;
    } else {
        log_add(call->monitor->services.log, &(LogSubject){call->client->uid, VIA_ATTACH},
                &call->why);
        fail(call);
    }
}

static void wait_for_job(Call *call) {
}

/* Goes on with @step once the first argument, a pid or a name, has become call->pid. */
static void with_process(Call *call, CallStep *step) {
    const cJSON *process = argument(call, 0);

    if (cJSON_IsString(process)) {
        call->step = wait_for_job;
        call->with_pid = step;
        job_start(&call->job, call->monitor->services.jobs, find_work, find_done, call);
    } else {
        call->pid = (pid_t)MIN(process->valuedouble, INT32_MAX);
        call->step = step;
    }
}

static void method_attach(Call *call) {
    for (const cJSON *option = argument(call, 1)->child; option; option = option->next) {
        if (strcmp(option->string, "duration") != 0) {
            refuse(call, DBUS_ERROR_INVALID_ARGS, "has no option but \"duration\"");
            return;
        }
        if (!cJSON_IsNumber(option) ||
            !(option->valuedouble > 0 && option->valuedouble <= MONITOR_DURATION_MAX)) {
            refuse(call, DBUS_ERROR_INVALID_ARGS, "takes a duration in seconds, up to a year");
            return;
        }
    }
    with_process(call, attach);
}

static void method_detach(Call *call) {
    with_process(call, detach);
}

static void reply_with_run(Call *call) {
    if (call->why.code)
        fail(call);
    else
        call_reply(call, "s", cJSON_CreateString(call->client->run ? call->client->run->id : ""));
}

/* A run in which nothing draws leaves an empty capture, which the caller writes. */
static void directory_work(void *data) {
    Call *call = data;

    store_prepare_captures(call->monitor->services.config, call->client->uid, &call->why);
}

static void directory_done(void *data) {
    Call *call = data;

    call->step = reply_with_run;
}

static void method_begin_run(Call *call) {
    Client *client = call->client;
    pid_t tree = call->monitor->services.config->only_tree;

    if (client->run) {
        refuse(call, DBUS_ERROR_INVALID_ARGS, "was called already on this connection");
    } else if (!client->pid || !process_descends_from(client->pid, tree)) {
        reason_set(&call->why, REASON_OUTSIDE_TREE, "%d does not descend from %d", client->pid,
                   tree);
        log_add(call->monitor->services.log, &(LogSubject){client->uid, VIA_RUN, client->pid},
                &call->why);
        fail(call);
    } else if (!(client->run = monitor_begin_run(call->monitor, client->uid, client->pid))) {
        reason_out_of_memory(&call->why);
        fail(call);
    } else {
        call->step = wait_for_job;
        job_start(&call->job, call->monitor->services.jobs, directory_work, directory_done, call);
    }
}

static void reply_when_complete(Call *call) {
    if (monitor_run_is_complete(call->monitor, call->run))
        call_reply(call, "", NULL);
    else if (call->timed_out)
        fail_for_timeout(call);
}

static void method_end_run(Call *call) {
    if (!call->client->run) {
        refuse(call, DBUS_ERROR_INVALID_ARGS, "needs a BeginRun on this connection first");
        return;
    }
    COPY_STRING(call->run, call->client->run->id);
    monitor_end_run(call->monitor, TAKE(call->client->run));
    wait_for(call, reply_when_complete, WATCH_TIMEOUT_US);
}

static void method_list_programs(Call *call) {
    monitor_catch_up(call->monitor);
    call_reply(call, "aa{sv}", value_of_programs(call->monitor, call->client->uid));
}

static void method_subscribe(Call *call) {
    call->client->subscribed = true;
    call_reply(call, "", NULL);
}

static void method_introspect(Call *call) {
    call_reply(call, "s", cJSON_CreateString(introspection_xml));
}

/* The caller's properties, or with @one the one that the call names. Answers the call if not. */
static cJSON *properties(Call *call, bool one) {
    const char *interface = argument(call, 0)->valuestring;

    if (interface[0] && strcmp(interface, MONITOR_INTERFACE) != 0) {
        refuse(call, DBUS_ERROR_UNKNOWN_INTERFACE, "named an interface without properties");
        return NULL;
    }

    _cleanup_(cJSON_Deletep) cJSON *all = value_of_properties(call->monitor, call->client->uid);
    cJSON *value =
        one ? cJSON_DetachItemFromObjectCaseSensitive(all, argument(call, 1)->valuestring)
            : TAKE(all);
    if (!value)
        refuse(call, DBUS_ERROR_UNKNOWN_PROPERTY, "named a property that does not exist");
    return value;
}

static void method_get(Call *call) {
    cJSON *value = properties(call, true);

    if (value)
        call_reply(call, "v", value);
}

static void method_get_all(Call *call) {
    cJSON *value = properties(call, false);

    if (value)
        call_reply(call, "a{sv}", value);
}

static void method_set(Call *call) {
    _cleanup_(cJSON_Deletep) cJSON *old = properties(call, true);
    const cJSON *value = argument(call, 2);

    if (!old)
        return;

    if (strcmp(old->string, "AutoDetect") != 0 || call->monitor->services.config->private) {
        refuse(call, DBUS_ERROR_PROPERTY_READ_ONLY, "named a property that cannot be set");
    } else if (!cJSON_IsBool(value)) {
        refuse(call, DBUS_ERROR_INVALID_ARGS, "takes a boolean for AutoDetect");
    } else if (monitor_set_auto(call->monitor, call->client->uid, cJSON_IsTrue(value)) < 0) {
        reason_out_of_memory(&call->why);
        fail(call);
    } else {
        if (cJSON_IsTrue(value) != cJSON_IsTrue(old))
            server_emit_property(call->client->server, call->client->uid, old->string);
        settle(call);
    }
}

static const struct {
    const char *interface, *name, *signature;
    CallStep *step;
} methods[] = {
    {MONITOR_INTERFACE, "Attach", "ua{sv}", method_attach},
    {MONITOR_INTERFACE, "AttachByName", "sa{sv}", method_attach},
    {MONITOR_INTERFACE, "Detach", "u", method_detach},
    {MONITOR_INTERFACE, "DetachByName", "s", method_detach},
    {MONITOR_INTERFACE, "BeginRun", "", method_begin_run},
    {MONITOR_INTERFACE, "EndRun", "", method_end_run},
    {MONITOR_INTERFACE, "ListPrograms", "", method_list_programs},
    {MONITOR_INTERFACE, "Sync", "", settle},
    {MONITOR_INTERFACE, "Subscribe", "", method_subscribe},
    {DBUS_INTERFACE_PROPERTIES, "Get", "ss", method_get},
    {DBUS_INTERFACE_PROPERTIES, "GetAll", "s", method_get_all},
    {DBUS_INTERFACE_PROPERTIES, "Set", "ssv", method_set},
    {DBUS_INTERFACE_INTROSPECTABLE, "Introspect", "", method_introspect},
};

void call_dispatch(Call *call) {
    const char *interface = dbus_message_get_interface(call->message);
    const char *signature = dbus_message_get_signature(call->message);
    char problem[400];

    FOREACH_ARRAY (method, methods, COUNT_OF(methods)) {
        if (!dbus_message_has_member(call->message, method->name) ||
            (interface && strcmp(interface, method->interface) != 0))
            continue;

        if (strcmp(signature, method->signature) != 0) {
            FORMAT(problem, "takes the signature \"%s\", not \"%s\"", method->signature, signature);
            refuse(call, DBUS_ERROR_INVALID_ARGS, problem);
        } else if (!(call->arguments = bus_read_arguments(call->message))) {
            reason_out_of_memory(&call->why);
            fail(call);
        } else {
            call->step = method->step;
        }
        return;
    }
    refuse(call, DBUS_ERROR_UNKNOWN_METHOD, "is no method of this interface");
}
