/* SPDX-License-Identifier: MIT */
#include "daemon/helpers/unwind/identity/translators.h"

#include <ctype.h>
#include <string.h>

#include "daemon/common/text.h"
#include "daemon/common/translators.h"
#include "daemon/helpers/unwind/core/roles.h"

#define VERSION_SIZE 48

/* A compiler stores a function's strings next to each other. */
#define NEARBY_BYTES 256

/* Copies a word such as "2.4" or "v2.4-12-g3ab1" without its "v", and returns whether it is one. */
static bool copy_version(char version[VERSION_SIZE], const char *text) {
    size_t length = 0;

    text += text[0] == 'v';
    size_t digits = strspn(text, "0123456789");
    if (!digits || text[digits] != '.' || !isdigit((unsigned char)text[digits + 1]))
        return false;
    while (isalnum((unsigned char)text[length]) || (text[length] && strchr(".-+~_", text[length]) &&
                                                    isalnum((unsigned char)text[length + 1])))
        length++;
    snprintf(version, VERSION_SIZE, "%.*s", (int)length, text);
    return true;
}

static bool copy_version_string(char version[VERSION_SIZE], Bytes file, uint64_t at) {
    return !bytes_u8(file, at - 1) && copy_version(version, bytes_text(file, at));
}

/* Returns whether @file has the translator's signature, and copies the version that goes with it.
 */
static bool find_signature(char version[VERSION_SIZE], Bytes file, const TranslatorInfo *info) {
    size_t length = strlen(info->signature);
    bool is_found = false;

    for (const uint8_t *next = file.start;
         next && (next = memmem(next, file.start + file.size - next, info->signature, length));
         next += length) {
        uint64_t at = next - file.start;

        is_found = true;
        if (copy_version(version, bytes_text(file, at + length)))
            return true;
        for (size_t distance = 1; info->version_is_apart && distance < NEARBY_BYTES; distance++)
            if (copy_version_string(version, file, at + distance) ||
                copy_version_string(version, file, at - distance))
                return true;
    }
    return is_found;
}

static void write_translator(Outbox *outbox, TranslatorKind kind, const char *file,
                             const char *version) {
    outbox_add(outbox, ROW(translators, .name = translator_infos[kind].name, .file = file,
                           .version = version));
}

/* Proton has its Wine in files/, or in dist/ before version 6.3. Beside that folder are the script
 * `proton` and the file `version`, which has the time of the build and its name. */
static void find_proton(const Program *program, const char *wine, Outbox *outbox) {
    const char *end = strstr(wine, "/files/lib") ?: strstr(wine, "/dist/lib") ?: wine;
    int length = (int)(end - wine);
    _cleanup_(closep) int script = length ? program_find(program, "%.*s/proton", length, wine) : -1;
    char name[VERSION_SIZE] = "";

    if (script < 0)
        return;

    _cleanup_(freep) char *text =
        file_take_text(program_find(program, "%.*s/version", length, wine));
    sscanf(text ?: "", "%*s %47s", name);
    write_translator(outbox, TRANSLATOR_PROTON, "",
                     name + (text_matches("proton-[0-9]*", name) ? strlen("proton-") : 0));
}

void translators_examine(const Program *program, const Module *module, Outbox *outbox) {
    const char *name = translator_of_file(module->path) ?: "", *file = basename(module->path);

    for (TranslatorKind kind = 0; kind < TRANSLATOR_KINDS; kind++) {
        const TranslatorInfo *info = &translator_infos[kind];
        char version[VERSION_SIZE] = "";

        if (strcmp(info->name, name) != 0 && !(info->host && text_matches(info->host, file)))
            continue;

        _cleanup_(bytes_unmap) Bytes elf = module->pe ? (Bytes){} : bytes_of_file(module->fd);
        if (info->signature && !find_signature(version, module->pe ? module->pe->file : elf, info))
            continue;
        write_translator(outbox, kind, file, version);
        if (kind == TRANSLATOR_WINE)
            find_proton(program, module->path, outbox);
    }
}

void translators_find_compositor(const Program *program, Outbox *outbox) {
    if (words_variable(&program->environment, "GAMESCOPE_WAYLAND_DISPLAY")[0])
        write_translator(outbox, TRANSLATOR_GAMESCOPE, "", "");
}
