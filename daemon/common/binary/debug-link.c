/* SPDX-License-Identifier: MIT */
#include "daemon/common/binary/debug-link.h"

#include <elfutils/libdwelf.h>
#include <limits.h>
#include <zlib.h>

#include "daemon/common/binary/image.h"
#include "daemon/common/binary/memory.h"
#include "daemon/common/plain-file.h"

/* A module without a build id is matched by the checksum in its link. */
static bool belongs_to(Dwfl_Module *module, int fd, GElf_Word checksum) {
    _cleanup_(image_close) Image image = {};
    const unsigned char *wanted;
    const void *id;
    int size = dwfl_module_build_id(module, &wanted, &(GElf_Addr){0});

    if (fd < 0 || !image_open(&image, fd))
        return false;
    if (size > 0)
        return dwelf_elf_gnu_build_id(image.elf, &id) == size && memcmp(id, wanted, size) == 0;
    return checksum && crc32_z(0, image.bytes, image.size) == checksum;
}

int debug_link_find(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
                    const char *path, const char *link, GElf_Word checksum, char **found) {
    static const struct {
        const char *before, *after; /* these enclose the folder of the module's file */
    } places[] = {{"", ""}, {"", ".debug/"}, {"/usr/lib/debug", ""}};
    char candidate[PATH_MAX];
    int by_id = dwfl_build_id_find_debuginfo(module, data, name, base, path, link, checksum, found);

    if (by_id >= 0 || !path)
        return by_id;
    FOREACH_ARRAY (place, places, COUNT_OF(places)) {
        FORMAT(candidate, "%s%.*s%s%s%s", place->before, (int)(basename(path) - path), path,
               place->after, link ?: basename(path), link ? "" : ".debug");

        _cleanup_(closep) int fd =
            strcmp(candidate, path) != 0 ? plain_file_open(open(candidate, AS_HANDLE)) : -1;
        if (belongs_to(module, fd, checksum)) {
            *found = must(strdup(candidate));
            return TAKE_FD(fd);
        }
    }
    errno = 0;
    return -1;
}
