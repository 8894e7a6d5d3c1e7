/* SPDX-License-Identifier: MIT */
#include "daemon/common/binary/pe.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "daemon/common/macros.h"

#define SECTION_EXECUTES 0x20000000
#define SYMBOL_BYTES 18
#define OPTIONAL_PE32 0x10b
#define RULES_CHAINED 0x20

Bytes bytes_part(Bytes bytes, uint64_t at, uint64_t size) {
    return at < bytes.size && size <= bytes.size - at ? (Bytes){bytes.start + at, size} : (Bytes){};
}

Bytes bytes_from(Bytes bytes, uint64_t at) {
    return bytes_part(bytes, at, bytes.size - at);
}

static uint32_t read_number(Bytes bytes, uint64_t at, size_t size) {
    Bytes part = bytes_part(bytes, at, size);
    uint32_t number = 0;

    if (part.start)
        memcpy(&number, part.start, size);
    return number;
}

uint32_t bytes_u32(Bytes bytes, uint64_t at) {
    return read_number(bytes, at, sizeof(uint32_t));
}

uint16_t bytes_u16(Bytes bytes, uint64_t at) {
    return read_number(bytes, at, sizeof(uint16_t));
}

uint8_t bytes_u8(Bytes bytes, uint64_t at) {
    return read_number(bytes, at, sizeof(uint8_t));
}

const char *bytes_text(Bytes bytes, uint64_t at) {
    Bytes rest = bytes_from(bytes, at);

    return rest.start && memchr(rest.start, '\0', rest.size) ? (const char *)rest.start : "";
}

Bytes bytes_of_file(int fd) {
    struct stat st;

    if (fstat(fd, &st) < 0 || !S_ISREG(st.st_mode))
        return (Bytes){};

    const void *start = mmap(NULL, st.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
    return start == MAP_FAILED ? (Bytes){} : (Bytes){start, st.st_size};
}

void bytes_unmap(Bytes *bytes) {
    if (bytes->start)
        munmap((void *)bytes->start, bytes->size);
}

const char *windows_basename(const char *path) {
    const char *name = basename(path), *backslash = strrchr(name, '\\');

    return backslash ? backslash + 1 : name;
}

bool pe_open(Pe *pe, int fd) {
    Bytes file = bytes_of_file(fd), header = bytes_from(file, bytes_u32(file, 0x3c));
    Bytes optional = bytes_part(header, 24, bytes_u16(header, 20));
    uint64_t symbols = bytes_u32(header, 12),
             symbol_bytes = SYMBOL_BYTES * (uint64_t)bytes_u32(header, 16);
    bool is_32bit = bytes_u16(optional, 0) == OPTIONAL_PE32;

    *pe = (Pe){
        file,
        bytes_part(header, 24 + optional.size, PE_SECTION_BYTES * (uint64_t)bytes_u16(header, 6)),
        bytes_from(optional, is_32bit ? 96 : 112),
        bytes_part(file, symbols, symbol_bytes),
        bytes_from(file, symbols + symbol_bytes),
        bytes_u32(optional, 56),
        is_32bit,
        is_32bit ? bytes_u32(optional, 28)
                 : bytes_u32(optional, 24) | (uint64_t)bytes_u32(optional, 28) << 32,
    };
    return pe->sections.size && bytes_u16(file, 0) == ('M' | 'Z' << 8) &&
           bytes_u32(header, 0) == ('P' | 'E' << 8);
}

Bytes pe_at(const Pe *pe, uint64_t address) {
    for (size_t at = 0; at < pe->sections.size; at += PE_SECTION_BYTES) {
        uint64_t inside = address - bytes_u32(pe->sections, at + 12);
        uint32_t size = bytes_u32(pe->sections, at + 16);

        if (inside < size)
            return bytes_part(pe->file, bytes_u32(pe->sections, at + 20) + inside, size - inside);
    }
    return (Bytes){};
}

Bytes pe_directory(const Pe *pe, PeDirectory directory) {
    Bytes entry = bytes_from(pe->directories, 8 * (uint64_t)directory);

    return bytes_part(pe_at(pe, bytes_u32(entry, 0)), 0, bytes_u32(entry, 4));
}

uint32_t pe_code_section(const Pe *pe, uint32_t number) {
    Bytes section = bytes_from(pe->sections, PE_SECTION_BYTES * (uint64_t)(number - 1));

    return bytes_u32(section, 36) & SECTION_EXECUTES ? bytes_u32(section, 12) : 0;
}

static PeFunction function_in(Bytes bytes, uint64_t at) {
    return (PeFunction){bytes_u32(bytes, at), bytes_u32(bytes, at + 4), bytes_u32(bytes, at + 8)};
}

bool pe_find_function(const Pe *pe, uint64_t address, PeFunction *function) {
    Bytes table = pe_directory(pe, PE_FUNCTIONS);
    size_t low = 0, high = table.size / sizeof(*function);

    while (low < high) {
        size_t middle = low + (high - low) / 2;

        if (function_in(table, middle * sizeof(*function)).end <= address)
            low = middle + 1;
        else
            high = middle;
    }
    *function = function_in(table, low * sizeof(*function));
    return address >= function->start && address < function->end;
}

/* An odd address refers to another entry. Otherwise the parent's entry follows the unwind codes. */
bool pe_find_parent(const Pe *pe, PeFunction *function) {
    Bytes rules = pe_at(pe, function->rules & ~1U);

    if (function->rules & 1)
        *function = function_in(rules, 0);
    else if (bytes_u8(rules, 0) & RULES_CHAINED)
        *function = function_in(rules, 4 + 2 * roundup(bytes_u8(rules, 2), 2));
    else
        return false;
    return true;
}
