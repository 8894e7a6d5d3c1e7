/* SPDX-License-Identifier: MIT */
#include "daemon/common/binary/pdb.h"

#include "daemon/common/binary/demangle.h"
#include "daemon/common/binary/extent.h"
#include "daemon/common/binary/memory.h"
#include "daemon/common/binary/pdb-compiland.h"

#define DEBUG_ENTRY_BYTES 28
#define DEBUG_CODEVIEW 2
#define GUID_BYTES 16

#define STREAM_INFO 1
#define STREAM_DBI 3

#define DBI_HEAD_BYTES 64
#define COMPILAND_HEAD_BYTES 64
#define PUBLICS_HEAD_BYTES 28
#define CONTRIBUTIONS_V2 (0xeffe0000 + 20140516)
#define SECTION_COMDAT 0x1000
#define MACHINE_I386 0x14c
#define S_PUB32 0x110e

/* The DBI stream is the PDB's table of contents. These are its parts, in their order. */
typedef enum DbiPart {
    DBI_COMPILANDS,
    DBI_CONTRIBUTIONS,
    DBI_SECTION_MAP,
    DBI_FILES,
    DBI_TYPE_SERVERS,
    DBI_EDIT_AND_CONTINUE,
    DBI_EXTRAS,
} DbiPart;

/* The last part lists the numbers of further streams. */
typedef enum Extra {
    EXTRA_OMAP = 3,
    EXTRA_SECTIONS = 5,
} Extra;

/* A Contribution is a piece of code that the linker took from one object file. */
typedef struct Contribution {
    Extent extent;
    uint32_t offset; /* within its section */
    uint16_t section, compiland;
    bool is_one_function;
} Contribution;

struct Pdb {
    Msf msf;
    Stream dbi;
    PdbTables tables;
    Compiland *compilands;
    size_t compiland_count;
    Contribution *contributions;
    size_t contribution_count;
};

/* The GUID's first three fields are little-endian numbers, and the rest are bytes. */
static void format_id(char out[PDB_ID_SIZE], Bytes guid, uint32_t age) {
    snprintf(out, PDB_ID_SIZE, "%08X%04X%04X%08X%08X%X", bytes_u32(guid, 0), bytes_u16(guid, 4),
             bytes_u16(guid, 6), __builtin_bswap32(bytes_u32(guid, 8)),
             __builtin_bswap32(bytes_u32(guid, 12)), age);
}

/* Returns the PE file's reference to its PDB: "RSDS", a GUID, an age, and the path that the linker
 * wrote the PDB to. */
static Bytes find_reference(const Pe *pe) {
    Bytes entries = pe_directory(pe, PE_DEBUG);

    for (size_t at = 0; at < entries.size; at += DEBUG_ENTRY_BYTES) {
        Bytes data = bytes_part(pe->file, bytes_u32(entries, at + 24), bytes_u32(entries, at + 16));

        if (bytes_u32(entries, at + 12) == DEBUG_CODEVIEW && data.size >= 24 &&
            memcmp(data.start, "RSDS", 4) == 0)
            return data;
    }
    return (Bytes){};
}

const char *pdb_find_name(const Pe *pe) {
    return windows_basename(bytes_text(find_reference(pe), 24));
}

void pdb_write_id(char out[PDB_ID_SIZE], const Pe *pe) {
    Bytes reference = find_reference(pe);

    out[0] = '\0';
    if (reference.size)
        format_id(out, bytes_from(reference, 4), bytes_u32(reference, 20));
}

/* A PDB has two ages. That of the info stream goes up whenever a tool writes to the file, as one
 * that adds a source index does. That of the DBI stream is the linker's, which the PE file has. */
static const char *read_id(const Msf *msf, char out[PDB_ID_SIZE]) {
    Stream info = msf_stream(msf, STREAM_INFO), dbi = msf_stream(msf, STREAM_DBI);
    _cleanup_(bytes_free) Bytes guid = stream_copy(&info, 12, GUID_BYTES);

    if (!guid.size)
        return "it is damaged";
    if (stream_u32(&dbi, 0) != UINT32_MAX)
        return "it holds only types, as the compiler's PDB does and the linker's does not";
    format_id(out, guid, stream_u32(&dbi, 8) ?: stream_u32(&info, 8));
    return NULL;
}

static const char *identify(int fd, char out[PDB_ID_SIZE]) {
    _cleanup_(msf_close) Msf msf;

    out[0] = '\0';
    return msf_open(&msf, fd) ?: read_id(&msf, out);
}

