/* SPDX-License-Identifier: MIT */
#include "agent/cli/launch.h"

#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>

/* How long leftovers may go without drawing: while a game may yet come, and after it has been. */
#define GRACE_BEFORE_GAME_S 30
#define GRACE_AFTER_GAME_S 3

#define POLL_NS (NS_PER_S / 2)

typedef enum Activity {
    ACTIVITY_NONE,
    ACTIVITY_DRIVER_LOADED,
    ACTIVITY_DRAWING
} Activity;

int launch_start(Launch *launch, const Child *child, Reason *why) {
    /* What a launcher leaves behind comes to this process, and so stays in the run. */
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    launch->info.via = VIA_RUN;
    launch->info.start_ns = clock_ns(CLOCK_MONOTONIC);
    launch->info.start_unix_ns = clock_ns(CLOCK_REALTIME);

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

/* Gives whether the user has asked for its end. */
static bool wait_for_program(Launch *launch) {
    bool interrupted = false;

    while (!launch->program_ended) {
        waiting_turn(&launch->waiting, UINT64_MAX);

        struct signalfd_siginfo signal =
            TAKE_AS(launch->waiting.signal, (struct signalfd_siginfo){});
        if (signal.ssi_signo == SIGCHLD) {
            reap(launch);
        } else if (signal.ssi_signo) {
            interrupted = true;

            /* What the terminal sends has reached the program too, except a hang-up: that goes to
             * the session's leader alone. */
            if (signal.ssi_code != SI_KERNEL ||
                (signal.ssi_signo == SIGHUP && getsid(0) == getpid()))
                kill(launch->info.pid, (int)signal.ssi_signo);
        }
    }
    return interrupted;
}

/* Gives false as soon as there is nothing left to wait for, or the user has had enough. */
static bool leftovers_last_until(Launch *launch, int64_t until_ns) {
    while (launch->has_children && !launch->daemon_lost) {
        int64_t left_ns = until_ns - clock_ns(CLOCK_MONOTONIC);
        if (left_ns <= 0)
            return true;

        waiting_turn(&launch->waiting, left_ns / NS_PER_US);
        unsigned signal = TAKE_AS(launch->waiting.signal.ssi_signo, 0);
        if (signal && signal != SIGCHLD)
            break;
        reap(launch);
    }
    return false;
}

static Activity ask_activity(Launch *launch) {
    _cleanup_(cJSON_Deletep) cJSON *programs = NULL;
    Activity activity = ACTIVITY_NONE;

    if (link_call(&launch->link, "ListPrograms", &programs, &(Reason){}) < 0)
        return ACTIVITY_NONE;
    for (const cJSON *program = programs->child; program; program = program->next) {
        if (!json_is(program, "run", launch->info.run))
            continue;
        if (json_is(program, "state", "recording") || cJSON_HasObjectItem(program, "resuming"))
            return ACTIVITY_DRAWING;
        activity = ACTIVITY_DRIVER_LOADED;
    }
    return activity;
}

/* A launcher's game is waited for. A server or a crash handler may never end, and is given up. */
static void wait_for_leftovers(Launch *launch) {
    const int64_t ended_ns = clock_ns(CLOCK_MONOTONIC);
    const char *name = launch->info.name;
    bool said_waiting = false, said_recording = false;

    while (leftovers_last_until(launch, clock_ns(CLOCK_MONOTONIC) + POLL_NS)) {
        Activity activity = ask_activity(launch);
        int64_t now_ns = clock_ns(CLOCK_MONOTONIC);

        if (activity == ACTIVITY_DRAWING) {
            launch->last_drawn_ns = now_ns;
            if (!TAKE_AS(said_recording, true))
                fprintf(stderr,
                        "%s has ended, and what it started is still being recorded. "
                        "Ctrl-C ends that.\n",
                        name);
            continue;
        }

        /* What has drawn may have been a launcher's own window, and the game may be loading. */
        bool expects_game = !launch->last_drawn_ns || activity == ACTIVITY_DRIVER_LOADED;
        int grace_s = expects_game ? GRACE_BEFORE_GAME_S : GRACE_AFTER_GAME_S;

        if (now_ns - MAX(ended_ns, launch->last_drawn_ns) >= grace_s * NS_PER_S) {
            fprintf(stderr,
                    "What %s left running has not drawn for %d seconds, and is left alone.\n", name,
                    grace_s);
            return;
        }
        if (expects_game && !TAKE_AS(said_waiting, true))
            fprintf(stderr,
                    "%s has ended. Waiting up to %d seconds for what it started to draw. "
                    "Ctrl-C ends that.\n",
                    name, grace_s);
    }
}

void launch_wait(Launch *launch) {
    if (!wait_for_program(launch))
        wait_for_leftovers(launch);
}
