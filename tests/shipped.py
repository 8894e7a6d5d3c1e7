"""Builds of a small program, and the captures that the unwinder would write of them if stripped."""
import re
import sqlite3
import subprocess
from contextlib import closing
from functools import cached_property
from pathlib import Path

from rig import SOURCE
from synthetic import Capture, at

# A call is its function, file and line. A stack begins with the outermost call.
Calls = list[tuple[str, str | None, int | None]]


def run(*command: str | Path) -> str:
    """No tool may ask a debuginfod server that the machine is set up for."""
    return subprocess.check_output(["env", "-u", "DEBUGINFOD_URLS", *map(str, command)], text=True)


class Build:
    def __init__(self, folder: Path, *flags: str, compiler: str = "g++", variant: int = 1) -> None:
        folder.mkdir(parents=True)
        self.folder, self.path = folder, folder / "game"
        run("env", "-C", folder, compiler, "-O2", "-g", f"-DVARIANT={variant}", "-Wl,--build-id",
            *flags, "-o", self.path, SOURCE / "tests/workloads/shipped.cc")
        self.id, = re.findall(r"Build ID: (\w+)", run("readelf", "-nW", "-wN", self.path))
        self.code = {name: [int(address, 16) for address
                            in re.findall(r"(?m)^ +(\w+):(?!.*nop|.*xchg)", lines)]
                     for name, lines in re.findall(
                         r"(?m)^\w+ <(main|nir_optimize|world::Terrain::build)(?!.*cold).*\n"
                         r"((?: .*\n)+)", run("objdump", "-dC", "--no-show-raw-insn", self.path))}
        self.functions = {name: code[0] for name, code in self.code.items()}

    def copy(self, path: Path, *options: str) -> Path:
        path.parent.mkdir(parents=True, exist_ok=True)
        run("objcopy", *options, self.path, path)
        return path

    @cached_property
    def places(self) -> dict[int, list[tuple[str | None, int | None]]]:
        """The file and line of each call at each address, as LLVM reads them."""
        addresses = [address for code in self.code.values() for address in code]
        answers = run("llvm-symbolizer-15", "--functions=none", "--obj", self.path,
                      *map(hex, addresses)).split("\n\n")
        return {address: [(file, int(line)) if int(line) else (None, None) for file, line
                          in reversed(re.findall(r"(?m)([^/\n]+):(\d+):\d+$", answer))]
                for address, answer in zip(addresses, answers)}


class Stripped(Capture):
    """It has a sample at each instruction of the build's functions, all called from main."""

    def __init__(self, build: Build, role: str = "own", frames: int = 100) -> None:
        super().__init__([10] * frames)
        self.build, self.role = build, role
        self.insert("modules", file="game", format="elf", build_id=build.id)
        self.main = self.call(None, "main", build.code["main"][0])
        self.addresses = [(name, address) for name in build.code for address in build.code[name]]
        for name, address in self.addresses:
            self.sample(self.call(self.main, name, address))

    def call(self, caller: int | None, name: str, address: int | None) -> int:
        unnamed = f"game+{self.build.functions[name]:#x}"
        function = self.value("SELECT total(id) FROM functions WHERE name = ?", unnamed) or \
            self.insert("functions", name=unnamed, module="game", role=self.role)
        return self.insert("stacks", caller=caller, function=function, module=1, address=address)

    def sample(self, stack: int) -> None:
        self.insert("samples", time_ns=at(1 + self.value("SELECT count(*) FROM samples")),
                    tid=self.thread("game"), stack=stack, reading=0, counter=0)


def query(capture: Path, sql: str) -> list[tuple[int | str | None, ...]]:
    with closing(sqlite3.connect(capture)) as database:
        return database.execute(sql).fetchall()


def stacks_in(capture: Path, table: str = "samples", column: str = "stack") -> list[Calls]:
    stacks: dict[int | None, Calls] = {None: []}
    with closing(sqlite3.connect(capture)) as database:
        for number, caller, name, file, line in database.execute(
                "SELECT stacks.id, caller, name, file, line FROM stacks "
                "JOIN functions ON functions.id = function ORDER BY stacks.id"):
            stacks[number] = stacks[caller] + [(name, file, line)]
        return [stacks[stack] for stack, in database.execute(f"SELECT {column} FROM {table}")]


def names_in(capture: Path) -> set[tuple[str, ...]]:
    return {tuple(name for name, _, _ in stack) for stack in stacks_in(capture)}
