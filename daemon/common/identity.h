/* SPDX-License-Identifier: MIT */
/*
 * The name that people know a program by. It is often not that of its executable: a game may run as
 * python3, java or wine. Then the name is that of the script, jar or .exe, which is found in the
 * command line.
 */
#pragma once

#include <stdint.h>

#include "daemon/common/process.h"
#include "daemon/common/variables.h"
#include "daemon/common/words.h"

#define LAUNCHERS_MAX 16
#define LAUNCHER_NAME_SIZE 64

/* Where a program comes from. Unknown members are 0 or empty, and texts are escaped. */
typedef struct Origin {
    int64_t steam_app_id;
    char flatpak_id[128];
    char program_path[PROCESS_PATH_SIZE]; /* the script, jar or .exe that is being run */
    char launchers[LAUNCHERS_MAX][LAUNCHER_NAME_SIZE]; /* the outermost first */
    Variables variables;
} Origin;

typedef struct Identity {
    char name[PROCESS_NAME_SIZE]; /* the script, jar, .exe or link, or empty */
    Origin origin;
} Identity;

static inline const char *identity_name(const Identity *identity, const Process *process) {
    return identity->name[0] ? identity->name : process->name;
}

/* Returns whether the file called @executable runs other programs within its own process. */
bool identity_is_interpreter(const char *executable);
bool identity_is_wine(const char *executable);

/* Returns whether the command line of @process may give it another name than Process.name. */
bool identity_may_differ(const Process *process);

/*
 * Fills in everything but the launchers from a process's open @cmdline and @environment, of which
 * the second may be -1. Those files are the process's own memory, so the daemon must not call this.
 * @executable is a file name, and @alias is Process.alias. The program's path stays as the command
 * line has it.
 */
void identity_read(Identity *identity, const char *executable, const char *alias, int cmdline,
                   int environment);

/* This does the same with words that have been read already. */
void identity_of_words(Identity *identity, const char *executable, const char *alias,
                       const Words *arguments, const Words *environment);

/* Reads the identity of @process, and leaves it empty if that fails. */
typedef void IdentityReader(const Process *process, Identity *identity);

typedef struct NameSearch {
    const char *name;
    uid_t caller; /* only root finds other users' processes */
    IdentityReader *reader;
    pid_t tree;     /* only its descendants are searched, unless it is 0 */
    pid_t *orphans; /* descendants that /proc does not show in the tree any more */
    size_t orphan_count;
} NameSearch;

/* Finds the process with the given name. Fails if there is none, or more than one. */
int identity_find(const NameSearch *search, pid_t *pid, Reason *why);
