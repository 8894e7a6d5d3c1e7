/* SPDX-License-Identifier: MIT */
#include "daemon/helpers/unwind/builds.h"

#include <ctype.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <string.h>

#include "daemon/common/hash.h"
#include "daemon/common/text.h"
#include "daemon/helpers/unwind/identity/translators.h"

#define DRIVER_PATTERN                                                                          \
    "@(*_dri.so|amdvlk*|lib@(gallium|vulkan_|vk_swiftshader|nvidia-?(e)glcore|cuda.so|pocl.so|" \
    "MesaOpenCL|RusticlOpenCL|amdocl|igdrcl|intelocl)*)"

/* The Vulkan loader loads every one of these that is installed, whether or not it is used. */
#define VULKAN_DRIVER_PATTERN "@(amdvlk*|lib@(vulkan_|vk_swiftshader|nvidia-?(e)glcore)*)"

/* History compares these ids with those of earlier runs, so their length is fixed. */
#define ID_BYTES 8
#define ID_SIZE (2 * ID_BYTES + 1)
#define VERSION_SIZE 64
#define HEADER_BYTES 4096

/* Makes an id for a file that has no build id. Its headers hold the sizes of its parts, and in a
 * Windows file the time at which it was linked. */
static void hash_headers(char id[ID_SIZE], const uint8_t *bytes, size_t size) {
    snprintf(id, ID_SIZE, "%016" PRIx64,
             hash_add(HASH_START ^ size, bytes, MIN(size, HEADER_BYTES)));
}

/* Only Mesa's version has to be searched for. Other vendors put theirs in the file's name. */
static bool find_mesa_version(char version[VERSION_SIZE], const char *at, size_t size) {
    const char *end = at + size, *word = "Mesa ";
    const size_t length = strlen(word);
    char raw[VERSION_SIZE];

    for (; (at = memmem(at, end - at, word, length)) && end - at > VERSION_SIZE; at += length)
        if (isdigit((unsigned char)at[length]) && memchr(at, '.', length + 3)) {
            FORMAT(raw, "%.*s", VERSION_SIZE - 1, at);
            raw[length + strcspn(raw + length, " %")] = '\0';
            text_escape(version, VERSION_SIZE, raw);
            return true;
        }
    return false;
}

static void read_version(char version[VERSION_SIZE], const Image *image) {
    size_t names;

    if (elf_getshdrstrndx(image->elf, &names) != 0)
        return;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(image->elf, section));) {
        GElf_Shdr head;

        if (gelf_getshdr(section, &head) &&
            strcmp(elf_strptr(image->elf, names, head.sh_name) ?: "", ".rodata") == 0 &&
            head.sh_offset < image->size && head.sh_size <= image->size - head.sh_offset &&
            find_mesa_version(version, (const char *)image->bytes + head.sh_offset, head.sh_size))
            return;
    }
}

static void write_build(const Module *module, const char *role, Outbox *outbox) {
    bool is_driver = strcmp(role, BUILD_PROGRAM) != 0;
    char file[NAME_MAX + 1], version[VERSION_SIZE] = "", id[ID_SIZE];
    _cleanup_(image_close) Image image = {};

    if (module->pe)
        hash_headers(id, module->pe->file.start, module->pe->file.size);
    else if (module->fd < 0 || !image_open(&image, module->fd))
        return;
    else if (!symbols_write_build_id(id, sizeof(id), &image))
        hash_headers(id, image.bytes, image.size);
    if (is_driver && !module->pe && !strstr(module->path, "nvidia") &&
        !strstr(module->path, "libcuda"))
        read_version(version, &image);

    text_escape(file, sizeof(file), basename(module->path));
    outbox_add(outbox, ROW(builds, .file = file, .role = role, .version = version, .build_id = id));
}

static bool is_called(const Module *module, const char *pattern) {
    return fnmatch(pattern, basename(module->path), FNM_EXTMATCH) == 0;
}

/* A device's functions lie in its driver, unless a layer has taken their place. */
static const Module *find_vulkan_driver(const Stacks *stacks) {
    FOREACH_ARRAY (spot, stacks->pipeline_functions, PIPELINE_FUNCTIONS)
        if (*spot && is_called((*spot)->module, VULKAN_DRIVER_PATTERN))
            return (*spot)->module;
    return NULL;
}

/* Returns NULL for a module that gets no row. */
static const char *role_of(const Module *module, const Module *vulkan_driver) {
    if (module_is_executable(module))
        return BUILD_PROGRAM;
    if (module->role == CODE_OWN)
        return NULL;
    if (vulkan_driver && module != vulkan_driver && is_called(module, VULKAN_DRIVER_PATTERN))
        return BUILD_DORMANT;
    return is_called(module, DRIVER_PATTERN) ? BUILD_DRIVER : NULL;
}

void builds_init(Builds *builds) {
    *builds = (Builds){{UNWINDER_FD_ROOT, UNWINDER_FD_CWD, words_read(UNWINDER_FD_CMDLINE),
                        words_read(UNWINDER_FD_ENVIRONMENT)}};
}

/* Under Wine the program is the .exe, which is mapped after Wine's own executable. The first
 * argument tells the name of a program that was started through a link. */
static void identify(Builds *builds, const Module *module, Outbox *outbox) {
    Program *program = &builds->program;
    const char *file = basename(module->path);
    const char *link = basename(words_next(&program->arguments, NULL) ?: "");

    if (module->is_program)
        identity_of_words(&program->identity, file, link, &program->arguments,
                          &program->environment);
    if (module->is_program && identity_is_wine(file))
        return;

    program->executable = module->path;
    program->pe = module->pe;
    title_search_start(&builds->title_search, program, outbox->socket);
    translators_find_compositor(program, outbox);
}

void builds_catch_up(Builds *builds, const Stacks *stacks, Outbox *outbox) {
    const Space *space = &stacks->space;

    /* A row replaces the earlier one of its file. */
    if (!builds->vulkan_driver && (builds->vulkan_driver = find_vulkan_driver(stacks)))
        builds->modules_seen = 0;
    while (builds->modules_seen < space->module_count) {
        const Module *module = space->modules[builds->modules_seen++];
        const char *role = role_of(module, builds->vulkan_driver);

        if (role)
            write_build(module, role, outbox);
    }

    while (builds->modules_examined < space->module_count) {
        const Module *module = space->modules[builds->modules_examined++];

        if (!builds->program.executable && module_is_executable(module))
            identify(builds, module, outbox);
        translators_examine(&builds->program, module, outbox);
    }
}
