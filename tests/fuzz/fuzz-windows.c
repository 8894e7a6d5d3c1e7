/* SPDX-License-Identifier: MIT */
/* The input is a Windows program and, from PDB_MAGIC on, its PDB file. The target names each of the
 * first addresses of its code, and unwinds from each. It also reads the PDB on its own, as
 * `gfxmon symbolize` does. */
#include <fcntl.h>

#include "daemon/common/binary/pe-names.h"
#include "daemon/helpers/unwind/runtimes/wine/wine.h"
#include "tests/fuzz/fuzz.h"

#define PDB_MAGIC "Microsoft C/C++"
#define CODE_BYTES 64
#define ADDRESS_STEP 3
#define NAMES_IN_SEEDS 3
#define PDB_CODE_START 0x1000
#define PDB_CODE_BYTES 0x80

FUZZ_READER_KEEPS_ITS_MEMORY

static void unmap_file(Pe *pe) {
    bytes_unmap(&pe->file);
}

/* The unwinder may give up, but it must not make up a return address. */
static bool unwinds(const Pe *pe, uint64_t address, Outcome came_by) {
    const uint64_t base = 0x7000, first_word = 0x5000;
    uint64_t stack[24];
    Cursor cursor = {&(Processor){8, REGISTERS, RBP, RSP, RIP},
                     (const uint8_t *)stack,
                     base,
                     sizeof(stack),
                     {[RSP] = base, [RBP] = base + 32}};

    for (size_t i = 0; i < COUNT_OF(stack); i++)
        stack[i] = first_word + i;
    Outcome outcome = windows_step(&cursor, pe, address, came_by);
    REQUIRE(!outcome || memmem(stack, sizeof(stack), &cursor.registers[RIP], sizeof(uint64_t)));
    return outcome == STEP_CALLER;
}

static size_t count_calls(CallFinder *find_calls, void *source, uint64_t address) {
    SourceCall calls[SOURCE_CALLS_MAX];
    size_t count = find_calls(source, address, calls);

    REQUIRE(count <= SOURCE_CALLS_MAX);
    FOREACH_ARRAY (call, calls, count) {
        REQUIRE(call->function && call->line >= 0);
        free(call->function);
    }
    return count;
}

/* Returns whether the PDB has an inlined call. */
static bool read_pdb(int fd) {
    char id[PDB_ID_SIZE];
    const char *why;
    Pdb *pdb = pdb_open(fd, &why);
    size_t most = 0;

    REQUIRE(!pdb != !why && pdb_read_id(fd, id) == !pdb_find_obstacle(fd));
    if (!pdb)
        return false;
    for (uint64_t at = 0; at < PDB_CODE_BYTES; at += 2) {
        size_t count = count_calls(pdb_find_calls, pdb, PDB_CODE_START + at);

        most = MAX(most, count);
    }
    pdb_close(pdb);
    return most > 1;
}

static bool read_program(int fd, int pdb_fd) {
    _cleanup_(unmap_file) Pe pe;
    size_t named = 0, steps = 0;
    uint64_t last_start = 0;
    char id[PDB_ID_SIZE];

    if (!pe_open(&pe, fd))
        return false;
    pdb_write_id(id, &pe);
    REQUIRE(!id[0] || strspn(id, "0123456789ABCDEF") > 32);
    REQUIRE(!strpbrk(pdb_find_name(&pe), "/\\"));

    _cleanup_(pe_names_close) PeNames names;
    pe_names_init(&names, &pe, pdb_fd);
    for (uint64_t at = 0; at < CODE_BYTES; at += ADDRESS_STEP) {
        uint64_t address = pe_code_section(&pe, 1) + at;
        Bytes code = pe_at(&pe, address);
        Extent extent = {};
        _cleanup_(freep) char *name = pe_names_find_name(&names, address, &extent);

        REQUIRE(!code.size || (code.start >= pe.file.start &&
                               code.start + code.size <= pe.file.start + pe.file.size));
        REQUIRE(!name || count_calls(pe_names_find_calls, &names, address));
        pe_names_find_line(&names, address, &(int){0});
        named += name && TAKE_AS(last_start, extent.start) != extent.start;
        steps += unwinds(&pe, address, STEP_INTERRUPTED) + unwinds(&pe, address, STEP_CALLER);
    }
    return named >= NAMES_IN_SEEDS && steps;
}

bool fuzz_read(const uint8_t *bytes, size_t size) {
    const uint8_t *pdb = memmem(bytes, size, PDB_MAGIC, strlen(PDB_MAGIC)) ?: bytes + size;

    fuzz_write_file("game.exe", bytes, pdb - bytes);
    fuzz_write_file("game.pdb", pdb, bytes + size - pdb);

    _cleanup_(closep) int fd = open("game.exe", O_RDONLY | O_CLOEXEC);
    _cleanup_(closep) int pdb_fd = open("game.pdb", O_RDONLY | O_CLOEXEC);
    bool has_inlined_call = read_pdb(pdb_fd);
    return read_program(fd, pdb_fd) && has_inlined_call;
}