bool pdb_read_id(int fd, char out[PDB_ID_SIZE]) {
    return !identify(fd, out);
}

const char *pdb_find_obstacle(int fd) {
    return identify(fd, (char[PDB_ID_SIZE]){});
}

static Bytes copy_part(const Pdb *pdb, DbiPart part) {
    static const uint8_t size_at[] = {24, 28, 32, 36, 40, 52, 48};
    uint64_t at = DBI_HEAD_BYTES;

    for (DbiPart before = 0; before < part; before++)
        at += stream_u32(&pdb->dbi, size_at[before]);
    return stream_copy(&pdb->dbi, at, stream_u32(&pdb->dbi, size_at[part]));
}

static Stream find_extra(const Pdb *pdb, Extra extra) {
    _cleanup_(bytes_free) Bytes numbers = copy_part(pdb, DBI_EXTRAS);
    Bytes number = bytes_part(numbers, 2 * (uint64_t)extra, 2);

    return number.size ? msf_stream(&pdb->msf, bytes_u16(number, 0)) : (Stream){};
}

/* The info stream goes on with the names of streams, and a hash table: its count and capacity, two
 * bitmaps, and then pairs of a name's offset and a stream's number. */
static Stream find_named_stream(const Msf *msf, const char *name) {
    Stream stream = msf_stream(msf, STREAM_INFO);
    _cleanup_(bytes_free) Bytes info = stream_copy(&stream, 0, stream.size);
    Bytes names = bytes_part(info, 32, bytes_u32(info, 28));
    Bytes table = bytes_from(info, 32 + names.size);
    uint64_t at = 8;

    for (int bitmaps = 0; bitmaps < 2; bitmaps++)
        at += 4 + 4 * (uint64_t)bytes_u32(table, at);
    for (uint32_t left = bytes_u32(table, 0); left && at < table.size; left--, at += 8) {
        Bytes candidate = bytes_part(names, bytes_u32(table, at), strlen(name) + 1);

        if (candidate.size && memcmp(candidate.start, name, candidate.size) == 0)
            return msf_stream(msf, bytes_u32(table, at + 4));
    }
    return (Stream){};
}

/* Each entry ends with the names of the object file and of its library. */
static void read_compilands(Pdb *pdb) {
    _cleanup_(bytes_free) Bytes list = copy_part(pdb, DBI_COMPILANDS);

    for (uint64_t at = 0; at + COMPILAND_HEAD_BYTES < list.size; at = roundup(at, 4)) {
        *(Compiland *)must(ARRAY_APPEND(pdb->compilands, pdb->compiland_count)) = (Compiland){
            &pdb->tables, msf_stream(&pdb->msf, bytes_u16(list, at + 34)), bytes_u32(list, at + 36),
            bytes_u32(list, at + 40), bytes_u32(list, at + 44)};
        at += COMPILAND_HEAD_BYTES;
        for (int names = 0; names < 2; names++)
            at += strlen(bytes_text(list, at)) + 1;
    }
}

static void read_contributions(Pdb *pdb) {
    _cleanup_(bytes_free) Bytes list = copy_part(pdb, DBI_CONTRIBUTIONS);
    uint64_t entry_bytes = bytes_u32(list, 0) == CONTRIBUTIONS_V2 ? 32 : 28;

    for (uint64_t at = 4; at + entry_bytes <= list.size; at += entry_bytes) {
        uint16_t section = bytes_u16(list, at), compiland = bytes_u16(list, at + 16);
        uint32_t offset = bytes_u32(list, at + 4), size = bytes_u32(list, at + 8);
        uint64_t start = pdb_code_address(&pdb->tables, section, offset);

        if (start && size && compiland < pdb->compiland_count)
            *(Contribution *)must(ARRAY_APPEND(pdb->contributions, pdb->contribution_count)) =
                (Contribution){{start, start + size},
                               offset,
                               section,
                               compiland,
                               bytes_u32(list, at + 12) & SECTION_COMDAT};
    }
    if (pdb->contributions)
        qsort(pdb->contributions, pdb->contribution_count, sizeof(Contribution), extent_compare);
}

