/* SPDX-License-Identifier: MIT */
#include "agent/client/private-daemon.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>

#include "agent/history/history.h"
#include "daemon/common/paths.h"

/* Starts gfxmond with @arguments and with @output, or nothing for -1, as its standard output. */
static int spawn(const char *const *arguments, bool elevate, int output, pid_t *pid, Reason *why) {
    _cleanup_(posix_spawn_file_actions_destroy) posix_spawn_file_actions_t actions;
    char daemon[PATH_MAX];
    const char *with_sudo[16] = {
        "sudo", "-p", "gfxmon needs root for its probes. Password for %p: ", "--", daemon};
    const char **command = elevate && geteuid() != 0 ? with_sudo : with_sudo + 4;

    for (size_t i = 0; arguments[i]; i++)
        with_sudo[5 + i] = arguments[i];

    /* Standard input is the program's. sudo asks on the terminal itself. */
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    if (output < 0)
        posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    else
        posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);

    int r = path_of_sibling(daemon, "gfxmond");
    if (r == 0)
        r = posix_spawnp(pid, command[0], &actions, NULL, (char **)command, environ);
    return r == 0 ? 0 : reason_set_errno(why, REASON_ELEVATION_FAILED, r, "running %s", command[0]);
}

static int await_success(pid_t pid, Reason *why) {
    int status = 0;

    if (waitpid(pid, &status, 0) < 0 || status != 0)
        return reason_set_plain(why, REASON_ELEVATION_FAILED);
    return 0;
}

/* The command ends when the daemon, which goes on behind it, is ready. */
static int start(pid_t tree, Reason *why) {
    char state[PATH_MAX], owner[32], root[16];
    const char *arguments[] = {"--private", owner,       "--only-tree", root, "--state-dir",
                               state,       "--log-dir", state,         NULL};
    pid_t pid;

    private_state_directory(state);
    int r = path_make_directory(state, 0700);
    if (r < 0)
        return reason_set_errno(why, REASON_FILE_UNWRITABLE, r, "%s", state);

    FORMAT(owner, "%u:%u", geteuid(), getegid());
    FORMAT(root, "%d", tree);
    return spawn(arguments, true, -1, &pid, why) ?: await_success(pid, why);
}

int private_daemon_check(pid_t process, bool elevate, cJSON **checks, Reason *why) {
    _cleanup_(freep) char *line = NULL;
    char option[32] = "--check";
    int ends[2];
    pid_t pid;

    if (process)
        FORMAT(option, "--check=%d", process);
    if (pipe2(ends, O_CLOEXEC) < 0)
        return reason_set_errno(why, REASON_OUT_OF_RESOURCES, errno, "making a pipe");

    _cleanup_(fclosep) FILE *output = fdopen(ends[0], "r");
    int r = output ? spawn((const char *[]){option, NULL}, elevate, ends[1], &pid, why)
                   : reason_out_of_memory(why);
    close(ends[1]);
    if (r < 0)
        return r;

    bool answered = getline(&line, &(size_t){0}, output) > 0;
    if (await_success(pid, why) < 0)
        return -ECANCELED;
    *checks = answered ? cJSON_Parse(line) : NULL;
    return *checks ? 0 : reason_set(why, REASON_ELEVATION_FAILED, "it gave no findings");
}

int private_daemon_start(Link *link, pid_t tree, Reason *why) {
    char directory[PATH_MAX];

    /* Its recorders may delete old captures, and it starts no gfxmon-digest. */
    private_capture_directory(directory);
    history_catch_up(directory);
    return start(tree, why) ?: link_open_private(link, tree, why);
}

int private_daemon_find(Link *link, pid_t pid, Reason *why) {
    for (int depth = 0; pid && depth < PROCESS_ANCESTORS_MAX; depth++, pid = process_parent(pid))
        if (link_open_private(link, pid, why) >= 0)
            return 0;
    return reason_set_plain(why, REASON_DAEMON_NOT_RUNNING);
}

int private_daemon_find_or_system(Link *link, const ProcessChoice *choice, Reason *why) {
    ProcessChoice local = *choice;

    if (choice_resolve_name(&local, why) >= 0 && private_daemon_find(link, local.pid, why) >= 0)
        return 0;
    return link_open_system(link, why);
}

void private_log_add(Via via, pid_t pid, const Reason *reason) {
    LogEntry entry = {clock_ns(CLOCK_REALTIME), pid, via, .reason = *reason};
    char path[PATH_MAX];
    Machine machine;

    machine_describe(&machine, "");
    private_state_directory(path);
    path_make_directory(path, 0700);
    private_log_path(path);
    log_file_append(path, geteuid(), LOG_SIZE_DEFAULT, &machine, &entry);
}
