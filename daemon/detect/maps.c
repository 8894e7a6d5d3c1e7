/* SPDX-License-Identifier: MIT */
#include "daemon/detect/maps.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/sysmacros.h>

#include "daemon/attach/apis.h"
#include "daemon/common/macros.h"

static bool parse_line(char *line, Mapping *mapping) {
    const char *permissions = strchr(line, ' ');
    unsigned major, minor;
    int path = 0;

    if (!permissions || strnlen(permissions, 4) < 4 || permissions[3] != 'x' ||
        sscanf(line, "%" SCNx64 "-%" SCNx64 " %*s %" SCNx64 " %x:%x %" SCNu64 " %n",
               &mapping->start, &mapping->end, &mapping->offset, &major, &minor, &mapping->inode,
               &path) != 6)
        return false;

    line[strcspn(line, "\n")] = '\0';
    mapping->device = makedev(major, minor);
    COPY_STRING(mapping->name, basename(line + path));
    return true;
}

int maps_read(Maps *maps, int directory) {
    _cleanup_(closep) int fd = openat(directory, "maps", O_RDONLY | O_CLOEXEC);
    _cleanup_(fclosep) FILE *file = fd < 0 ? NULL : fdopen(fd, "r");
    _cleanup_(freep) char *line = NULL;
    size_t size = 0;

    if (!file)
        return -errno;
    TAKE_FD(fd);

    while (maps->count < MAPS_MAX && getline(&line, &size, file) > 0) {
        Mapping parsed, *mapping;

        if (!parse_line(line, &parsed))
            continue;
        if (!(mapping = ARRAY_APPEND(maps->items, maps->count)))
            return -ENOMEM;
        *mapping = parsed;
    }
    return ferror(file) ? -errno : 0;
}

void maps_clear(Maps *maps) {
    free(maps->items);
    *maps = (Maps){};
}

const Mapping *maps_find(const Maps *maps, uint64_t address) {
    FOREACH_ARRAY (mapping, maps->items, maps->count)
        if (address >= mapping->start && address < mapping->end)
            return mapping;
    return NULL;
}

unsigned maps_driver_apis(const Maps *maps) {
    unsigned apis = 0;

    FOREACH_ARRAY (mapping, maps->items, maps->count)
        apis |= driver_apis(mapping->name);
    return apis;
}
