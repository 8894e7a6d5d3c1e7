/* SPDX-License-Identifier: MIT */
#include "daemon/detect/maps.h"

#include <fcntl.h>
#include <inttypes.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>

#include "daemon/apis/apis.h"
#include "daemon/common/paths.h"
#include "daemon/common/process.h"

static bool parse_line(char *line, Mapping *mapping, bool *is_code) {
    const char *permissions = strchr(line, ' ');
    unsigned major, minor;
    int path = 0;

    if (!permissions || strnlen(permissions, 4) < 4)
        return false;

    /*
     * A mapping without code matters only if it is the start of a file. Most lines are neither, and
     * are dropped before the slow sscanf().
     */
    *is_code = permissions[3] == 'x';
    if (!*is_code && !(strstr(permissions, " 00000000 ") && strchr(permissions, '/')))
        return false;
    if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %*s %" SCNx64 " %x:%x %" SCNu64 " %n",
               &mapping->start, &mapping->end, &mapping->offset, &major, &minor, &mapping->inode,
               &path) != 6)
        return false;

    if (!*is_code && (!mapping->inode || mapping->offset))
        return false;

    line[strcspn(line, "\n")] = '\0';
    process_trim_deleted(line);
    mapping->writable = permissions[2] == 'w';
    mapping->device = makedev(major, minor);
    COPY_STRING(mapping->name, basename(line + path));
    mapping->traits = mapping->inode ? traits_from_name(mapping->name) : 0;

    /* Any program may read a library as data, but anti-cheat counts even without its code. */
    if (!*is_code)
        mapping->traits &= TRAIT_ANTI_CHEAT;
    return true;
}

/*
 * A library's data lies right behind its code. So if @line has the data of a front end, and follows
 * code that is from no library, the program has put a copy in the place of the front end's code.
 */
static void note_copied_code(Maps *maps, const Mapping *code, char *line) {
    uint64_t start, offset;

    if (strstr(code->name, ".so") ||
        sscanf(line, "%" SCNx64 "-%*x %*s %" SCNx64, &start, &offset) != 2 || start != code->end ||
        !offset)
        return;
    line[strcspn(line, "\n")] = '\0';
    if (library_from_name(basename(line)) & LIBRARY_FRONT_ENDS)
        COPY_STRING(maps->copied, basename(line));
}

int maps_read(Maps *maps, int directory) {
    _cleanup_(fclosep) FILE *file = path_open_stream(directory, "maps");
    _cleanup_(freep) char *line = NULL;
    size_t size = 0;
    bool is_code = false;

    if (!file)
        return -errno;

    while (maps->count < MAPS_MAX && getline(&line, &size, file) > 0) {
        Mapping parsed, *mapping;

        if (TAKE_AS(is_code, false) && maps->count)
            note_copied_code(maps, &maps->items[maps->count - 1], line);
        if (!parse_line(line, &parsed, &is_code) || (!is_code && maps->header_count == MAPS_MAX))
            continue;
        if (!(mapping = is_code ? ARRAY_APPEND(maps->items, maps->count)
                                : ARRAY_APPEND(maps->headers, maps->header_count)))
            return -ENOMEM;
        *mapping = parsed;
    }
    return ferror(file) ? -errno : 0;
}

void maps_clear(Maps *maps) {
    free(maps->items);
    free(maps->headers);
    *maps = (Maps){};
}

const Mapping *maps_find(const Maps *maps, uint64_t address) {
    FOREACH_ARRAY (mapping, maps->items, maps->count)
        if (address >= mapping->start && address < mapping->end)
            return mapping;
    return NULL;
}

const Mapping *maps_find_trait(const Maps *maps, Trait trait) {
    FOREACH_ARRAY (mapping, maps->items, maps->count)
        if (mapping->traits & trait)
            return mapping;
    FOREACH_ARRAY (header, maps->headers, maps->header_count)
        if (header->traits & trait)
            return header;
    return NULL;
}

bool mapping_same_file(const Mapping *a, const Mapping *b) {
    return a->inode == b->inode && a->device == b->device;
}

static bool is_remote(int fd) {
    static const unsigned long types[] = {
        FUSE_SUPER_MAGIC, NFS_SUPER_MAGIC,  SMB_SUPER_MAGIC, SMB2_SUPER_MAGIC, CIFS_SUPER_MAGIC,
        V9FS_MAGIC,       CEPH_SUPER_MAGIC, AFS_SUPER_MAGIC, AFS_FS_MAGIC,     CODA_SUPER_MAGIC,
    };
    struct statfs system;

    if (fstatfs(fd, &system) < 0)
        return true;
    FOREACH_ARRAY (type, types, COUNT_OF(types))
        if ((unsigned long)system.f_type == *type)
            return true;
    return false;
}

void mapping_link(char out[MAPPING_LINK_SIZE], const Mapping *mapping) {
    snprintf(out, MAPPING_LINK_SIZE, "map_files/%" PRIx64 "-%" PRIx64, mapping->start,
             mapping->end);
}

int mapping_open(const Mapping *mapping, int directory, bool allow_remote) {
    char path[MAPPING_LINK_SIZE];
    struct stat st;

    /* O_PATH does not open the file yet, which matters because it may be a device. */
    mapping_link(path, mapping);
    _cleanup_(closep) int handle = openat(directory, path, O_PATH | O_CLOEXEC);
    if (handle < 0)
        return errno == ESRCH || directory < 0 ? -ENOENT : -errno;
    if (!allow_remote && is_remote(handle))
        return -EREMOTE;
    if (fstat(handle, &st) < 0)
        return -errno;
    if (!S_ISREG(st.st_mode))
        return -ENOEXEC;

    FORMAT(path, "/proc/self/fd/%d", handle);
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    return fd < 0 ? -errno : fd;
}
