/* SPDX-License-Identifier: MIT */
/*
 * gfxmon-inspect answers "where is this function?" and "what is this program called?" from a
 * process's files and memory, so that root does not have to parse either. It runs as the process's
 * user and can open nothing: the daemon passes it descriptors.
 */
#include <sys/socket.h>

#include "daemon/common/sandbox.h"
#include "daemon/common/text.h"
#include "daemon/helpers/inspect/lookup.h"
#include "daemon/protocol/packet.h"

static void examine(const Question *question, const int fds[PACKET_FDS_MAX], Answer *answer) {
    _cleanup_(image_close) Image image;

    if ((answer->readable = image_open(&image, fds[0])))
        lookup_sites(&image, fds[1], question, &answer->sites);
}

int main(int argc, char **argv) {
    int fds[PACKET_FDS_MAX];
    Question question;

    text_init();
    sandbox_enter(argc, argv, 256, NULL, 0);

    while (packet_receive(HELPER_FD_FIRST, &question, sizeof(question), fds)) {
        Answer answer = {};

        if (question.ask == ASK_IDENTITY)
            identity_read(&answer.identity, question.executable, question.alias, fds[0], fds[1]);
        else
            examine(&question, fds, &answer);

        closep(&fds[0]);
        closep(&fds[1]);
        send(HELPER_FD_FIRST, &answer, sizeof(answer), MSG_NOSIGNAL);
    }

    /* Exit handlers, such as a sanitizer's, would need more than the sandbox allows. */
    _exit(EXIT_SUCCESS);
}
