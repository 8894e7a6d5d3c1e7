/* SPDX-License-Identifier: MIT */
/* A program's or a library's file, as the dynamic linker would see it. Nothing in it is trusted. */
#pragma once

#include <gelf.h>

#include "daemon/common/binary/code.h"

#define IMAGE_SEGMENTS_MAX 64

typedef struct Image {
    Elf *elf;
    bool is_32bit; /* for i386 */
    const uint8_t *bytes;
    size_t size;
    GElf_Phdr segments[IMAGE_SEGMENTS_MAX];
    size_t segment_count;
} Image;

/* False unless @fd is an ELF file for x86-64 or i386. Close it either way. */
bool image_open(Image *image, int fd);
bool image_adopt(Image *image, Elf *elf);
void image_close(Image *image);

static inline size_t image_word_size(const Image *image) {
    return image->is_32bit ? sizeof(uint32_t) : sizeof(uint64_t);
}

/* The bytes from the virtual @address to the end of its segment, which must have @flags. */
const uint8_t *image_at(const Image *image, uint64_t address, uint32_t flags, size_t *size);

/* The virtual address of the code at the file's @offset, or of the page that it begins in. */
bool image_address_of_code(const Image *image, uint64_t offset, uint64_t *address);

/* Where the last function at or before @address begins, by the unwinding tables, and the next. */
bool image_function_around(const Image *image, uint64_t address, uint64_t *start, uint64_t *next);

/* The function at @address. Its entry is a file offset, and its end is known only if the unwinding
 * tables, which stripping keeps, have a function that begins there. */
bool image_code(const Image *image, uint64_t address, Code *code);

bool image_has_section(const Image *image, const char *name);

typedef struct Symbol {
    const char *name;
    uint64_t address; /* of the function that the file has under this name, or 0 */
    bool imported;
} Symbol;

/* Fills in @symbols from the exported names, or else from the symbol table. */
void image_find_symbols(const Image *image, Symbol *symbols, size_t count);

/* The same for exported variables. */
void image_find_variables(const Image *image, Symbol *symbols, size_t count);

/* The function that a table of {name, function} pairs has for @name, or 0. That is how GL drivers
 * list what GetProcAddress hands out. */
uint64_t image_find_listed(const Image *image, const char *name);
