/* SPDX-License-Identifier: MIT */
#include "daemon/helpers/unwind/core/space.h"

#include <sys/stat.h>

#include "daemon/common/binary/memory.h"
#include "daemon/common/text.h"
#include "daemon/helpers/unwind/core/debug-file.h"
#include "daemon/helpers/unwind/core/roles.h"
#include "daemon/helpers/unwind/core/root.h"

#define REGIONS_MAX 65536
#define VDSO_BYTES_MAX 65536

/* So many bytes of a copy are compared with the file. */
#define SAMPLE_BYTES 256

typedef enum Format {
    FORMAT_UNREAD, /* the file cannot be opened */
    FORMAT_OTHER,
    FORMAT_ELF,
    FORMAT_PE,
} Format;

/* Root may not open a file on a user's FUSE mount, such as an AppImage's, but the user may. */
static int open_by_path(const CodeNews *news) {
    _cleanup_(closep) int fd = root_open("%s", news->path);
    struct stat st;

    return fstat(fd, &st) == 0 && st.st_ino == news->inode ? TAKE_FD(fd) : -1;
}

/* A name says nothing of the format. A library may be a memfd, Wine loads ELF files that are called
 * .dll, and runtimes keep their generated code in files of any name. */
static Format read_format(int fd) {
    char magic[SELFMAG] = "";

    if (pread(fd, magic, sizeof(magic), 0) < 0)
        return FORMAT_UNREAD;
    return memcmp(magic, ELFMAG, SELFMAG) == 0 ? FORMAT_ELF
           : memcmp(magic, "MZ", 2) == 0       ? FORMAT_PE
                                               : FORMAT_OTHER;
}

static void open_module(Module *module) {
    if (TAKE_AS(module->opened, true))
        return;
    if (module->inode)
        module->is_elf = image_open(&module->image, module->fd);
    if (module->is_elf) {
        symbols_init(&module->symbols, &module->image);
        module->symbols.debug_fd = debug_file_open(&module->image, module->path);
        module->cfi = dwarf_getcfi_elf(module->image.elf);
    }
}

const Image *module_image(Module *module) {
    open_module(module);
    return module->is_elf ? &module->image : NULL;
}

/* The vDSO is copied at once, because the process may be gone by the time that a stack needs it. */
static void read_vdso(const Space *space, Module *module, const CodeNews *news) {
    size_t size = MIN(news->end - news->start, VDSO_BYTES_MAX);
    char *bytes = must(calloc(1, size));

    elf_version(EV_CURRENT);
    module->is_elf = pread(space->memory, bytes, size, (off_t)news->start) > 0 &&
                     image_adopt(&module->image, elf_memory(bytes, size));
}

bool module_is_executable(const Module *module) {
    return module->is_program || text_matches("*.exe", basename(module->path));
}

/* Whether a library is the program's own depends on where the program is installed. */
static void assign_role(Space *space, Module *module) {
    if (!module_is_executable(module) || role_of_file(module->path, module->path) != CODE_OWN) {
        module->role = role_of_file(module->path, space->program ?: "");
        return;
    }
    space->program = module->path;
    FOREACH_ARRAY (other, space->modules, space->module_count)
        (*other)->role = role_of_file((*other)->path, space->program);
}

static Module *get_module(Space *space, const CodeNews *news, int *fd) {
    FOREACH_ARRAY (known, space->modules, space->module_count)
        if ((*known)->inode == news->inode && strcmp((*known)->path, news->path) == 0)
            return *known;

    Module *module = must(malloc(sizeof(*module)));
    *module = (Module){must(strdup(news->path)), news->inode, .fd = TAKE_FD(*fd), news->is_program};
    if (!news->inode)
        read_vdso(space, module, news);
    *(Module **)must(ARRAY_APPEND(space->modules, space->module_count)) = module;
    assign_role(space, module);
    return module;
}

/* Returns the size of a Windows file in memory. It returns 0 if the file is mapped in one piece,
 * which means that it is being read and not run. */
static uint64_t open_windows_module(Module *module, const CodeNews *news) {
    Pe pe;

    if (!TAKE_AS(module->opened, true) && pe_open(&pe, module->fd))
        module->pe = memcpy(must(malloc(sizeof(pe))), &pe, sizeof(pe));
    closep(&module->fd);
    return module->pe && news->end - news->start < module->pe->file.size ? module->pe->size : 0;
}

/* If the memory at @start holds the code that lies @distance bytes into the loaded ELF file @fd,
 * this finds that code's offset in the file. */
static bool find_original(const Space *space, int fd, uint64_t start, uint64_t distance,
                          uint64_t *offset) {
    _cleanup_(image_close) Image image = {};
    uint64_t address = UINT64_MAX;
    uint8_t copy[SAMPLE_BYTES];

    if (!image_open(&image, fd))
        return false;
    FOREACH_ARRAY (segment, image.segments, image.segment_count) {
        if (segment->p_type != PT_LOAD)
            continue;
        address = MIN(address, segment->p_vaddr - segment->p_offset + distance);

        /* A segment need not begin at the start of its page. */
        uint64_t first = MAX(address, segment->p_vaddr);
        size_t size = 0;
        const uint8_t *code = image_at(&image, first, PF_X, &size);

        size = MIN(size, sizeof(copy));
        if (code && first - address < PAGE_BYTES &&
            pread(space->memory, copy, size, (off_t)(start + first - address)) == (ssize_t)size &&
            memcmp(copy, code, size) == 0) {
            *offset = code - image.bytes - (first - address);
            return true;
        }
    }
    return false;
}

/* Fills in what @region holds. Returns false if the news is of no code, or of none that is new. */
static bool describe_region(Space *space, const CodeNews *news, int *fd, Region *region) {
    Format format = read_format(*fd);

    /* The header of a Windows file stands for all its parts. */
    if (news->is_header != (format == FORMAT_PE))
        return false;
    if (news->is_copy && !find_original(space, *fd, news->start, news->offset, &region->offset))
        return false;

    /* A memfd that cannot be read is most likely a runtime's, and is taken for generated code. */
    if (format == FORMAT_UNREAD ? news->path[0] && !text_matches("/memfd:*", news->path)
                                : format != FORMAT_OTHER)
        region->module = get_module(space, news, fd);
    if (format == FORMAT_PE && region->module)
        region->end = news->start + open_windows_module(region->module, news);
    return true;
}

void space_add(Space *space, const CodeNews *news, int fd) {
    Region region = {news->start, news->end, news->offset, news->since_ns};

    if (fd < 0 && news->inode)
        fd = open_by_path(news);
    if (space->region_count < REGIONS_MAX && describe_region(space, news, &fd, &region))
        *(Region *)must(ARRAY_APPEND(space->regions, space->region_count)) = region;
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

bool space_follows_call(const Space *space, uint64_t address, int64_t time_ns) {
    const Region *region = find_region(space, address, time_ns);
    const uint8_t *code =
        region && region->module
            ? code_before(region->module, address + region->offset - region->start,
                          CODE_CALL_BYTES_MAX)
            : NULL;

    return code && code_may_end_in_call(code);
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
