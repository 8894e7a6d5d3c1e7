/* SPDX-License-Identifier: MIT */
#include "daemon/protocol/packet.h"

#include <poll.h>
#include <string.h>
#include <sys/socket.h>

#include "daemon/common/macros.h"

typedef union Control {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(PACKET_FDS_MAX * sizeof(int))];
} Control;

int packet_send(int socket, const void *data, size_t size, const int fds[PACKET_FDS_MAX],
                int flags) {
    size_t fd_bytes = (fds[0] < 0 ? 0 : fds[1] < 0 ? 1 : 2) * sizeof(int);
    Control control = {.bytes = {}};
    struct msghdr message = {.msg_iov = &(struct iovec){(void *)data, size},
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = fd_bytes ? CMSG_SPACE(fd_bytes) : 0};

    control.header = (struct cmsghdr){CMSG_LEN(fd_bytes), SOL_SOCKET, SCM_RIGHTS};
    memcpy(CMSG_DATA(&control.header), fds, fd_bytes);
    return sendmsg(socket, &message, MSG_NOSIGNAL | flags) < 0 ? -errno : 0;
}

bool packet_receive(int socket, void *data, size_t size, int fds[PACKET_FDS_MAX]) {
    Control control;
    struct msghdr message = {.msg_iov = &(struct iovec){data, size},
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = sizeof(control)};
    ssize_t length = recvmsg(socket, &message, 0);

    fds[0] = fds[1] = -1;
    if (length > 0 && CMSG_FIRSTHDR(&message))
        memcpy(fds, CMSG_DATA(&control.header), control.header.cmsg_len - CMSG_LEN(0));
    return length == (ssize_t)size;
}

static void *await_hangup(void *data) {
    while (poll(data, 1, -1) < 0 && errno == EINTR)
        continue;

    /* Exit handlers, such as a sanitizer's, would need more than the sandbox allows. */
    _exit(EXIT_SUCCESS);
}

int packet_exit_on_hangup(int socket) {
    static struct pollfd watched;
    pthread_t thread;

    watched.fd = socket;
    return -pthread_create(&thread, NULL, await_hangup, &watched);
}
