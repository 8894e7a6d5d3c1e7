"""The memory of a small Mono, with the offsets that fuzz-mono.c gives its reader. Each seed holds
the names that its stack must get, before and after one word has changed."""
import struct

from seeds.memory import FUZZ_ADDRESS, Memory

SCENE_WORDS = 11
CALL = b"\xe8\0\0\0\0"
RETURN = b"\xc3"
WITH_POINTER = bytes.fromhex("55 488bec 4883ec10")  # push %rbp; mov %rsp, %rbp; sub $16, %rsp
WITHOUT_POINTER = bytes.fromhex("4883ec18 48892c24 33ed")  # sub $24, %rsp; save and clear %rbp
TRAMPOLINE = bytes.fromhex("415b") + WITH_POINTER  # pop %r11 comes first
TO_NATIVE, DYNAMIC = 6 << 2, 15 << 2 | 1 << 9


class Mono(Memory):
    def __init__(self, chunk_head_words: int) -> None:
        super().__init__()
        self.chunk_head = bytes(8 * chunk_head_words)
        self.add(bytes(8 * SCENE_WORDS))

    def add_class(self, spelling: str, assembly: str = "Game") -> int:
        space, _, names = spelling.rpartition(".")
        image, outer = self.add_words(self.text(assembly)), 0
        for name in names.split("/"):
            outer = self.add_words(outer, image, self.text(name), self.text("" if outer else space))
        return outer

    def add_code(self, prologue: bytes, spelling: str, flags: int = 0) -> tuple[int, int]:
        """Gives the entry for a table, and where the code's one call returns to."""
        code = prologue + CALL + RETURN
        start = self.add(code)
        owner_class, _, name = spelling.rpartition(":")
        owner = (self.add_words(0, self.add_class(owner_class), 0, self.text(name), flags)
                 if owner_class else self.add_words(start, len(code), self.text(name)))
        return self.add_words(owner, 0, start, len(code) << 32), start + len(code) - 1

    def add_domain(self, *chunks: list[tuple[int, int]]) -> int:
        domain = self.add_words(0, 0)
        places = [self.add(struct.pack("<IIQ", 1, len(chunk), chunk[-1][1] + 1) + self.chunk_head
                           + self.words(*(entry for entry, _ in chunk))) for chunk in chunks]
        self.put(domain + 8, self.words(self.add_words(domain, len(places), *places)))
        return domain


def scene(chunk_head_words: int, names: dict[str, str]) -> bytes:
    """The stack has a trampoline, a dynamic method, a wrapper, and then `names`, of which the last
    is in a second domain. The change gives that domain another serial number."""
    mono = Mono(chunk_head_words)
    codes = [mono.add_code(TRAMPOLINE, "jit"),
             mono.add_code(WITHOUT_POINTER, "System.Object:Patch", DYNAMIC),
             mono.add_code(WITH_POINTER, "Sdl:Swap", TO_NATIVE),
             *(mono.add_code(WITH_POINTER, spelling) for spelling in names)]
    root, child = mono.add_domain(codes[:2], codes[2:-1]), mono.add_domain(codes[-1:])
    header = [root, mono.add_class("System.Object", "mscorlib"), mono.add_words(root, child), 2]

    middle = "Sdl.Swap [wrapper];" + "".join(f"{name};" for name in list(names.values())[:-1])
    texts = [mono.text(f"jit [trampoline];[dynamic method];{middle}{list(names.values())[-1]};"),
             mono.text(f"jit [trampoline];Patch [dynamic method];{middle}[unknown method];")]

    # The dynamic method has cleared %rbp, and keeps its caller's at the bottom of its frame.
    sp = mono.add_words(0, codes[1][1])
    mono.add_words(sp + 48, 0, 0, codes[2][1])
    for _, address in codes[3:]:
        mono.add_words(mono.address + len(mono.bytes) + 16, address)
    mono.put(FUZZ_ADDRESS, mono.words(*header, codes[0][1] - 1, sp, sp, child, 1 << 32, *texts))
    return bytes(mono.bytes)


def seeds() -> dict[str, bytes]:
    return {
        "mcs": scene(0, {
            "Game/<Run>c__AnonStorey0:<>m__0": "Game.Run [lambda]",
            "Game:<Main>m__1": "Game.Main [lambda]",
            "Game/<Walk>c__Iterator0`1:MoveNext": "Game.Walk",
            "World.Grid`1/Cell:.ctor": "World.Grid.Cell..ctor",
        }),
        "roslyn": scene(1, {
            "Game/<>c:<Main>b__0_0": "Game.Main [lambda]",
            "Game/<>c__DisplayClass1_0/<<Load>b__0>d:MoveNext": "Game.Load [lambda]",
            "Game:<Main>g__Step|0_1": "Game.Main.Step",
            "Game/<Walk>d__2:Reset": "Game.Walk.Reset",
            "Game:System.IComparable<Game>.CompareTo": "Game.System.IComparable<Game>.CompareTo",
        }),
    }
