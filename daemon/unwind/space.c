/* SPDX-License-Identifier: MIT */
#include "daemon/unwind/space.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "daemon/unwind/memory.h"
#include "daemon/unwind/roles.h"

#define REGIONS_MAX 65536
#define VDSO_BYTES_MAX 65536

/* Root may not open a file on a user's FUSE mount, such as an AppImage's, but the user may. */
static int open_by_path(const Module *module) {
    _cleanup_(closep) int fd = open(module->path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    struct stat st;

    return fd >= 0 && fstat(fd, &st) == 0 && S_ISREG(st.st_mode) && st.st_ino == module->inode
               ? TAKE_FD(fd)
               : -1;
}

static void open_module(Module *module) {
    if (TAKE_AS(module->opened, true))
        return;
    if (module->inode)
        module->is_elf = image_open(
            &module->image, module->fd = module->fd < 0 ? open_by_path(module) : module->fd);
    if (module->is_elf) {
        symbols_init(&module->symbols, &module->image, module->path);
        module->cfi = dwarf_getcfi_elf(module->image.elf);
    }
}

/* At once, because the process may be gone when it is needed. */
static void read_vdso(const Space *space, Module *module, const CodeNews *news) {
    size_t size = MIN(news->end - news->start, VDSO_BYTES_MAX);
    char *bytes = must(calloc(1, size));

    elf_version(EV_CURRENT);
    module->is_elf = pread(space->memory, bytes, size, (off_t)news->start) > 0 &&
                     image_adopt(&module->image, elf_memory(bytes, size));
}

static Module *get_module(Space *space, const CodeNews *news, int *fd) {
    FOREACH_ARRAY (known, space->modules, space->module_count)
        if ((*known)->inode == news->inode && strcmp((*known)->path, news->path) == 0)
            return *known;

    Module *module = must(malloc(sizeof(*module)));
    *module = (Module){must(strdup(news->path)), news->inode,
                       news->is_program ? CODE_OWN : role_of_file(news->path), TAKE_FD(*fd)};
    if (!news->inode)
        read_vdso(space, module, news);
    return *(Module **)must(ARRAY_APPEND(space->modules, space->module_count)) = module;
}

void space_add(Space *space, const CodeNews *news, int fd) {
    /* Runtimes map their generated code twice through a memfd, once to write it. */
    bool is_file = news->path[0] &&
                   (news->is_program || strncmp(news->path, "/memfd:", strlen("/memfd:")) != 0);

    if (space->region_count < REGIONS_MAX)
        *(Region *)must(ARRAY_APPEND(space->regions, space->region_count)) =
            (Region){news->start, news->end, news->offset, news->since_ns,
                     is_file ? get_module(space, news, &fd) : NULL};
    closep(&fd);
}

static int compare_spots(const void *a, const void *b) {
    return COMPARE(((const Spot *)a)->address, ((const Spot *)b)->address);
}

static Dwarf_Frame *find_rules(Module *module, uint64_t address) {
    Dwarf_Frame *rules = NULL;
    Dwarf_Addr bias;

    /* .debug_frame is where programs without .eh_frame have them. */
    if (dwarf_cfi_addrframe(module->cfi, address, &rules) != 0 && module->role == CODE_OWN &&
        dwarf_cfi_addrframe(dwfl_module_dwarf_cfi(module->symbols.module, &bias), address,
                            &rules) != 0)
        return NULL;
    return rules;
}

static const Region *find_region(const Space *space, uint64_t address, int64_t time_ns) {
    for (size_t i = space->region_count; i-- > 0;)
        if (address >= space->regions[i].start && address < space->regions[i].end &&
            space->regions[i].since_ns <= time_ns)
            return &space->regions[i];
    return NULL;
}

/* `call rel32`, or `call r/m` with an operand of any length. */
bool space_follows_call(const Space *space, uint64_t address, int64_t time_ns) {
    const size_t longest = 7;
    const Region *region = find_region(space, address, time_ns);
    Module *module = region ? region->module : NULL;
    size_t size = 0;

    if (!module)
        return false;
    open_module(module);
    address += region->offset - region->start;

    const uint8_t *code = module->is_elf && image_address_of_code(&module->image, address, &address)
                              ? image_at(&module->image, address - longest, PF_X, &size)
                              : NULL;
    if (!code || size < longest)
        return false;
    for (size_t at = 0; at + 1 < longest; at++)
        if (code[at] == 0xff && (code[at + 1] & 0x38) == 0x10)
            return true;
    return code[longest - 5] == 0xe8;
}

Spot *space_find(Space *space, uint64_t address, int64_t time_ns) {
    const Region *region = find_region(space, address, time_ns);
    bool added;

    Module *module = region ? region->module : NULL;
    if (!module)
        return intern(&space->generated, &(Spot){address}, sizeof(Spot), compare_spots, &added);

    open_module(module);
    address += region->offset - region->start;
    bool is_code = module->is_elf && image_address_of_code(&module->image, address, &address);
    Spot *spot =
        intern(&module->spots, &(Spot){address, module}, sizeof(Spot), compare_spots, &added);
    if (added && is_code)
        spot->rules = find_rules(module, address);
    return spot;
}

Module *space_find_module(Space *space, const char *prefix) {
    FOREACH_ARRAY (module, space->modules, space->module_count)
        if (strncmp(basename((*module)->path), prefix, strlen(prefix)) == 0) {
            open_module(*module);
            return *module;
        }
    return NULL;
}

static void forget_place(const void *node, VISIT visit, int depth) {
    (*(Spot *const *)node)->place = NULL;
}

void spots_forget_places(void *spots) {
    twalk(spots, forget_place);
}
