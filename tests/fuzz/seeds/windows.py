"""A Windows program with an exported function, one in its COFF symbols and one in its PDB."""
import struct

from seeds.memory import Memory

HEADER_BYTES = 296
SECTION = 0x1000
GUID = bytes(range(16))
BLOCK_BYTES = 64

# push %rbp; push %r12; sub $32,%rsp; nop; add $32,%rsp; pop %r12; pop %rbp; ret
FUNCTION = bytes.fromhex("55 4154 4883ec20 90 4883c420 415c 5d c3")
RULES = bytes.fromhex("01 07 03 00  0732 03c0 0150 0000")
RULES_WITH_FRAME = bytes.fromhex("01 07 06 15  0703 0634 0100 0501 0400 0150")
CHAINED = bytes.fromhex("21 00 00 00")


def longs(*numbers):
    return struct.pack(f"<{len(numbers)}I", *numbers)


def program():
    section = Memory(SECTION)
    starts = [section.add(FUNCTION) for _ in range(4)]
    entries = [longs(start, start + len(FUNCTION), section.add(rules))
               for start, rules in zip(starts, (RULES, RULES_WITH_FRAME, RULES))]
    entries.append(longs(starts[3], starts[3] + len(FUNCTION), section.add(CHAINED + entries[0])))
    functions = section.add(b"".join(entries))
    exports = section.add(bytes(24) + longs(
        1, section.add(longs(starts[0])), section.add(longs(section.text("?draw@Scene@game@@YA"))),
        section.add(bytes(2))))
    reference = b"RSDS" + GUID + longs(1) + b"C:\\game.pdb\0"
    debug = section.add(longs(0, 0, 0, 2, len(reference), 0,
                              section.add(reference) - SECTION + HEADER_BYTES))

    optional = (struct.pack("<H54xI52x", 0x20b, 2 * SECTION)
                + longs(exports, 40, 0, 0, 0, 0, functions, 48, 0, 0, 0, 0, debug, 28))
    symbols = b"".join(name + struct.pack("<IHHBB", len(FUNCTION), 1, 0x20, 2, 0)
                       for name in (longs(0, 4), b"__tick\0\0"))
    return (struct.pack("<2s58xI", b"MZ", 64)
            + struct.pack("<4sHHIIIHH", b"PE", 0x8664, 1, 0, HEADER_BYTES + len(section.bytes), 2,
                          len(optional), 0) + optional
            + struct.pack("<8sIIII12xI", b".text", 0, SECTION, len(section.bytes), HEADER_BYTES,
                          0x60000020)
            + section.bytes + symbols + longs(0) + b"_ZN4game4tickEv.cold\0")


def pdb():
    function = struct.pack("<H12xI12xIHB", 0x1110, len(FUNCTION), 2 * len(FUNCTION), 1, 0)
    function += b"load\0"
    records = longs(4) + struct.pack("<H", len(function)) + function
    module = struct.pack("<34xHI24x", 4, len(records)) + b"a\0b\0"
    streams = [b"", bytes(12) + GUID, b"", struct.pack("<24xI36x", len(module)) + module, records]
    file = Memory(0)
    file.add(bytes(BLOCK_BYTES))

    def add_blocks(stream):
        return b"".join(longs(file.add(stream[at:at + BLOCK_BYTES], BLOCK_BYTES) // BLOCK_BYTES)
                        for at in range(0, len(stream), BLOCK_BYTES))

    directory = longs(len(streams), *map(len, streams)) + b"".join(map(add_blocks, streams))
    blocks = add_blocks(add_blocks(directory))
    file.put(0, struct.pack("<32sI8xI4x", b"Microsoft C/C++", BLOCK_BYTES, len(directory)) + blocks)
    return file.bytes


def seeds():
    return {"game": program() + pdb()}
