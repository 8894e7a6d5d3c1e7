/* SPDX-License-Identifier: MIT */
#include "agent/cli/prompt.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <systemd/sd-login.h>

#include "daemon/common/macros.h"

_Noreturn static void become_agent(int ready) {
    char descriptor[16];

    /* Unlike the original, the copy outlasts an exec. */
    FORMAT(descriptor, "%d", dup(ready));
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    dup2(STDERR_FILENO, STDOUT_FILENO);

    /* The desktop's agent goes first. Outside a session there is none, and polkit 122 would not
     * turn to a fallback either. */
    bool in_session = sd_pid_get_session(0, &(char *){NULL}) >= 0 ||
                      sd_uid_get_display(getuid(), &(char *){NULL}) >= 0;
    execlp("pkttyagent", "pkttyagent", "--notify-fd", descriptor, in_session ? "--fallback" : NULL,
           NULL);
    _exit(EXIT_FAILURE);
}

pid_t prompt_begin(void) {
    int ends[2];

    if (!isatty(STDIN_FILENO) || pipe2(ends, O_CLOEXEC) < 0)
        return 0;

    _cleanup_(closep) int ready = ends[0];
    pid_t agent = fork();
    if (agent == 0)
        become_agent(ends[1]);
    close(ends[1]);

    /* The pipe closes when it is ready or has failed. The daemon's refusal tells of the latter. */
    while (read(ready, &(char){0}, 1) > 0)
        continue;
    return MAX(agent, 0);
}

void prompt_end(pid_t *agent) {
    if (*agent && kill(*agent, SIGTERM) == 0)
        waitpid(*agent, NULL, 0);
}
