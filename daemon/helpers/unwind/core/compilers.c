/* SPDX-License-Identifier: MIT */
#include "daemon/helpers/unwind/core/compilers.h"

#include <string.h>

#include "daemon/common/binary/compiler-names.h"
#include "daemon/common/binary/memory.h"
#include "daemon/common/binary/references.h"

#define FUNCTION_BYTES_MAX 65536

/* An entry of NIR's tables is no larger than this, and at least so many entries come before the
 * one by which a table is found. */
#define ENTRY_BYTES_MAX 512
#define ENTRIES_BEFORE_MIN 32

/* A function that calls this many functions which work on NIR is a compiler's too. Fewer would not
 * do: glClear() and glDrawPixels() call up to three, to build their own shaders at first use. */
#define CALLEES_MIN 5

typedef struct Callee {
    uint64_t start;
    bool works_on_nir;
} Callee;

/* Returns the text that the pointer at @offset in @constants leads to, or NULL. */
static const char *text_at(const Image *image, const Constants *constants, size_t offset) {
    uint64_t address = 0;

    memcpy(&address, constants->bytes + offset, image_word_size(image));
    return address ? image_text_at(image, address) : NULL;
}

/* Returns the offset of the first entry of a table that has one at @offset. The entries begin with
 * their names, and are sorted by them. */
static size_t find_first_entry(const Image *image, const Constants *constants, size_t offset,
                               size_t entry_bytes) {
    for (const char *name = text_at(image, constants, offset), *before;
         offset >= entry_bytes && (before = text_at(image, constants, offset - entry_bytes)) &&
         before[0] && strcmp(before, name) < 0;
         name = before)
        offset -= entry_bytes;
    return offset;
}

/* Returns the first entry of the table that describes the instruction @name, or nothing. */
static Extent find_table(const Image *image, const Constants *constants, const char *name) {
    size_t word = image_word_size(image);

    for (size_t offset = 0; offset + word <= constants->size; offset += word) {
        if (strcmp(text_at(image, constants, offset) ?: "", name) != 0)
            continue;

        for (size_t entry_bytes = word; entry_bytes <= ENTRY_BYTES_MAX; entry_bytes += word) {
            size_t first = find_first_entry(image, constants, offset, entry_bytes);

            if (offset - first >= ENTRIES_BEFORE_MIN * entry_bytes)
                return (Extent){constants->address + first,
                                constants->address + first + entry_bytes};
        }
    }
    return (Extent){};
}

/* The tables are nir_op_infos and nir_intrinsic_infos. */
static void find_tables(Compiler *compiler, const Image *image) {
    static const char *const instructions[NIR_TABLES] = {"fsin", "load_ubo"};
    Constants constants = image_copy_constants(image);

    for (int i = 0; i < NIR_TABLES; i++)
        compiler->tables[i] = find_table(image, &constants, instructions[i]);
    free(constants.bytes);
}

static References references_of(const Image *image, Extent function) {
    return references_within(image, function.start,
                             MIN(function.end, function.start + FUNCTION_BYTES_MAX));
}

static bool uses_tables(const Compiler *compiler, const Image *image, Extent function) {
    References references = references_of(image, function);

    for (uint64_t address; references_next_data(&references, &address);)
        FOREACH_ARRAY (table, compiler->tables, NIR_TABLES)
            if (address >= table->start && address < table->end)
                return true;
    return false;
}

static Extent function_at(const Image *image, uint64_t start) {
    Extent function;

    image_function_around(image, start, &function.start, &function.end);
    return function;
}

static int compare_callees(const void *a, const void *b) {
    return COMPARE(((const Callee *)a)->start, ((const Callee *)b)->start);
}

/* Tells whether the function at @start uses the tables, itself or through one that it calls. */
static bool works_on_nir(Compiler *compiler, const Image *image, uint64_t start) {
    bool added;
    Callee *callee =
        intern(&compiler->callees, &(Callee){start}, sizeof(Callee), compare_callees, &added);
    References references = references_of(image, function_at(image, start));

    if (added)
        do
            callee->works_on_nir = uses_tables(compiler, image, function_at(image, start));
        while (!callee->works_on_nir && references_next_call(&references, &start));
    return callee->works_on_nir;
}

static bool directs_work_on_nir(Compiler *compiler, const Image *image, Extent function) {
    References references = references_of(image, function);
    uint64_t callees[CALLEES_MIN];
    size_t count = 0;

    for (uint64_t start; count < CALLEES_MIN && references_next_call(&references, &start);) {
        bool is_counted = false;

        FOREACH_ARRAY (callee, callees, count)
            is_counted |= *callee == start;
        if (!is_counted && works_on_nir(compiler, image, start))
            callees[count++] = start;
    }
    return count == CALLEES_MIN;
}

static bool has_compile_message(const Image *image, Extent function) {
    static const char *const beginnings[] = {
        "glCompileShader",
        "glLinkProgram",
        "glCreateShaderProgram",
        "glSpecializeShader",
        "Error linking program",
        "Compiling %s shader variant",
        "Compiling fragment shader variant",
        "ZINK: vkCreateGraphicsPipelines",
        "ZINK: vkCreateComputePipelines",
    };
    References references = references_of(image, function);

    for (uint64_t address; references_next_data(&references, &address);) {
        const char *text = image_text_at(image, address) ?: "";

        FOREACH_ARRAY (beginning, beginnings, COUNT_OF(beginnings))
            if (strncmp(text, *beginning, strlen(*beginning)) == 0)
                return true;
    }
    return false;
}

bool compiler_has_function(Compiler *compiler, const Image *image, const char *name,
                           Extent function) {
    if (name_is_compilers(name) || has_compile_message(image, function))
        return true;

    if (!TAKE_AS(compiler->searched, true))
        find_tables(compiler, image);
    return (compiler->tables[0].end || compiler->tables[1].end) &&
           (uses_tables(compiler, image, function) ||
            directs_work_on_nir(compiler, image, function));
}
