/* SPDX-License-Identifier: MIT */
#include "daemon/base/helper.h"

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>

#include "daemon/common/paths.h"

static pthread_rwlock_t spawning = PTHREAD_RWLOCK_INITIALIZER;

static int add_descriptors(posix_spawn_file_actions_t *actions, const int *fds, int count) {
    int spare = HELPER_FD_FIRST + count, r = 0;

    /* A source may have the number of a destination, so all are first copied to higher numbers. */
    for (int i = 0; i < count; i++)
        spare = MAX(spare, fds[i] + 1);
    for (int i = 0; i < count && !r; i++)
        r = posix_spawn_file_actions_adddup2(actions, fds[i], spare + i);
    for (int i = 0; i < count && !r; i++)
        r = posix_spawn_file_actions_adddup2(actions, spare + i, HELPER_FD_FIRST + i);

#ifdef __SANITIZE_ADDRESS__
    const int silenced = STDOUT_FILENO;
#else
    const int silenced = STDERR_FILENO; /* Standard error may be root's terminal. */
#endif
    for (int fd = 0; fd <= silenced && !r; fd++)
        r = posix_spawn_file_actions_addopen(actions, fd, "/dev/null", O_RDWR, 0);
    return r ?: posix_spawn_file_actions_addclosefrom_np(actions, HELPER_FD_FIRST + count);
}

int helper_spawn(const char *name, uid_t uid, gid_t gid, const int *fds, int fd_count, pid_t *pid,
                 Reason *why) {
    _cleanup_(posix_spawn_file_actions_destroy) posix_spawn_file_actions_t actions;
    _cleanup_(posix_spawnattr_destroy) posix_spawnattr_t attributes;
    char path[PATH_MAX], user[16], group[16];
    sigset_t no_signals;

    FORMAT(user, "%u", uid);
    FORMAT(group, "%u", gid);
    sigemptyset(&no_signals);
    posix_spawn_file_actions_init(&actions);
    posix_spawnattr_init(&attributes);

    /* The helper gets a session of its own, so that a Ctrl-C for the daemon does not reach it. */
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK);
    posix_spawnattr_setsigmask(&attributes, &no_signals);

    int r = path_of_sibling(path, name) ?: add_descriptors(&actions, fds, fd_count);
    if (r == 0) {
        pthread_rwlock_rdlock(&spawning);
        r = posix_spawn(pid, path, &actions, &attributes,
                        (char *[]){(char *)name, user, group, NULL}, (char *[]){NULL});
        pthread_rwlock_unlock(&spawning);
    }
    return r == 0 ? 0 : reason_set_errno(why, REASON_HELPER_FAILED, r, "starting %s", name);
}

void helper_await_spawns(void) {
    pthread_rwlock_wrlock(&spawning);
    pthread_rwlock_unlock(&spawning);
}

static int on_exited(sd_event_source *source, const siginfo_t *info, void *data) {
    sd_event_source_set_floating(source, false);
    return 0;
}

void helper_reap(sd_event *event, pid_t pid) {
    sd_event_add_child(event, NULL, pid, WEXITED, on_exited, NULL);
}
