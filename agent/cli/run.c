/* SPDX-License-Identifier: MIT */
/* The command run starts a program as its own child, and has the daemon record every descendant
 * that draws or computes, or else the program itself. It passes signals on, waits for what a
 * launcher leaves behind, and prints the report. */
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "agent/capture/catalog.h"
#include "agent/cli/command.h"
#include "agent/cli/loop.h"
#include "agent/cli/output.h"
#include "agent/client/link.h"
#include "agent/client/private-daemon.h"
#include "agent/launch/child.h"
#include "agent/launch/collector.h"
#include "agent/launch/java.h"
#include "agent/launch/plain.h"
#include "daemon/common/arrivals.h"
#include "daemon/common/capture/writer.h"
#include "daemon/common/paths.h"
#include "include/itt.h"

typedef struct Run {
    Link link;
    Loop loop;
    CaptureInfo info; /* describes the program that was started */
    char directory[PATH_MAX];
    bool program_ended, has_children, daemon_lost;
    ReasonCode problem;    /* the last problem from the log that was printed */
    int64_t last_drawn_ns; /* when a process of the run was last known to draw, or 0 */
    int looks_left;        /* how often it may still be checked for being a plain program */
    int64_t looked_ns;
    int status;
} Run;

/* Leftovers are the processes that still run after the program has ended. They may go this long
 * without drawing: while a game may still be starting, and after one has drawn. */
#define GRACE_BEFORE_GAME_S 30
#define GRACE_AFTER_GAME_S 3

#define POLL_NS (NS_PER_S / 2)

/* A plain program's profile begins at one of these looks. The first comes late enough for a game to
 * have loaded its libraries, and for a launcher to have started the game. */
#define LOOK_PAUSE_NS (100 * NS_PER_MS)
#define LOOKS_MAX 50

typedef enum Activity {
    ACTIVITY_NONE,
    ACTIVITY_DRIVER_LOADED,
    ACTIVITY_DRAWING
} Activity;

static int start_program(Run *run, const Child *child, Reason *why) {
    /* Orphaned descendants become children of this process, and so stay in the recorded tree. */
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    run->info.via = VIA_RUN;
    run->info.start_ns = run->looked_ns = clock_ns(CLOCK_MONOTONIC);
    run->info.start_unix_ns = clock_ns(CLOCK_REALTIME);

    run->info.pid = child_start(child, &run->loop.old_mask, why);
    return run->info.pid < 0 ? -ECANCELED : 0;
}

static void reap(Run *run) {
    int status;
    pid_t pid;

    while ((pid = waitpid(-1, &status, WNOHANG)) > 0)
        if (pid == run->info.pid) {
            run->program_ended = true;
            run->status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
            if (WIFSIGNALED(status))
                fprintf(stderr, "%s was killed by a signal: %s.\n", run->info.name,
                        strsignal(WTERMSIG(status)));
            else if (run->status)
                fprintf(stderr, "%s failed with exit status %d.\n", run->info.name, run->status);
        }
    run->has_children = pid == 0;
}

/* Has the program profiled if it is a plain one. Returns the microseconds until the next look. */
static uint64_t look_at_program(Run *run, const Child *child) {
    int64_t left_ns = run->looked_ns + LOOK_PAUSE_NS - clock_ns(CLOCK_MONOTONIC);

    if (run->looks_left && left_ns <= 0) {
        run->looked_ns = clock_ns(CLOCK_MONOTONIC);
        run->looks_left--;
        left_ns = LOOK_PAUSE_NS;

        /* If the daemon refuses, the run goes on as one in which nothing has drawn. */
        if (program_seems_plain(run->info.pid)) {
            if (!program_has_ittnotify(child->directory, child->executable.path))
                link_add_to_run(&run->link, run->info.pid, &(Reason){});
            run->looks_left = 0;
        }
    }
    return run->looks_left ? (uint64_t)howmany(left_ns, NS_PER_US) : UINT64_MAX;
}

