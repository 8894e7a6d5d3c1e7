/* SPDX-License-Identifier: MIT */
/*
 * What /proc says about a process, and who may watch it. Nothing here takes the process's memory
 * lock, which the process could hold for ever, so the daemon's event loop may call all of it.
 */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "daemon/common/reason.h"

#define PROCESS_NAME_SIZE 256
#define PROCESS_PATH_SIZE 512

/* Linux cuts a thread's name to this many bytes. */
#define THREAD_NAME_LENGTH_MAX 15

typedef struct Process {
    pid_t pid;
    pid_t thread; /* the oldest live thread: the main thread may exit before the others */
    uid_t uid;
    uid_t euid;
    gid_t gid;

    /*
     * The user that the process belongs to: `uid`, or the user who created its rootless container.
     */
    uid_t owner;
    bool protected;    /* its owner may not ptrace it */
    bool shows_frames; /* only a harmless capability protects it, so its owner may see its frames */

    /*
     * These three are escaped. The alias is the name of the main thread, which starts out as that
     * of the script or link that was executed, and which the program may change to anything.
     */
    char name[PROCESS_NAME_SIZE]; /* the executable's file name */
    char alias[PROCESS_NAME_SIZE];
    char executable[PROCESS_PATH_SIZE];
} Process;

/*
 * Fails, with the reason, unless @pid is the process id of a running program. If @directory is
 * given, it receives the /proc directory of a live thread, which stays tied to that thread even if
 * its id is reused.
 */
int process_read(pid_t pid, Process *process, int *directory, Reason *why);

/* Checks that the user @caller may watch @process, if only its frames. */
int process_check_access(const Process *process, uid_t caller, Reason *why);

/*
 * Checks that @process is @caller's own, as it must be for input latency. The times of key presses
 * can give away what is typed, so neither root nor polkit overrides this.
 */
int process_check_own(const Process *process, uid_t caller, Reason *why);

/* Returns whether two readings of a process show the same program with the same rights. */
bool process_is_unchanged(const Process *before, const Process *now);

/*
 * Calls pidfd_open(2). glibc has a wrapper only from 2.36 on, and nothing else in gfxmon needs a
 * glibc that recent.
 */
int process_open_pidfd(pid_t pid);
bool process_has_exited(int pidfd);

/* Removes the " (deleted)" that Linux adds to the path of a file that was deleted or replaced. */
void process_trim_deleted(char *path);

/* Deeper process trees are not followed. */
#define PROCESS_ANCESTORS_MAX 512

/* Returns the parent of @pid, or 0. */
pid_t process_parent(pid_t pid);

/* Returns whether @pid is @ancestor or a descendant of it. Every process descends from 0. */
bool process_descends_from(pid_t pid, pid_t ancestor);

/* Returns the next numeric entry of /proc or of a task directory, or 0 at the end. */
pid_t process_next_id(DIR *directory);
