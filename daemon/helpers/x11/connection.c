/* SPDX-License-Identifier: MIT */
#include "daemon/helpers/x11/connection.h"

#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/utsname.h>

#include "daemon/common/macros.h"
#include "daemon/common/plain-file.h"

#define COOKIE_KIND "MIT-MAGIC-COOKIE-1"

/*
 * The service has no network, and so reaches no abstract socket. The path may lead to another
 * server if the program's has a /tmp of its own, so nothing is sent before the peer is checked.
 */
int connection_open(const X11Server *server) {
    _cleanup_(closep) int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    struct sockaddr_un address = {AF_UNIX};
    struct ucred peer;

    FORMAT(address.sun_path, X11_SOCKET_PREFIX "%u", server->display);
    if (fd < 0 || connect(fd, (struct sockaddr *)&address, sizeof(address)) < 0 ||
        getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof(peer)}) < 0 ||
        (uint32_t)peer.pid != server->pid)
        return -1;
    return TAKE_FD(fd);
}

/* Gives the value of the program's variable @assignment, such as "HOME=", followed by @suffix. */
static bool find_file(char path[PATH_MAX], uint32_t tid, const char *assignment,
                      const char *suffix) {
    _cleanup_(freep) char *entry = NULL;
    size_t size = 0, length = strlen(assignment);

    snprintf(path, PATH_MAX, "/proc/%u/environ", tid);
    _cleanup_(fclosep) FILE *environment = fopen(path, "re");
    while (environment && getdelim(&entry, &size, '\0', environment) > 0)
        if (strncmp(entry, assignment, length) == 0)
            return snprintf(path, PATH_MAX, "%s%s", entry + length, suffix) < PATH_MAX;
    return false;
}

static int open_directory(uint32_t tid, const char *name) {
    char path[64];

    FORMAT(path, "/proc/%u/%s", tid, name);
    return open(path, AS_HANDLE);
}

static FILE *open_cookies(uint32_t tid) {
    char path[PATH_MAX];

    if (!find_file(path, tid, "XAUTHORITY=", "") && !find_file(path, tid, "HOME=", "/.Xauthority"))
        return NULL;

    _cleanup_(closep) int root = open_directory(tid, "root"), cwd = open_directory(tid, "cwd");
    return fdopen(plain_file_open(plain_file_find(root, cwd, path)), "r");
}

static bool field_is(const char *field, size_t length, const char *text) {
    return length == strlen(text) && (!length || memcmp(field, text, length) == 0);
}

static bool is_for_display(const Xauth *cookie, unsigned display) {
    char number[16];

    FORMAT(number, "%u", display);
    return (cookie->family == FamilyLocal || cookie->family == FamilyWild) &&
           (!cookie->number_length || field_is(cookie->number, cookie->number_length, number)) &&
           field_is(cookie->name, cookie->name_length, COOKIE_KIND);
}

static bool is_for_this_host(const Xauth *cookie) {
    struct utsname host;

    return cookie->family == FamilyWild ||
           (uname(&host) == 0 && field_is(cookie->address, cookie->address_length, host.nodename));
}

size_t connection_find_cookies(const X11Server *server, uint32_t tid, Xauth *cookies[COOKIES_MAX]) {
    _cleanup_(fclosep) FILE *file = open_cookies(tid);
    size_t count = 0;

    for (Xauth *cookie; file && (cookie = XauReadAuth(file)); XauDisposeAuth(cookie)) {
        if (!is_for_display(cookie, server->display))
            continue;
        if (count && is_for_this_host(cookie) && !is_for_this_host(cookies[0]))
            cookie = TAKE_AS(cookies[0], cookie);
        if (count < COOKIES_MAX)
            cookies[count++] = TAKE(cookie);
    }
    return count;
}
