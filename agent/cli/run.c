/* SPDX-License-Identifier: MIT */
/* run: the program is this command's child, and the daemon records what draws below this command.
 */
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "agent/cli/child.h"
#include "agent/cli/command.h"
#include "agent/cli/result.h"
#include "agent/cli/waiting.h"
#include "agent/client/catalog.h"
#include "agent/client/private-daemon.h"
#include "daemon/common/capture-file.h"
#include "daemon/common/paths.h"
#include "daemon/common/text.h"

/* How long what a launcher has left behind may take to start drawing. */
#define LEFTOVER_GRACE_NS (3 * NS_PER_S)

typedef struct Launch {
    Link link;
    Waiting waiting;
    CaptureInfo info; /* of the program itself */
    char directory[PATH_MAX];
    bool program_ended, has_children, daemon_lost;
    ReasonCode problem; /* the last that was passed on from the log */
    int status;
} Launch;

static void launch_clear(Launch *launch) {
    link_close(&launch->link);
    waiting_end(&launch->waiting);
}

static void on_daemon_signal(void *data, const char *name, const cJSON *value) {
    Launch *launch = data;
    Reason reason;

    if (!value && !TAKE_AS(launch->daemon_lost, true))
        reason_set(&reason, REASON_DAEMON_NOT_RUNNING,
                   "it has ended, and the program goes on unwatched");
    else if (strcmp(name, "LogEntry") == 0 &&
             strcmp(json_string(value, "run"), launch->info.run) == 0)
        reason_from_value(&reason, value);
    else
        return;

    if (reason_info(reason.code)->level > LEVEL_INFO) {
        reason_print(&reason, stderr);
        launch->problem = reason.code;
    }
}

static int begin(Launch *launch, Reason *why) {
    _cleanup_(cJSON_Deletep) cJSON *properties = NULL, *run = NULL;

    if (link_open_system(&launch->link, why) < 0 &&
        private_daemon_start(&launch->link, getpid(), why) < 0) {
        private_log_add(VIA_RUN, 0, why);
        return -ECANCELED;
    }

    if (waiting_begin(&launch->waiting, SIGCHLD, why) < 0 ||
        link_subscribe(&launch->link, launch->waiting.event, on_daemon_signal, launch, why) < 0 ||
        link_get_properties(&launch->link, &properties, why) < 0 ||
        link_call(&launch->link, "BeginRun", &run, why) < 0)
        return -ECANCELED;

    COPY_STRING(launch->info.run, cJSON_GetStringValue(run) ?: "");
    if (launch->link.private)
        private_capture_directory(launch->directory);
    else
        COPY_STRING(launch->directory, json_string(properties, "CaptureDirectory"));
    return 0;
}

static int log_failure(const Reason *why) {
    private_log_add(VIA_RUN, 0, why);
    return -ECANCELED;
}

static int start_program(Launch *launch, const Child *child, Reason *why) {
    /* What a launcher leaves behind comes to this process, and so stays in the run. */
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    launch->info.via = VIA_RUN;
    launch->info.start_ns = clock_ns(CLOCK_MONOTONIC);
    launch->info.start_unix_ns = clock_ns(CLOCK_REALTIME);
    text_escape(launch->info.name, sizeof(launch->info.name), basename(child->words[0]));

    launch->info.pid = child_start(child, &launch->waiting.old_mask, why);
    return launch->info.pid < 0 ? log_failure(why) : 0;
}

static void reap(Launch *launch) {
    int status;
    pid_t pid;

    while ((pid = waitpid(-1, &status, WNOHANG)) > 0)
        if (pid == launch->info.pid) {
            launch->program_ended = true;
            launch->status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
            if (WIFSIGNALED(status))
                fprintf(stderr, "%s was ended by a signal: %s.\n", launch->info.name,
                        strsignal(WTERMSIG(status)));
            else if (launch->status)
                fprintf(stderr, "%s failed with exit status %d.\n", launch->info.name,
                        launch->status);
        }
    launch->has_children = pid == 0;
}

static void wait_for_program(Launch *launch) {
    while (!launch->program_ended) {
        waiting_turn(&launch->waiting, UINT64_MAX);

        /* What the terminal sends has reached the program too, except a hang-up: that goes to the
         * session's leader alone. */
        struct signalfd_siginfo signal =
            TAKE_AS(launch->waiting.signal, (struct signalfd_siginfo){});
        if (signal.ssi_signo == SIGCHLD)
            reap(launch);
        else if (signal.ssi_signo && (signal.ssi_code != SI_KERNEL ||
                                      (signal.ssi_signo == SIGHUP && getsid(0) == getpid())))
            kill(launch->info.pid, (int)signal.ssi_signo);
    }
}

