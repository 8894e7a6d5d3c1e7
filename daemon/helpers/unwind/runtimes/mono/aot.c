/* SPDX-License-Identifier: MIT */
#include "daemon/helpers/unwind/runtimes/mono/aot.h"

#include <dwarf.h>

#include "daemon/common/binary/memory.h"
#include "daemon/common/text.h"

#define SUFFIX_BYTES (sizeof(".dll.so") - 1)

#define OPCODE_CALL 0xe8
#define CALL_BYTES 5

typedef struct Spelling {
    uint64_t address;
    const char *text; /* NULL in a stripped image */
} Spelling;

typedef struct AotImage {
    Module *module;
    char assembly[MONO_NAME_SIZE]; /* empty if the module is no such image */
    Spelling *spellings;           /* sorted */
    size_t spelling_count;
    void *sites; /* a tree of Site */
} AotImage;

typedef struct Site {
    uint64_t address;
    Method method; /* without a spot if there is none */
} Site;

/* Wine's libraries have such names too. */
static bool is_image(const Module *module) {
    Symbol description = {"mono_aot_file_info"};

    if (module->is_elf && text_matches("*.???.so", basename(module->path)))
        image_find_variables(&module->image, &description, 1);
    return description.address;
}

/* Each of the three structures begins with its key. */
static int compare_keys(const void *a, const void *b) {
    uint64_t left, right;

    memcpy(&left, a, sizeof(left));
    memcpy(&right, b, sizeof(right));
    return COMPARE(left, right);
}

static void add_spelling(AotImage *image, Spelling spelling) {
    *(Spelling *)must(ARRAY_APPEND(image->spellings, image->spelling_count)) = spelling;
}

static void read_spellings(AotImage *image, Dwarf_Die *unit) {
    Dwarf_Addr address;
    Dwarf_Die die;

    for (int r = dwarf_child(unit, &die); r == 0; r = dwarf_siblingof(&die, &die))
        if (dwarf_tag(&die) == DW_TAG_subprogram && dwarf_diename(&die) &&
            dwarf_lowpc(&die, &address) == 0)
            add_spelling(image, (Spelling){address, dwarf_diename(&die)});
}

/* An image lists its methods as a row of call instructions, which is the longest such row in it. */
static void read_starts(AotImage *image) {
    const Image *file = &image->module->image;
    uint64_t address = 0;
    const uint8_t *row = NULL;
    size_t longest = 0;

    FOREACH_ARRAY (segment, file->segments, file->segment_count) {
        size_t size = 0;
        const uint8_t *bytes =
            segment->p_type == PT_LOAD ? image_at(file, segment->p_vaddr, PF_R, &size) : NULL;

        for (size_t at = 0, end = 0; bytes && at < size; end = at = end + 1) {
            while (end + CALL_BYTES <= size && bytes[end] == OPCODE_CALL)
                end += CALL_BYTES;
            if (end - at > longest) {
                longest = end - at;
                row = bytes + at;
                address = segment->p_vaddr + at;
            }
        }
    }
    for (size_t at = 0; at < longest; at += CALL_BYTES) {
        int32_t distance;

        memcpy(&distance, row + at + 1, sizeof(distance));
        if ((int64_t)(at + CALL_BYTES) + distance < 0)
            add_spelling(image, (Spelling){address + at + CALL_BYTES + distance});
    }
}

static AotImage *get_image(void **images, Module *module) {
    bool added;
    AotImage *image = intern(images, &(AotImage){module}, sizeof(AotImage), compare_keys, &added);
    const char *name = basename(module->path);
    Dwarf_Addr bias;

    if (!added || !is_image(module))
        return image;
    FORMAT(image->assembly, "%.*s", (int)(strlen(name) - SUFFIX_BYTES), name);
    module->role = names_role_of(image->assembly);
    for (Dwarf_Die *unit = NULL; (unit = dwfl_module_nextcu(module->symbols.module, unit, &bias));)
        read_spellings(image, unit);
    if (!image->spellings)
        read_starts(image);
    if (image->spellings)
        qsort(image->spellings, image->spelling_count, sizeof(Spelling), compare_keys);
    return image;
}

