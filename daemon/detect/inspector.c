/* SPDX-License-Identifier: MIT */
#include "daemon/detect/inspector.h"

#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "daemon/base/helper.h"
#include "daemon/common/text.h"
#include "daemon/protocol/packet.h"

#define ANSWER_TIMEOUT_S 10

static int start(Inspector *inspector, Reason *why) {
    int pair[2];

    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair) < 0)
        return reason_set_errno(why, REASON_HELPER_FAILED, errno, "starting " INSPECTOR_PROGRAM);

    _cleanup_(closep) int ours = pair[0], theirs = pair[1];
    int r = helper_spawn(INSPECTOR_PROGRAM, inspector->uid, inspector->gid, &theirs, 1,
                         &inspector->pid, why);
    if (r < 0)
        return r;

    setsockopt(ours, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){ANSWER_TIMEOUT_S},
               sizeof(struct timeval));
    inspector->socket = TAKE_FD(ours);
    return 0;
}

/* Makes an identity from the inspector safe to use, whatever bytes it holds. */
static void accept_identity(Identity *identity) {
    Identity said = *identity;

    said.name[sizeof(said.name) - 1] = '\0';
    said.origin.flatpak_id[sizeof(said.origin.flatpak_id) - 1] = '\0';
    said.origin.program_path[sizeof(said.origin.program_path) - 1] = '\0';
    *identity = (Identity){.origin.steam_app_id = said.origin.steam_app_id & UINT32_MAX};
    text_escape(identity->name, sizeof(identity->name), said.name);
    text_escape(identity->origin.flatpak_id, sizeof(identity->origin.flatpak_id),
                said.origin.flatpak_id);
    text_escape(identity->origin.program_path, sizeof(identity->origin.program_path),
                said.origin.program_path);
    for (Variable variable = 0; variable < VARIABLE_COUNT; variable++)
        variables_set(&identity->origin.variables, variable,
                      said.origin.variables.values[variable]);
}

int inspector_ask(Inspector *inspector, const Question *question, int file, int memory,
                  Answer *answer, Reason *why) {
    int r = inspector->pid ? 0 : start(inspector, why);

    if (r < 0)
        return r;

    r = packet_send(inspector->socket, question, sizeof(*question), (int[]){file, memory},
                    MSG_DONTWAIT);
    if (r >= 0 &&
        TEMP_FAILURE_RETRY(recv(inspector->socket, answer, sizeof(*answer), MSG_TRUNC)) ==
            sizeof(*answer) &&
        sites_valid(&answer->sites)) {
        accept_identity(&answer->identity);
        return 0;
    }

    inspector_stop(inspector);
    return reason_set(why, REASON_HELPER_FAILED, INSPECTOR_PROGRAM " crashed or did not answer");
}

void inspector_stop(Inspector *inspector) {
    if (!inspector->pid)
        return;

    closep(&inspector->socket);
    kill(inspector->pid, SIGKILL);
    waitpid(TAKE_AS(inspector->pid, 0), NULL, 0);
}
