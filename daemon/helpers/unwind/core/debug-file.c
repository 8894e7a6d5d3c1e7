/* SPDX-License-Identifier: MIT */
#include "daemon/helpers/unwind/core/debug-file.h"

#include <elfutils/libdwelf.h>
#include <limits.h>
#include <string.h>
#include <zlib.h>

#include "daemon/common/binary/symbols.h"
#include "daemon/common/plain-file.h"
#include "daemon/helpers/unwind/core/root.h"

#define DEBUG_FOLDER "/usr/lib/debug"
#define ID_SIZE 129

typedef struct Search {
    char id[ID_SIZE];
    GElf_Word checksum; /* by this a file without a build id knows its debug file */
    int found;
} Search;

/* A link may name the stripped file itself, which has the right id too. */
static bool is_wanted(const Search *search, int fd) {
    _cleanup_(image_close) Image image = {};
    char id[ID_SIZE];

    if (!image_open(&image, fd) ||
        !(image_has_section(&image, ".symtab") || image_has_section(&image, ".debug_info")))
        return false;
    if (!search->id[0])
        return crc32_z(0, image.bytes, image.size) == search->checksum;
    return symbols_write_build_id(id, sizeof(id), &image) && strcmp(id, search->id) == 0;
}

/* This takes over @fd, which may be -1. */
static bool try_file(Search *search, int fd) {
    if (fd >= 0 && !is_wanted(search, fd))
        closep(&fd);
    search->found = fd;
    return fd >= 0;
}

/* The host's folder serves a container too, which often borrows the host's drivers. */
static bool find_by_id(Search *search) {
    char path[PATH_MAX];

    FORMAT(path, DEBUG_FOLDER "/.build-id/%.2s/%s.debug", search->id, search->id + 2);
    return search->id[0] && (try_file(search, root_open("%s", path)) ||
                             try_file(search, plain_file_open(open(path, AS_HANDLE))));
}

static bool find_by_name(Search *search, const char *path, const char *name) {
    int length = (int)(basename(path) - path);

    return try_file(search, root_open("%.*s%s", length, path, name)) ||
           try_file(search, root_open("%.*s.debug/%s", length, path, name)) ||
           try_file(search, root_open(DEBUG_FOLDER "%.*s%s", length, path, name));
}

int debug_file_open(const Image *image, const char *path) {
    Search search = {};
    char usual_name[NAME_MAX + 1];

    if (image_has_section(image, ".debug_info"))
        return -1;
    FORMAT(usual_name, "%s.debug", basename(path));

    bool has_id = symbols_write_build_id(search.id, sizeof(search.id), image);
    const char *name =
        dwelf_elf_gnu_debuglink(image->elf, &search.checksum) ?: (has_id ? usual_name : NULL);
    return find_by_id(&search) || (name && find_by_name(&search, path, name)) ? search.found : -1;
}
