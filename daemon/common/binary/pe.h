/* SPDX-License-Identifier: MIT */
/* A Windows program's or library's file. Addresses count from its header. Nothing in it is trusted.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct Bytes {
    const uint8_t *start;
    size_t size;
} Bytes;

/* Each of these is empty, or 0, where it would reach past the end. */
Bytes bytes_part(Bytes bytes, uint64_t at, uint64_t size);
Bytes bytes_from(Bytes bytes, uint64_t at);
uint32_t bytes_u32(Bytes bytes, uint64_t at);
uint16_t bytes_u16(Bytes bytes, uint64_t at);
uint8_t bytes_u8(Bytes bytes, uint64_t at);
const char *bytes_text(Bytes bytes, uint64_t at);

/* Maps the whole regular file @fd. */
Bytes bytes_of_file(int fd);

typedef struct Pe {
    Bytes file, sections, directories;
    Bytes symbols, strings; /* COFF's, which MinGW keeps */
    uint32_t size;          /* in memory */
    bool is_32bit;
} Pe;

typedef enum PeDirectory {
    PE_EXPORTS = 0,
    PE_FUNCTIONS = 3,
    PE_DEBUG = 6
} PeDirectory;

/* An entry of the table for unwinding. A function that calls none and saves nothing has none. */
typedef struct PeFunction {
    uint32_t start, end, rules;
} PeFunction;

bool pe_open(Pe *pe, int fd);

/* From @address to the end of its section. */
Bytes pe_at(const Pe *pe, uint64_t address);
Bytes pe_directory(const Pe *pe, PeDirectory directory);

/* The address of the section with this @number, from 1, or 0 unless that is code. */
uint32_t pe_code_section(const Pe *pe, uint32_t number);

/* If no entry has @address, *@function is the next one, or zeros. */
bool pe_find_function(const Pe *pe, uint64_t address, PeFunction *function);

/* A part of a function that lies apart refers to the part before. False for the first. */
bool pe_find_parent(const Pe *pe, PeFunction *function);

/* More parts than a function has. */
#define PE_PARTS_MAX 32
