/* SPDX-License-Identifier: MIT */
#include "agent/symbolize/servers.h"

#include <dlfcn.h>
#include <elfutils/debuginfod.h>

#include "agent/symbolize/debug-files.h"
#include "daemon/common/binary/memory.h"

#define FIND(library, function) ((typeof(function) *)dlsym(library, #function))

struct Servers {
    debuginfod_client *client;
    typeof(debuginfod_find_debuginfo) *find;
    int silence; /* the error with which the servers have not answered, or 0 */
};

int servers_open(Servers **servers, Reason *why) {
    const char *urls = getenv(DEBUGINFOD_URLS_ENV_VAR) ?: "";

    if (!urls[strspn(urls, " ")])
        return reason_set(why, REASON_DEBUGINFOD_UNAVAILABLE, "DEBUGINFOD_URLS names no server");

    void *library = dlopen(DEBUGINFOD_SONAME, RTLD_LAZY);
    if (!library || !FIND(library, debuginfod_begin) || !FIND(library, debuginfod_find_debuginfo))
        return reason_set(why, REASON_DEBUGINFOD_UNAVAILABLE, "%s", dlerror());

    *servers = must(malloc(sizeof(**servers)));
    **servers = (Servers){must(FIND(library, debuginfod_begin)()),
                          FIND(library, debuginfod_find_debuginfo)};
    return 0;
}

/* A server that does not answer is given up on, because each question would take a long timeout. */
int servers_fetch(Servers *servers, const char *build_id, char path[PATH_MAX]) {
    _cleanup_(freep) char *cached = NULL;

    if (servers->silence || !build_id_is_valid(build_id))
        return servers->silence ?: -ENOENT;

    _cleanup_(closep) int fd =
        servers->find(servers->client, (const unsigned char *)build_id, 0, &cached);
    if (fd == -ETIME || fd == -EHOSTUNREACH)
        servers->silence = fd;
    if (fd < 0)
        return fd;
    snprintf(path, PATH_MAX, "%s", cached);
    return 0;
}
