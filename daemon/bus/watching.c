/* SPDX-License-Identifier: MIT */
/* The methods that start, mark and end captures. */
#include "daemon/base/store.h"
#include "daemon/bus/call.h"

static void fail_for_timeout(Call *call) {
    call_give_up_because(call, REASON_DAEMON_NO_ANSWER,
                         "it is still waiting for the process, its files or its recorder");
}

static void reply_when_recording(Call *call) {
    const Watch *watch = call->watch;
    WatchStatus status = watch_status(watch);
    bool is_complete = watch_state(watch) >= WATCH_RELEASING;

    if (is_complete && !(status.was_attached && status.has_file)) {
        call->why = *watch_end_reason(watch);
        call_give_up(call);
    } else if (is_complete || watch_is_ready(watch)) {
        call_reply(call, value_of_watch(watch));
    } else if (call->timed_out) {
        watch_end(call->watch, REASON_DAEMON_NO_ANSWER);
        fail_for_timeout(call);
    }
}

static unsigned counters_of(const Call *call) {
    unsigned counters;

    counters_parse(json_string(call_argument(call, 1), "counters"), &counters);
    return counters;
}

static bool wants_input_latency(const Call *call) {
    return cJSON_IsTrue(cJSON_GetObjectItem(call_argument(call, 1), "input_latency"));
}

static void attach(Call *call) {
    const cJSON *options = call_argument(call, 1);
    double duration = json_number(options, "duration");
    const WatchRequest request = {
        VIA_ATTACH,
        call->client->uid,
        /* The duration is rounded up, because 0 would mean no limit. */
        .duration_us = duration > 0 ? (uint64_t)(duration * US_PER_S) + 1 : 0,
        .found_running = true,
        .force = cJSON_IsTrue(cJSON_GetObjectItem(options, "force")),
        .authorized = call->authorized,
        .counters = counters_of(call),
        .input_latency = wants_input_latency(call),
    };

    /* While the password was being typed, the pid may have gone to another process. */
    if (call->authorized && process_has_exited(call->handle.pidfd)) {
        reason_set(&call->why, REASON_ENDED_DURING_ATTACH, "%d", call->pid);
        monitor_refuse_attach(call->monitor, request.owner, &call->handle.process, &call->why);
        call_give_up(call);
    } else if (monitor_attach(call->monitor, call->pid, &request, &call->watch, &call->why) < 0) {
        call_give_up(call);
    } else {
        call_wait(call, reply_when_recording, WATCH_TIMEOUT_US);
    }
}

/* Polkit is not asked for what it cannot allow. */
static void authorize_attach(Call *call) {
    if (wants_input_latency(call))
        call->step = attach;
    else
        call_authorize(call, attach);
}

static void reply_when_over(Call *call) {
    if (watch_state(call->watch) == WATCH_OVER)
        call_reply(call, value_of_watch(call->watch));
    else if (call->timed_out)
        fail_for_timeout(call);
}

static void detach(Call *call) {
    if (monitor_detach(call->monitor, call->client->uid, call->pid, &call->watch, &call->why) < 0)
        call_give_up(call);
    else
        call_wait(call, reply_when_over, WATCH_TIMEOUT_US);
}

/* Returns what is wrong with the options, or NULL. */
static const char *check_options(const cJSON *options, bool for_attach) {
    FOREACH_JSON (option, options) {
        if (strcmp(option->string, "counters") == 0) {
            if (!counters_parse(json_string(options, "counters"), &(unsigned){0}))
                return "takes as counters a string of all, or of any of " COUNTERS_WORDS;
        } else if (strcmp(option->string, "input_latency") == 0) {
            if (!cJSON_IsBool(option))
                return "takes a boolean as input_latency";
        } else if (!for_attach) {
            return "has no option but \"counters\" and \"input_latency\"";
        } else if (strcmp(option->string, "duration") == 0) {
            if (!cJSON_IsNumber(option) ||
                !(option->valuedouble > 0 && option->valuedouble <= MONITOR_DURATION_MAX))
                return "takes a duration in seconds, up to a year";
        } else if (strcmp(option->string, "force") != 0 || !cJSON_IsBool(option)) {
            return "has no option but \"duration\", \"counters\", \"input_latency\" and the "
                   "boolean \"force\"";
        }
    }
    return NULL;
}

