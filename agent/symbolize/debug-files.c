/* SPDX-License-Identifier: MIT */
#include "agent/symbolize/debug-files.h"

#include <fts.h>
#include <limits.h>

#include "daemon/common/binary/memory.h"
#include "daemon/common/binary/pe-names.h"
#include "daemon/common/plain-file.h"
#include "daemon/common/text.h"

#define SYSTEM_FOLDER "/usr/lib/debug/.build-id"
#define PDB_MAGIC "Microsoft C/C++"

DEFINE_CLEANUP(FTS *, fts_close)

/* The section has a path, followed by the id. */
static const char *read_shared_id(const Image *image) {
    const Elf_Data *data = elf_getdata(image_find_section(image, ".gnu_debugaltlink"), NULL);
    const uint8_t *start = data ? data->d_buf : NULL;
    const uint8_t *id = start ? memchr(start, '\0', data->d_size) : NULL;
    char text[BUILD_ID_SIZE];

    if (!id++)
        return NULL;
    symbols_spell_build_id(text, sizeof(text), id, start + data->d_size - id);
    return must(strdup(text));
}

/* dwz's files have no segments, so it does not matter whether the image is a whole one. */
static void identify_elf(DebugFile *file, int fd, char id[BUILD_ID_SIZE]) {
    _cleanup_(image_close) Image image = {};

    image_open(&image, fd);
    symbols_write_build_id(id, BUILD_ID_SIZE, &image);
    if (image_has_section(&image, ".symtab") || image_has_section(&image, ".gnu_debugdata"))
        file->richness |= HAS_SYMBOLS;
    if (image_has_section(&image, ".debug_info") || image_has_section(&image, ".zdebug_info"))
        file->richness |= HAS_LINES;
    file->shared_id = read_shared_id(&image);
}

static void identify_pe(DebugFile *file, int fd, char id[BUILD_ID_SIZE]) {
    Pe pe;

    file->format = DEBUG_PE;
    if (!pe_open(&pe, fd))
        return;
    pdb_write_id(id, &pe);
    file->richness = (pe.symbols.size ? HAS_SYMBOLS : 0) | (pe_has_dwarf(&pe) ? HAS_LINES : 0);
    bytes_unmap(&pe.file);
}

static void identify_pdb(DebugFile *file, int fd, char id[BUILD_ID_SIZE]) {
    *file = (DebugFile){.richness = HAS_ALL, .format = DEBUG_PDB};
    if (pdb_read_id(fd, id))
        return;
    id[0] = '\0';
    file->obstacle = pdb_find_obstacle(fd);
}

DebugFile *debug_files_add(DebugFiles *files, const char *path) {
    _cleanup_(closep) int fd = plain_file_open(open(path, AS_HANDLE));
    bool is_forbidden = fd < 0 && errno == EACCES;
    char magic[sizeof(PDB_MAGIC)] = "", id[BUILD_ID_SIZE] = "";
    DebugFile file = {};

    if (!is_forbidden && pread(fd, magic, sizeof(magic) - 1, 0) < 0)
        return NULL;
    if (is_forbidden)
        file = (DebugFile){.obstacle = "you may not read it",
                           .format = text_matches("*.pdb", path) ? DEBUG_PDB : DEBUG_ELF};
    else if (memcmp(magic, ELFMAG, SELFMAG) == 0)
        identify_elf(&file, fd, id);
    else if (memcmp(magic, "MZ", 2) == 0)
        identify_pe(&file, fd, id);
    else if (strcmp(magic, PDB_MAGIC) == 0 || text_matches("*.pdb", path))
        identify_pdb(&file, fd, id);
    else
        return NULL;

    file.path = must(strdup(path));
    file.build_id = must(strdup(id));
    if (!id[0] && !file.obstacle)
        file.obstacle = "it is damaged, or has no build id";
    return *(DebugFile **)must(ARRAY_APPEND(files->items, files->count)) =
               memcpy(must(malloc(sizeof(file))), &file, sizeof(file));
}

static int compare_entries(const FTSENT **a, const FTSENT **b) {
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

/* A build's folder has many object files, which have no id. */
static bool is_worth_opening(const FTSENT *entry) {
    return entry->fts_info != FTS_D && entry->fts_info != FTS_DP &&
           (entry->fts_level == FTS_ROOTLEVEL ||
            !(text_ends_with(entry->fts_name, ".o") || text_ends_with(entry->fts_name, ".dwo")));
}

int debug_files_add_tree(DebugFiles *files, const char *path, Reason *why) {
    if (eaccess(path, R_OK) < 0)
        return reason_set_errno(why, REASON_SYMBOLS_UNREADABLE, errno, "%s", path);

    _cleanup_(fts_closep) FTS *walk =
        must(fts_open((char *[]){(char *)path, NULL},
                      FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR | FTS_NOSTAT, compare_entries));
    for (const FTSENT *entry; (entry = fts_read(walk));)
        if (is_worth_opening(entry))
            debug_files_add(files, entry->fts_path);
    return 0;
}

bool build_id_is_valid(const char *build_id) {
    size_t length = strspn(build_id, "0123456789abcdef");

    return length >= 2 && length % 2 == 0 && !build_id[length];
}

void debug_files_add_system(DebugFiles *files, const char *build_id) {
    char path[PATH_MAX];

    if (!build_id_is_valid(build_id))
        return;
    FORMAT(path, SYSTEM_FOLDER "/%.2s/%s.debug", build_id, build_id + 2);

    DebugFile *file = debug_files_add(files, path);
    if (file)
        file->is_system = true;
}
