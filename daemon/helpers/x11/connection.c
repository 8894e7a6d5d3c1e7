/* SPDX-License-Identifier: MIT */
#include "daemon/helpers/x11/connection.h"

#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/utsname.h>

#include "daemon/common/macros.h"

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

/*
 * Finds the file that the program's variable @assignment, such as "HOME=", names once @suffix is
 * appended. The path goes through /proc, because a sandboxed program sees other files.
 */
static bool find_file(char path[PATH_MAX], uint32_t tid, const char *assignment,
                      const char *suffix) {
    _cleanup_(freep) char *entry = NULL;
    size_t size = 0, length = strlen(assignment);

    snprintf(path, PATH_MAX, "/proc/%u/environ", tid);
    _cleanup_(fclosep) FILE *environment = fopen(path, "re");
    while (environment && getdelim(&entry, &size, '\0', environment) > 0)
        if (strncmp(entry, assignment, length) == 0)
            return snprintf(path, PATH_MAX, "/proc/%u/%s/%s%s", tid,
                            entry[length] == '/' ? "root" : "cwd", entry + length,
                            suffix) < PATH_MAX;
    return false;
}

Xauth *connection_find_cookie(const X11Server *server, uint32_t tid) {
    char path[PATH_MAX], number[16];
    struct utsname host;

    FORMAT(number, "%u", server->display);
    if (!(find_file(path, tid, "XAUTHORITY=", "") ||
          find_file(path, tid, "HOME=", "/.Xauthority")) ||
        setenv("XAUTHORITY", path, true) < 0 || uname(&host) < 0)
        return NULL;
    return XauGetBestAuthByAddr(FamilyLocal, strlen(host.nodename), host.nodename, strlen(number),
                                number, 1, (char *[]){COOKIE_KIND}, (int[]){strlen(COOKIE_KIND)});
}
