/* SPDX-License-Identifier: MIT */
#include "daemon/sampling/courier.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/socket.h>

#include "daemon/common/text.h"

static bool is_known_code(const Mapping *mapping) {
    return mapping->inode || strcmp(mapping->name, "[vdso]") == 0;
}

static bool overlaps(const Mapping *mapping, const CodeChange *change) {
    return mapping->start < change->end && change->start < mapping->end;
}

bool courier_cares(const Courier *courier, const CodeChange *change) {
    FOREACH_ARRAY (mapping, courier->told.items, change->is_file ? 0 : courier->told.count)
        if (is_known_code(mapping) && overlaps(mapping, change))
            return true;
    return change->is_file;
}

static int send_news(int socket, const CodeNews *news, int file) {
    union {
        struct cmsghdr header;
        char bytes[CMSG_SPACE(sizeof(file))];
    } control = {.header = {CMSG_LEN(sizeof(file)), SOL_SOCKET, SCM_RIGHTS}};
    struct msghdr message = {.msg_iov = &(struct iovec){(void *)news, sizeof(*news)},
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = file < 0 ? 0 : sizeof(control)};

    memcpy(CMSG_DATA(&control.header), &file, sizeof(file));
    return sendmsg(socket, &message, MSG_NOSIGNAL) < 0 ? -errno : 0;
}

static int send_mapping(int socket, const Process *process, int directory, bool allow_remote,
                        const Mapping *mapping, int64_t since_ns) {
    CodeNews news = {mapping->start, mapping->end, mapping->offset, mapping->inode, since_ns};
    _cleanup_(closep) int file =
        mapping->inode ? mapping_open(mapping, directory, allow_remote) : -1;
    char link[64], escaped[PROCESS_PATH_SIZE];

    FORMAT(link, "map_files/%" PRIx64 "-%" PRIx64, mapping->start, mapping->end);
    if (is_known_code(mapping) && readlinkat(directory, link, news.path, sizeof(news.path) - 1) < 0)
        COPY_STRING(news.path, mapping->name);
    process_trim_deleted(news.path);
    text_escape(escaped, sizeof(escaped), news.path);
    news.is_program = strcmp(escaped, process->executable) == 0;
    return send_news(socket, &news, file);
}

/* Code that is no file is news only where a file was. */
static bool is_news(const Courier *courier, const Mapping *mapping) {
    FOREACH_ARRAY (told, courier->told.items, courier->told.count)
        if (told->start == mapping->start && told->end == mapping->end &&
            told->offset == mapping->offset && mapping_same_file(told, mapping))
            return false;
    return is_known_code(mapping) ||
           courier_cares(courier, &(CodeChange){0, mapping->start, mapping->end});
}

int courier_deliver(Courier *courier, int socket, const Process *process, int directory,
                    bool allow_remote, const CodeChange *changes, size_t count) {
    _cleanup_(maps_clear) Maps maps = {};

    if (maps_read(&maps, directory) < 0 || !maps.count)
        return 0;

    FOREACH_ARRAY (mapping, maps.items, maps.count) {
        int64_t since_ns = 0;

        if (!is_news(courier, mapping))
            continue;
        FOREACH_ARRAY (change, changes, count)
            if (overlaps(mapping, change))
                since_ns = change->time_ns;

        int r = send_mapping(socket, process, directory, allow_remote, mapping, since_ns);
        if (r < 0)
            return r;
    }
    maps_clear(&courier->told);
    courier->told = TAKE_AS(maps, (Maps){});
    return 0;
}

void courier_clear(Courier *courier) {
    maps_clear(&courier->told);
}
