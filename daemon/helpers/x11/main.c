/* SPDX-License-Identifier: MIT */
/*
 * gfxmon-x11 is a second client of the X server that a profiled program draws on, and runs as that
 * program's user. It tells the recorder when each frame was displayed, or that it was dropped. It
 * is a separate process from the recorder so that a server that hangs cannot cost a frame. Until
 * the program has sent the server a frame with vsync, it connects to nothing.
 */
#include <poll.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include "daemon/common/macros.h"
#include "daemon/helpers/x11/connection.h"
#include "daemon/helpers/x11/listener.h"
#include "daemon/protocol/packet.h"

#define MEMORY_MIB 64

/* While frames come, they are collected this often. Waking for each one would cost more. */
#define BATCH_MS 100

#define LISTENING_SYSCALLS SYS_poll, SYS_sendmsg, SYS_shutdown, SYS_writev

static const int listening_syscalls[] = {LISTENING_SYSCALLS};

static const int connecting_syscalls[] = {
    LISTENING_SYSCALLS, SANDBOX_OPEN_TO_READ, SANDBOX_UNIX_SOCKETS, SANDBOX_NARROW_LATER,
    SYS_connect,        SYS_getsockopt,       SYS_readlinkat,       SYS_uname,
};

/* Exit handlers, such as a sanitizer's, would need more than the sandbox allows. */
static _Noreturn void give_up(X11Outcome why) {
    send(X11_FD_RECORDER, &(X11Report){why}, sizeof(X11Report), MSG_NOSIGNAL);
    _exit(EXIT_SUCCESS);
}

static bool receive(X11Interest *interest) {
    return recv(X11_FD_RECORDER, interest, sizeof(*interest), 0) == sizeof(*interest);
}

static xcb_connection_t *log_in(int fd, const Xauth *cookie) {
    return xcb_connect_to_fd(fd, cookie ? &(xcb_auth_info_t){cookie->name_length, cookie->name,
                                                             cookie->data_length, cookie->data}
                                        : NULL);
}

/*
 * Before it reads a byte from the server, the helper gives up opening files and sockets. A server
 * hangs up on a wrong cookie, so each cookie gets its socket beforehand.
 */
static xcb_connection_t *connect_to_server(const X11Interest *interest) {
    Xauth *cookies[COOKIES_MAX] = {};
    size_t count = connection_find_cookies(&interest->server, interest->tid, cookies) ?: 1;
    xcb_connection_t *connection = NULL;
    int fds[COOKIES_MAX];

    for (size_t i = 0; i < count; i++)
        if ((fds[i] = connection_open(&interest->server)) < 0)
            give_up(X11_UNREACHABLE);

    sandbox_narrow(listening_syscalls, COUNT_OF(listening_syscalls));
    for (size_t i = 0; i < count; i++)
        if (!connection || xcb_connection_has_error(connection))
            connection = log_in(fds[i], cookies[i]);
        else
            close(fds[i]);
    return connection;
}

/* Returns when the recorder finishes, and gives up if the server ends before that. */
static void listen_to_server(Listener *listener) {
    xcb_connection_t *connection = listener->screen.connection;
    struct pollfd fds[] = {{X11_FD_RECORDER, POLLIN},
                           {xcb_get_file_descriptor(connection), POLLIN}};
    X11Interest interest;

    for (;;) {
        bool is_busy = listener_report(listener);

        if (xcb_connection_has_error(connection))
            give_up(X11_DISCONNECTED);
        if (poll(fds, is_busy ? 1 : 2, is_busy ? BATCH_MS : -1) <= 0 || !fds[0].revents)
            continue;
        if (!receive(&interest))
            break;
        listener_add(listener, interest.window);
    }
    listener_report(listener);
}

int main(int argc, char **argv) {
    X11Interest first;
    Listener listener;

    signal(SIGPIPE, SIG_IGN);
    sandbox_enter(argc, argv, MEMORY_MIB, connecting_syscalls, COUNT_OF(connecting_syscalls));
    if (!receive(&first))
        _exit(EXIT_SUCCESS);
    if (packet_exit_on_hangup(X11_FD_RECORDER) < 0)
        _exit(EXIT_FAILURE);

    X11Outcome obstacle = listener_init(&listener, connect_to_server(&first), first.window);
    if (obstacle)
        give_up(obstacle);
    listen_to_server(&listener);
    _exit(EXIT_SUCCESS);
}