/* Checks the options of Attach or BeginRun, finds the process, and goes on with @step. */
static void begin_with_options(Call *call, bool for_attach, CallStep *step) {
    const char *problem = check_options(call_argument(call, 1), for_attach);

    if (problem)
        call_refuse(call, DBUS_ERROR_INVALID_ARGS, problem);
    else
        call_find_process(call, step);
}

void method_attach(Call *call) {
    begin_with_options(call, true, authorize_attach);
}

void method_detach(Call *call) {
    call_find_process(call, detach);
}

static void reply_with_run(Call *call) {
    if (call->why.code)
        call_give_up(call);
    else
        call_reply(call, cJSON_CreateString(call->client->run ? call->client->run->id : ""));
}

/* If nothing draws in a run, the caller needs this directory to write an empty capture. */
static void directory_work(void *data) {
    Call *call = data;

    store_prepare_captures(call->monitor->services.config, call->client->uid, &call->why);
}

static void begin_run(Call *call) {
    Client *client = call->client;

    if (client->run) {
        call_refuse(call, DBUS_ERROR_INVALID_ARGS, "was called already on this connection");
    } else if (monitor_begin_run(call->monitor, client->uid, call->pid, &client->run, &call->why) <
               0) {
        call_give_up(call);
    } else {
        client->run->counters = counters_of(call);
        client->run->input_latency = wants_input_latency(call);
        call_work(call, directory_work, reply_with_run);
    }
}

void method_begin_run(Call *call) {
    begin_with_options(call, false, begin_run);
}

static void add_to_run(Call *call) {
    if (!call->client->run)
        call_refuse(call, DBUS_ERROR_INVALID_ARGS, "needs a BeginRun on this connection first");
    else if (monitor_add_to_run(call->monitor, call->client->run, call->pid, &call->why) < 0)
        call_give_up(call);
    else
        call_reply(call, NULL);
}

void method_add_to_run(Call *call) {
    call_find_process(call, add_to_run);
}

static void reply_when_complete(Call *call) {
    if (monitor_run_is_complete(call->monitor, call->run))
        call_reply(call, NULL);
    else if (call->timed_out)
        fail_for_timeout(call);
}

void method_end_run(Call *call) {
    if (!call->client->run) {
        call_refuse(call, DBUS_ERROR_INVALID_ARGS, "needs a BeginRun on this connection first");
        return;
    }
    COPY_STRING(call->run, call->client->run->id);
    monitor_end_run(call->monitor, TAKE(call->client->run));
    call_wait(call, reply_when_complete, WATCH_TIMEOUT_US);
}

void method_mark(Call *call) {
    const char *text = call_argument(call, 0)->valuestring;
    int64_t now_ns = clock_ns(CLOCK_MONOTONIC);
    unsigned count = 0;

    if (!text[0] || !label_fits(text)) {
        call_refuse(call, DBUS_ERROR_INVALID_ARGS, "takes a text of 1 to 200 bytes");
        return;
    }
    monitor_catch_up(call->monitor);
    FOREACH_ARRAY (watch, call->monitor->watches, call->monitor->watch_count)
        if (watch_request(*watch)->owner == call->client->uid)
            count += watch_add_mark(*watch, now_ns, text);
    call_reply(call, cJSON_CreateNumber(count));
}

/* A pidfd's fdinfo shows the pid that its process has in the reader's pid namespace. */
void method_resolve_pid(Call *call) {
    _cleanup_(closep) int pidfd = -1;
    char name[16], id[16];

    dbus_message_get_args(call->message, NULL, DBUS_TYPE_UNIX_FD, &pidfd, DBUS_TYPE_INVALID);
    FORMAT(name, "%d", pidfd);
    machine_read_field("/proc/self/fdinfo", name, "Pid:", id, sizeof(id));

    long pid = strtol(id, NULL, 10);
    if (!id[0]) {
        call_refuse(call, DBUS_ERROR_INVALID_ARGS, "takes a pidfd");
    } else if (pid > 0) {
        call_reply(call, cJSON_CreateNumber((double)pid));
    } else {
        reason_set(&call->why, pid ? REASON_NO_SUCH_PROCESS : REASON_OUTSIDE_TREE, "%s",
                   pid ? "it has ended" : "gfxmond runs in a container that cannot see it");
        log_add(call->monitor->services.log, &(LogSubject){call->client->uid}, &call->why);
        call_give_up(call);
    }
}