/* The spellings have C#'s keywords where the classes themselves have these names. */
static Spot *name_spelled(const AotImage *image, Space *space, const char *spelling) {
    static const char *const keywords[][2] = {
        {"object", "Object"}, {"string", "String"}, {"bool", "Boolean"},  {"char", "Char"},
        {"sbyte", "SByte"},   {"byte", "Byte"},     {"int16", "Int16"},   {"uint16", "UInt16"},
        {"int", "Int32"},     {"uint", "UInt32"},   {"long", "Int64"},    {"ulong", "UInt64"},
        {"single", "Single"}, {"double", "Double"}, {"intptr", "IntPtr"}, {"uintptr", "UIntPtr"}};
    size_t length = strcspn(spelling, ":/");
    char whole[MONO_NAME_SIZE];

    FOREACH_ARRAY (keyword, keywords, COUNT_OF(keywords))
        if (strlen((*keyword)[0]) == length && strncmp(spelling, (*keyword)[0], length) == 0) {
            FORMAT(whole, "System.%s%s", (*keyword)[1], spelling + length);
            return names_of_spelling(space, whole, image->assembly);
        }
    return names_of_spelling(space, spelling, image->assembly);
}

/* Returns how many of the spellings are at or before @address. */
static size_t count_up_to(const AotImage *image, uint64_t address) {
    size_t low = 0;

    for (size_t high = image->spelling_count; low < high;) {
        size_t middle = low + (high - low) / 2;

        if (image->spellings[middle].address <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Wrappers, and the stubs through which an image calls other code, have only a symbol. Without
 * that, a method ends where the next begins, and goes by its first address. */
static Spot *find_name(const AotImage *image, Space *space, uint64_t address, int64_t time_ns,
                       Extent *code) {
    Module *module = image->module;
    _cleanup_(freep) char *symbol = symbols_find_name(&module->symbols, address, code);
    size_t count = count_up_to(image, address);
    const Spelling *last = count ? &image->spellings[count - 1] : &(Spelling){};

    if (symbol && text_matches("plt_*", symbol))
        return names_of_glue(space, "plt", "trampoline");
    if (symbol && text_matches("wrapper_*", symbol))
        return names_of_glue(space, symbol + strlen("wrapper_"), "wrapper");
    if (symbol)
        return name_spelled(image, space,
                            last->text && last->address == code->start ? last->text : symbol);
    if (!count || count == image->spelling_count || last->text)
        return NULL;
    *code = (Extent){last->address, last[1].address};
    return space_find(space, space_bias(space, module, &module->image) + code->start, time_ns);
}

static void read_method(const AotImage *image, Space *space, int64_t time_ns, Site *site) {
    Method *method = &site->method;
    Extent *code = &method->entry.code;
    Spot *spot = find_name(image, space, site->address, time_ns, code);
    size_t size = 0;
    const uint8_t *bytes = spot ? image_at(&image->module->image, code->start, PF_X, &size) : NULL;

    if (!bytes)
        return;
    size = MIN(MIN(size, code->end - code->start), sizeof(method->prologue));
    method->shape = prologue_read(memcpy(method->prologue, bytes, size), size);
    method->spot = spot;
}

const Method *aot_find(void **images, Space *space, const Spot *spot, int64_t time_ns) {
    AotImage *image = get_image(images, spot->module);
    bool added;

    if (!image->assembly[0])
        return NULL;

    Site *site = intern(&image->sites, &(Site){spot->address}, sizeof(Site), compare_keys, &added);
    if (added)
        read_method(image, space, time_ns, site);
    return site->method.spot ? &site->method : NULL;
}
