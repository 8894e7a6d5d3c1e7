/* SPDX-License-Identifier: MIT */
/* A Windows program has its product's name in its version resource, in UTF-16. */
#include <fnmatch.h>
#include <string.h>
#include <uchar.h>

#include "daemon/helpers/unwind/identity/title.h"

#define PE_RESOURCES 2
#define RESOURCE_VERSION 16
#define FOLDER_BYTES 16
#define ENTRY_BYTES 8
#define IS_FOLDER 0x80000000

/* Engines, runtimes and Windows itself give their own name to any program. The last pattern is the
 * placeholder that Visual Studio puts into a new project. */
#define NOT_A_TITLE                                                                           \
    "@(Wine|*Windows*Operating System|Godot?( Engine)|LÖVE|Unity|Unreal?( )Engine*|UE[45]*|" \
    "Python|Java*Platform*|OpenJDK*|nwjs|Electron|GameMaker*|TODO:*)"

/* Returns where the entry of @folder with @id leads, or with an @id of 0 its first entry. */
static Bytes descend(Bytes resources, Bytes folder, uint32_t id) {
    size_t count = (size_t)bytes_u16(folder, 12) + bytes_u16(folder, 14);

    for (size_t at = FOLDER_BYTES; count--; at += ENTRY_BYTES)
        if (!id || bytes_u32(folder, at) == id)
            return bytes_from(resources, bytes_u32(folder, at + 4) & ~IS_FOLDER);
    return (Bytes){};
}

/* Resources are a tree with three levels: the type, the name and the language. */
static Bytes find_version(const Pe *pe) {
    Bytes resources = pe_directory(pe, PE_RESOURCES);
    Bytes names = descend(resources, resources, RESOURCE_VERSION);
    Bytes leaf = descend(resources, descend(resources, names, 0), 0);

    return bytes_part(pe_at(pe, bytes_u32(leaf, 0)), 0, bytes_u32(leaf, 4));
}

/* Three numbers precede a key, of which the second is the length of the value. The value follows
 * the key at the next multiple of four bytes. */
bool title_of_windows_product(Title *title, const Program *program) {
    static const char16_t key[] = u"ProductName";
    Bytes version = program->pe ? find_version(program->pe) : (Bytes){};
    const uint8_t *found =
        version.start ? memmem(version.start, version.size, key, sizeof(key)) : NULL;
    mbstate_t state = {};
    size_t used = 0;

    if (!found || !bytes_u16(version, found - version.start - 4))
        return false;
    for (size_t at = roundup(found - version.start + sizeof(key), 4);
         bytes_u16(version, at) && used + MB_LEN_MAX < sizeof(title->text); at += 2) {
        size_t length = c16rtomb(title->text + used, bytes_u16(version, at), &state);

        if (length > MB_LEN_MAX)
            return false;
        used += length;
    }
    title->text[used] = '\0';
    return used && fnmatch(NOT_A_TITLE, title->text, FNM_EXTMATCH | FNM_CASEFOLD) != 0;
}