/* Returns whether the user interrupted the program. */
static bool wait_for_program(Run *run, const Child *child) {
    bool interrupted = false;

    while (!run->program_ended) {
        loop_run_once(&run->loop, look_at_program(run, child));

        struct signalfd_siginfo signal = TAKE_AS(run->loop.signal, (struct signalfd_siginfo){});
        if (signal.ssi_signo == SIGCHLD) {
            reap(run);
        } else if (signal.ssi_signo) {
            interrupted = true;

            /* A signal from the terminal has reached the program too. The exception is a hang-up,
             * which goes only to the session leader. */
            if (signal.ssi_code != SI_KERNEL ||
                (signal.ssi_signo == SIGHUP && getsid(0) == getpid()))
                kill(run->info.pid, (int)signal.ssi_signo);
        }
    }
    return interrupted;
}

/* Returns false as soon as there is nothing left to wait for, or the user interrupts. */
static bool leftovers_last_until(Run *run, int64_t until_ns) {
    while (run->has_children && !run->daemon_lost) {
        int64_t left_ns = until_ns - clock_ns(CLOCK_MONOTONIC);
        if (left_ns <= 0)
            return true;

        loop_run_once(&run->loop, left_ns / NS_PER_US);
        unsigned signal = TAKE_AS(run->loop.signal.ssi_signo, 0);
        if (signal && signal != SIGCHLD)
            break;
        reap(run);
    }
    return false;
}

static Activity ask_activity(Run *run) {
    _cleanup_(cJSON_Deletep) cJSON *programs = NULL;
    Activity activity = ACTIVITY_NONE;

    if (link_call(&run->link, "ListPrograms", &programs, &(Reason){}) < 0)
        return ACTIVITY_NONE;
    FOREACH_JSON (program, programs) {
        if (!json_is(program, "run", run->info.run))
            continue;
        if (json_is(program, "state", "recording") || cJSON_HasObjectItem(program, "resuming"))
            return ACTIVITY_DRAWING;
        activity = ACTIVITY_DRIVER_LOADED;
    }
    return activity;
}

/* Waits for a game that a launcher has started. The wait is limited, because a leftover server or
 * crash handler may never end. */
static void wait_for_leftovers(Run *run) {
    const int64_t ended_ns = clock_ns(CLOCK_MONOTONIC);
    const char *name = run->info.name;
    bool said_waiting = false, said_recording = false;

    while (leftovers_last_until(run, clock_ns(CLOCK_MONOTONIC) + POLL_NS)) {
        Activity activity = ask_activity(run);
        int64_t now_ns = clock_ns(CLOCK_MONOTONIC);

        if (activity == ACTIVITY_DRAWING) {
            run->last_drawn_ns = now_ns;
            if (!TAKE_AS(said_recording, true))
                fprintf(stderr,
                        "%s has ended, but a process that it started is still being recorded. "
                        "Press Ctrl-C to stop.\n",
                        name);
            continue;
        }

        /* The earlier frames may have been the launcher's own window, while the game is still
         * loading. */
        bool expects_game = !run->last_drawn_ns || activity == ACTIVITY_DRIVER_LOADED;
        int grace_s = expects_game ? GRACE_BEFORE_GAME_S : GRACE_AFTER_GAME_S;

        if (now_ns - MAX(ended_ns, run->last_drawn_ns) >= grace_s * NS_PER_S) {
            fprintf(stderr,
                    "Whatever %s left running has not drawn for %d seconds, so recording stops.\n",
                    name, grace_s);
            return;
        }
        if (expects_game && !TAKE_AS(said_waiting, true))
            fprintf(stderr,
                    "%s has ended. Waiting up to %d seconds for a process that it started to draw. "
                    "Press Ctrl-C to stop.\n",
                    name, grace_s);
    }
}

/* A program with ITT loads the collector at its first annotation, and the daemon would have noticed
 * that. */
