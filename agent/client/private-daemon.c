/* SPDX-License-Identifier: MIT */
#include "agent/client/private-daemon.h"

#include <fcntl.h>
#include <pwd.h>
#include <spawn.h>
#include <sys/wait.h>

#include "daemon/common/paths.h"

void private_state_directory(char out[PATH_MAX]) {
    const char *state = getenv("XDG_STATE_HOME") ?: "", *home = getenv("HOME") ?: "";
    const struct passwd *user = state[0] == '/' || home[0] == '/' ? NULL : getpwuid(geteuid());

    if (state[0] == '/')
        snprintf(out, PATH_MAX, "%s/gfxmon", state);
    else
        snprintf(out, PATH_MAX, "%s/.local/state/gfxmon", user ? user->pw_dir : home);
}

void private_capture_directory(char out[PATH_MAX]) {
    char state[PATH_MAX];

    private_state_directory(state);
    path_of_user_state(out, state, STATE_CAPTURES, geteuid());
}

void private_log_path(char out[PATH_MAX]) {
    char state[PATH_MAX];

    private_state_directory(state);
    path_of_log(out, state, 0);
}

/* The command ends when the daemon, which goes on behind it, is ready. */
static int start(pid_t tree, Reason *why) {
    _cleanup_(posix_spawn_file_actions_destroy) posix_spawn_file_actions_t actions;
    char daemon[PATH_MAX], state[PATH_MAX], owner[32], root[16];
    char *with_sudo[] = {
        "sudo",        "-p",          "gfxmon needs root for its probes. Password for %p: ",
        "--",          daemon,        "--private",
        owner,         "--only-tree", root,
        "--state-dir", state,         "--log-dir",
        state,         NULL};
    char **command = geteuid() == 0 ? with_sudo + 4 : with_sudo;
    int status = 0;
    pid_t pid;

    /* Standard input is the program's. sudo asks on the terminal itself. */
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);

    private_state_directory(state);
    int r = path_make_directory(state, 0700);
    if (r < 0)
        return reason_set_errno(why, REASON_FILE_UNWRITABLE, r, "%s", state);

    FORMAT(owner, "%u:%u", geteuid(), getegid());
    FORMAT(root, "%d", tree);
    r = path_of_sibling(daemon, "gfxmond");
    if (r == 0)
        r = posix_spawnp(&pid, command[0], &actions, NULL, command, environ);
    if (r != 0)
        return reason_set_errno(why, REASON_ELEVATION_FAILED, r, "running %s", command[0]);

    if (waitpid(pid, &status, 0) < 0 || status != 0)
        return reason_set_plain(why, REASON_ELEVATION_FAILED);
    return 0;
}

int private_daemon_start(Link *link, pid_t tree, Reason *why) {
    return start(tree, why) ?: link_open_private(link, tree, why);
}

int private_daemon_find(Link *link, pid_t pid, Reason *why) {
    for (int depth = 0; pid && depth < PROCESS_ANCESTORS_MAX; depth++, pid = process_parent(pid))
        if (link_open_private(link, pid, why) >= 0)
            return 0;
    return reason_set_plain(why, REASON_DAEMON_NOT_RUNNING);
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
