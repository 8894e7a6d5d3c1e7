/* SPDX-License-Identifier: MIT */
/* A library's file, as the dynamic linker would see it. Nothing in it is trusted. */
#pragma once

#include <elf.h>
#include <libelf.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct Image {
    Elf *elf;
    const uint8_t *bytes;
    size_t size;
    const Elf64_Phdr *segments;
    size_t segment_count;
} Image;

/* False unless @fd is an ELF file for x86-64. Close it either way. */
bool image_open(Image *image, int fd);
void image_close(Image *image);

/* The bytes from the virtual @address to the end of its segment, which must have @flags. */
const uint8_t *image_at(const Image *image, uint64_t address, uint32_t flags, size_t *size);

/* The virtual address of the code at the file's @offset, or of the page that it begins in. */
bool image_address_of_code(const Image *image, uint64_t offset, uint64_t *address);

/* Whether the unwinding tables, which stripping keeps, have a function that begins at @address. */
bool image_begins_function(const Image *image, uint64_t address);

/* The virtual address of the function @name, or 0: that of the exported symbol, or else that in a
 * table of {name, function} pairs, which is how drivers list what GetProcAddress hands out. */
uint64_t image_find_function(const Image *image, const char *name);
