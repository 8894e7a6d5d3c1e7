/* SPDX-License-Identifier: MIT */
/* Reads a PE file, which is a Windows program or library. Addresses are relative to the image base.
 * Nothing in the file is trusted. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct Bytes {
    const uint8_t *start;
    size_t size;
} Bytes;

/* Each of these returns an empty result, or 0, where it would read past the end. */
Bytes bytes_part(Bytes bytes, uint64_t at, uint64_t size);
Bytes bytes_from(Bytes bytes, uint64_t at);
uint32_t bytes_u32(Bytes bytes, uint64_t at);
uint16_t bytes_u16(Bytes bytes, uint64_t at);
uint8_t bytes_u8(Bytes bytes, uint64_t at);
const char *bytes_text(Bytes bytes, uint64_t at);

/* Maps the whole regular file @fd, until bytes_unmap(). */
Bytes bytes_of_file(int fd);
void bytes_unmap(Bytes *bytes);

/* Returns what follows the last slash or backslash. */
const char *windows_basename(const char *path);

#define PE_SECTION_BYTES 40

typedef struct Pe {
    Bytes file, sections, directories;
    Bytes symbols, strings; /* the COFF symbol and string tables, which MinGW keeps */
    uint32_t size;          /* the size of the image in memory */
    bool is_32bit;
    uint64_t base; /* the address at which the linker expects the image */
} Pe;

typedef enum PeDirectory {
    PE_EXPORTS = 0,
    PE_FUNCTIONS = 3,
    PE_DEBUG = 6
} PeDirectory;

/* A PeFunction is an entry of the unwind table. A leaf function that saves nothing has no entry. */
typedef struct PeFunction {
    uint32_t start, end, rules;
} PeFunction;

bool pe_open(Pe *pe, int fd);

/* Returns the bytes from @address to the end of its section. */
Bytes pe_at(const Pe *pe, uint64_t address);
Bytes pe_directory(const Pe *pe, PeDirectory directory);

/* Returns the address of the section with this @number, counted from 1, or 0 if that is not
 * code. */
uint32_t pe_code_section(const Pe *pe, uint32_t number);

/* If no entry covers @address, this returns false and sets *@function to the next entry, or to
 * zeros. */
bool pe_find_function(const Pe *pe, uint64_t address, PeFunction *function);

/* A function may be split into parts, each of which refers to its parent. This moves *@function to
 * the parent, or returns false if it is the first part. */
bool pe_find_parent(const Pe *pe, PeFunction *function);

/* No real function has this many parts. */
#define PE_PARTS_MAX 32
