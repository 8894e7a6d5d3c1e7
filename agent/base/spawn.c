/* SPDX-License-Identifier: MIT */
#include "agent/base/spawn.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

/* A descriptor may have the number that another is to get, so all are first copied out of range. */
static void install_descriptors(const Spawn *spawn) {
    int copies[SPAWN_FDS_MAX];

    for (int i = 0; i < spawn->fd_count; i++)
        copies[i] = fcntl(spawn->fds[i], F_DUPFD_CLOEXEC, SPAWN_FDS_MAX);

    /* open() returns the lowest free number, which is i because all lower ones are taken. */
    for (int i = 0; i < spawn->fd_count; i++) {
        close(i);
        if (copies[i] < 0)
            open("/dev/null", O_RDWR);
        else
            dup2(copies[i], i);
    }
}

/* Forks, and sets the child up in all but its descriptors. */
static pid_t fork_child(const Spawn *spawn) {
    struct sigaction action;

    /* If this program was started with SIGCHLD ignored, Linux would discard the child's status. */
    if (sigaction(SIGCHLD, NULL, &action) == 0 && action.sa_handler == SIG_IGN)
        signal(SIGCHLD, SIG_DFL);

    pid_t pid = fork();
    if (pid != 0)
        return pid < 0 ? -errno : pid;

    if (spawn->new_session)
        setsid();
    prctl(PR_SET_PDEATHSIG, spawn->death_signal);
    sigprocmask(SIG_SETMASK, spawn->mask, NULL);
    return 0;
}

pid_t spawn_fork(const Spawn *spawn) {
    pid_t pid = fork_child(spawn);

    if (pid == 0) {
        install_descriptors(spawn);
        closefrom(spawn->fd_count);
    }
    return pid;
}

/* If the exec fails, the child writes errno to @report. */
_Noreturn static void execute(const Spawn *spawn, const char *program, char **words, int report) {
    if (report < spawn->fd_count)
        report = fcntl(report, F_DUPFD_CLOEXEC, SPAWN_FDS_MAX);
    install_descriptors(spawn);
    if (!spawn->prepare || spawn->prepare(spawn->data) == 0)
        (strchr(program, '/') && !spawn->is_script ? execv : execvp)(program, words);

    (void)!write(report, &errno, sizeof(errno));
    _exit(EXIT_FAILURE);
}

pid_t spawn_program(const Spawn *spawn, const char *program, const char *const *words) {
    int ends[2], error;

    if (pipe2(ends, O_CLOEXEC) < 0)
        return -errno;

    _cleanup_(closep) int report = ends[0];
    pid_t pid = fork_child(spawn);
    if (pid == 0)
        execute(spawn, program, (char **)words, ends[1]);
    close(ends[1]);

    /* A successful exec closes the pipe with nothing written. */
    if (pid < 0 || TEMP_FAILURE_RETRY(read(report, &error, sizeof(error))) != sizeof(error))
        return pid;
    waitpid(pid, NULL, 0);
    return -error;
}

static char *read_whole(int fd) {
    off_t size = lseek(fd, 0, SEEK_END);
    char *text = size < 0 ? NULL : calloc(size + 1, 1);

    if (text && pread(fd, text, size, 0) != size)
        free(TAKE(text));
    return text;
}

/* The streams are files in memory, so the child never blocks on a full pipe. */
int spawn_and_wait(const char *const *words, const char *input, char **output, char **errors) {
    _cleanup_(closep) int in = -1, out = -1, err = -1;
    int status;

    if ((input && ((in = memfd_create("input", MFD_CLOEXEC)) < 0 ||
                   pwrite(in, input, strlen(input), 0) != (ssize_t)strlen(input))) ||
        (output && (out = memfd_create("output", MFD_CLOEXEC)) < 0) ||
        (errors && (err = memfd_create("errors", MFD_CLOEXEC)) < 0))
        return errno ? -errno : -ENOMEM;

    pid_t pid =
        spawn_program(&(Spawn){{in, out, errors ? err : STDERR_FILENO}, 3}, words[0], words);
    if (pid < 0)
        return pid;
    if (TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) < 0)
        return -errno;
    if ((output && !(*output = read_whole(out))) || (errors && !(*errors = read_whole(err))))
        return -ENOMEM;
    return status;
}