static bool is_still_watching(Launch *launch) {
    _cleanup_(cJSON_Deletep) cJSON *programs = NULL;

    if (link_call(&launch->link, "ListPrograms", &programs, &(Reason){}) < 0)
        return false;
    for (const cJSON *program = programs->child; program; program = program->next)
        if (strcmp(json_string(program, "run"), launch->info.run) == 0)
            return true;
    return false;
}

/* A launcher's game is waited for; a server that it has started and that does not draw is not. */
static void wait_for_leftovers(Launch *launch) {
    int64_t deadline_ns = clock_ns(CLOCK_MONOTONIC) + LEFTOVER_GRACE_NS;
    bool said = false;

    while (launch->has_children && !launch->daemon_lost) {
        bool quiet = !waiting_turn(&launch->waiting, US_PER_S / 2);
        unsigned signal = TAKE_AS(launch->waiting.signal.ssi_signo, 0);

        if (signal && signal != SIGCHLD)
            return;
        reap(launch);
        if (!launch->has_children || (!quiet && !signal) || clock_ns(CLOCK_MONOTONIC) < deadline_ns)
            continue;
        if (!is_still_watching(launch))
            return;
        if (!TAKE_AS(said, true))
            fprintf(
                stderr,
                "%s has ended, and what it started is still being recorded. Ctrl-C ends that.\n",
                launch->info.name);
    }
}

/* So that `last` and -o never give an older run's capture, and the report says why it is empty. */
static int make_empty_capture(Launch *launch, char path[PATH_MAX], Reason *why) {
    _cleanup_(capture_file_close) CaptureFile file = CAPTURE_FILE_INIT;
    ReasonCode end = launch->problem ?: REASON_NO_GRAPHICS;

    if (!launch->problem) {
        reason_set(why, end, "%s or its children", launch->info.name);
        private_log_add(VIA_RUN, launch->info.pid, why);
    }

    machine_describe(&launch->info.machine, "");
    if (capture_id_generate(launch->info.id) < 0)
        return reason_out_of_memory(why);
    if (capture_file_create(&file, launch->directory, &launch->info, why) < 0)
        return -ECANCELED;
    if (capture_file_set_number(&file, "end_ns", clock_ns(CLOCK_MONOTONIC)) != SQLITE_OK ||
        capture_file_set_text(&file, "end_code", reason_info(end)->name) != SQLITE_OK)
        return capture_file_error(&file, why);
    snprintf(path, PATH_MAX, "%s", file.path);
    return 0;
}

static int show_result(Launch *launch, const Output *output, bool json, Reason *why) {
    _cleanup_(catalog_clear) Catalog catalog = {};
    char path[PATH_MAX];

    if (catalog_add_directory(&catalog, launch->directory, NULL, why) < 0)
        return -ECANCELED;

    const CaptureHead *best = catalog_best_of_run(&catalog, launch->info.run);
    if (best)
        COPY_STRING(path, best->path);
    else if (make_empty_capture(launch, path, why) < 0)
        return -ECANCELED;

    /* Standard output is the program's, unless data was asked for. */
    if (output_copy(output, path, why) < 0 ||
        result_report(path, json, json ? stdout : stderr, why) < 0)
        return -ECANCELED;
    FOREACH_ARRAY (head, catalog.heads, catalog.count)
        if (head != best && strcmp(head->info.run, launch->info.run) == 0)
            fprintf(stderr, "Also recorded: %s (pid %d), %lld frames, in capture %s.\n",
                    head->info.name, head->info.pid, (long long)head->frames, head->info.id);
    return 0;
}

int command_run(const Invocation *invocation, Reason *why) {
    _cleanup_(launch_clear) Launch launch = {};
    _cleanup_(child_clear) Child child = CHILD_INIT;
    Output output;

    signal(SIGCHLD, SIG_DFL);
    if (child_prepare(&child, invocation, why) < 0)
        return log_failure(why);
    if (output_prepare(&output, invocation->output, why) < 0 || begin(&launch, why) < 0 ||
        start_program(&launch, &child, why) < 0)
        return -ECANCELED;

    wait_for_program(&launch);
    wait_for_leftovers(&launch);

    if (!launch.daemon_lost && link_call(&launch.link, "EndRun", NULL, why) < 0)
        reason_print(why, stderr);
    while (waiting_turn(&launch.waiting, 0))
        continue;

    /* The program's own failure is the one that a script must see. */
    if (show_result(&launch, &output, invocation->json, why) < 0) {
        reason_print(why, stderr);
        return launch.status ?: EXIT_FAILURE;
    }
    return launch.status;
}