static ReasonCode why_nothing_was_recorded(const Child *child) {
    const char *collector = environment_get(&child->environment, ITT_COLLECTOR_VARIABLE) ?: "";

    if (!program_has_ittnotify(child->directory, child->executable.path))
        return REASON_NO_GRAPHICS;
    return strcmp(basename(collector), ITT_COLLECTOR) == 0 ? REASON_ITT_NOT_CALLED
                                                           : REASON_ITT_INACTIVE;
}

/* A run that recorded nothing still gets a capture, so that `last` never means an older run and the
 * report can say why it is empty. */
static int make_empty_capture(Run *run, const Child *child, char path[PATH_MAX], Reason *why) {
    ReasonCode end = run->problem ?: why_nothing_was_recorded(child);

    if (!run->problem) {
        reason_set(why, end, "%s or its children", run->info.name);
        private_log_add(VIA_RUN, run->info.pid, why);
    }

    machine_describe(&run->info.machine, "");
    if (capture_id_generate(run->info.id) < 0)
        return reason_out_of_memory(why);

    Writer writer;
    writer_open(&writer, run->directory, &run->info);
    writer_set_number(&writer, "end_ns", clock_ns(CLOCK_MONOTONIC));
    writer_set_text(&writer, "end_code", reason_info(end)->name);

    int r = writer_commit(&writer);
    writer_close(&writer);
    if (r < 0)
        *why = writer.failure;
    snprintf(path, PATH_MAX, "%s", writer.file.path);
    return r;
}

static int report_run(Run *run, const Child *child, const Output *output, bool json, Reason *why) {
    _cleanup_(catalog_clear) Catalog catalog = {};
    char path[PATH_MAX];

    if (catalog_add_directory(&catalog, run->directory, NULL, why) < 0)
        return -ECANCELED;

    const CaptureHead *best = catalog_best_of_run(&catalog, run->info.run);
    if (best) {
        COPY_STRING(path, best->path);
    } else if (make_empty_capture(run, child, path, why) < 0) {
        missing_capture_note(run->directory, &run->info, clock_ns(CLOCK_REALTIME), why->code);
        return -ECANCELED;
    }

    /* Standard output belongs to the program, unless the user asked for JSON. */
    if (output_report(output, path, run->status != 0, json, json ? stdout : stderr, why) < 0)
        return -ECANCELED;
    FOREACH_ARRAY (head, catalog.heads, catalog.count)
        if (head != best && strcmp(head->info.run, run->info.run) == 0)
            fprintf(stderr, "Also recorded: %s (pid %d), %s, in capture %s.\n", head->info.name,
                    head->info.pid, WORK_WORDS(head->frames, head->launches), head->info.id);
    return 0;
}

static void run_clear(Run *run) {
    link_close(&run->link);
    loop_clear(&run->loop);
}

static void on_daemon_signal(void *data, const char *name, const cJSON *value) {
    Run *run = data;
    bool is_ours = value && json_is(value, "run", run->info.run);
    bool is_finished = is_ours && strcmp(name, "CaptureFinished") == 0;
    Reason reason;

    if (is_finished && json_number(value, "frames") + json_number(value, "launches") > 0)
        run->last_drawn_ns = clock_ns(CLOCK_MONOTONIC);

    /* An exec ends a capture, and the program that follows may be a plain one. */
    if (is_finished && json_number(value, "pid") == run->info.pid &&
        json_is(value, "code", reason_info(REASON_PROGRAM_REPLACED)->name)) {
        run->looks_left = LOOKS_MAX;
        run->looked_ns = clock_ns(CLOCK_MONOTONIC);
    }

    if (!value && !TAKE_AS(run->daemon_lost, true))
        reason_set(&reason, REASON_DAEMON_NOT_RUNNING,
                   "the daemon has exited, so the program is not recorded until it is back");
    else if (is_ours && strcmp(name, "LogEntry") == 0)
        reason_from_value(&reason, value);
    else
        return;

    /* Only the report can tell whether the lack of a driver was a problem. */
    if (reason_info(reason.code)->level > LEVEL_INFO && reason.code != REASON_NO_GRAPHICS) {
        reason_print(&reason, stderr);
        run->problem = reason.code;
    }
}

