/* SPDX-License-Identifier: MIT */
#include "agent/client/private-daemon.h"

#include "agent/base/spawn.h"
#include "agent/history/history.h"
#include "daemon/common/paths.h"

/* Runs gfxmond with @arguments to its end. @output is as for spawn_and_wait(). Standard input is
 * left to the user's program: sudo asks for the password on the terminal itself. */
static int run_daemon(const char *const *arguments, bool elevate, char **output, Reason *why) {
    char daemon[PATH_MAX];
    const char *with_sudo[16] = {
        "sudo", "-p", "gfxmon needs root for its probes. Password for %p: ", "--", daemon};
    const char **command = elevate && geteuid() != 0 ? with_sudo : with_sudo + 4;

    for (size_t i = 0; arguments[i]; i++)
        with_sudo[5 + i] = arguments[i];

    int status = path_of_sibling(daemon, "gfxmond") ?: spawn_and_wait(command, NULL, output, NULL);
    if (status < 0)
        return reason_set_errno(why, REASON_ELEVATION_FAILED, status, "running %s", command[0]);
    return status == 0 ? 0 : reason_set_plain(why, REASON_ELEVATION_FAILED);
}

/* gfxmond forks into the background, and its first process exits when the daemon is ready. */
static int start(pid_t tree, Reason *why) {
    char state[PATH_MAX], owner[32], root[16];
    const char *arguments[] = {"--private", owner,       "--only-tree", root, "--state-dir",
                               state,       "--log-dir", state,         NULL};

    private_state_directory(state);
    int r = path_make_directory(state, 0700);
    if (r < 0)
        return reason_set_errno(why, REASON_FILE_UNWRITABLE, r, "%s", state);

    FORMAT(owner, "%u:%u", geteuid(), getegid());
    FORMAT(root, "%d", tree);
    return run_daemon(arguments, true, NULL, why);
}

int private_daemon_check(pid_t process, bool elevate, cJSON **checks, Reason *why) {
    _cleanup_(freep) char *output = NULL;
    char option[32] = "--check";

    if (process)
        FORMAT(option, "--check=%d", process);
    if (run_daemon((const char *[]){option, NULL}, elevate, &output, why) < 0)
        return -ECANCELED;
    *checks = cJSON_Parse(output);
    return *checks ? 0 : reason_set(why, REASON_ELEVATION_FAILED, "it printed no results");
}

int private_daemon_start(Link *link, pid_t tree, Reason *why) {
    char directory[PATH_MAX];

    /* A private daemon runs no gfxmon-digest, but its recorders may delete old captures. Their runs
     * are saved in the history first. */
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
