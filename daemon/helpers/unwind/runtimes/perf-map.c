/* SPDX-License-Identifier: MIT */
#include "daemon/helpers/unwind/runtimes/perf-map.h"

#include <inttypes.h>
#include <sys/stat.h>

#include "daemon/common/binary/memory.h"
#include "daemon/common/clock.h"
#include "daemon/common/plain-file.h"

#define MAP_BYTES_MAX (64 << 20)
#define PAUSE_NS (250 * NS_PER_MS)

void perf_map_update(PerfMap *map) {
    _cleanup_(freep) char *line = NULL;
    size_t size = 0;
    struct stat st;
    char name[32];

    FORMAT(name, "perf-%d.map", map->pid);
    _cleanup_(closep) int fd = plain_file_open(openat(map->tmp, name, AS_HANDLE | O_NOFOLLOW));
    if (fd < 0 || fstat(fd, &st) < 0 || st.st_uid != geteuid() || st.st_size <= map->read_to ||
        st.st_size > MAP_BYTES_MAX || lseek(fd, map->read_to, SEEK_SET) < 0)
        return;

    /* A line without its end is still being written. */
    _cleanup_(fclosep) FILE *file = must(fdopen(TAKE_FD(fd), "r"));
    for (ssize_t length; (length = getline(&line, &size, file)) > 0 && line[length - 1] == '\n';) {
        uint64_t start, bytes;
        int rest = 0;

        map->read_to += length;
        line[strcspn(line, "\r\n")] = '\0';
        if (sscanf(line, "%" SCNx64 " %" SCNx64 " %n", &start, &bytes, &rest) == 2 && line[rest])
            *(NamedCode *)must(ARRAY_APPEND(map->names, map->count)) =
                (NamedCode){{start, start + bytes}, must(strdup(line + rest))};
    }
}

void perf_map_catch_up(PerfMap *map, int64_t time_ns) {
    if (time_ns - map->read_ns >= PAUSE_NS) {
        map->read_ns = clock_ns(CLOCK_MONOTONIC);
        perf_map_update(map);
    }
}

const char *perf_map_find(const PerfMap *map, size_t first, uint64_t address) {
    for (size_t i = map->count; i-- > first;)
        if (address >= map->names[i].extent.start && address < map->names[i].extent.end)
            return map->names[i].name;
    return NULL;
}
