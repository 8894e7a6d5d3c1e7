/* SPDX-License-Identifier: MIT */
/* The input is a Windows program and, from PDB_MAGIC on, its PDB file. The target names each of the
 * first addresses of its code, and unwinds from each. */
#include <fcntl.h>
#include <sys/mman.h>

#include "daemon/common/binary/pdb.h"
#include "daemon/common/binary/pe-names.h"
#include "daemon/helpers/unwind/runtimes/wine/wine.h"
#include "tests/fuzz/fuzz.h"

#define PDB_MAGIC "Microsoft C/C++"
#define CODE_BYTES 64
#define ADDRESS_STEP 3
#define NAMES_IN_SEEDS 3

FUZZ_READER_KEEPS_ITS_MEMORY

static void unmap_file(Pe *pe) {
    if (pe->file.start)
        munmap((void *)pe->file.start, pe->file.size);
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

bool fuzz_read(const uint8_t *bytes, size_t size) {
    const uint8_t *pdb = memmem(bytes, size, PDB_MAGIC, strlen(PDB_MAGIC)) ?: bytes + size;
    size_t names = 0, steps = 0;
    uint64_t last_start = 0;
    Symbols symbols = {};

    fuzz_write_file("game.exe", bytes, pdb - bytes);
    fuzz_write_file("game.pdb", pdb, bytes + size - pdb);

    _cleanup_(closep) int fd = open("game.exe", O_RDONLY | O_CLOEXEC);
    _cleanup_(unmap_file) Pe pe;
    if (!pe_open(&pe, fd))
        return false;

    char id[PDB_ID_SIZE];
    pdb_write_id(id, &pe);
    REQUIRE(!id[0] || strspn(id, "0123456789ABCDEF") > 32);

    for (uint64_t at = 0; at < CODE_BYTES; at += ADDRESS_STEP) {
        uint64_t address = pe_code_section(&pe, 1) + at;
        Bytes code = pe_at(&pe, address);
        Extent extent = {};
        _cleanup_(freep) char *name =
            windows_find_name(&symbols, &pe, "./game.exe", address, &extent);

        REQUIRE(!code.size || (code.start >= pe.file.start &&
                               code.start + code.size <= pe.file.start + pe.file.size));
        REQUIRE(!name || extent.start < extent.end);
        names += name && TAKE_AS(last_start, extent.start) != extent.start;
        steps += unwinds(&pe, address, STEP_INTERRUPTED) + unwinds(&pe, address, STEP_CALLER);
    }
    free(symbols.names);
    return names >= NAMES_IN_SEEDS && steps;
}
