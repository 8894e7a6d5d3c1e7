/* SPDX-License-Identifier: MIT */
/* The methods that only report: the programs, the metrics, and the checks of `gfxmon doctor`. */
#include "daemon/bus/call.h"

void method_list_programs(Call *call) {
    monitor_catch_up(call->monitor);
    call_reply(call, value_of_programs(call->monitor, call->client->uid));
}

/* Root gets the sums of all users. */
static uid_t whose_metrics(const Call *call) {
    return call->client->uid ?: EVERY_USER;
}

static void reply_when_counted(Call *call) {
    const Metrics *metrics = call->monitor->services.metrics;

    if (call->timed_out || metrics_are_counted(metrics, whose_metrics(call)))
        call_reply(call, metrics_describe(metrics, whose_metrics(call)));
}

static void count_when_settled(Call *call) {
    if (!call->timed_out && !monitor_is_settled(call->monitor, whose_metrics(call)))
        return;
    metrics_count_now(call->monitor->services.metrics, whose_metrics(call));
    call->step = reply_when_counted;
}

void method_get_metrics(Call *call) {
    monitor_sync(call->monitor, whose_metrics(call));
    call_wait(call, count_when_settled, SETTLE_TIMEOUT_US);
}

void method_subscribe(Call *call) {
    call->client->subscribed = true;
    call_reply(call, NULL);
}

static void reply_with_checks(Call *call) {
    call_reply(call, TAKE(call->checks));
}

static void machine_work(void *data) {
    Call *call = data;

    doctor_check_machine(call->checks = cJSON_CreateArray(), call->monitor->services.config);
}

static void machine_done(Call *call) {
    call->client->server->checking = false;
    doctor_check_cpus(call->checks, &call->monitor->hotplug);
    reply_with_checks(call);
}

/* While another call is checking the machine, this step waits. */
void method_check(Call *call) {
    if (!TAKE_AS(call->client->server->checking, true))
        call_work(call, machine_work, machine_done);
}

static void program_work(void *data) {
    Call *call = data;

    diagnosis_finish(&call->diagnosis, &call->monitor->services,
                     call->checks = cJSON_CreateArray());
}

static void diagnose_when_settled(Call *call) {
    if (!call->timed_out && !monitor_is_settled(call->monitor, call->client->uid))
        return;
    diagnosis_init(&call->diagnosis, call->monitor, call->client->uid, call->pid);
    call_work(call, program_work, reply_with_checks);
}

static void diagnose(Call *call) {
    monitor_catch_up(call->monitor);
    call_wait(call, diagnose_when_settled, SETTLE_TIMEOUT_US);
}

void method_diagnose(Call *call) {
    call_find_process(call, diagnose);
}
