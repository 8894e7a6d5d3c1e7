/* SPDX-License-Identifier: MIT */
#include "agent/cli/launch.h"

#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "daemon/common/text.h"

/* How long what a launcher has left behind may take to start drawing. */
#define LEFTOVER_GRACE_NS (3 * NS_PER_S)

int launch_start(Launch *launch, const Child *child, Reason *why) {
    /* What a launcher leaves behind comes to this process, and so stays in the run. */
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    launch->info.via = VIA_RUN;
    launch->info.start_ns = clock_ns(CLOCK_MONOTONIC);
    launch->info.start_unix_ns = clock_ns(CLOCK_REALTIME);
    text_escape(launch->info.name, sizeof(launch->info.name), basename(child->words[0]));

    launch->info.pid = child_start(child, &launch->waiting.old_mask, why);
    return launch->info.pid < 0 ? -ECANCELED : 0;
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

void launch_wait(Launch *launch) {
    wait_for_program(launch);
    wait_for_leftovers(launch);
}
