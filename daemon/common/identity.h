/* SPDX-License-Identifier: MIT */
/* The names that people know a program by, where those are not its executable's. */
#pragma once

#include <stdint.h>

#include "daemon/common/process.h"

#define LAUNCHERS_MAX 16
#define LAUNCHER_NAME_SIZE 64

/* Where a program comes from. What is not known is 0 or empty, and texts are escaped. */
typedef struct Origin {
    int64_t steam_app_id;
    char flatpak_id[128];
    char program_path[PROCESS_PATH_SIZE]; /* of the script, jar or .exe that its executable runs */
    char launchers[LAUNCHERS_MAX][LAUNCHER_NAME_SIZE]; /* the outermost first */
} Origin;

typedef struct Identity {
    char name[PROCESS_NAME_SIZE]; /* of the script, jar, .exe or link that was executed, or empty */
    Origin origin;
} Identity;

static inline const char *identity_name(const Identity *identity, const Process *process) {
    return identity->name[0] ? identity->name : process->name;
}

/* Whether the file called @executable runs other programs within its own process. */
bool identity_is_interpreter(const char *executable);
bool identity_is_wine(const char *executable);

/* Whether its command line may have another name for the program than Process.name. */
bool identity_may_differ(const Process *process);

/* Fills in all but the launchers from a process's open cmdline and environ, of which the second may
 * be -1. Those are the process's own memory, so this is not for the daemon. @executable is a file's
 * name, and @alias is Process.alias. The program's path is left as the command line has it. */
void identity_read(Identity *identity, const char *executable, const char *alias, int cmdline,
                   int environment);

/* Leaves @identity empty where it cannot be read. */
typedef void IdentityReader(const Process *process, Identity *identity);

typedef struct NameSearch {
    const char *name;
    uid_t caller; /* only root's search goes beyond their own processes */
    IdentityReader *reader;
    pid_t tree;     /* or 0 for everywhere */
    pid_t *orphans; /* of the tree, which /proc does not show in it any more */
    size_t orphan_count;
} NameSearch;

/* Finds the one process of that name. */
int identity_find(const NameSearch *search, pid_t *pid, Reason *why);
