/* SPDX-License-Identifier: MIT */
#include "daemon/helpers/unwind/core/space.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "daemon/common/binary/memory.h"
#include "daemon/helpers/unwind/core/roles.h"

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

/* The vDSO is copied at once, because the process may be gone by the time that a stack needs it. */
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
                       news->is_program ? CODE_OWN : role_of_file(news->path), TAKE_FD(*fd),
                       news->is_program};
    if (!news->inode)
        read_vdso(space, module, news);
    return *(Module **)must(ARRAY_APPEND(space->modules, space->module_count)) = module;
}

/* Returns the size of a Windows file in memory. It returns 0 if the file is mapped in one piece,
 * which means that it is being read and not run. */
static uint64_t open_windows_module(Module *module, const CodeNews *news) {
    Pe pe;

    if (!TAKE_AS(module->opened, true) &&
        pe_open(&pe, module->fd = module->fd < 0 ? open_by_path(module) : module->fd))
        module->pe = memcpy(must(malloc(sizeof(pe))), &pe, sizeof(pe));
    closep(&module->fd);
    return module->pe && news->end - news->start < module->pe->file.size ? module->pe->size : 0;
}

void space_add(Space *space, const CodeNews *news, int fd) {
    /* Runtimes map their generated code twice through a memfd, once to write it. */
    bool is_file = news->path[0] &&
                   (news->is_program || strncmp(news->path, "/memfd:", strlen("/memfd:")) != 0);

    if (space->region_count < REGIONS_MAX) {
        Module *module = is_file ? get_module(space, news, &fd) : NULL;

        *(Region *)must(ARRAY_APPEND(space->regions, space->region_count)) = (Region){
            news->start,
            module && news->is_header ? news->start + open_windows_module(module, news) : news->end,
            news->offset, news->since_ns, module};
    }
    closep(&fd);
}

static int compare_spots(const void *a, const void *b) {
    return COMPARE(((const Spot *)a)->address, ((const Spot *)b)->address);
}

static Dwarf_Frame *find_rules(Module *module, uint64_t address) {
    Dwarf_Frame *rules = NULL;
    Dwarf_Addr bias;

    /* A program without .eh_frame may have its unwinding rules in .debug_frame. */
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

/* Returns the @size bytes of code before the file offset @offset, or NULL. */
static const uint8_t *code_before(Module *module, uint64_t offset, size_t size) {
    uint64_t address;
    size_t left = 0;

    if (module->pe)
        return bytes_part(pe_at(module->pe, offset - size), 0, size).start;
    open_module(module);

    const uint8_t *code = module->is_elf && image_address_of_code(&module->image, offset, &address)
                              ? image_at(&module->image, address - size, PF_X, &left)
                              : NULL;
    return left >= size ? code : NULL;
}

/* The call can be `call rel32`, or `call r/m` with an operand of any length. */
bool space_follows_call(const Space *space, uint64_t address, int64_t time_ns) {
    const size_t longest = 7;
    const Region *region = find_region(space, address, time_ns);
    const uint8_t *code =
        region && region->module
            ? code_before(region->module, address + region->offset - region->start, longest)
            : NULL;

    if (!code)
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

static int compare_labels(const void *left, const void *right) {
    const Label *a = ((const Spot *)left)->label, *b = ((const Spot *)right)->label;

    return strcmp(a->name, b->name) ?: COMPARE(a->line, b->line) ?: strcmp(a->file ?: "", b->file ?: "");
}

Spot *space_label(Space *space, const Label *label) {
    bool added;
    Spot *spot =
        intern(&space->labelled, &(Spot){.label = label}, sizeof(Spot), compare_labels, &added);

    if (added) {
        Label *copy = must(malloc(sizeof(*copy)));

        *copy = (Label){must(strdup(label->name)), label->module, must(strdup(label->file ?: "")),
                        label->line, label->role};
        spot->label = copy;
    }
    return spot;
}

Spot *space_gap(Space *space) {
    return space_label(space, &(Label){"[unknown callers]", .role = CODE_CUT});
}

uint64_t space_bias(const Space *space, const Module *module, const Image *image) {
    uint64_t address;

    for (size_t i = space->region_count; i-- > 0;)
        if (space->regions[i].module == module &&
            image_address_of_code(image, space->regions[i].offset, &address))
            return space->regions[i].start - address;
    return 0;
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
