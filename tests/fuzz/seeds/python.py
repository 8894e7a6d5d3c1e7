"""The memory of a CPython 3.11, 3.12 and 3.14, each with a copied list of three frames."""
import struct

from .memory import FUZZ_ADDRESS, Memory

STACK, STACK_BYTES = 0x7000000, 256
REGISTERS_END = 72 + 168
WINE_REGISTERS_BYTES = 160

# These places in the _Py_DebugOffsets of 3.14 get these values.
OFFSETS = {40: 808, 72: 7344, 192: 8, 216: 152, 208: 72, 256: 8, 272: 56, 288: 74, 352: 68,
           320: 112, 328: 120, 336: 128, 344: 136, 384: 208, 400: 16, 640: 40}

FUNCTIONS = [("step.<locals>.<genexpr>", "/game/main.py"),
             ("测量", "/usr/lib/python3.12/json/__init__.py"),
             ("Größe.run", "/venv/lib/python3.12/site-packages/game/world.py")]


def fields(size: int, *members: tuple[int, str, int]) -> bytes:
    data = bytearray(size)
    for offset, form, value in members:
        struct.pack_into(form, data, offset, value)
    return bytes(data)


def add_string(memory: Memory, minor: int, text: str) -> int:
    width = 1 if max(text) <= "\xff" else 2
    state = width << 2 | 0x20 | 0x40 * text.isascii()
    size = (48 if text.isascii() else 72) if minor == 11 else (40 if text.isascii() else 56)
    return memory.add(fields(size, (16, "Q", len(text)), (24, "Q", 77), (32, "I", state))
                      + text.encode("latin-1" if width == 1 else "utf-16-le"))


def add_code(memory: Memory, minor: int, name: str, file: str) -> int:
    code_type = memory.add_words(1, 0, 0, memory.text("code"))
    lines = bytes([0x80, 0, 0xd9, 0, 0, 0xe8, 0x42, 1, 0xf0, 3, 0, 1, 1, 0xf8])
    table = memory.add(memory.words(1, 0, len(lines), 0) + lines)
    text = add_string(memory, minor, name)
    return memory.add(fields(
        144, (0, "Q", 1), (8, "Q", code_type), (72 if minor == 11 else 68, "i", 10),
        (112, "Q", add_string(memory, minor, file)), (120, "Q", text), (128, "Q", text),
        (136, "Q", table)))


def interpreter(minor: int) -> bytes:
    memory, version = Memory(), 0x030000f0 | minor << 16
    memory.add(bytes(24))
    memory.add(b"xdebugpy" + fields(760, (0, "Q", version),
                                    *((at - 8, "Q", value) for at, value in OFFSETS.items())))
    calls = b""
    for number, (name, file) in enumerate(FUNCTIONS):
        code = add_code(memory, minor, name, file)
        instruction = code + {11: 184, 12: 192, 14: 208}[minor] + 2 * (1, 3, 4)[number]
        calls += memory.words(1) + fields(80, (32 if minor == 11 else 0, "Q", code),
                                          (56, "Q", instruction))
        calls += memory.bytes[code - FUZZ_ADDRESS + 64:][:80] + memory.words(77)
    if minor > 11:
        calls += memory.words(STACK + 64) + fields(168, (70 if minor == 12 else 74, "B", 3))

    record = memory.add(bytes(REGISTERS_END) + memory.words(STACK, 0, STACK_BYTES, 0)
                        + bytes(WINE_REGISTERS_BYTES + STACK_BYTES)
                        + memory.words(STACK + 64) + calls)
    memory.put(FUZZ_ADDRESS, memory.words(version, record, 0))
    return bytes(memory.bytes)


def seeds() -> dict[str, bytes]:
    return {f"3.{minor}": interpreter(minor) for minor in (11, 12, 14)}