static const char *read_tables(Pdb *pdb) {
    pdb->dbi = msf_stream(&pdb->msf, STREAM_DBI);
    if (find_extra(pdb, EXTRA_OMAP).size)
        return "a tool has rearranged the program's code after linking (the PDB has an OMAP table)";

    Stream sections = find_extra(pdb, EXTRA_SECTIONS);
    Stream paths = find_named_stream(&pdb->msf, "/names");

    pdb->tables.sections = stream_copy(&sections, 0, sections.size);
    pdb->tables.paths = stream_copy(&paths, 12, stream_u32(&paths, 8));
    pdb_types_init(&pdb->tables.types, &pdb->msf);
    read_compilands(pdb);
    read_contributions(pdb);
    return pdb->contribution_count ? NULL : "it describes no native code";
}

Pdb *pdb_open(int fd, const char **why) {
    Pdb *pdb = must(calloc(1, sizeof(*pdb)));

    *why = msf_open(&pdb->msf, fd) ?: read_id(&pdb->msf, (char[PDB_ID_SIZE]){}) ?: read_tables(pdb);
    if (*why)
        pdb_close(TAKE(pdb));
    return pdb;
}

void pdb_close(Pdb *pdb) {
    FOREACH_ARRAY (compiland, pdb->compilands, pdb->compiland_count)
        compiland_free(compiland);
    free(pdb->compilands);
    free(pdb->contributions);
    pdb_types_free(&pdb->tables.types);
    bytes_free(&pdb->tables.paths);
    bytes_free(&pdb->tables.sections);
    msf_close(&pdb->msf);
    free(pdb);
}

/* Copies the last public symbol at or before @offset in @section. The stream of the publics lists
 * their records in the order of their addresses, after a hash table. */
static Bytes copy_public(const Pdb *pdb, uint16_t section, uint32_t offset) {
    Stream publics = msf_stream(&pdb->msf, stream_u16(&pdb->dbi, 16));
    Stream records = msf_stream(&pdb->msf, stream_u16(&pdb->dbi, 20));
    uint64_t list_at = PUBLICS_HEAD_BYTES + (uint64_t)stream_u32(&publics, 0), found = records.size;

    for (uint64_t low = 0, high = stream_u32(&publics, 4) / 4; low < high;) {
        uint64_t middle = low + (high - low) / 2, at = stream_u32(&publics, list_at + 4 * middle);

        if ((COMPARE(stream_u16(&records, at + 12), section)
                 ?: COMPARE(stream_u32(&records, at + 8), offset)) <= 0) {
            found = at;
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return stream_copy_record(&records, found);
}

/* A static function has no public symbol, so the nearest one before an address may be another
 * function's. It counts only at its own address, or if the compiler gave it a section of its own.
 */
static char *name_public(const Pdb *pdb, const Contribution *around, uint64_t address) {
    uint32_t offset = around->offset + (address - around->extent.start);
    _cleanup_(bytes_free) Bytes symbol = copy_public(pdb, around->section, offset);
    uint32_t start = bytes_u32(symbol, 8);
    const char *name = bytes_text(symbol, 14);

    if (bytes_u16(symbol, 2) != S_PUB32 || bytes_u16(symbol, 12) != around->section ||
        !(start == offset || (around->is_one_function && start == around->offset)))
        return NULL;
    name += stream_u16(&pdb->dbi, 58) == MACHINE_I386 && (name[0] == '_' || name[0] == '@');
    return name[0] ? demangle(name) : NULL;
}

static const Contribution *find_contribution(const Pdb *pdb, uint64_t address) {
    return extent_find(pdb->contributions, pdb->contribution_count, sizeof(Contribution), address);
}

static size_t find_calls(Pdb *pdb, uint64_t address, SourceCall calls[SOURCE_CALLS_MAX]) {
    const Contribution *around = find_contribution(pdb, address);

    if (!around)
        return 0;

    size_t count = compiland_find_calls(&pdb->compilands[around->compiland], address, calls);
    if (!count)
        calls[0] = (SourceCall){name_public(pdb, around, address)};
    return count ?: calls[0].function != NULL;
}

/* A trampoline counts as the first instruction of the function that it leads to. */
size_t pdb_find_calls(void *source, uint64_t address, SourceCall calls[SOURCE_CALLS_MAX]) {
    Pdb *pdb = source;
    const Contribution *around = find_contribution(pdb, address);
    uint64_t target =
        around ? compiland_follow_trampoline(&pdb->compilands[around->compiland], address) : 0;

    size_t count = find_calls(pdb, target ?: address, calls);
    FOREACH_ARRAY (call, calls, count)
        name_remove_folders(call->function);
    return count;
}
