/* SPDX-License-Identifier: MIT */
#include "daemon/common/binary/pdb.h"

#include <limits.h>

#include "daemon/common/binary/memory.h"
#include "daemon/common/plain-file.h"

#define DEBUG_ENTRY_BYTES 28
#define DEBUG_CODEVIEW 2
#define GUID_BYTES 16

#define STREAM_IDENTITY 1
#define STREAM_MODULES 3
#define STREAM_ABSENT UINT32_MAX
#define MODULES_HEAD_BYTES 64
#define MODULE_HEAD_BYTES 64

#define RECORD_LOCAL_FUNCTION 0x110f
#define RECORD_GLOBAL_FUNCTION 0x1110

/* A PDB file holds streams, each of which is stored in blocks that a directory lists. */
typedef struct Pdb {
    Bytes file, directory;
    uint64_t block_bytes;
} Pdb;

static void bytes_free(Bytes *bytes) {
    free((void *)bytes->start);
}

/* Returns a copy of the first @size bytes in the listed @blocks, or nothing. */
static Bytes gather(const Pdb *pdb, Bytes blocks, uint64_t size) {
    uint8_t *copy = size && size <= pdb->file.size ? must(calloc(1, size)) : NULL;

    for (uint64_t at = 0; copy && at < size; at += pdb->block_bytes) {
        Bytes block =
            bytes_part(pdb->file, bytes_u32(blocks, 4 * (at / pdb->block_bytes)) * pdb->block_bytes,
                       MIN(pdb->block_bytes, size - at));

        if (block.start)
            memcpy(copy + at, block.start, block.size);
    }
    return (Bytes){copy, copy ? size : 0};
}

static uint64_t stream_size(const Pdb *pdb, uint64_t stream) {
    uint32_t size = bytes_u32(pdb->directory, 4 + 4 * stream);

    return size == STREAM_ABSENT || stream >= bytes_u32(pdb->directory, 0) ? 0 : size;
}

static Bytes read_stream(const Pdb *pdb, uint16_t stream) {
    uint64_t word = 1 + (uint64_t)bytes_u32(pdb->directory, 0);

    for (uint16_t i = 0; i < stream; i++)
        word += howmany(stream_size(pdb, i), pdb->block_bytes);
    return gather(pdb, bytes_from(pdb->directory, 4 * word), stream_size(pdb, stream));
}

static void add_functions(Symbols *symbols, const Pe *pe, Bytes records) {
    for (uint64_t at = 4; bytes_u16(records, at); at += 2 + bytes_u16(records, at)) {
        Bytes record = bytes_part(records, at, 2 + bytes_u16(records, at));
        uint16_t kind = bytes_u16(record, 2);
        uint64_t section = pe_code_section(pe, bytes_u16(record, 36));
        uint64_t start = section + bytes_u32(record, 32);

        if ((kind == RECORD_LOCAL_FUNCTION || kind == RECORD_GLOBAL_FUNCTION) && section &&
            bytes_u8(record, 39))
            symbols_add(symbols, (NamedCode){{start, start + bytes_u32(record, 16)},
                                             must(strdup(bytes_text(record, 39)))});
    }
}

static void add_modules(Symbols *symbols, const Pe *pe, const Pdb *pdb) {
    _cleanup_(bytes_free) Bytes stream = read_stream(pdb, STREAM_MODULES);
    Bytes modules = bytes_part(stream, MODULES_HEAD_BYTES, bytes_u32(stream, 24));

    for (uint64_t at = 0; at + MODULE_HEAD_BYTES < modules.size; at = roundup(at, 4)) {
        _cleanup_(bytes_free) Bytes records = read_stream(pdb, bytes_u16(modules, at + 34));

        add_functions(symbols, pe, bytes_part(records, 0, bytes_u32(modules, at + 36)));
        at += MODULE_HEAD_BYTES;
        for (int names = 0; names < 2; names++)
            at += strlen(bytes_text(modules, at)) + 1;
    }
}

/* Returns the PE file's reference to its PDB: "RSDS", a GUID, an age, and the path that the linker
 * wrote the PDB to. */
static Bytes find_reference(const Pe *pe) {
    Bytes entries = pe_directory(pe, PE_DEBUG);

    for (size_t at = 0; at < entries.size; at += DEBUG_ENTRY_BYTES)
        if (bytes_u32(entries, at + 12) == DEBUG_CODEVIEW)
            return bytes_part(pe->file, bytes_u32(entries, at + 24), bytes_u32(entries, at + 16));
    return (Bytes){};
}

const char *pdb_find_name(const Pe *pe) {
    const char *name = basename(bytes_text(find_reference(pe), 24));

    return strrchr(name, '\\') ? strrchr(name, '\\') + 1 : name;
}

/* The GUID's first three fields are little-endian numbers, and the rest are bytes. */
void pdb_write_id(char out[PDB_ID_SIZE], const Pe *pe) {
    Bytes reference = find_reference(pe);

    out[0] = '\0';
    if (reference.size >= 24 && memcmp(reference.start, "RSDS", 4) == 0)
        snprintf(out, PDB_ID_SIZE, "%08X%04X%04X%08X%08X%X", bytes_u32(reference, 4),
                 bytes_u16(reference, 8), bytes_u16(reference, 10),
                 __builtin_bswap32(bytes_u32(reference, 12)),
                 __builtin_bswap32(bytes_u32(reference, 16)), bytes_u32(reference, 20));
}

void pdb_add_names(Symbols *symbols, const Pe *pe, const char *path) {
    Bytes reference = find_reference(pe);
    const char *name = pdb_find_name(pe);
    char beside[PATH_MAX];

    if (!name[0])
        return;
    FORMAT(beside, "%.*s%s", (int)(basename(path) - path), path, name);

    _cleanup_(closep) int fd = plain_file_open(open(beside, AS_HANDLE));
    _cleanup_(bytes_unmap) Bytes file = bytes_of_file(fd);
    Pdb pdb = {file, .block_bytes = bytes_u32(file, 32)};
    if (!pdb.block_bytes)
        return;

    _cleanup_(bytes_free) Bytes directory = pdb.directory =
        gather(&pdb, bytes_from(file, bytes_u32(file, 52) * pdb.block_bytes), bytes_u32(file, 44));
    _cleanup_(bytes_free) Bytes identity = read_stream(&pdb, STREAM_IDENTITY);
    if (directory.size && identity.size >= 12 + GUID_BYTES && reference.start &&
        memcmp(identity.start + 12, reference.start + 4, GUID_BYTES) == 0)
        add_modules(symbols, pe, &pdb);
}
