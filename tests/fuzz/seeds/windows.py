"""A Windows program with an exported function, one in its COFF symbols and one in its PDB."""
import struct

from seeds.memory import Memory
from seeds.pdb_file import GUID, SECTION, longs, pdb

HEADER_BYTES = 336
BLOCK_BYTES = 64
EXPORT = "??0?$Pool@PEBVScene@game@@$0BA@@game@@QEAA@XZ"

# push %rbp; push %r12; sub $32,%rsp; nop; add $32,%rsp; pop %r12; pop %rbp; ret
FUNCTION = bytes.fromhex("55 4154 4883ec20 90 4883c420 415c 5d c3")
RULES = bytes.fromhex("01 07 03 00  0732 03c0 0150 0000")
RULES_WITH_FRAME = bytes.fromhex("01 07 06 15  0703 0634 0100 0501 0400 0150")
CHAINED = bytes.fromhex("21 00 00 00")


def program():
    section = Memory(SECTION)
    starts = [section.add(FUNCTION) for _ in range(4)]
    entries = [longs(start, start + len(FUNCTION), section.add(rules))
               for start, rules in zip(starts, (RULES, RULES_WITH_FRAME, RULES))]
    entries.append(longs(starts[3], starts[3] + len(FUNCTION), section.add(CHAINED + entries[0])))
    functions = section.add(b"".join(entries))
    exports = section.add(bytes(24) + longs(
        1, section.add(longs(starts[0])), section.add(longs(section.text(EXPORT))),
        section.add(bytes(2))))
    reference = b"RSDS" + GUID + longs(1) + b"C:\\game.pdb\0"
    debug = section.add(longs(0, 0, 0, 2, len(reference), 0,
                              section.add(reference) - SECTION + HEADER_BYTES))

    optional = (struct.pack("<H54xI52x", 0x20b, 2 * SECTION)
                + longs(exports, 40, 0, 0, 0, 0, functions, 48, 0, 0, 0, 0, debug, 28))
    symbols = b"".join(name + struct.pack("<IHHBB", len(FUNCTION), 1, 0x20, 2, 0)
                       for name in (longs(0, 4), b"__tick\0\0"))
    return (struct.pack("<2s58xI", b"MZ", 64)
            + struct.pack("<4sHHIIIHH", b"PE", 0x8664, 2, 0, HEADER_BYTES + len(section.bytes), 2,
                          len(optional), 0) + optional
            + struct.pack("<8sIIII12xI", b".text", 0, SECTION, len(section.bytes), HEADER_BYTES,
                          0x60000020)
            + struct.pack("<8sIIII16x", b"/25", 16, 2 * SECTION, 16, HEADER_BYTES)
            + section.bytes + symbols + longs(0) + b"_ZN4game4tickEv.cold\0.debug_info\0")


def seeds():
    return {"game": program() + pdb(BLOCK_BYTES)}
