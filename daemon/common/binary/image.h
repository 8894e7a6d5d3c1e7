/* SPDX-License-Identifier: MIT */
/*
 * Reads the ELF file of a program or a library, by the addresses that the dynamic linker would give
 * it. The file is a user's, so nothing in it is trusted.
 */
#pragma once

#include <gelf.h>

#include "daemon/common/binary/code.h"

#define IMAGE_SEGMENTS_MAX 64

typedef struct Image {
    Elf *elf;
    bool is_32bit; /* the file is for i386 */
    const uint8_t *bytes;
    size_t size;
    GElf_Phdr segments[IMAGE_SEGMENTS_MAX];
    size_t segment_count;
} Image;

/* These return false unless the file is an ELF file for x86-64 or i386. Close @image either way. */
bool image_open(Image *image, int fd);
bool image_adopt(Image *image, Elf *elf);
void image_close(Image *image);

static inline size_t image_word_size(const Image *image) {
    return image->is_32bit ? sizeof(uint32_t) : sizeof(uint64_t);
}

/* Returns the bytes from the virtual @address to the end of its segment, which must have @flags. */
const uint8_t *image_at(const Image *image, uint64_t address, uint32_t flags, size_t *size);

/* Returns the text at @address, or NULL if no text ends within its segment. */
const char *image_text_at(const Image *image, uint64_t address);

/* This is a copy of the data that the dynamic linker relocates and then makes read-only. */
typedef struct Constants {
    uint64_t address;
    uint8_t *bytes; /* for the caller to free */
    size_t size;
} Constants;

/* Returns the constants, whose pointers hold addresses within the file, or nothing. */
Constants image_copy_constants(const Image *image);

/*
 * Finds the virtual address of the code at the file @offset, which may be that of the page in which
 * the code begins.
 */
bool image_address_of_code(const Image *image, uint64_t offset, uint64_t *address);

/*
 * Finds in the unwinding tables where the last function at or before @address begins, and where the
 * next one does.
 */
bool image_function_around(const Image *image, uint64_t address, uint64_t *start, uint64_t *next);

/*
 * Describes the function at @address. Its entry is a file offset. Its end is known only if the
 * unwinding tables, which survive stripping, have a function that begins there.
 */
bool image_code(const Image *image, uint64_t address, Code *code);

/* Returns NULL if the file has no section of this name. */
Elf_Scn *image_find_section(const Image *image, const char *name);

static inline bool image_has_section(const Image *image, const char *name) {
    return image_find_section(image, name);
}

typedef struct Symbol {
    const char *name;
    uint64_t address; /* 0 if the file does not define it */
    bool imported;
} Symbol;

/* Looks up the functions in @symbols among the exported names, or else in the symbol table. */
void image_find_symbols(const Image *image, Symbol *symbols, size_t count);

/* Looks up the variables in @symbols likewise. */
void image_find_variables(const Image *image, Symbol *symbols, size_t count);

/*
 * Returns the function that a table of {name, function} pairs lists under @name, or 0. That is how
 * GL drivers list what GetProcAddress hands out.
 */
uint64_t image_find_listed(const Image *image, const char *name);
