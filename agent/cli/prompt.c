/* SPDX-License-Identifier: MIT */
#include "agent/cli/prompt.h"

#include <fcntl.h>

#include <sys/wait.h>
#include <systemd/sd-login.h>

#include "agent/base/spawn.h"

pid_t prompt_begin(void) {
    _cleanup_(freep) char *session = NULL;
    int ends[2];

    if (!isatty(STDIN_FILENO) || pipe2(ends, O_CLOEXEC) < 0)
        return 0;

    /* With --fallback, the desktop's agent is preferred. Outside a session there is none, and
     * polkit 122 would not turn to a fallback either. */
    bool in_session =
        sd_pid_get_session(0, &session) >= 0 || sd_uid_get_display(getuid(), &session) >= 0;
    const char *words[] = {"pkttyagent", "--notify-fd", "3", in_session ? "--fallback" : NULL,
                           NULL};
    const Spawn spawn = {
        {STDIN_FILENO, STDERR_FILENO, STDERR_FILENO, ends[1]}, 4, .death_signal = SIGTERM};

    _cleanup_(closep) int ready = ends[0];
    pid_t agent = spawn_program(&spawn, words[0], words);
    close(ends[1]);

    /* The pipe closes when the agent is ready or has failed. If it failed, the daemon will refuse.
     */
    while (read(ready, &(char){0}, 1) > 0)
        continue;
    return MAX(agent, 0);
}

void prompt_end(pid_t *agent) {
    if (*agent && kill(*agent, SIGTERM) == 0)
        waitpid(*agent, NULL, 0);
}
