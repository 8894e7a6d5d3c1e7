/* SPDX-License-Identifier: MIT */
#include "agent/isa/tool.h"

#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>

void tool_output_clear(ToolOutput *output) {
    free(TAKE(output->text));
    free(TAKE(output->messages));
}

static char *read_whole(int fd) {
    off_t size = lseek(fd, 0, SEEK_END);
    char *text = size < 0 ? NULL : calloc(size + 1, 1);

    if (text && pread(fd, text, size, 0) != size)
        free(TAKE(text));
    return text;
}

int tool_run(const char *const *words, const char *input, const char *package, ToolOutput *output,
             Reason *why) {
    _cleanup_(closep) int in = memfd_create("input", MFD_CLOEXEC),
                          out = memfd_create("output", MFD_CLOEXEC),
                          errors = memfd_create("errors", MFD_CLOEXEC);
    _cleanup_(posix_spawn_file_actions_destroy) posix_spawn_file_actions_t actions;
    ssize_t size = input ? (ssize_t)strlen(input) : 0;
    int status;
    pid_t pid;

    posix_spawn_file_actions_init(&actions);
    tool_output_clear(output);
    if (in < 0 || out < 0 || errors < 0 || pwrite(in, input ?: "", size, 0) != size)
        return reason_set_errno(why, REASON_OUT_OF_RESOURCES, errno, "starting %s", words[0]);

    signal(SIGCHLD, SIG_DFL);
    int r = posix_spawn_file_actions_adddup2(&actions, in, STDIN_FILENO) ?:
            posix_spawn_file_actions_adddup2(&actions, out, STDOUT_FILENO) ?:
            posix_spawn_file_actions_adddup2(&actions, errors, STDERR_FILENO) ?:
            posix_spawnp(&pid, words[0], &actions, NULL, (char *const *)words, environ);
    if (r)
        return reason_set_errno(why, REASON_COMPILER_MISSING, r, "%s, of the package %s", words[0],
                                package);
    if (waitpid(pid, &status, 0) < 0)
        return reason_set_errno(why, REASON_COMPILE_FAILED, errno, "%s", words[0]);
    if (WIFSIGNALED(status))
        return reason_set(why, REASON_COMPILE_FAILED, "%s was ended by a signal (%s)", words[0],
                          strsignal(WTERMSIG(status)));

    *output = (ToolOutput){read_whole(out), read_whole(errors), status == 0};
    return output->text && output->messages ? 0 : reason_out_of_memory(why);
}

bool line_has_number(const char *line, const char *key, double *number) {
    char *end;

    if (strncmp(line, key, strlen(key)) != 0)
        return false;

    double value = strtod(line + strlen(key), &end);
    if (end == line + strlen(key))
        return false;
    *number = value;
    return true;
}
