/* SPDX-License-Identifier: MIT */
#include "daemon/sampling/map-sender.h"

#include <string.h>

#include "daemon/common/identity.h"
#include "daemon/common/text.h"
#include "daemon/protocol/packet.h"

/* A longer mapping than this is not the header of a Windows file. */
#define HEADER_BYTES_MAX 65536

static bool is_known_code(const Mapping *mapping) {
    return mapping->inode || strcmp(mapping->name, "[vdso]") == 0;
}

static bool overlaps(const Mapping *mapping, const CodeChange *change) {
    return mapping->start < change->end && change->start < mapping->end;
}

static bool replaces_file(const MapSender *sender, const CodeChange *change) {
    FOREACH_ARRAY (mapping, sender->sent.items, sender->sent.count)
        if (is_known_code(mapping) && overlaps(mapping, change))
            return true;
    return false;
}

bool map_sender_cares(const MapSender *sender, const CodeChange *change) {
    return change->is_file || sender->has_wine || replaces_file(sender, change);
}

static int send_mapping(int socket, const Process *process, int directory, bool allow_remote,
                        const Mapping *mapping, CodeNews news) {
    _cleanup_(closep) int file =
        mapping->inode ? mapping_open(mapping, directory, allow_remote) : -1;
    char link[MAPPING_LINK_SIZE], escaped[PROCESS_PATH_SIZE];

    /* A device is no code file. If it holds code, as /dev/zero may, that is generated code. */
    if (file == -ENOEXEC)
        return news.is_header || news.is_copy
                   ? 0
                   : packet_send(socket,
                                 &(CodeNews){news.start, news.end, .since_ns = news.since_ns},
                                 sizeof(news), (int[]){-1, -1}, 0);

    mapping_link(link, mapping);
    if (is_known_code(mapping) && readlinkat(directory, link, news.path, sizeof(news.path) - 1) < 0)
        COPY_STRING(news.path, mapping->name);
    process_trim_deleted(news.path);
    text_escape(escaped, sizeof(escaped), news.path);
    news.is_program = strcmp(escaped, process->executable) == 0;
    return packet_send(socket, &news, sizeof(news), (int[]){file, -1}, 0);
}

static bool is_among(const Mapping *mapping, const Mapping *all, size_t count) {
    FOREACH_ARRAY (sent, all, count)
        if (sent->start == mapping->start && sent->end == mapping->end &&
            sent->offset == mapping->offset && mapping_same_file(sent, mapping))
            return true;
    return false;
}

/* Anonymous code is worth sending only if it replaces a file. */
static bool must_send(const MapSender *sender, const Mapping *mapping) {
    return is_known_code(mapping) ||
           replaces_file(sender, &(CodeChange){0, mapping->start, mapping->end});
}

/*
 * A program may move its code into other memory at the same address, as for huge pages. That memory
 * then follows what is left of the file. This returns the start of such a file, or NULL.
 */
static const Mapping *find_original(const Maps *maps, const Mapping *code) {
    const Mapping *before = code > maps->items && code[-1].end == code->start ? code - 1 : NULL;
    const Mapping *start = before && !before->offset ? before : NULL;

    if (before && !before->inode)
        return NULL;
    FOREACH_ARRAY (header, maps->headers, maps->header_count)
        if (header->end == code->start ||
            (before && header->start < before->start && mapping_same_file(header, before)))
            start = header;
    return start && !mapping_same_file(start, code) ? start : NULL;
}

int map_sender_deliver(MapSender *sender, int socket, const Process *process, int directory,
                       bool allow_remote, const CodeChange *changes, size_t count) {
    _cleanup_(maps_clear) Maps maps = {};
    int r = 0;

    if (maps_read(&maps, directory) < 0 || !maps.count)
        return 0;
    sender->has_wine = identity_is_wine(basename(process->executable));

    FOREACH_ARRAY (mapping, maps.items, maps.count) {
        CodeNews news = {mapping->start, mapping->end, mapping->offset, mapping->inode};

        if (r < 0 || is_among(mapping, sender->sent.items, sender->sent.count))
            continue;
        FOREACH_ARRAY (change, changes, count)
            if (overlaps(mapping, change))
                news.since_ns = change->time_ns;
        if (must_send(sender, mapping))
            r = send_mapping(socket, process, directory, allow_remote, mapping, news);

        const Mapping *file = sender->has_wine ? NULL : find_original(&maps, mapping);
        if (file && r >= 0)
            r = send_mapping(socket, process, directory, allow_remote, file,
                             (CodeNews){news.start, news.end, news.start - file->start, file->inode,
                                        news.since_ns, .is_copy = true});
    }
    FOREACH_ARRAY (header, maps.headers, maps.header_count)
        if (r >= 0 && sender->has_wine && header->end - header->start <= HEADER_BYTES_MAX &&
            !is_among(header, sender->sent.headers, sender->sent.header_count))
            r = send_mapping(socket, process, directory, allow_remote, header,
                             (CodeNews){header->start, header->end, 0, header->inode,
                                        count ? changes->time_ns : 0, .is_header = true});

    maps_clear(&sender->sent);
    sender->sent = TAKE_AS(maps, (Maps){});
    return r;
}

void map_sender_clear(MapSender *sender) {
    maps_clear(&sender->sent);
}
