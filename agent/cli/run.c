/* SPDX-License-Identifier: MIT */
/* run: the program is this command's child, and the daemon records what draws below this command.
 */
#include <string.h>

#include "agent/cli/command.h"
#include "agent/cli/launch.h"
#include "agent/cli/run-result.h"
#include "agent/client/private-daemon.h"
#include "agent/launch/collector.h"
#include "daemon/common/arrivals.h"
#include "daemon/common/paths.h"
#include "include/itt.h"

static void launch_clear(Launch *launch) {
    link_close(&launch->link);
    waiting_end(&launch->waiting);
}

static void on_daemon_signal(void *data, const char *name, const cJSON *value) {
    Launch *launch = data;
    bool is_ours = value && json_is(value, "run", launch->info.run);
    Reason reason;

    if (is_ours && strcmp(name, "CaptureFinished") == 0 &&
        json_number(value, "frames") + json_number(value, "launches") > 0)
        launch->last_drawn_ns = clock_ns(CLOCK_MONOTONIC);

    if (!value && !TAKE_AS(launch->daemon_lost, true))
        reason_set(&reason, REASON_DAEMON_NOT_RUNNING,
                   "it has ended, and the program goes on unwatched until it is back");
    else if (is_ours && strcmp(name, "LogEntry") == 0)
        reason_from_value(&reason, value);
    else
        return;

    if (reason_info(reason.code)->level > LEVEL_INFO) {
        reason_print(&reason, stderr);
        launch->problem = reason.code;
    }
}

static int begin(Launch *launch, const char *counters, Reason *why) {
    _cleanup_(cJSON_Deletep) cJSON *properties = NULL, *run = NULL;

    if (link_start_system(&launch->link, why) < 0 &&
        private_daemon_start(&launch->link, getpid(), why) < 0)
        return -ECANCELED;

    if (waiting_begin(&launch->waiting, SIGCHLD, why) < 0 ||
        link_subscribe(&launch->link, launch->waiting.event, on_daemon_signal, launch, why) < 0 ||
        link_get_properties(&launch->link, &properties, why) < 0 ||
        link_begin_run(&launch->link, counters, &run, why) < 0)
        return -ECANCELED;

    COPY_STRING(launch->info.run, cJSON_GetStringValue(run) ?: "");
    if (launch->link.private)
        private_capture_directory(launch->directory);
    else
        COPY_STRING(launch->directory, json_string(properties, "CaptureDirectory"));
    return 0;
}

/* So that `last` does not pass an older capture off as this run's. */
static int fail_to_start(const Launch *launch, const Reason *why) {
    char directory[PATH_MAX];

    private_log_add(VIA_RUN, 0, why);
    private_capture_directory(directory);
    path_make_directory(directory, 0700);
    missing_capture_note(directory, &launch->info, clock_ns(CLOCK_REALTIME), why->code);
    return -ECANCELED;
}

static int prepare(Child *child, const Invocation *invocation, Reason *why) {
    if (collector_add_waiting(&child->environment, NULL, why) < 0)
        return -ECANCELED;

    for (size_t i = 0; i < invocation->variables.count; i += 2) {
        const char *option = invocation->variables.words[i],
                   *value = invocation->variables.words[i + 1];

        if ((strcmp(option, "--env") == 0
                 ? environment_add(&child->environment, value, why)
                 : environment_add_file(&child->environment, value, why)) < 0)
            return -ECANCELED;
    }

    /* After those, as it joins any layers that they name. */
    if (collector_add_layer(&child->environment, why) < 0)
        reason_print(why, stderr);
    if (child_prepare(child, invocation->operands, invocation->directory, why) < 0)
        return -ECANCELED;

    /* A missing collector is no failure, since only a program with ITT would miss it. */
    if (!environment_get_assigned(&child->environment, ITT_COLLECTOR_VARIABLE) &&
        !collector_is_hidden_from(child) && collector_add_itt(&child->environment, why) < 0)
        reason_print(why, stderr);
    return 0;
}

int command_run(const Invocation *invocation, Reason *why) {
    _cleanup_(launch_clear) Launch launch = {};
    _cleanup_(child_clear) Child child = CHILD_INIT;
    _cleanup_(output_clear) Output output = OUTPUT_INIT;

    text_escape(launch.info.name, sizeof(launch.info.name), basename(invocation->operands[0]));
    if (prepare(&child, invocation, why) < 0)
        return fail_to_start(&launch, why);
    if (output_prepare(&output, invocation->output, why) < 0)
        return -ECANCELED;
    if (begin(&launch, invocation->counters, why) < 0 || launch_start(&launch, &child, why) < 0)
        return fail_to_start(&launch, why);

    launch_wait(&launch);

    if (!launch.daemon_lost && link_call(&launch.link, "EndRun", NULL, why) < 0)
        reason_print(why, stderr);
    while (waiting_turn(&launch.waiting, 0))
        continue;

    /* The program's own failure is the one that a script must see. */
    if (run_result_show(&launch, &child, &output, invocation->json, why) < 0) {
        reason_print(why, stderr);
        return launch.status ?: EXIT_FAILURE;
    }
    return launch.status;
}