static int begin_run(Run *run, const Invocation *invocation, Reason *why) {
    const ProfileOptions options = {invocation->counters, invocation->input_latency};
    _cleanup_(cJSON_Deletep) cJSON *properties = NULL, *id = NULL;

    if (link_start_system(&run->link, why) < 0 &&
        private_daemon_start(&run->link, getpid(), why) < 0)
        return -ECANCELED;

    if (loop_init(&run->loop, SIGCHLD, why) < 0 ||
        link_subscribe(&run->link, run->loop.event, on_daemon_signal, run, why) < 0 ||
        link_get_properties(&run->link, &properties, why) < 0 ||
        link_begin_run(&run->link, &options, &id, why) < 0)
        return -ECANCELED;

    COPY_STRING(run->info.run, cJSON_GetStringValue(id) ?: "");
    if (run->link.private)
        private_capture_directory(run->directory);
    else
        COPY_STRING(run->directory, json_string(properties, "CaptureDirectory"));
    return 0;
}

/* Notes the failure, so that `last` does not present an older capture as the result of this run. */
static int fail_to_start(const Run *run, const Reason *why) {
    char directory[PATH_MAX];

    private_log_add(VIA_RUN, 0, why);
    private_capture_directory(directory);
    path_make_directory(directory, 0700);
    missing_capture_note(directory, &run->info, clock_ns(CLOCK_REALTIME), why->code);
    return -ECANCELED;
}

static int prepare_child(Child *child, const Invocation *invocation, Reason *why) {
    if (collector_add_probe_wait(&child->environment, NULL, why) < 0)
        return -ECANCELED;

    for (size_t i = 0; i < invocation->variables.count; i += 2) {
        const char *option = invocation->variables.words[i],
                   *value = invocation->variables.words[i + 1];

        if ((strcmp(option, "--env") == 0
                 ? environment_add(&child->environment, value, why)
                 : environment_add_file(&child->environment, value, why)) < 0)
            return -ECANCELED;
    }

    if (collector_add_layers(&child->environment, why) < 0)
        reason_print(why, stderr);
    if (child_prepare(child, invocation->operands, invocation->directory, why) < 0 ||
        java_add_options(child, why) < 0)
        return -ECANCELED;

    /* A missing collector is only a warning, because only a program with ITT needs it. */
    if (!environment_get_assigned(&child->environment, ITT_COLLECTOR_VARIABLE) &&
        !collector_is_hidden_from(child) && collector_add_itt(&child->environment, why) < 0)
        reason_print(why, stderr);
    return 0;
}

int command_run(const Invocation *invocation, Reason *why) {
    _cleanup_(run_clear) Run run = {.looks_left = LOOKS_MAX};
    _cleanup_(child_clear) Child child = CHILD_INIT;
    _cleanup_(output_clear) Output output = OUTPUT_INIT;

    text_escape(run.info.name, sizeof(run.info.name), basename(invocation->operands[0]));
    if (prepare_child(&child, invocation, why) < 0)
        return fail_to_start(&run, why);
    if (output_prepare(&output, invocation->output, why) < 0)
        return -ECANCELED;
    if (begin_run(&run, invocation, why) < 0 || start_program(&run, &child, why) < 0)
        return fail_to_start(&run, why);

    if (!wait_for_program(&run, &child))
        wait_for_leftovers(&run);

    if (!run.daemon_lost && link_call(&run.link, "EndRun", NULL, why) < 0)
        reason_print(why, stderr);
    while (loop_run_once(&run.loop, 0))
        continue;

    /* If the program failed too, a script must see the program's exit status. */
    if (report_run(&run, &child, &output, invocation->json, why) < 0) {
        reason_print(why, stderr);
        return run.status ?: EXIT_FAILURE;
    }
    return run.status;
}
