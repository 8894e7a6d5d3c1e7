"""Makes up a small PDB with the records that Microsoft's tools write and LLVM's do not.

Its code is the first section, at SECTION. CALLS says what lies at some offsets in there.
"""
import struct

SECTION = 0x1000
GUID = bytes(range(16))
GUID_TEXT = "030201000504070608090A0B0C0D0E0F"
ABSENT = 0xffff
COMDAT = 0x1000

LOAD = "game::Level::load"
RESIZE = ("game::`anonymous namespace'::resize", "level.cpp", 102)

# Each call is a function, a file and a line, and the innermost comes first.
CALLS = {
    0x20: [(LOAD, "level.cpp", 10)],
    0x24: [("game::`anonymous namespace'::resize", "level.cpp", 100), (LOAD, "level.cpp", 12)],
    0x26: [RESIZE, (LOAD, "level.cpp", 12)],
    0x28: [("game::Pool<a::b>::~Pool<a::b>", "pool.h", 7), RESIZE, (LOAD, "level.cpp", 12)],
    0x2a: [(LOAD, "level.cpp", 12)],  # between two ranges of the inlined call
    0x2c: [("game::`anonymous namespace'::resize", "pool.h", 99), (LOAD, "level.cpp", 12)],
    0x2f: [(LOAD, None, None)],  # code that debuggers step through
    0x42: [(LOAD, "level.cpp", 30)],  # a separated part
    0x51: [("Sleep", None, None)],  # a jump to an import
    0x58: [(LOAD, "level.cpp", 10)],  # a trampoline
    0x68: [("game::Scene::draw", None, None)],  # a public symbol with a section of its own
    0x70: [("memcpy", None, None)],
    0x78: [],  # this may be a static function after memcpy
    0x90: [],
}


def longs(*numbers: int) -> bytes:
    return struct.pack(f"<{len(numbers)}I", *numbers)


def padded(data: bytes, size: int = 4) -> bytes:
    return data + bytes(-len(data) % size)


def record(kind: int, body: bytes) -> bytes:
    return struct.pack("<HH", 2 + len(padded(body)), kind) + padded(body)


def symbols() -> bytes:
    stream = bytearray(longs(4))
    scopes = []

    def enter(kind: int, body: bytes) -> None:
        scopes.append(len(stream))
        stream.extend(record(kind, bytes(8) + body))

    def leave(kind: int) -> None:
        struct.pack_into("<I", stream, scopes.pop() + 8, len(stream))
        stream.extend(record(kind, b""))

    enter(0x1147, struct.pack("<4xI12xIHB", 16, 0x20, 1, 0) + LOAD.encode() + b"\0")
    enter(0x114d, longs(0x1003) + bytes.fromhex("038004 0b42 0404 0508 0607 0c0202"))
    enter(0x115d, longs(0x1004, 1) + bytes.fromhex("0c0208"))
    leave(0x114e)
    leave(0x114e)
    leave(0x114f)
    enter(0x1132, struct.pack("<I4xIIHH", 8, 0x40, 0x20, 1, 1))
    leave(6)
    enter(0x1102, struct.pack("<4xIHHB", 0x50, 1, 6, 0) + b"Sleep\0")
    leave(6)
    return bytes(stream) + record(0x112c, struct.pack("<HHIIHH", 0, 5, 0x58, 0x20, 1, 1))


def lines() -> bytes:
    def table(kind: int, body: bytes) -> bytes:
        return longs(kind, len(body)) + body

    def code(start: int, size: int, *rows: int) -> bytes:
        return table(0xf2, longs(start, 1, size, 0, len(rows) // 2, 12 + 4 * len(rows), *rows))

    return (table(0xf6, longs(1, 0x1003, 0, 100, 1, 8, 0x1004, 8, 7, 0))
            + code(0x20, 16, 0, 9, 0, 0x80000000 | 10, 4, 12, 15, 0xf00f00) + code(0x40, 8, 0, 30)
            + table(0xf4, longs(1, 0, 18, 0)))


def type_table(*records: bytes, signposts: int = ABSENT) -> bytes:
    return (struct.pack("<4xIII4xH18xII8x", 56, 0x1000, 0x1000 + len(records), signposts, 0, 8)
            + b"".join(records))


def streams(age: int, is_stripped: bool, has_omap: bool) -> list[bytes]:
    """The info stream has a later age than the linker's, as it has after source indexing."""
    info = longs(20000404, 0, age + 3) + GUID + longs(7) + b"/names\0" + longs(1, 1, 1, 1, 0, 0, 6)
    types = type_table(record(0x1504, bytes(16) + struct.pack("<HH", 0x8002, 40000)
                              + b"game::Pool<a::b>\0"))
    ids = [record(0x1605, longs(0) + b"game::\0"), record(0x1604, longs(1, 0x1000)),
           record(0x1605, longs(0x1001) + b"?A0x1234abcd\0"),
           record(0x1601, longs(0x1002, 0) + b"resize\0"),
           record(0x1602, longs(0x1000, 0) + b"{dtor}\0")]
    paths = b"\0C:\\src\\level.cpp\0C:\\src\\pool.h\0"

    compilands = padded(struct.pack("<34xHIII16x", ABSENT if is_stripped else 5, len(symbols()), 0,
                                    len(lines())) + b"a.obj\0a.obj\0")
    contributions = longs(0xeffe0000 + 20140516) + b"".join(
        longs(1, start, size, flags, 0, 0, 0, 0) for start, size, flags in
        [(0x20, 16, COMDAT), (0x40, 32, 0), (0x60, 16, COMDAT), (0x70, 16, 0)])
    extras = struct.pack("<6H", ABSENT, ABSENT, ABSENT, 7 if has_omap else ABSENT, ABSENT, 7)
    dbi = struct.pack("<i4xI4xH2xH2xII16xI6xH4x", -1, age, 8, 9, len(compilands),
                      len(contributions), len(extras), 0x8664)

    publics = [record(0x110e, struct.pack("<IIH", 2, start, 1) + name + b"\0") for start, name in
               [(0x20, b"?load@Level@game@@QEAAXXZ"), (0x60, b"?draw@Scene@game@@QEAAXXZ"),
                (0x70, b"memcpy")]]
    by_address = longs(*(len(b"".join(publics[:i])) for i in range(len(publics))))
    return [b"", info, types, dbi + compilands + contributions + extras,
            type_table(*ids, signposts=10), symbols() + lines(),
            longs(0xeffeeffe, 1, len(paths)) + paths,
            struct.pack("<8sII20xI", b".text", 0x100, SECTION, 0x60000020),
            longs(0, len(by_address)) + bytes(20) + by_address, b"".join(publics),
            longs(0x1002, len(ids[0] + ids[1]))]


def pdb(block_bytes: int = 4096, age: int = 1, is_stripped: bool = False,
        has_omap: bool = False) -> bytes:
    blocks = [b""]

    def add(stream: bytes) -> bytes:
        """Stores the blocks in reverse, and returns their list."""
        parts = [stream[at:at + block_bytes] for at in range(0, len(stream), block_bytes)]
        blocks.extend(reversed(parts))
        return longs(*(len(blocks) - 1 - i for i in range(len(parts))))

    contents = streams(age, is_stripped, has_omap)
    directory = longs(len(contents), *map(len, contents)) + b"".join(map(add, contents))
    map_blocks = add(add(directory))
    blocks[0] = struct.pack("<32sI4xII4x", b"Microsoft C/C++ MSF 7.00\r\n\x1aDS", block_bytes,
                            len(blocks), len(directory)) + map_blocks
    return b"".join(padded(block, block_bytes) for block in blocks)
