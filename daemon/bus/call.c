/* SPDX-License-Identifier: MIT */
/* The means that all methods share: answering a call, waiting, and finding its process. */
#include "daemon/bus/call.h"
#include "daemon/detect/naming.h"

const cJSON *call_argument(const Call *call, int index) {
    return cJSON_GetArrayItem(call->arguments, index);
}

static void answer(Call *call, DBusMessage *reply) {
    if (!dbus_message_get_no_reply(call->message))
        backlog_send(call->client, reply);
    call->step = NULL;
}

static void call_fail(Call *call, const char *error_name, const char *message) {
    _cleanup_(dbus_message_unrefp) DBusMessage *reply =
        dbus_message_new_error(call->message, error_name, message);

    answer(call, reply);
}

void call_fail_with_reason(Call *call) {
    char name[128];

    FORMAT(name, MONITOR_ERROR_PREFIX "%s", reason_info(call->why.code)->name);
    call_fail(call, name, call->why.message);
}

void call_reply(Call *call, cJSON *value) {
    _cleanup_(dbus_message_unrefp) DBusMessage *reply =
        dbus_message_new_method_return(call->message);
    DBusMessageIter iter;

    if (reply)
        dbus_message_iter_init_append(reply, &iter);
    if (reply && (!call->reply_type || bus_append(&iter, call->reply_type, value))) {
        answer(call, reply);
    } else {
        reason_out_of_memory(&call->why);
        call_fail_with_reason(call);
    }
    cJSON_Delete(value);
}

void call_refuse(Call *call, const char *error_name, const char *problem) {
    reason_set(&call->why, REASON_BAD_REQUEST, "%s %s", dbus_message_get_member(call->message),
               problem);
    log_add(call->monitor->services.log, &(LogSubject){call->client->uid}, &call->why);
    call_fail(call, error_name, call->why.message);
}

static int on_timeout(sd_event_source *timer, uint64_t now, void *data) {
    Call *call = data;

    call->timed_out = true;
    return 0;
}

void call_wait(Call *call, CallStep *step, uint64_t timeout_us) {
    call->step = step;
    event_timer_set(call->monitor->services.event, &call->timer, timeout_us, on_timeout, call);
}

static void reply_when_settled(Call *call) {
    if (call->timed_out || monitor_is_settled(call->monitor, call->client->uid))
        call_reply(call, NULL);
}

void call_settle(Call *call) {
    monitor_sync(call->monitor, call->client->uid);
    call_wait(call, reply_when_settled, SETTLE_TIMEOUT_US);
}

static void fail_when_logged(Call *call) {
    if (call->timed_out || log_is_written(call->monitor->services.log))
        call_fail_with_reason(call);
}

void call_give_up(Call *call) {
    call_wait(call, fail_when_logged, SETTLE_TIMEOUT_US);
}

void call_work(Call *call, JobFunction *work, CallStep *step) {
    call->step = step;
    job_start(&call->job, call->monitor->services.jobs, work, NULL, call);
}

static void find_work(void *data) {
    Call *call = data;

    if (identity_find(&call->search, &call->pid, &call->why) < 0)
        call->pid = 0;
}

static void begin_search(Call *call, const char *name) {
    NameSearch *search = &call->search;
    const Target *target;
    pid_t *orphan;

    /* An orphaned target still belongs to the daemon's tree, although /proc does not show that. */
    *search = (NameSearch){name, call->client->uid, naming_read,
                           call->monitor->services.config->only_tree};
    TAILQ_FOREACH (target, &call->monitor->targets, link)
        if ((orphan = ARRAY_APPEND(search->orphans, search->orphan_count)))
            *orphan = target->process.pid;
}

static void take_found(Call *call) {
    if (call->pid) {
        call->step = call->with_pid;
    } else {
        if (dbus_message_has_member(call->message, "AttachByName"))
            metrics_count_failure(call->monitor->services.metrics, call->client->uid,
                                  call->why.code);
        log_add(call->monitor->services.log, &(LogSubject){call->client->uid, VIA_ATTACH},
                &call->why);
        call_give_up(call);
    }
}

void call_find_process(Call *call, CallStep *step) {
    const cJSON *process = call_argument(call, 0);

    if (cJSON_IsString(process)) {
        call->with_pid = step;
        begin_search(call, process->valuestring);
        call_work(call, find_work, take_found);
    } else {
        call->pid = (pid_t)MIN(process->valuedouble, INT32_MAX);
        call->step = step;
    }
}
