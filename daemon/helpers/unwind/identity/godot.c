/* SPDX-License-Identifier: MIT */
/* A Godot project has its name in its settings. Those are the text file project.godot in the
 * project's folder, or project.binary in the pack of an exported game. A pack is a file of its own
 * or the end of the executable. */
#include <string.h>

#include "daemon/common/text.h"
#include "daemon/helpers/unwind/identity/title.h"

#define PACK_MAGIC 0x43504447 /* "GDPC" */
#define PACK_DIRECTORY_ENCRYPTED 1
#define PACK_BASE_IS_RELATIVE 2
#define RESERVED_BYTES 64
#define CHECKSUM_BYTES 16
#define VARIANT_STRING 4

static uint64_t bytes_u64(Bytes bytes, uint64_t at) {
    return (uint64_t)bytes_u32(bytes, at + 4) << 32 | bytes_u32(bytes, at);
}

/* A key is followed by the size of its value, the value's type, and a string's length. */
static bool read_binary_settings(Title *title, Bytes settings) {
    static const char key[] = "\27\0\0\0application/config/name";
    const uint8_t *found =
        settings.start ? memmem(settings.start, settings.size, key, sizeof(key) - 1) : NULL;
    Bytes value =
        found ? bytes_from(settings, found - settings.start + sizeof(key) - 1) : (Bytes){};
    Bytes name = bytes_part(value, 12, MIN(bytes_u32(value, 8), sizeof(title->text)));

    if (!name.start || bytes_u32(value, 4) != VARIANT_STRING)
        return false;
    FORMAT(title->text, "%.*s", (int)name.size, name.start);
    return true;
}

static bool is_settings_path(Bytes path) {
    char text[32];

    FORMAT(text, "%.*s", (int)MIN(path.size, sizeof(text)), path.start ?: (const uint8_t *)"");
    return strcmp(text, "res://project.binary") == 0 || strcmp(text, "project.binary") == 0;
}

/* Godot 3 writes format 1. Format 2 adds flags and a base for the offsets, and from format 3 on the
 * header says where the directory is. */
static Bytes find_settings(Bytes file, uint64_t start) {
    Bytes pack = bytes_from(file, start);
    uint32_t format = bytes_u32(pack, 4), flags = format >= 2 ? bytes_u32(pack, 20) : 0;
    uint64_t base = (format >= 2 ? bytes_u64(pack, 24) : 0) +
                    (format >= 3 || flags & PACK_BASE_IS_RELATIVE ? start : 0);
    Bytes directory = bytes_from(pack, format >= 3   ? bytes_u64(pack, 32)
                                       : format == 2 ? 32 + RESERVED_BYTES
                                                     : 20 + RESERVED_BYTES);
    Bytes entry = bytes_from(directory, 4);

    if (bytes_u32(pack, 0) != PACK_MAGIC || flags & PACK_DIRECTORY_ENCRYPTED)
        return (Bytes){};
    for (uint32_t left = bytes_u32(directory, 0); left && bytes_u32(entry, 0); left--) {
        Bytes path = bytes_part(entry, 4, bytes_u32(entry, 0));
        Bytes place = bytes_from(entry, 4 + path.size);

        if (is_settings_path(path))
            return bytes_part(file, base + bytes_u64(place, 0), bytes_u64(place, 8));
        entry = bytes_from(place, 16 + CHECKSUM_BYTES + (format >= 2 ? 4 : 0));
    }
    return (Bytes){};
}

/* A pack at the end of a file is followed by its size and its magic number. */
static bool read_pack(Title *title, int fd) {
    _cleanup_(bytes_unmap) Bytes file = file_take_bytes(fd);
    bool is_appended = bytes_u32(file, file.size - 4) == PACK_MAGIC;

    return read_binary_settings(
        title,
        find_settings(file, is_appended ? file.size - 12 - bytes_u64(file, file.size - 12) : 0));
}

static bool read_folder(Title *title, const Program *program, const char *folder, int length) {
    _cleanup_(freep) char *settings =
        file_take_text(program_find(program, "%.*s/project.godot", length, folder));

    if (!settings || !file_take_path(title->project, program_find(program, "%.*s", length, folder)))
        return false;
    if (!TITLE_FIND_QUOTED(title, settings, "^[ \t]*config/name[ \t]*=[ \t]*"))
        COPY_STRING(title->text, basename(title->project));
    return true;
}

static bool read_exported(Title *title, const Program *program) {
    const char *path = program->executable;

    return read_pack(title, program_find(program, "%s", path)) ||
           read_pack(title, program_find(program, "%.*s.pck", path_stem_length(path), path)) ||
           read_pack(title, program_find(program, "%s.pck", path));
}

bool title_of_godot(Title *title, const Program *program) {
    const char *folder = NULL, *pack = NULL;
    const Words *arguments = &program->arguments;

    for (const char *word = NULL; (word = words_next(arguments, word));) {
        /* The editor's frames are not the project's. */
        if (strcmp(word, "-e") == 0 || strcmp(word, "--editor") == 0 ||
            text_ends_with(word, "project.godot"))
            return false;
        if (strcmp(word, "--path") == 0)
            folder = words_next(arguments, word);
        if (strcmp(word, "--main-pack") == 0)
            pack = words_next(arguments, word);
    }

    if (pack && read_pack(title, program_find(program, "%s", pack))) {
        file_take_path(title->project, program_find(program, "%s", pack));
        return true;
    }

    /* Godot changes into the project's folder, after which a relative path leads nowhere. */
    if (folder)
        return read_folder(title, program, folder, PATH_MAX) || read_folder(title, program, ".", 1);
    return read_exported(title, program) ||
           (text_matches("*godot*", basename(program->executable)) &&
            read_folder(title, program, ".", 1));
}
