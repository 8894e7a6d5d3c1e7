/* SPDX-License-Identifier: MIT */
/*
 * gfxmon-inspect answers "where is this function?" and "what is this program called?" from a
 * process's files and memory, so that root does not have to parse either. It runs as the process's
 * user and can open nothing: the daemon passes it descriptors.
 */
#include <string.h>
#include <sys/socket.h>

#include "daemon/common/sandbox.h"
#include "daemon/common/text.h"
#include "daemon/helpers/inspect/lookup.h"

static void examine(const Question *question, const int fds[2], Answer *answer) {
    _cleanup_(image_close) Image image;

    if ((answer->readable = image_open(&image, fds[0])))
        lookup_sites(&image, fds[1], question, &answer->sites);
}

static bool receive(Question *question, int fds[2]) {
    union {
        struct cmsghdr header;
        char bytes[CMSG_SPACE(2 * sizeof(int))];
    } control;
    struct msghdr message = {
        .msg_iov = &(struct iovec){question, sizeof(*question)},
        .msg_iovlen = 1,
        .msg_control = &control,
        .msg_controllen = sizeof(control),
    };

    if (recvmsg(HELPER_FD_FIRST, &message, 0) != sizeof(*question) || !CMSG_FIRSTHDR(&message))
        return false;
    memcpy(fds, CMSG_DATA(&control.header), control.header.cmsg_len - CMSG_LEN(0));
    return true;
}

int main(int argc, char **argv) {
    int fds[2] = {-1, -1};
    Question question;

    text_init();
    sandbox_enter(argc, argv, 256, NULL, 0);

    while (receive(&question, fds)) {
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
