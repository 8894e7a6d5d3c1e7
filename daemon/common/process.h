/* SPDX-License-Identifier: MIT */
/* What /proc says about a process. Nothing here takes the process's memory lock, which it could
 * hold for ever, so the daemon's loop may call all of it. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "daemon/common/reason.h"

#define PROCESS_NAME_SIZE 256
#define PROCESS_PATH_SIZE 512

/* The kernel cuts a thread's name to so many bytes. */
#define THREAD_NAME_LENGTH_MAX 15

typedef struct Process {
    pid_t pid;
    pid_t thread; /* the oldest that still runs: the main thread may end before the others */
    uid_t uid;
    uid_t euid;
    gid_t gid;

    /* The user whose process it is: in a rootless container whoever made that, and else `uid`. */
    uid_t owner;
    bool protected;    /* its owner could not ptrace it */
    bool shows_frames; /* only a harmless capability protects it, so its owner may see its frames */

    /* These are escaped. The alias is the name of its main thread, which begins as that of the
     * script or link that was executed, and which the program may change to anything. */
    char name[PROCESS_NAME_SIZE]; /* of the executable's file */
    char alias[PROCESS_NAME_SIZE];
    char executable[PROCESS_PATH_SIZE];
} Process;

/* Fails, with the reason, unless @pid is a running program's process id. If @directory is given,
 * it receives /proc/THREAD, which stays tied to that thread even if its id is used again. */
int process_read(pid_t pid, Process *process, int *directory, Reason *why);

/* Whether the user @caller may watch @process, if only its frames. */
int process_check_access(const Process *process, uid_t caller, Reason *why);

bool process_has_exited(int pidfd);

/* Takes off what the kernel adds to the path of a file that has been deleted or replaced. */
void process_trim_deleted(char *path);

/* Deeper trees are not followed. */
#define PROCESS_ANCESTORS_MAX 512

/* The parent of @pid, or 0. */
pid_t process_parent(pid_t pid);

/* Whether @pid is @ancestor or a descendant. Everything descends from 0. */
bool process_descends_from(pid_t pid, pid_t ancestor);

/* The next entry that is a number in /proc or a task directory, or 0 at the end. */
pid_t process_next_id(DIR *directory);
